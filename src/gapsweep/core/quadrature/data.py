"""The data's law or sample as a point set: fine enough to score a generator, or coarse for training."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
import torch

from gapsweep.core.aligned import whole_lanes
from gapsweep.core.game import Game
from gapsweep.core.laws import FiniteLaw, Law, Mixture, snap
from gapsweep.core.points import Points
from gapsweep.core.quadrature.compression import binned, centroids, chebyshev, clustered, interpolation_size
from gapsweep.core.quadrature.rules import (
    QUANTILES,
    SOBOL_POINTS,
    Quadrature,
    as_points,
    mesh,
    shift_slack,
    sobol,
    tallied,
)

START_POINTS = 256
"""Starts are fitted to so many points by least squares, which needs positive weights."""
WORKING_POINTS = 4096


@dataclass(frozen=True)
class DataRules:
    """In three or more dimensions, where a sample is kept whole."""

    game: Game
    cells: int
    quantiles: int
    """These two size the rules on a line: see `Tuning`."""
    random: ClassVar[bool] = True
    """Whether another seed gives another rule, and so a check on this one."""

    def samples(self, draws: Iterable[np.ndarray], n: int, device: torch.device) -> Quadrature:
        """A row for each sample (n, d). One that is compressed is never held beside the others."""
        return Quadrature(as_points(np.stack(list(draws)), device))

    def sample(self, x: np.ndarray, device: torch.device) -> Quadrature:
        return self.samples([x], len(x), device)

    def population(
        self, law: Law, device: torch.device, seed: int = 0, size: int = SOBOL_POINTS
    ) -> Quadrature:
        """`seed` picks the Sobol net, and `size` its points."""
        return cached_population(self, law, device, seed, size)

    def continuous(self, law: Mixture, device: torch.device, seed: int, size: int) -> Quadrature:
        levels = sobol(law.dim, seed)
        count = size >> min(3, (len(law.weights) - 1).bit_length())
        grid = (np.arange(count) + 0.5) / count
        # Every coordinate of a Sobol net takes each of `count` levels once, so one table of quantiles serves.
        rank = (levels[:count] * count).astype(int)
        parts = [np.take_along_axis(table, rank, 0) for table in law.component_quantiles(grid)]
        weights = torch.tensor(np.repeat(law.weights / count, count), device=device)[None]
        points = Points(as_points(np.concatenate(parts), device).x, weights)
        return Quadrature(points, shift_slack(self.game, mesh(levels[:count])), 1 / count)

    def ordered(self, points: Points) -> Points:
        """An evenly weighted set, as `sample` would order it."""
        return points

    def working(self, points: Points) -> Points:
        """The set on which training ranks its generators."""
        return points

    def for_starts(self, points: Points) -> Points:
        return clustered(points, START_POINTS)

    def for_steps(self, working: Points, for_starts: Points) -> Points:
        """Whichever of the two is small enough for the steps of a non-linear objective."""
        return for_starts

    def for_networks(self, points: Points, cells: int) -> Points:
        """A small set on which a whole network's payoff is nearly the same."""
        return whole_lanes(clustered(points, cells))


@lru_cache(maxsize=4)
def cached_population(rules: DataRules, law: Law, device: torch.device, seed: int, size: int) -> Quadrature:
    return (
        rules.sample(law.points, device)
        if isinstance(law, FiniteLaw)
        else rules.continuous(law, device, seed, size)
    )


class PlaneData(DataRules):
    def working(self, points: Points) -> Points:
        side = interpolation_size(self.game.s1, self.game.V, span=1, error=1e-6)
        return (
            chebyshev(points, side)
            if side**2 < min(points.size, WORKING_POINTS)
            else clustered(points, WORKING_POINTS)
        )


class LineData(DataRules):
    """Under a discriminator with kinks."""

    random = False

    def samples(self, draws: Iterable[np.ndarray], n: int, device: torch.device) -> Quadrature:
        return Quadrature(as_points(np.sort(list(draws), axis=1), device))

    def continuous(self, law: Mixture, device: torch.device, seed: int, size: int) -> Quadrature:
        fine, cells, game = fine_quantiles(law, device), self.cells, self.game
        cell = (fine.x[..., 0] * cells).long() + torch.arange(QUANTILES, device=device) * cells // QUANTILES
        slack = self.centroid_slack + game.V**2 * game.s1.lipschitz / QUANTILES
        return Quadrature(centroids(fine, cell, 2 * cells), slack, 1 / QUANTILES)

    @property
    def centroid_slack(self) -> float:
        """Jensen's gap for cells whose width, and for a ramp also whose mass, is at most 1 / cells."""
        s, V, h = self.game.s1, self.game.V, 1 / self.cells
        return V * (s.curvature * (V * h) ** 2 / 8 + len(s.kinks) * V * h * h / 2)

    def ordered(self, points: Points) -> Points:
        return Points.uniform(points.x.sort(1).values)

    def working(self, points: Points) -> Points:
        return binned(points, 512)

    def for_starts(self, points: Points) -> Points:
        return super().for_starts(binned(points, WORKING_POINTS))


class SmoothLineData(LineData):
    def samples(self, draws: Iterable[np.ndarray], n: int, device: torch.device) -> Quadrature:
        if n <= self.cells:
            return super().samples(draws, n, device)
        return Quadrature(tallied(draws, self.cells, device), self.centroid_slack)

    def working(self, points: Points) -> Points:
        return chebyshev(points, interpolation_size(self.game.s1, self.game.V, span=1))

    def for_steps(self, working: Points, for_starts: Points) -> Points:
        return working

    def for_networks(self, points: Points, cells: int) -> Points:
        s, V, own = self.game.s1, self.game.V, float((points.x.amax(1) - points.x.amin(1)).max())
        # The widest that a generator can spread comes first, so that the size does not depend on the batch.
        span = max(V * min(2, self.game.s2.lipschitz * V), 1, own)
        size = 2 * interpolation_size(s, V, span)  # A network is steeper than a neuron.
        return (
            chebyshev(points, size)
            if size < min(points.size, 2 * cells)
            else super().for_networks(points, cells)
        )


class StepLineData(LineData):
    def continuous(self, law: Mixture, device: torch.device, seed: int, size: int) -> Quadrature:
        stride, slack = QUANTILES // self.quantiles, self.game.V * (2 / self.quantiles + law.share_merged)
        points = Points.uniform(fine_quantiles(law, device).x[:, stride // 2 :: stride])
        return Quadrature(points, slack, 1 / self.quantiles)

    def working(self, points: Points) -> Points:
        return clustered(binned(points, 2**14), 1024)


@lru_cache(maxsize=1)
def fine_quantiles(law: Mixture, device: torch.device) -> Points:
    return as_points(snap(law.quantiles((np.arange(QUANTILES) + 0.5) / QUANTILES)), device)
