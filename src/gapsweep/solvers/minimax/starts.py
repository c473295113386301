"""Generators to start from. The random numbers are shared by a whole batch, so no fit depends on another."""

from copy import copy

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.aligned import padded, product, ridge_solve
from gapsweep.core.game import Game
from gapsweep.core.joining import distinct, in_chunks
from gapsweep.core.networks import Network, hidden_layer, project_l1
from gapsweep.core.points import Points, ordered, preactivations, with_ones
from gapsweep.core.search.ascent import ascend
from gapsweep.core.search.dictionary import sphere_neurons
from gapsweep.solvers.lockstep import Call, Routine
from gapsweep.solvers.problem import Problem


def collapsed(game: Game, like: Tensor) -> Network:
    """G ≡ (V, …, V), once for each row of `like`."""
    output = like.new_zeros(len(like), game.d, game.width + 1)
    output[..., -1] = game.V
    return Network(like.new_zeros(len(like), game.width, game.k + 1), output)


def partly_collapsed(problem: Problem) -> Network:
    """The constant at the data's mean plus an equal shift, cut off at V. No descent leaves the corner for it.

    Against a linear critic, the shift pays until fewer than d · slope / λ coordinates are still rising.
    """
    game, generator = problem.game, collapsed(problem.game, problem.lam)
    mean = problem.data.points.centre().expand(len(problem), -1)
    rising = (game.d * game.s1.lipschitz * game.V**2 / problem.lam).clamp(1, game.d).ceil().long()
    last = mean.sort(1).values.gather(1, rising[:, None] - 1)
    generator.output[..., -1] = (game.V - (last - mean).clamp(min=0)).clamp(min=-game.V)
    return generator


