"""A batch of min-max problems, and what solving them gives."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.classes import Classes
from gapsweep.core.distances import STUDY_WORK, distances
from gapsweep.core.integration import Rule, generated, noise_points
from gapsweep.core.lower_bounds import Witness
from gapsweep.core.networks import Generator
from gapsweep.core.points import chunks


@dataclass(frozen=True)
class Score:
    distance: Tensor
    distance_upper: Tensor
    mean: Tensor
    """Q avg(G)."""
    mean_slack: float

    def value(self, lam: Tensor) -> Tensor:
        return self.distance - lam * self.mean

    def upper(self, lam: Tensor) -> Tensor:
        return self.distance_upper - lam * (self.mean - self.mean_slack)


@dataclass(frozen=True)
class Problem:
    """min_G sup_D P D − Q D(G) − λ Q avg(G), for B values of (λ, P, Q). No `noise` means Q is uniform."""

    classes: Classes
    lam: Tensor
    data: Rule
    noise: Rule | None

    def __len__(self) -> int:
        return len(self.lam)

    def __getitem__(self, rows: slice | Tensor) -> Problem:
        return Problem(self.classes, self.lam[rows], self.data[rows], self.noise and self.noise[rows])

    @property
    def worth_refining(self) -> bool:
        """Whether the search's slow last stage gains more than integration loses."""
        return self.noise is not None or self.classes.d == 1 or self.classes.s1.smooth

    def score(
        self,
        generator: Generator,
        hints: Tensor | None = None,
        thorough: bool = True,
        work: int = STUDY_WORK,
        seed: int = 0,
    ) -> Score:
        """The true objective of one generator per problem. `seed` picks the Sobol rule when k > 1."""
        classes, parts = self.classes, []
        size = self.noise.points.size if self.noise else noise_points(classes, thorough)
        for rows in chunks(len(self), size * classes.d // 8 + 1, self.lam.device):
            part = self[rows]
            law = generated(generator[rows], classes, part.noise, thorough, seed)
            found = distances(
                part.data, law, classes.s1, classes.V, None if hints is None else hints[rows], thorough, work
            )
            parts.append((found.value, found.upper, law.points.centre().mean(1)))
        distance, upper, mean = (torch.cat(part) for part in zip(*parts, strict=True))
        return Score(distance, upper, mean, law.shift)


@dataclass(frozen=True)
class Attempt:
    """What a search over generators found, before its best is scored on the raw points."""

    teams: Generator
    """(B, T): the best generator of each independent search, the best first."""
    values: Tensor
    """(B, T): their objective, as the search saw it."""
    doubt: Tensor
    """An estimate of how far the first of `values` is above the minimum."""
    lower: Tensor
    critics: Tensor | None = None
    """Neurons that tell the best generator from the data."""


@dataclass(frozen=True)
class Solution:
    teams: Generator
    score: Score
    value: Tensor
    """The objective at `generator`, with the best discriminator found."""
    lower: Tensor
    upper: Tensor
    error: Tensor
    """An estimate of how far `value` is from the min-max value."""
    critics: Tensor | None
    witness: Witness

    @property
    def generator(self) -> Generator:
        return self.teams[:, 0]
