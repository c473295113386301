"""Fits per CPU-second against one Lightning Trainer per fit, and the cost of a fit as the samples grow.

Sigmoid, V = 2, λ = 0.1, Beta(2, 5), one core. Imports and the population solve are left out.
"""

import logging
import time
import warnings
from collections.abc import Callable

import numpy as np
import pytorch_lightning as pl
import torch

from gapsweep.core.laws import BetaMixture, draw_data, draw_noise
from gapsweep.core.networks import project_l1
from gapsweep.core.setting import Setting, Task
from gapsweep.training.module import train_fits
from gapsweep.training.population import solve_populations

V, LAM, WIDTH, STEPS = 2.0, 0.1, 8, 2000
SETTING = Setting(BetaMixture(np.ones(1), np.full((1, 1), 2.0), np.full((1, 1), 5.0)), 1, 0, "sigmoid", V)


class TwoLayers(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = torch.nn.Parameter(project_l1(torch.randn(WIDTH, 2), V))
        self.output = torch.nn.Parameter(project_l1(0.1 * torch.randn(WIDTH + 1), V))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (x[:, None] * self.hidden[:, 0] + self.hidden[:, 1]).sigmoid() @ self.output[
            :-1
        ] + self.output[-1]


class AlternatingAdam(pl.LightningModule):
    """The obvious way to train one fit."""

    def __init__(self, x: np.ndarray, z: np.ndarray) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.x, self.z = (torch.tensor(sample[:, 0], dtype=torch.float32) for sample in (x, z))
        self.players = torch.nn.ModuleList([TwoLayers(), TwoLayers()])

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        return [torch.optim.Adam(player.parameters()) for player in self.players]

    def training_step(self, _: int) -> None:
        discriminator, generator = self.players
        for sign, player, optimizer in zip((-1, 1), self.players, self.optimizers(), strict=True):
            y = generator(self.z)
            optimizer.zero_grad()
            self.manual_backward(
                sign * (discriminator(self.x).mean() - discriminator(y).mean() - LAM * y.mean())
            )
            optimizer.step()
            for weights in player.parameters():
                weights.data = project_l1(weights.data, V)


def timed(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


def samples(size: int, replicate: int) -> tuple[np.ndarray, np.ndarray]:
    return draw_data(SETTING.law, 0, size, replicate), draw_noise(1, 0, size, replicate)


def ours(population: dict[str, np.ndarray], size: int, count: int) -> float:
    """CPU seconds per fit, less the time to draw its samples."""
    tasks = [Task(LAM, size, size, replicate) for replicate in range(count)]
    total = timed(lambda: train_fits(SETTING, {LAM: population}, tasks, "cpu", lambda *_: None))
    return (total - timed(lambda: all(samples(size, replicate) for replicate in range(count)))) / count


def theirs(replicate: int) -> float:
    model = AlternatingAdam(*samples(1024, replicate))
    return timed(lambda: pl.Trainer(accelerator="cpu", max_epochs=1, barebones=True).fit(model, range(STEPS)))


def main() -> None:
    torch.set_num_threads(1)
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    population = {name: column[0] for name, column in solve_populations(SETTING, [LAM], "cpu").items()}
    ours(population, 1024, 2)
    speedup = np.mean([theirs(replicate) for replicate in range(3)]) / ours(population, 1024, 192)
    print(f"fits per CPU-second / those of one Trainer per fit: {speedup:.0f}")
    small, large = (ours(population, size, 96) for size in (10**3, 10**6))
    print(f"a fit at n = m = 10^6 / a fit at 10^3: {large / small:.2f}")


if __name__ == "__main__":
    main()