def on_heaviest_points(problem: Problem) -> Network:
    """A staircase through the most repeated data points. A continuous generator can only stay on one."""
    game, generator = problem.game, collapsed(problem.game, problem.lam)
    for row, x in enumerate(problem.data.points.expand(len(problem)).x):
        x = x[:: max(1, len(x) // 2**16)]
        atoms, counts = x.unique(dim=0, return_counts=True)
        most = game.width + 1 if game.s2 is STEP else 1
        kept = counts.argsort(descending=True, stable=True)[:most].sort().values
        cuts = (counts[kept].cumsum(0) / counts[kept].sum())[:-1].to(x.dtype)
        if problem.noise is not None:
            z = problem.noise.points.expand(len(problem)).x[row, :, 0].sort().values
            edges = torch.cat([z[:1] - 1, z, z[-1:] + 1])
            cuts = ((edges[1:] + edges[:-1]) / 2)[(cuts * len(z)).round().long()]
        generator.hidden[row, : len(cuts), 0] = game.V / 3
        generator.hidden[row, : len(cuts), -1] = -cuts * game.V / 3
        generator.output[row, :, : len(cuts)] = atoms[kept].diff(dim=0).T
        generator.output[row, :, -1] = atoms[kept[0]]
    return generator


class Starts:
    def __init__(self, game: Game, data: Points, noise: Points, rng: np.random.Generator) -> None:
        """`data` and `noise` have positive weights, and one row per problem."""
        self.game, self.data, self.noise, self.rng = game, data, noise, rng
        pool = sphere_neurons(game.s2, game.V, game.k, 1024)
        probes = torch.from_numpy(rng.random((1, 128, game.k)))
        # A neuron that does not switch inside the cube has no gradient, and would stay dead.
        spread = game.s2.value(preactivations(pool[None], probes))[0].std(1).numpy().round(9)
        self.pool, self.odds = pool.to(noise.x.device), np.sqrt(spread) / np.sqrt(spread).sum()

    def neurons(self, count: int) -> Tensor:
        shape = (count, self.game.width)
        scale = self.pool.new_tensor(self.rng.uniform(0.85, 1, (*shape, 1)))
        return self.pool[torch.from_numpy(self.rng.choice(len(self.pool), shape, p=self.odds))] * scale

    def fresh(self, count: int) -> Routine[Network]:
        for_samples = copy(self)
        (for_samples.data, for_samples.noise), repeated = distinct(self.data, self.noise)
        return repeated((yield from for_samples.grown(count)))

    def grown(self, count: int) -> Routine[Network]:
        """(B, count): networks grown a neuron at a time to map the noise onto the data's quantiles."""
        targets = self.targets(count)
        pool = self.neurons(max(2, 128 // self.game.width)).flatten(0, 1)
        units = self.units(pool.expand(len(self.noise), 1, -1, -1))[:, 0, :, :-1]
        w = self.noise.w[..., None]
        centred = units - (w * units).sum(1, keepdim=True)
        spread = (w * centred**2).sum(1, keepdim=True).sqrt() + 1e-3
        # The raw correlation picks best when the budget binds, and the scaled one when it does not.
        appeal = spread ** -units.new_tensor(self.rng.random((count, 1)))
        appeal = appeal * units.new_tensor(self.rng.uniform(0.85, 1, (count, len(pool))))
        residual, chosen, weighted = targets, [], padded(w * centred)
        for _ in range(self.game.width):
            along = (padded(residual.mT.flatten(1, 2)) @ weighted)[:, : count * self.game.d, : len(pool)]
            correlation = along.unflatten(1, (count, -1)).square().sum(2)
            chosen.append((correlation.sqrt() * appeal).argmax(2, keepdim=True))
            appeal = appeal.scatter(2, chosen[-1], 0.0)
            grown = yield from self.fitted(pool[torch.cat(chosen, 2)], targets, 6)
            residual = targets - product(self.units(grown.hidden), grown.output.mT)
        return (yield from self.fitted(grown.hidden, targets, 20))

    def targets(self, count: int) -> Tensor:
        """(B, count, nodes, d): where each start should send each noise point."""
        return QuantileMap(self.data, self.game.k)(self.levels(count))

    def levels(self, count: int) -> Tensor:
        """(B, count, nodes, k): the noise's ranks when it is read upwards, downwards or folded.

        The budget is not symmetric in z and a small sample has gaps, so each reading has its own minimum.
        """
        z, order = self.noise.x[:, None], np.arange(count)
        ends = self.rng.choice([0.0, 1.0], (count, 1, self.game.k))
        ends[:, 0, 0] = (order + self.rng.integers(2)) % 2
        folded = (order % 4 >= 2)[:, None, None]
        fold = z.new_tensor(np.where(folded, self.rng.uniform(0.1, 0.9, ends.shape), ends))
        left, right = z.new_tensor(np.exp(self.rng.normal(0, 0.5, (2, count, 1, 1))))
        flipped = z.new_tensor(np.where(folded & (self.rng.random(folded.shape) < 0.3), -1, 1))
        height = flipped * (right * (z - fold)).maximum(left * (fold - z))
        rank = height.argsort(dim=2, stable=True)
        mass = self.noise.w[:, None, :, None].expand_as(height).gather(2, rank)
        return torch.empty_like(height).scatter_(2, rank, mass.cumsum(2) - mass / 2)

    def mutants(self, parents: Network, count: int) -> Routine[Network]:
        """(B, count): the parents (B, S) in turn, with a few neurons replaced and outputs refitted.

        The idlest neuron is the likeliest to go, so dead ones are soon put to use.
        """
        width = self.game.width
        parents = parents[:, [index % parents.hidden.shape[1] for index in range(count)]]
        units = self.units(parents.hidden)
        use = parents.output[..., :-1].norm(dim=2) * units[..., :-1].std(2, correction=0)
        rank = use.argsort(dim=2, stable=True).argsort(dim=2)
        replaced = self.rng.random((count, width)) < 0.6 / np.arange(1, width + 1)
        replaced[np.arange(count), self.rng.integers(width, size=count)] = True
        swap = torch.from_numpy(replaced).to(rank.device).expand_as(rank).gather(2, rank)
        return self.fitted(
            self.neurons(count).where(swap[..., None], parents.hidden), product(units, parents.output.mT)
        )

    def units(self, hidden: Tensor, noise: Points | None = None) -> Tensor:
        return with_ones(hidden_layer(self.game.s2, hidden, (noise or self.noise).x)[1].mT)

    def fitted(self, hidden: Tensor, targets: Tensor, steps: int = 25) -> Routine[Network]:
        """With the output layer that comes closest to the targets (B, S, nodes, d)."""
        elements = targets[0, ..., 0].numel() * (self.game.width + 1) // 4
        moments = in_chunks(self.moments, elements, hidden, targets, self.noise)
        output = yield Call(least_squares, (0.98 * self.game.V, steps), moments)
        return Network(hidden, output.unflatten(0, hidden.shape[:2]))

    def moments(self, hidden: Tensor, targets: Tensor, noise: Points) -> tuple[Tensor, ...]:
        """The units' products with themselves and with the targets, in a flat batch."""
        units = self.units(hidden, noise)
        weighted = (units * noise.w[:, None, :, None]).mT
        return tuple(product(weighted, other).flatten(0, 1) for other in (units, targets))


def least_squares(budget: float, steps: int, grams: Tensor, moments: Tensor) -> Tensor:
    """Output layers (R, d, width+1) within the budget, from their normal equations."""

    def solved(gram: Tensor, moment: Tensor) -> Tensor:
        def objective(output: Tensor) -> tuple[Tensor, Tensor]:
            gradient = moment.mT - (output[..., None, :] * gram[:, None]).sum(3)
            return (output * (moment.mT + gradient)).sum(2) / 2, gradient

        start = project_l1(ridge_solve(gram, moment, 1e-6).mT, budget)
        return ascend(objective, lambda output: project_l1(output, budget), start, 0.1, steps)[0]

    return in_chunks(solved, moments[0].numel() * grams.shape[1] // 4, grams, moments)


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
