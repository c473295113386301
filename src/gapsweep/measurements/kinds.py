"""The measurements as planning sees them. Needs no torch."""

from dataclasses import dataclass

lazy import torch

from gapsweep.core.batches import Batch, Computation
from gapsweep.core.game import Game
from gapsweep.core.setting import Rows, Setting, Task
from gapsweep.core.tuning.regimes import tuning_for
lazy from gapsweep.measurements import samples

BATCH_NUMBERS, TASK_NUMBERS = 2**17, 1024
"""A batch's samples stay in a CPU's cache, and each task counts for some numbers besides its sample."""


@dataclass(frozen=True)
class Measurement(Computation):
    function: str
    """Its name in `samples`."""
    searches: float = 1
    """Its work for each point, against that of the data's complexity."""

    def cost(self, setting: Setting, task: Task, count: int) -> float:
        cost = tuning_for(Game.of(setting)).cost
        return cost.measurement + max(task.n, task.m) * cost.measured_point * self.searches

    def share(self, setting: Setting, task: Task) -> float:
        return (task.n * setting.law.dim + task.m * setting.noise_dim + TASK_NUMBERS) / BATCH_NUMBERS

    def __call__(self, batch: Batch) -> Rows:
        with torch.inference_mode():
            columns = getattr(samples, self.function)(batch)
        return {name: column.cpu().numpy() for name, column in columns.items()}


LAW = Measurement("measure_law")
DATA = Measurement("measure_data")
NOISE = Measurement("measure_noise", searches=4)
GENERATOR = Measurement("measure_generator", searches=1 / 8)
