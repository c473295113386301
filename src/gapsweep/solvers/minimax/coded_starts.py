"""Starts for a generator with codes: each class takes a cluster, and continuous codes the widest axes."""

import torch
from torch import Tensor

from gapsweep.core.game import Game
from gapsweep.core.points import Points, pick
from gapsweep.core.quadrature.compression import centroids
from gapsweep.solvers.minimax.starts import QuantileMap, Starts

LLOYD_STEPS = 8


class CodedStarts(Starts):
    def targets(self, count: int) -> Tensor:
        categories = self.game.codes.categorical
        uniform = self.game.k - categories
        levels = self.levels(count)[..., :uniform].flip(3)
        if not categories:
            return QuantileMap(self.data, self.game.k)(levels)
        targets = []
        for start in range(count):
            centres, offsets = self.clusters(categories)
            within = QuantileMap(offsets, uniform)(levels[:, start, None])
            targets.append((self.noise.x[..., uniform:] @ centres)[:, None] + within)
        return torch.cat(targets, 1)

    def clusters(self, count: int) -> tuple[Tensor, Points]:
        """The centres (B, count, d) of k-means, and each point's offset from its own."""
        x = self.data.x
        centres = x[:, [self.rng.integers(x.shape[1])]]
        for _ in range(count - 1):
            remoteness = torch.cdist(x, centres).amin(2) * x.new_tensor(self.rng.uniform(0.5, 1, x.shape[1]))
            centres = torch.cat([centres, pick(x, remoteness.argmax(1, keepdim=True))], 1)
        for _ in range(LLOYD_STEPS):
            nearest = torch.cdist(x, centres).argmin(2)
            centres = centroids(self.data, nearest, count).x
        return centres, Points(x - pick(centres, nearest), self.data.w)


def starts_for(game: Game) -> type[Starts]:
    return CodedStarts if game.codes.columns or game.objective.informative else Starts
