"""Ordinary GAN training: minibatch Adam with cosine decay on D and on G in turn, for many fits at once."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.aligned import product
from gapsweep.core.classes import Classes
from gapsweep.core.information import log_likelihood
from gapsweep.core.laws import draw_data, draw_noise
from gapsweep.core.networks import Generator, project_l1, shrink_l1
from gapsweep.core.setting import Rows, Setting, Task
from gapsweep.core.stand_ins import stand_in
from gapsweep.training.batches import sample_problem, split
from gapsweep.training.module import run_trainer
from gapsweep.training.population import generator_rows, population_problem

BETAS = (0.0, 0.9)
"""The usual choice for a Wasserstein GAN. With Adam's default momentum the players circle each other."""
GROUP_NUMBERS = 2**23


class Networks(torch.nn.Module):
    """One two-layer network per fit, laid out as a `Generator` is, with every row in the ℓ1 ball."""

    def __init__(
        self,
        s: Activation,
        V: float,
        sizes: tuple[int, int, int],
        streams: Sequence[np.random.Generator],
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.s, self.V, (inputs, self.width, outputs) = stand_in(s, V), V, sizes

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
        self.register_buffer("points", torch.from_numpy(np.concatenate(samples)))
        self.register_buffer("sizes", torch.tensor([[len(sample)] for sample in samples]))

    def forward(self, levels: Tensor) -> Tensor:
        """Minibatches (B, N, d), drawn with replacement by uniform numbers (B, N)."""
        return self.points[self.sizes.cumsum(0) - self.sizes + (levels * self.sizes).long()]


class Alternating(pl.LightningModule):
    """The fits share nothing: their losses are summed, and Adam treats each weight apart."""

    lam: Tensor

    def __init__(self, setting: Setting, tasks: Sequence[Task]) -> None:
        super().__init__()
        self.automatic_optimization = False
        classes, seed = Classes.of(setting), setting.seed
        V, d, k, width = classes.V, classes.d, classes.k, classes.width
        self.options, self.objective, self.codes = setting.alternation, classes.objective, classes.codes
        self.register_buffer("lam", torch.tensor([task.lam for task in tasks], dtype=torch.float64))
        self.data = Samples([draw_data(setting.law, seed, t.n, t.replicate) for t in tasks])
        self.noise = Samples([draw_noise(k, seed, t.m, t.replicate, self.codes.categorical) for t in tasks])
        self.streams = [np.random.default_rng([seed, t.n, t.m, t.replicate]) for t in tasks]
        self.generator = Networks(classes.s2, V, (k, width, d), self.streams)
        self.discriminator = Networks(classes.s1, V, (d, width, 1), self.streams, not self.objective.linear)
        self.sides = [[self.discriminator], [self.generator]]
        if self.objective.informative:
            # Streams of its own leave the minibatches as they are, so that λ = 0 repeats the vanilla GAN.
            streams = [rng.spawn(1)[0] for rng in self.streams]
            self.auxiliary = Networks(classes.s1, V, (d, width, self.codes.heads), streams)
            self.sides[1].append(self.auxiliary)

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        return [torch.optim.Adam(torch.nn.ModuleList(side).parameters(), betas=BETAS) for side in self.sides]

    def train_dataloader(self) -> Iterator[Tensor]:
        """For each step, the uniform numbers (2, B, N) that pick its data and its noise."""
        for _ in range(self.options.steps):
            yield torch.tensor(
                np.stack([rng.random((2, self.options.batch_size)) for rng in self.streams], 1)
            )

    def training_step(self, levels: Tensor, step: int) -> None:
        x, z = self.data(levels[0]), self.noise(levels[1])
        rate = self.options.learning_rate * (1 + math.cos(math.pi * step / self.options.steps)) / 2
        y = self.generator(z.mT)
        self.descend(0, -self.distance(x.mT, y.detach()), rate)
        loss = self.distance(x.mT, y) - self.lam * self.reward(z, y)
        self.descend(1, loss, rate)
        self.last_loss = loss.detach()

    def distance(self, x: Tensor, y: Tensor) -> Tensor:
        real, generated = self.discriminator(torch.cat([x, y], 2))[:, 0].chunk(2, 1)
        terms = self.objective.real.value(real) + self.objective.generated.value(generated)
        return terms.mean(1) + self.objective.shift

    def reward(self, z: Tensor, y: Tensor) -> Tensor:
        if self.objective.informative:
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
def scored(setting: Setting, tasks: list[Task], generator: Generator, last_loss: Tensor) -> Rows:
    """Judge generators by the accurate search, with the real activations in place of stand-ins."""
    problem = sample_problem(setting, tasks, generator.hidden.device)
    lam, on_sample = problem.lam, problem.score(generator)
    thorough = problem.classes.d > 1 or not problem.classes.objective.linear
    on_population = population_problem(setting, lam).score(generator, thorough=thorough, work=2**11)
    return generator_rows(generator, on_sample, on_population, lam, last_loss=last_loss)


def trained_together(setting: Setting, tasks: Sequence[Task]) -> Iterator[list[Task]]:
    """Groups that fit in memory. Minibatches all have one size, so a group may mix any n and m."""
    d, k = setting.law.dim, setting.noise_dim
    scratch = 16 * setting.alternation.batch_size * (d + k + 4 * setting.width)
    totals = accumulate(task.n * d + task.m * k + scratch for task in tasks)
    for _, group in groupby(zip(tasks, totals, strict=True), lambda pair: pair[1] // GROUP_NUMBERS):
        yield [task for task, _ in group]


def train_alternating(
    setting: Setting, tasks: Sequence[Task], device: str, on_batch: Callable[[list[Task], Rows], None]
) -> None:
    """Train fits of (8), which have m > 0, calling `on_batch` with each finished batch and its results."""
    for group in trained_together(setting, tasks):
        module = Alternating(setting, group)
        run_trainer(module, device)
        weights = (shrink_l1(w.detach().to(device), setting.V) for w in module.generator.parameters())
        generator = Generator(*weights)
        for batch in split(setting, group, device):
            rows = torch.tensor([group.index(task) for task in batch], device=device)
            on_batch(batch, scored(setting, batch, generator[rows], module.last_loss[rows]))
