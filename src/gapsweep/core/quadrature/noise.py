"""The noise's law or sample as a point set, and the law of a generator's output."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch

from gapsweep.core.game import Game
from gapsweep.core.networks import Network
from gapsweep.core.points import Points
from gapsweep.core.quadrature.compression import (
    centroids,
    chebyshev,
    clustered,
    interpolation_size,
    noise_cells,
)
from gapsweep.core.quadrature.rules import (
    SOBOL_POINTS,
    Quadrature,
    as_points,
    noise_net,
    shift_slack,
    tallied,
)


@dataclass(frozen=True)
class NoiseRules:
    """In several dimensions, by scrambled Sobol points."""

    game: Game
    cells: int
    uniform_sizes: tuple[int, int]
    """These two size the rules on a line: see `Tuning`."""
    random: ClassVar[bool] = True
    """Whether another seed gives another rule, and so a check on this one."""

    def samples(self, draws: Iterable[np.ndarray], m: int, device: torch.device) -> Quadrature:
        """A row for each sample (m, k). One that is compressed is never held beside the others."""
        return Quadrature(as_points(np.stack(list(draws)), device))

    def sample(self, z: np.ndarray, device: torch.device) -> Quadrature:
        return self.samples([z], len(z), device)

    def size(self, fine: bool) -> int:
        """About how many points `uniform` gives."""
        return SOBOL_POINTS

    @property
    def care_is_free(self) -> bool:
        return self.size(True) == self.size(False)

    def uniform(self, generator: Network, fine: bool = True, seed: int = 0) -> Quadrature:
        """The noise's law, as these generators need it. `seed` picks the Sobol net."""
        game = self.game
        points, side = noise_net(game.k, game.codes.categorical, seed + 1, SOBOL_POINTS)
        shift = min(2 * game.V, game.s2.lipschitz * game.V**2 * side)
        return Quadrature(as_points(points, generator.hidden.device), shift_slack(game, shift), shift)

    def even(self, device: torch.device, count: int) -> Points:
        """Equally weighted points that suit any generator. `count` is a power of two."""
        return as_points(noise_net(self.game.k, self.game.codes.categorical, 1, count)[0], device)

    def generated(self, generator: Network, noise: Quadrature | None, fine: bool = True) -> Quadrature:
        """The law of G(z), for a noise sample or, given None, for uniform noise."""
        noise = noise or self.uniform(generator, fine)
        return replace(noise, points=generator.push(self.game.s2, noise.points.expand(len(generator))))

    def input_shift(self, noise: Quadrature) -> float:
        """How far the rule moves a coordinate of the noise, on average."""
        return noise.shift / min(self.game.V * self.game.V * self.game.s2.lipschitz, 2 * self.game.V)

    def cluster(self, noise: Points, cells: int) -> Points:
        categories = self.game.codes.categorical
        if categories and noise.size > cells:
            return centroids(noise, *noise_cells(noise.x, categories, cells))
        return clustered(noise, cells)

    def for_starts(self, noise: Points) -> Points:
        return self.cluster(noise, 128)

    def working(self, noise: Points, nodes: int) -> tuple[Points, Points]:
        """The set on which training ranks its generators, and the `nodes` that its steps see."""
        noise = self.cluster(noise, 4096)
        return noise, self.cluster(noise, nodes)

    def summary(self, noise: Points) -> Points:
        """A few points on which a measurement looks for generators, to be scored on all the points."""
        return clustered(noise, 256)


class SmoothPlaneNoise(NoiseRules):
    def working(self, noise: Points, nodes: int) -> tuple[Points, Points]:
        side = 4 * math.ceil(1.5 + self.game.steepness / 2)
        noise = chebyshev(noise, side + 4) if noise.size > (side + 4) ** 2 else noise
        return noise, chebyshev(noise, side) if noise.size > side**2 else noise


class LineNoise(NoiseRules):
    """Midpoints of cells, with the generator's kinks at their edges."""

    random = False

    def samples(self, draws: Iterable[np.ndarray], m: int, device: torch.device) -> Quadrature:
        return Quadrature(as_points(np.sort(list(draws), axis=1), device))

    def size(self, fine: bool) -> int:
        return self.uniform_sizes[fine]

    def uniform(self, generator: Network, fine: bool = True, seed: int = 0) -> Quadrature:
        cells, (slope, bias) = self.size(fine), generator.hidden.unbind(2)
        edges = torch.linspace(0, 1, cells + 1, dtype=torch.float64, device=bias.device).expand(len(bias), -1)
        if kinks := [((kink - bias) / slope).nan_to_num(0).clamp(0, 1) for kink in self.game.s2.kinks]:
            edges = torch.cat([edges, *kinks], 1).sort(1).values
        return self.in_cells(
            Points(((edges[:, 1:] + edges[:, :-1]) / 2)[..., None], edges.diff(dim=1)), cells
        )

    def in_cells(self, points: Points, cells: int) -> Quadrature:
        return Quadrature(
            points, self.slack(1 / cells), self.game.s2.curvature * self.game.V**3 / (8 * cells**2)
        )

    def slack(self, h: float) -> float:
        """For cells of width h."""
        s1, s2, V = self.game.s1, self.game.s2, self.game.V
        steepness = V * s2.lipschitz * V * V
        if s1.smooth:
            return V * (s1.curvature * steepness**2 + s1.lipschitz * s2.curvature * V**4) * h * h / 8
        return V * s1.lipschitz * steepness * h / 4

    def even(self, device: torch.device, count: int) -> Points:
        return as_points((np.arange(count)[:, None] + 0.5) / count, device)

    def input_shift(self, noise: Quadrature) -> float:
        return 1 / self.cells

    def for_starts(self, noise: Points) -> Points:
        return self.cluster(noise, 64)

    def working(self, noise: Points, nodes: int) -> tuple[Points, Points]:
        noise = self.cluster(noise, 512)
        return noise, self.cluster(noise, nodes)

    def summary(self, noise: Points) -> Points:
        return clustered(noise, 64)


class SmoothLineNoise(LineNoise):
    def samples(self, draws: Iterable[np.ndarray], m: int, device: torch.device) -> Quadrature:
        if m <= self.cells:
            return super().samples(draws, m, device)
        return self.in_cells(tallied(draws, self.cells, device), self.cells)

    def working(self, noise: Points, nodes: int) -> tuple[Points, Points]:
        fine = max(24, 2 * nodes)
        noise = chebyshev(noise, fine) if noise.size > fine else noise
        return noise, chebyshev(noise, nodes)

    def summary(self, noise: Points) -> Points:
        s1, s2, V = self.game.s1, self.game.s2, self.game.V
        size = max(
            16, interpolation_size(s1, V**3 * s2.lipschitz, 1, 1e-3), interpolation_size(s2, V, 1, 1e-3)
        )
        return chebyshev(noise, size) if size < min(64, noise.size) else super().summary(noise)


class StepGeneratorNoise(LineNoise):
    def slack(self, h: float) -> float:
        return 0.0


class StepDiscriminatorNoise(LineNoise):
    def slack(self, h: float) -> float:
        """Only a cell in which v·G crosses the threshold errs, and the crossings are counted as in [B6]."""
        return self.game.V * min(1, self.game.s2.crossings(self.game.d * self.game.width) * h)
