"""Point sets that stand for continuous laws and for large samples, with proved bounds on what they lose."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.classes import Classes
from gapsweep.core.compression import centroids
from gapsweep.core.laws import BetaMixture, Law, Table, snap
from gapsweep.core.networks import Generator
from gapsweep.core.points import Points

QUANTILES = 2**22
"""A step sees a rule's every jump, so six digits take this many points."""
NETWORK_QUANTILES = 2**15
"""A whole network is evaluated many times over, and gets four digits."""
SOBOL_POINTS = 2**14


@dataclass(frozen=True)
class Rule:
    points: Points
    slack: float = 0.0
    """No discriminator's mean on `points` is further than this from its mean under the law."""
    shift: float = 0.0
    """The same for the mean of a coordinate, or of a generator's output."""

    def __getitem__(self, rows: slice | Tensor) -> "Rule":
        """Some rows of a batch. A rule with one row serves them all."""
        return self if len(self.points) == 1 else replace(self, points=self.points[rows])

    @staticmethod
    def stack(rules: "Sequence[Rule]") -> "Rule":
        """One batch from rules of the same size."""
        return replace(rules[0], points=Points.cat([rule.points for rule in rules]))


def as_points(x: np.ndarray, device: torch.device) -> Points:
    return Points.uniform(torch.tensor(x, dtype=torch.float64, device=device)[None])


