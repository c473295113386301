"""A GPU by the clock: a large study against JAX on the same card, and batches against one CPU core."""

import itertools
import math
import os
import time

import numpy as np
import torch

from benchmarks.harness import ROOT, Options, in_new_process
from benchmarks.page import Sections, duration, number, paragraphs, table
from benchmarks.peers.cases import Case
from benchmarks.solving import populations_of, setting_for, unwatched
from gapsweep.core.setting import Setting, Task
from gapsweep.study.config.reading import load_config

FITS, JAX_BATCH, FEW = 100_000, 8192, 16
LAM, SIZE = 0.1, 256
BATCHES = (("sigmoid", 1, 256, 16384), ("ramp", 1, 32, 2048), ("step", 1, 64, 2048))
BATCHES += (("sigmoid", 2, 16, 1024), ("sigmoid", 8, 4, 512))
"""An activation and a dimension, with the fits that are timed on a core and on the card."""


def training_seconds(setting: Setting, tasks: list[Task], lams: tuple[float, ...], device: str) -> float:
    """All passes, with drawing the samples and scoring on the population."""
    populations = populations_of(setting, lams)
    start = time.monotonic()
    unwatched("fit", setting, populations, tasks, device)
    return time.monotonic() - start


def jax_seconds(sizes: list[tuple[int, int]], batch: int) -> float:
    """For each fit, on average over these n and m."""
    import jax

    from benchmarks.peers import adam_jax

    jax.devices("gpu")  # Raises an error, where JAX would otherwise be timed on the CPU.
    return np.mean(
        [adam_jax.fit([Case(2, LAM, *size, 0)], [0.01], batch, time.monotonic)[1] for size in sizes]
    )


def against_jax(options: Options) -> str:
    grid = load_config([ROOT / "config/config.yaml"]).grid
    fits, batch = (1, 1) if options.quick else (FITS, JAX_BATCH)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    peer = in_new_process("benchmarks.gpu:jax_seconds", list(itertools.product(grid.n, grid.m)), batch)
    rows = []
    for name, lams in (("The default grid", grid.lam), ("Without λ = 1", grid.lam[:-1])):
        cells = list(itertools.product(lams, grid.n, [0, *grid.m]))
        tasks = [Task(*cell, r) for cell in cells for r in range(math.ceil(fits / len(cells) / len(grid.V)))]
        seconds = sum(training_seconds(setting_for(V=V), tasks, tuple(grid.lam), "cuda") for V in grid.V)
        each = seconds / (count := len(tasks) * len(grid.V))
        rows.append(
            (name, f"{count:,}", duration(seconds), duration(each), duration(peer), number(peer / each))
        )
    return table(("Sigmoid study", "Fits", "Training", "Each fit", "JAX", "Ratio"), rows)


def against_a_core(activation: str, d: int, *counts: int) -> list[str]:
    def seconds(count: int, device: str) -> float:
        tasks = [Task(LAM, SIZE, SIZE, replicate) for replicate in range(count)]
        return training_seconds(setting_for(activation, d=d), tasks, (LAM,), device) / count

    core, few, many = seconds(counts[0], "cpu"), seconds(FEW, "cuda"), seconds(counts[1], "cuda")
    return [
        f"{activation}, d = {d}",
        *map(duration, (core, few, many)),
        f"{counts[1]:,}",
        number(core / many),
    ]


def measure(options: Options) -> Sections:
    if not torch.cuda.is_available():
        return {"gpu": "**Unmeasured:** this machine has no GPU."}
    for device in ("cpu", "cuda"):  # The first fit loads the libraries.
        training_seconds(setting_for(), [Task(LAM, SIZE, SIZE, 0)], (LAM,), device)
    header = ("Setting", "One core", f"The card, {FEW} fits", "The card, many fits", "Fits", "Ratio")
    return {
        "gpu": paragraphs(
            f"Measured on an {torch.cuda.get_device_name()}, with torch {torch.__version__}.",
            against_jax(options),
            table(header, [against_a_core(*row) for row in BATCHES[: 1 if options.quick else None]]),
        )
    }
