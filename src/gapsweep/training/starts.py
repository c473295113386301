"""Generators to start from. The random numbers are shared by a whole batch, so no fit depends on another."""

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.classes import Classes
from gapsweep.core.dictionary import candidates
from gapsweep.core.networks import Generator, project_l1
from gapsweep.core.points import Points, ordered, preactivations, with_ones
from gapsweep.core.search import ascend


def collapsed(classes: Classes, like: Tensor) -> Generator:
    """G ≡ (V, …, V), once for each row of `like`."""
    output = like.new_zeros(len(like), classes.d, classes.width + 1)
    output[..., -1] = classes.V
    return Generator(like.new_zeros(len(like), classes.width, classes.k + 1), output)


class Starts:
    def __init__(self, classes: Classes, data: Points, noise: Points, rng: np.random.Generator) -> None:
        """`data` and `noise` have positive weights, and one row per problem."""
        self.classes, self.noise, self.rng = classes, noise, rng
        self.quantile_map = QuantileMap(data, classes.k)
        pool = candidates(classes.s2, classes.V, classes.k, 1024)
        probes = torch.from_numpy(rng.random((1, 128, classes.k)))
        # A neuron that does not switch inside the cube has no gradient, and would stay dead.
        spread = classes.s2.value(preactivations(pool[None], probes))[0].std(1).numpy().round(9)
        self.pool, self.odds = pool.to(noise.x.device), np.sqrt(spread) / np.sqrt(spread).sum()

    def neurons(self, count: int) -> Tensor:
        shape = (count, self.classes.width)
        scale = self.pool.new_tensor(self.rng.uniform(0.85, 1, (*shape, 1)))
        return self.pool[self.rng.choice(len(self.pool), shape, p=self.odds)] * scale

    def fresh(self, count: int) -> Generator:
        """(B, count): random hidden layers, with outputs fitted to the data's quantiles."""
        hidden = self.neurons(count).expand(len(self.noise), -1, -1, -1)
        z = self.noise.x[:, None]
        # The budget is not symmetric in z, so rising, falling and folded maps lead to different minima.
        turning_point = self.rng.choice([0.0, 1.0], (count, 1, self.classes.k))
        turning_point[:, 0, 0] = (np.arange(count) + self.rng.integers(2)) % 2
        folded = (np.arange(count) % 8 >= 6)[:, None, None]
        c = z.new_tensor(np.where(folded, self.rng.random(turning_point.shape), turning_point))
        levels = ((z - c) / (1 - c + 1e-12)).maximum((c - z) / (c + 1e-12))
        upside_down = z.new_tensor(folded * self.rng.integers(2, size=folded.shape))
        return self.fitted(hidden, self.quantile_map((upside_down - levels).abs()))

    def mutants(self, parents: Generator, count: int) -> Generator:
        """(B, count): the parents (B, S) in turn, with a few neurons replaced and outputs refitted.

        The idlest neuron is the likeliest to go, so dead ones are soon put to use.
        """
        width = self.classes.width
        parents = parents[:, [index % parents.hidden.shape[1] for index in range(count)]]
        units = self.units(parents.hidden)
        use = parents.output[..., :-1].norm(dim=2) * units[..., :-1].std(2, correction=0)
        rank = use.argsort(dim=2, stable=True).argsort(dim=2)
        replaced = self.rng.random((count, width)) < 0.6 / np.arange(1, width + 1)
        replaced[np.arange(count), self.rng.integers(width, size=count)] = True
        swap = torch.from_numpy(replaced).to(rank.device).expand_as(rank).gather(2, rank)
        return self.fitted(
            self.neurons(count).where(swap[..., None], parents.hidden), units @ parents.output.mT
        )

    def units(self, hidden: Tensor) -> Tensor:
        pre = preactivations(hidden.flatten(1, 2), self.noise.x).unflatten(1, hidden.shape[1:3])
        return with_ones(self.classes.s2.value(pre).mT)

    def fitted(self, hidden: Tensor, targets: Tensor) -> Generator:
        """Least squares for the output layer, within the budget, for targets (B, S, nodes, d)."""
        units, budget = self.units(hidden), 0.98 * self.classes.V
        weighted = (units * self.noise.w[:, None, :, None]).mT
        gram, moment = weighted @ units, (weighted @ targets).mT
        gram.diagonal(dim1=2, dim2=3).add_(1e-6)

        def objective(output: Tensor) -> tuple[Tensor, Tensor]:
            gradient = moment - output @ gram
            return (output * (moment + gradient)).sum(3) / 2, gradient

        start = project_l1(torch.linalg.solve(gram, moment.mT).mT, budget)
        return Generator(
            hidden, ascend(objective, lambda output: project_l1(output, budget), start, 0.1, 25)[0]
        )


class QuantileMap:
    """Sends each of k uniform levels to the quantiles along one of the data's principal axes."""

    def __init__(self, data: Points, k: int) -> None:
        self.centre = data.centre()
        offsets = data.x - self.centre[:, None]
        axes = torch.linalg.eigh((offsets * data.w[..., None]).mT @ offsets).eigenvectors.flip(2)[..., :k]
        self.axes = axes * torch.where(axes.sum(1, keepdim=True) < 0, -1, 1)
        self.shadows = [ordered(Points(offsets @ axis[..., None], data.w)) for axis in self.axes.unbind(2)]

    def __call__(self, levels: Tensor) -> Tensor:
        """(B, S, nodes, d) from levels (B, S, nodes, k)."""
        scores = []
        for (along, mass), level in zip(self.shadows, levels.unbind(3), strict=False):
            index = torch.searchsorted(mass.cumsum(1), level.flatten(1).contiguous())
            scores.append(along.gather(1, index.clamp(max=along.shape[1] - 1)).view(level.shape))
        return self.centre[:, None, None] + torch.stack(scores, 3) @ self.axes[:, None].mT
