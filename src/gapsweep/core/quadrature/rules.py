"""Point sets that stand for continuous laws and for large samples, with proved bounds on what they lose."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
lazy from scipy.stats import qmc

from gapsweep.core.game import Game
from gapsweep.core.points import Points

QUANTILES = 2**22
"""The table from which the rules for a law on a line are made."""
SOBOL_POINTS = 2**14


@dataclass(frozen=True)
class Quadrature:
    points: Points
    slack: float = 0.0
    """No discriminator's mean on `points` is further than this from its mean under the law."""
    shift: float = 0.0
    """The same for the mean of a coordinate, or of a generator's output."""

    def __getitem__(self, rows: slice | Tensor) -> Quadrature:
        """Some rows of a batch. A rule with one row serves them all."""
        return self if len(self.points) == 1 else self.taken(rows)

    def taken(self, rows: slice | Tensor) -> Quadrature:
        return replace(self, points=self.points[rows])


def as_points(x: np.ndarray, device: torch.device) -> Points:
    """One evenly weighted set (n, d), or several (B, n, d)."""
    return Points.uniform(torch.tensor(x, dtype=torch.float64, device=device).reshape(-1, *x.shape[-2:]))


def tallied(samples: Iterable[np.ndarray], cells: int, device: torch.device) -> Points:
    """Centroids of equal cells of [0, 1] for samples (n, 1), each in one pass that stays in cache."""
    rows = []
    for x in samples:
        counts, sums = np.zeros((2, cells + 1))
        for part in np.array_split(x[:, 0], 1 + len(x) // 2**15):
            cell = (part * cells).astype(np.intp)
            counts += np.bincount(cell, minlength=cells + 1)
            sums += np.bincount(cell, part, cells + 1)
        rows.append((np.where(counts > 0, sums / counts.clip(1), x[0, 0]), counts / len(x)))
    centres, shares = torch.tensor(np.stack(rows, 1), device=device)
    return Points(centres[..., None], shares)


@lru_cache(maxsize=8)
def sobol(dim: int, seed: int) -> np.ndarray:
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


def shift_slack(game: Game, shift: float) -> float:
    """How far a discriminator's mean can move when each coordinate moves by `shift` on average."""
    return game.V * min(1, game.s1.lipschitz * game.V * shift)
