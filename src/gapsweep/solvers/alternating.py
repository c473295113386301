"""Ordinary GAN training: minibatch Adam with cosine decay on D and on G in turn, for many fits at once."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.aligned import product
from gapsweep.core.batches import Batch, batch_scale
from gapsweep.core.game import Game
from gapsweep.core.games.information import log_likelihood
from gapsweep.core.laws import draw_data, draw_noise
from gapsweep.core.networks import Network, project_l1, shrink_l1
from gapsweep.core.search.smoothing import smoothing
from gapsweep.core.setting import Rows, Setting, Task
from gapsweep.solvers.gaps.passes import RESCORE_WORK, generator_rows
from gapsweep.solvers.gauss_newton import GaussNewton
from gapsweep.solvers.lightning import Resumable, run_trainer
from gapsweep.solvers.problem import Problem

BETAS = (0.0, 0.9)
"""The usual choice for a Wasserstein GAN. With Adam's default momentum the players circle each other."""
LOGGED_STEPS = 20


class Networks(torch.nn.Module):
    """One two-layer network per fit, laid out as a `Network` is, with every row in the ℓ1 ball."""

    def __init__(
        self,
        s: Activation,
        V: float,
        sizes: tuple[int, int, int],
        streams: Sequence[np.random.Generator],
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.s, self.V, (inputs, self.width, outputs) = smoothing(s, V).guide(), V, sizes

        def drawn(scale: float, *shape: int) -> torch.nn.Parameter:
            rows = torch.tensor(np.stack([rng.normal(0, scale, shape) for rng in streams]))
            return torch.nn.Parameter(shrink_l1(rows, V))

        self.hidden = drawn(V, self.width, inputs + 1)
        self.output = drawn(0.1, outputs, self.width + bias)

    def forward(self, x: Tensor) -> Tensor:
        """(B, inputs, N) to (B, outputs, N)."""
        return layer(self.output, self.s.value(layer(self.hidden, x)))

    @torch.no_grad()
    def project(self) -> None:
        for rows in self.parameters():
            rows.copy_(project_l1(rows, self.V))


def layer(rows: Tensor, x: Tensor) -> Tensor:
    """A column of `rows` beyond those that x needs is the bias."""
    return product(rows, torch.nn.functional.pad(x, (0, 0, 0, rows.shape[2] - x.shape[1]), value=1.0))


class Samples(torch.nn.Module):
    """One sample per fit, of any sizes, laid end to end."""

    points: Tensor
    sizes: Tensor

    def __init__(self, samples: Sequence[np.ndarray]) -> None:
        super().__init__()
        self.register_buffer("points", torch.from_numpy(np.concatenate(samples)), persistent=False)
        self.register_buffer("sizes", torch.tensor([[len(sample)] for sample in samples]))

    def forward(self, levels: Tensor) -> Tensor:
        """Minibatches (B, N, d), drawn with replacement by uniform numbers (B, N)."""
        return self.points[self.sizes.cumsum(0) - self.sizes + (levels * self.sizes).long()]


class Alternating(Resumable):
    """The fits share nothing: their losses are summed, and Adam treats each weight apart."""

    lam: Tensor
    last_loss: Tensor
    auxiliary: Networks | None

    def __init__(self, setting: Setting, tasks: Sequence[Task]) -> None:
        game, seed = Game.of(setting), setting.seed
        super().__init__(
            setting.alternation.steps, [np.random.default_rng([seed, t.n, t.m, t.replicate]) for t in tasks]
        )
        V, d, k, width = game.V, game.d, game.k, game.width
        self.options, self.objective, self.codes = setting.alternation, game.objective, game.codes
        self.register_buffer("lam", torch.tensor([task.lam for task in tasks], dtype=torch.float64))
        self.data = Samples([draw_data(setting.law, seed, t.n, t.replicate) for t in tasks])
        self.noise = Samples([draw_noise(k, seed, t.m, t.replicate, self.codes.categorical) for t in tasks])
        self.register_buffer("last_loss", torch.zeros_like(self.lam))
        self.generator = Networks(game.s2, V, (k, width, d), self.streams)
        self.discriminator = Networks(game.s1, V, (d, width, 1), self.streams, not self.objective.linear)
        self.sides, self.auxiliary = [[self.discriminator], [self.generator]], None
        if self.objective.informative:
            # Streams of its own leave the minibatches as they are, so that λ = 0 repeats the vanilla GAN.
            streams = [rng.spawn(1)[0] for rng in self.streams]
            self.auxiliary = Networks(game.s1, V, (d, width, self.codes.heads), streams)
            self.sides[1].append(self.auxiliary)

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        return [torch.optim.Adam(torch.nn.ModuleList(side).parameters(), betas=BETAS) for side in self.sides]

    def training_step(self, _: int) -> None:
        if (step := self.done) == self.steps:
            return
        self.done += 1
        # The uniform numbers (2, B, N) that pick the data and the noise.
        levels = self.lam.new_tensor(
            np.stack([rng.random((2, self.options.batch_size)) for rng in self.streams], 1)
        )
        x, z = self.data(levels[0]), self.noise(levels[1])
        rate = self.options.learning_rate * (1 + math.cos(math.pi * step / self.options.steps)) / 2
        y = self.generator(z.mT)
        distance = self.distance(x.mT, y.detach())
        self.descend(0, -distance, rate)
        loss = self.distance(x.mT, y) - self.lam * self.reward(z, y)
        self.descend(1, loss, rate)
        self.last_loss = loss.detach()
        for logger in self.loggers if step % LOGGED_STEPS == 0 or self.done == self.steps else ():
            losses = {"discriminator_loss": -distance.mean().item(), "generator_loss": loss.mean().item()}
            logger.log_metrics(losses, self.done)

    def distance(self, x: Tensor, y: Tensor) -> Tensor:
        real, generated = self.discriminator(torch.cat([x, y], 2))[:, 0].chunk(2, 1)
        terms = self.objective.real.value(real) + self.objective.generated.value(generated)
        return terms.mean(1) + self.objective.shift

    def reward(self, z: Tensor, y: Tensor) -> Tensor:
        if self.auxiliary:
            return log_likelihood(self.codes, self.auxiliary(y), z).mean(1)
        return self.objective.reward.value(y).mean((1, 2))

    def descend(self, side: int, loss: Tensor, rate: float) -> None:
        optimizer = self.trainer.optimizers[side]
        (group,) = optimizer.param_groups
        group["lr"] = rate
        optimizer.zero_grad()
        self.manual_backward(loss.sum(), inputs=group["params"])
        optimizer.step()
        for networks in self.sides[side]:
            networks.project()


@torch.inference_mode()
def scored(setting: Setting, tasks: list[Task], generator: Network, last_loss: Tensor) -> Rows:
    """Judge generators by the accurate search, with the real activations in place of smoothed ones."""
    problem = Problem.on_samples(setting, tasks, generator.hidden.device)
    population, thorough = Problem.on_population(setting, problem.lam), problem.strategy.noise.care_is_free
    on_population = population.score(generator, thorough=thorough, work=RESCORE_WORK)
    return generator_rows(
        generator, problem.score(generator), on_population, problem.lam, last_loss=last_loss
    )


def train(batch: Batch) -> Rows:
    """Fits of (8), which have m > 0."""
    setting, device, module = batch.setting, batch.device, Alternating(batch.setting, batch.tasks)
    run_trainer(module, batch, "adam")
    generator = Network(*(shrink_l1(w.detach().to(device), setting.V) for w in module.generator.parameters()))
    parts, order = [], []
    for tasks in GaussNewton().batches(setting, batch.tasks, batch_scale(device)):
        order += (rows := [batch.tasks.index(task) for task in tasks])
        parts.append(scored(setting, tasks, generator[torch.tensor(rows)], module.last_loss[rows].to(device)))
    return {name: np.concatenate([part[name] for part in parts])[np.argsort(order)] for name in parts[0]}
