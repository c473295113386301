"""Work that runs a batch of tasks at a time, and how tasks are cut into batches. Needs no torch."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np

from gapsweep.core.game import Game
from gapsweep.core.setting import Populations, Rows, Setting, Task

GPU_BATCHES = 32
"""A GPU's batch is this many times a CPU's."""


@dataclass(frozen=True)
class Watch:
    """Where a batch's training can be followed, and resumed."""

    logs: Path
    checkpoints: Path
    on_round: Callable[[float], None] = lambda share: None
    """Called with the share of a search that is done."""


@dataclass(frozen=True)
class Batch:
    setting: Setting
    tasks: list[Task]
    populations: Populations = field(default_factory=dict)
    device: str = "cpu"
    watch: Watch | None = None

    @property
    def game(self) -> Game:
        return Game.of(self.setting)

    def of_populations(self, name: str) -> np.ndarray:
        """A result of the population's fit, for each task's λ."""
        return np.stack([self.populations[task.lam][name] for task in self.tasks])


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

    def group(self, setting: Setting, task: Task) -> tuple:
        """Only tasks that agree in this share a batch."""
        return task.n, task.m

    def batches(self, setting: Setting, tasks: Sequence[Task], device: str = "cpu") -> list[list[Task]]:
        """About equally full, with the tasks that share a sample side by side."""
        found = []
        ordered = sorted(tasks, key=lambda task: (self.group(setting, task), task.n, task.m, task.replicate))
        for _, members in groupby(ordered, lambda task: self.group(setting, task)):
            group = list(members)
            shares = np.minimum(
                1, [self.share(setting, task) / (1 if device == "cpu" else GPU_BATCHES) for task in group]
            )
            count = max(1, math.ceil(shares.sum() - 1e-9))
            places = (shares.cumsum() - shares / 2) * (count / shares.sum()) // 1
            found += [
                [task for task, _ in batch]
                for _, batch in groupby(zip(group, places, strict=True), lambda pair: pair[1])
            ]
        return found
