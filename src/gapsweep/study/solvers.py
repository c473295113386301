"""The one place where a job calls the numerical code."""

from collections.abc import Callable
from importlib import import_module

from gapsweep.core.setting import Populations, Rows, Setting, Task
from gapsweep.study.startup import importing

OnBatch = Callable[[list[Task], Rows], None]
MEASUREMENTS_PER_BATCH = 128
SOLVERS = {
    "population": ("training.population", "solve_populations"),
    "fit": ("training.module", "train_fits"),
    "alternating": ("training.alternating", "train_alternating"),
}
"""Lightning takes seconds to import, so a job imports only what it runs."""


def solve(
    kind: str,
    setting: Setting,
    populations: Populations,
    tasks: list[Task],
    device: str,
    on_batch: OnBatch,
) -> None:
    module, name = SOLVERS.get(kind, ("audit.measure", f"measure_{kind}"))
    with importing():
        solver = getattr(import_module(f"gapsweep.{module}"), name)
    if kind == "population":
        on_batch(tasks, solver(setting, [task.lam for task in tasks], device))
    elif kind == "fit":
        solver(setting, populations, tasks, device, on_batch)
    elif kind == "alternating":
        solver(setting, tasks, device, on_batch)
    else:
        for start in range(0, len(tasks), MEASUREMENTS_PER_BATCH):
            batch = tasks[start : start + MEASUREMENTS_PER_BATCH]
            on_batch(batch, solver(setting, populations, batch, device))
