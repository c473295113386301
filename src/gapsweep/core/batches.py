"""Work that runs a batch of tasks at a time, and how tasks are cut into batches. Needs no torch."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np
lazy import torch

from gapsweep.core.game import Game
from gapsweep.core.setting import Populations, Rows, Setting, Task

BATCH_BYTES = 2.5e9
"""A GPU's batch is as many times a CPU's as its memory holds this."""
CARD_SCALE = 32
"""That factor for a card of 80 GB, which planning assumes."""


def batch_scale(device: str) -> float:
    if device == "cpu":
        return 1
    return max(1, torch.cuda.get_device_properties(device).total_memory / BATCH_BYTES)


def stacked(rows: Sequence[Mapping[str, np.ndarray]]) -> Rows:
    """The columns that all have. An earlier release stored fewer."""
    shared = set(rows[0]).intersection(*rows)
    return {name: np.stack([row[name] for row in rows]) for name in rows[0] if name in shared}


@dataclass(frozen=True)
class Watch:
    """Where a batch's training can be followed, and resumed."""

    logs: Path
    checkpoints: Path
    on_round: Callable[[float], None] = lambda share: None
    """Called with the share of a search that is done."""
    weights: Path | None = None
    """The folder for networks that are too large for a row."""


@dataclass(frozen=True)
class Batch:
    setting: Setting
    tasks: list[Task]
    populations: Populations = field(default_factory=dict)
    device: str = "cpu"
    watch: Watch | None = None
    earlier: Rows = field(default_factory=dict)
    """The tasks' stored results, if this pass carries them on."""

    @property
    def game(self) -> Game:
        return Game.of(self.setting)

    @property
    def population_rows(self) -> Rows:
        """The population's results, for each task's λ."""
        if not self.populations:
            return {}
        lams, places = np.unique([task.lam for task in self.tasks], return_inverse=True)
        return {name: rows[places] for name, rows in stacked([self.populations[lam] for lam in lams]).items()}


class Computation(ABC):
    @abstractmethod
    def cost(self, setting: Setting, task: Task, count: int) -> float:
        """Rough seconds on one core, for one of `count` tasks like this."""

    @abstractmethod
    def __call__(self, batch: Batch) -> Rows:
        """One row for each task. It must not depend on the batch's other tasks."""

    @abstractmethod
    def share(self, setting: Setting, task: Task) -> float:
        """How much of a CPU's batch the task fills."""

    def wants_more(self, setting: Setting, tasks: np.ndarray, rows: Rows, populations: Rows) -> np.ndarray:
        """Which of these results should get another pass. Each argument has a row for each task."""
        return np.zeros(len(tasks), bool)

    def stage(self, row: Mapping[str, np.ndarray], population: Mapping[str, np.ndarray]) -> float:
        """The work so far, in first passes. Only results that agree in it share their next pass."""
        return 0

    def block(self, setting: Setting) -> int:
        """So many consecutive replicates stay in one job, so that a later run finds their checkpoint."""
        return 1

    def launch_seconds(self, setting: Setting, tasks: np.ndarray) -> float | None:
        """What a GPU spends on these tasks (B, 4) however fast it is, if the usual model does not suit."""
        return None

    def memory_mb(self, setting: Setting, gpu: bool) -> int:
        """What a batch holds on the host besides one task's samples, where that is large."""
        return 0

    def group(self, setting: Setting, task: Task) -> tuple:
        """Only tasks that agree in this share a batch. Like `share`, it must not depend on the replicate."""
        return task.n, task.m

    def batches(self, setting: Setting, tasks: Sequence[Task], scale: float = 1) -> list[list[Task]]:
        """Even, at `scale` times a CPU's size, with the tasks that share a sample side by side."""
        found = []
        cells = {task[:3]: task for task in tasks}
        groups = {cell: self.group(setting, task) for cell, task in cells.items()}
        share = {cell: self.share(setting, task) / scale for cell, task in cells.items()}
        ordered = sorted(tasks, key=lambda task: (groups[task[:3]], *task[1:]))
        for _, members in groupby(ordered, lambda task: groups[task[:3]]):
            group = list(members)
            shares = np.minimum(1, [share[task[:3]] for task in group])
            count = max(1, math.ceil(shares.sum() - 1e-9))
            places = (shares.cumsum() - shares / 2) * (count / shares.sum()) // 1
            found += [
                [task for task, _ in batch]
                for _, batch in groupby(zip(group, places, strict=True), lambda pair: pair[1])
            ]
        return found