def tallied(x: np.ndarray, cells: int, device: torch.device) -> Points:
    """Centroids of equal cells of [0, 1] for a sample (n, 1), in one pass that stays in cache."""
    counts, sums = np.zeros((2, cells + 1))
    for part in np.array_split(x[:, 0], 1 + len(x) // 2**15):
        cell = (part * cells).astype(np.intp)
        counts += np.bincount(cell, minlength=cells + 1)
        sums += np.bincount(cell, part, cells + 1)
    centres = np.where(counts > 0, sums / counts.clip(1), x[0, 0])
    return Points(as_points(centres[:, None], device).x, torch.tensor(counts / len(x), device=device)[None])


def data_rule(x: np.ndarray, classes: Classes, device: torch.device) -> Rule:
    """A sample (n, d). One-dimensional samples come back sorted, or binned where that loses nothing."""
    if classes.d > 1:
        return Rule(as_points(x, device))
    if classes.s1.smooth and len(x) > classes.cells:
        return Rule(tallied(x, classes.cells, device), centroid_slack(classes))
    return Rule(as_points(np.sort(x, axis=0), device))


def noise_rule(z: np.ndarray, classes: Classes, device: torch.device) -> Rule:
    """A noise sample (m, k), likewise."""
    if classes.k > 1:
        return Rule(as_points(z, device))
    if classes.smooth and len(z) > classes.cells:
        return in_cells(tallied(z, classes.cells, device), classes, classes.cells)
    return Rule(as_points(np.sort(z, axis=0), device))


def centroid_slack(classes: Classes) -> float:
    """Jensen's gap for data in cells whose width, and for a ramp also whose mass, is at most 1 / cells."""
    s, V, h = classes.s1, classes.V, 1 / classes.cells
    return V * (s.curvature * (V * h) ** 2 / 8 + len(s.kinks) * V * h * h / 2)


def in_cells(points: Points, classes: Classes, cells: int) -> Rule:
    """A rule from centroids of one-dimensional noise, with the generator's kinks at cell edges."""
    return Rule(points, noise_slack(classes, 1 / cells), classes.s2.curvature * classes.V**3 / (8 * cells**2))


def noise_slack(classes: Classes, h: float) -> float:
    s1, s2, V = classes.s1, classes.s2, classes.V
    if s2 is STEP:
        return 0.0
    steepness = V * s2.lipschitz * V * V
    if s1.smooth:
        return V * (s1.curvature * steepness**2 + s1.lipschitz * s2.curvature * V**4) * h * h / 8
    if s1 is not STEP:
        return V * s1.lipschitz * steepness * h / 4
    # Only a cell in which v·G crosses the threshold errs, and the crossings are counted as in [B6].
    units = classes.d * classes.width
    crossings = 2 * units + 1 if s2.kinks else 2.0 ** min(units, 64) if s2.monotone else math.inf
    return V * min(1, crossings * h)


@lru_cache(maxsize=4)
def population_rule(law: Law, classes: Classes, device: torch.device, seed: int = 0) -> Rule:
    if isinstance(law, Table):
        return data_rule(law.points, classes, device)
    if law.dim > 1:
        return mixture_rule(law, classes, device, seed)
    fine = as_points(snap(law.quantiles((np.arange(QUANTILES) + 0.5) / QUANTILES)), device)
    if classes.s1 is STEP:
        count = QUANTILES if classes.objective.linear else NETWORK_QUANTILES
        stride = QUANTILES // count
        slack = classes.V * (2 / count + law.share_merged)
        return Rule(Points.uniform(fine.x[:, stride // 2 :: stride]), slack, 1 / count)
    cells = classes.cells
    cell = (fine.x[..., 0] * cells).long() + torch.arange(QUANTILES, device=device) * cells // QUANTILES
    slack = centroid_slack(classes) + classes.V**2 * classes.s1.lipschitz / QUANTILES
    return Rule(centroids(fine, cell, 2 * cells), slack, 1 / QUANTILES)


def mixture_rule(law: BetaMixture, classes: Classes, device: torch.device, seed: int) -> Rule:
    levels = sobol(law.dim, seed)
    count = SOBOL_POINTS >> min(3, (len(law.weights) - 1).bit_length())
    grid = (np.arange(count) + 0.5) / count
    # Every coordinate of a Sobol net takes each of `count` levels once, so one table of quantiles serves.
    rank = (levels[:count] * count).astype(int)
    parts = [
        np.take_along_axis(BetaMixture(np.ones(1), a[None], b[None]).quantiles(grid), rank, 0)
        for a, b in zip(law.a, law.b, strict=True)
    ]
    weights = torch.tensor(np.repeat(law.weights / count, count), device=device)[None]
    shift = mesh(levels[:count])
    return Rule(
        Points(as_points(np.concatenate(parts), device).x, weights), shift_slack(classes, shift), 1 / count
    )


@lru_cache(maxsize=8)
def sobol(dim: int, seed: int) -> np.ndarray:
    from scipy.stats import qmc  # slow to import

    return qmc.Sobol(dim, rng=seed).random(SOBOL_POINTS)


@lru_cache(maxsize=8)
def noise_net(k: int, categories: int, seed: int, most: int) -> tuple[np.ndarray, float]:
    """Scrambled Sobol points, a whole net for each class of a one-hot code, and the coarsest net's `mesh`."""
    count = most >> max(0, categories - 1).bit_length()
    nets = sobol(k - categories, seed)[: count * max(1, categories)]
    side = max(map(mesh, nets.reshape(-1, count, k - categories)))
    return (np.hstack([nets, np.eye(categories).repeat(count, 0)]) if categories else nets), side


def mesh(points: np.ndarray) -> float:
    """The side of the finest dyadic grid on the cube whose cells all hold equally many points."""
    count, dim = points.shape
    for bits in range(int(math.log2(count)) // dim, 0, -1):
        filled = np.unique((points * 2**bits).astype(int) @ (2**bits) ** np.arange(dim), return_counts=True)[
            1
        ]
        if (filled == count >> (bits * dim)).all():
            return 2.0**-bits
    return 1.0


def shift_slack(classes: Classes, shift: float) -> float:
    """How far a discriminator's mean can move when each coordinate moves by `shift` on average."""
    return classes.V * min(1, classes.s1.lipschitz * classes.V * shift)


def generated(
    generator: Generator, classes: Classes, noise: Rule | None, fine: bool = True, seed: int = 0
) -> Rule:
    """The law of G(z), for a noise sample or, given None, for uniform noise."""
    noise = noise or uniform_noise(generator, classes, fine, seed)
    return replace(noise, points=generator.push(classes.s2, noise.points.expand(len(generator))))


def noise_points(classes: Classes, fine: bool) -> int:
    """Without `fine`, a step discriminator gets four digits from a continuous generator instead of six."""
    if classes.k > 1:
        return SOBOL_POINTS
    if classes.s2 is STEP:
        return classes.cells if classes.objective.informative else 1
    if classes.s1 is STEP:
        return QUANTILES if fine and classes.d == 1 and classes.objective.linear else SOBOL_POINTS
    return classes.cells


def uniform_noise(generator: Generator, classes: Classes, fine: bool, seed: int) -> Rule:
    s2, device = classes.s2, generator.hidden.device
    if classes.k > 1:
        points, side = noise_net(classes.k, classes.codes.categorical, seed + 1, SOBOL_POINTS)
        shift = min(2 * classes.V, s2.lipschitz * classes.V**2 * side)
        return Rule(as_points(points, device), shift_slack(classes, shift), shift)
    cells = noise_points(classes, fine)
    edges = torch.linspace(0, 1, cells + 1, dtype=torch.float64, device=device).expand(len(generator), -1)
    if s2.kinks:
        slope, bias = generator.hidden.unbind(2)
        kinks = [((kink - bias) / slope).nan_to_num(0).clamp(0, 1) for kink in s2.kinks]
        edges = torch.cat([edges, *kinks], 1).sort(1).values
    return in_cells(
        Points(((edges[:, 1:] + edges[:, :-1]) / 2)[..., None], edges.diff(dim=1)), classes, cells
    )


def uniform_points(classes: Classes, device: torch.device, count: int) -> Points:
    """An equally weighted rule for the noise's law that suits any generator. `count` is a power of two."""
    if classes.k == 1:
        return as_points((np.arange(count)[:, None] + 0.5) / count, device)
    return as_points(noise_net(classes.k, classes.codes.categorical, 1, count)[0], device)
