"""A GAN as a LightningModule: Adam on the discriminator and on the generator in turn, for a batch of fits."""

from typing import Any

import numpy as np
import torch
from pytorch_lightning.loggers import TensorBoardLogger
from torch import Tensor

from gapsweep.core import laws
from gapsweep.core.batches import Batch
from gapsweep.core.deep import CURVE_POINTS, OWN, curve_steps
from gapsweep.core.games.information import log_likelihood
from gapsweep.core.names import objective_named
from gapsweep.solvers.deep import sources
from gapsweep.solvers.deep.players import Trained, cosine, minibatches, new_stack, payoff
from gapsweep.solvers.lightning import Resumable

BETAS = (0.0, 0.99)
"""With momentum the two players circle each other."""
RATE_FACTORS = (8, 1)
"""The discriminator learns faster than the generator, which otherwise outruns it and collapses."""
LEAST_SLOPE, MOST_UNSATURATING = 0.25, 1e30
"""Against a sure discriminator ln(1 − D) has no slope, and a generator would learn only its codes."""
UPDATES = 10
"""In one of Lightning's steps, which costs a tenth of a small network's update."""
LOGGED_STEPS = 20
CURVE_ROWS = 2048
"""The held-out gap along training is taken on at most so many points of each set."""
GRID_SIDE = 8


class GAN(Resumable):
    """The fits share λ, n and m, and nothing else: their losses are summed, and Adam treats weights apart."""

    curve: Tensor

    def __init__(self, batch: Batch) -> None:
        setting, tasks = batch.setting, batch.tasks
        assert setting.networks
        self.options = setting.networks.training
        super().__init__(self.options.steps, sources.streams(setting, tasks, laws.TRAINING_STREAM))
        self.setting, self.lam, self.objective = setting, tasks[0].lam, objective_named(setting.objective)
        self.own_modules = setting.networks.family == OWN
        self.populations = [sources.population(setting, task.replicate) for task in tasks]
        self.samples = [
            sources.own_samples(setting, *pair) for pair in zip(tasks, self.populations, strict=True)
        ]
        self.generator = new_stack(setting, "generator", self.streams, "cpu")
        self.discriminator = new_stack(setting, "discriminator", self.streams, "cpu")
        self.auxiliary = None
        if self.objective.informative:
            # Streams of its own leave the minibatches as they are, so that λ = 0 repeats the vanilla GAN.
            streams = sources.streams(setting, tasks, laws.TRAINING_STREAM, 1)
            self.auxiliary = new_stack(setting, "auxiliary", streams, "cpu")
        self.register_buffer("curve", torch.zeros(len(tasks), CURVE_POINTS, dtype=torch.float64))

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        sides = [self.discriminator], filter(None, [self.generator, self.auxiliary])
        return [
            torch.optim.Adam([stack.weights for stack in side], betas=BETAS, fused=True) for side in sides
        ]

    def training_step(self, _: int) -> None:
        for _ in range(min(UPDATES, self.steps - self.done)):
            self.update()

    def update(self) -> None:
        size, like = self.options.batch_size, self.generator.weights
        x = minibatches([pair.draw_x for pair in self.samples], self.streams, size, like)
        z = minibatches([pair.draw_z for pair in self.samples], self.streams, size, like)
        # Dropout draws from torch's own generator. Seeding it here leaves a checkpoint nothing to restore.
        seeds = [rng.integers(2**62) for rng in self.streams]
        if self.own_modules:
            torch.manual_seed(seeds[0])
        y = self.generator(z)
        # One pass over both, so that batch normalisation cannot tell them apart by their statistics.
        distance = payoff(self.objective, *self.discriminator(torch.cat([x, y.detach()], 1)).chunk(2, 1))
        self.descend(0, -distance)
        scores = self.discriminator.fixed(y).double()
        fooling = self.objective.generated.value(scores).mean((1, 2))
        # The generator feels λ times the reward, and the auxiliary network all of it, even at λ = 0.
        reward = self.reward(z, y.detach() + self.lam * (y - y.detach()))
        self.descend(1, self.unsaturating(scores) * fooling - reward)
        self.done += 1
        self.record(-distance, fooling - self.lam * reward)

    @torch.no_grad()
    def unsaturating(self, scores: Tensor) -> Tensor:
        """A factor (B,) on the generator's loss, which is 1 unless the discriminator has saturated it."""
        slope = self.objective.generated.slope
        least = LEAST_SLOPE * slope(scores.new_zeros(1)).abs()
        return (least / slope(scores).abs().mean((1, 2))).clamp(1, MOST_UNSATURATING).nan_to_num(1)

    def reward(self, z: Tensor, y: Tensor) -> Tensor:
        if self.auxiliary:
            return log_likelihood(self.setting.codes, self.auxiliary(y).mT.double(), z).mean(1)
        return self.objective.reward.value(y).mean((1, 2))

    def descend(self, side: int, loss: Tensor) -> None:
        optimizer = self.trainer.optimizers[side]
        (group,) = optimizer.param_groups
        group["lr"] = cosine(RATE_FACTORS[side] * self.options.learning_rate, self.done / self.steps)
        for weights, gradient in zip(
            group["params"], torch.autograd.grad(loss.sum(), group["params"]), strict=True
        ):
            weights.grad = gradient
        optimizer.step()

    def trained(self, row: int) -> Trained:
        stacks = filter(None, [self.generator, self.discriminator, self.auxiliary])
        return Trained(self.setting, self.lam, self.device.type, *(stack.network(row) for stack in stacks))

    @torch.no_grad()
    def record(self, discriminator_loss: Tensor, generator_loss: Tensor) -> None:
        metrics = {"discriminator_loss": discriminator_loss, "generator_loss": generator_loss}
        if (due := curve_steps(self.steps) == self.done).any():
            for row, (own, whole) in enumerate(zip(self.samples, self.populations, strict=True)):
                fit = self.trained(row)
                values = [fit.value(thinned(pair.x), thinned(pair.z)) for pair in (own, whole)]
                self.curve[row, torch.from_numpy(due)] = values[0] - values[1]
            metrics["held_out_gap"] = self.curve[:, int(due.argmax())]
            self.log_samples()
        elif self.done % LOGGED_STEPS != 1:
            return
        for logger in self.loggers:
            logger.log_metrics({name: values.nanmean().item() for name, values in metrics.items()}, self.done)

    def log_samples(self) -> None:
        """Images from the batch's first fit, for the same inputs each time."""
        assert self.setting.networks
        boards: list[Any] = [logger for logger in self.loggers if isinstance(logger, TensorBoardLogger)]
        if boards and (shape := self.setting.networks.image_shape):
            fit = self.trained(0)
            y = fit.apply(fit.generator, self.populations[0].z[: GRID_SIDE**2]).nan_to_num().clamp(0, 1)
            tiles = y.view(GRID_SIDE, GRID_SIDE, *shape[:2], -1).transpose(1, 2).flatten(2, 3).flatten(0, 1)
            boards[0].experiment.add_image("samples", tiles.cpu().numpy(), self.done, dataformats="HWC")


def thinned(points: np.ndarray) -> np.ndarray:
    """At even steps, since a table may be sorted."""
    return points[:: -(-len(points) // CURVE_ROWS)]
