"""The one place where a job calls the numerical code."""

from collections.abc import Callable, Mapping

import numpy as np

from gapsweep.core.setting import Setting, Task
from gapsweep.study.store import Rows

OnBatch = Callable[[list[Task], Rows], None]
MEASUREMENTS_PER_BATCH = 128


def solve(
    kind: str,
    setting: Setting,
    populations: Mapping[float, Mapping[str, np.ndarray]],
    tasks: list[Task],
    device: str,
    on_batch: OnBatch,
) -> None:
    # Lightning takes seconds to import, so each kind imports only what it runs.
    if kind == "population":
        from gapsweep.training.population import solve_populations

        on_batch(tasks, solve_populations(setting, [task.lam for task in tasks], device))
    elif kind == "fit":
        from gapsweep.training.module import train_fits

        train_fits(setting, populations, tasks, device, on_batch)
    elif kind == "alternating":
        from gapsweep.training.alternating import train_alternating

        train_alternating(setting, tasks, device, on_batch)
    else:
        from gapsweep.audit import measure

        for start in range(0, len(tasks), MEASUREMENTS_PER_BATCH):
            batch = tasks[start : start + MEASUREMENTS_PER_BATCH]
            on_batch(batch, getattr(measure, f"measure_{kind}")(setting, populations, batch, device))
