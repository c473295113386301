"""What keeps a GPU waiting, counted on a CPU: tensor operations, and the host's work for each fit."""

import itertools
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.harness import ROOT, Options, cpu_seconds, keep_to_one_core
from benchmarks.page import Sections, duration, paragraphs, ratios, table
from benchmarks.solving import populations_of, setting_for, unwatched
from gapsweep.core import points
from gapsweep.core.batches import CARD_SCALE
from gapsweep.core.setting import Task
from gapsweep.solvers.gauss_newton import GaussNewton
from gapsweep.solvers.interface import MinimaxSolver
from gapsweep.solvers.problem import Problem
from gapsweep.solvers.staircase import Staircase
from gapsweep.study.config.reading import load_config
from gapsweep.study.jobs import compute

LARGE_BATCH, REPLICATES = 8192, 4


class Counter(TorchDispatchMode):
    """A view launches nothing, and is not counted."""

    count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.count += not function.is_view
        return function(*args, **kwargs or {})


def operations(activation: str, grid, replicates: int) -> int:
    """With the batches and the chunks of a card of 80 GB."""
    tasks = list(
        itertools.starmap(Task, itertools.product(grid.lam, grid.n, [0, *grid.m], range(replicates)))
    )
    solved = [(s, populations_of(s, tuple(grid.lam))) for s in (setting_for(activation, V) for V in grid.V)]
    with (
        patch.object(points, "CACHE_ELEMENTS", points.CARD_CHUNKS * points.CACHE_ELEMENTS),
        patch.object(compute, "batch_scale", lambda device: CARD_SCALE),
        Counter() as counter,
    ):
        for setting, populations in solved:
            unwatched("fit", setting, populations, tasks)
    return counter.count


def host_seconds(tasks: list[Task]) -> float:
    """For each fit, to cut the batches and to draw, compress and copy the samples."""

    def prepare() -> None:
        for batch in GaussNewton().batches(setting_for(), tasks, CARD_SCALE):
            Problem.on_samples(setting_for(), batch, torch.device("cpu"))

    return cpu_seconds(prepare) / len(tasks)


def measure(options: Options) -> Sections:
    keep_to_one_core()
    grid = load_config([ROOT / "config/config.yaml"]).grid
    rows, replicates = [], 1 if options.quick else REPLICATES
    for activation in grid.activation[: 1 if options.quick else None]:
        with (
            patch.object(GaussNewton, "shape", MinimaxSolver.shape),
            patch.object(Staircase, "shape", MinimaxSolver.shape),
        ):
            apart = operations(activation, grid, replicates)
        rows.append((activation, apart, operations(activation, grid, replicates)))
    cells = list(itertools.product(grid.lam, grid.n, [0, *grid.m]))
    own = [Task(0.1, 1024, 1024, replicate) for replicate in range(LARGE_BATCH)]
    shared = [Task(*cell, replicate) for cell in cells for replicate in range(LARGE_BATCH // len(cells))]
    return {
        "dispatch": paragraphs(
            table(
                ("Activation", "A batch for each n and m", "Batches that span sizes"),
                ((name, f"{apart:,}", f"{joined:,}") for name, apart, joined in rows),
            ),
            ratios(
                (
                    "Operations with spanning batches, to without",
                    sum(r[2] for r in rows) / sum(r[1] for r in rows),
                )
            ),
            f"Preparing a fit takes {duration(host_seconds(own))} if it has its own samples of 1,024 points, "
            f"and {duration(host_seconds(shared))} on the default study's grid.",
        )
    }
