"""A batch of min-max problems, and what solving them gives."""

from __future__ import annotations

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from gapsweep.core.classes import Classes
from gapsweep.core.distances import STUDY_WORK, distances
from gapsweep.core.games.scores import score_game
from gapsweep.core.integration import Rule, generated, noise_points, uniform_noise
from gapsweep.core.lower_bounds import Witness
from gapsweep.core.networks import Generator
from gapsweep.core.points import chunks
from gapsweep.core.score import Score


@dataclass(frozen=True)
class Problem:
    """A min-max problem for each of B values of (λ, P, Q). No `noise` means Q is uniform."""

    classes: Classes
    lam: Tensor
    data: Rule
    noise: Rule | None

    def __len__(self) -> int:
        return len(self.lam)

    def __getitem__(self, rows: slice | Tensor) -> Problem:
        return Problem(self.classes, self.lam[rows], self.data[rows], self.noise and self.noise[rows])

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
        scorer = score_linear if classes.objective.linear else score_game
        elements = size * classes.d // 8 + 1
        if not classes.objective.linear:  # Each generator gets Newton's matrices, and a copy of the data.
            elements += 4096 + self.data.points.size * classes.d // 8
        for rows in chunks(len(self), elements, self.lam.device):
            part, own_hints = self[rows], None if hints is None else hints[rows]
            noise = part.noise or uniform_noise(generator[rows], classes, thorough, seed)
            parts.append(
                scorer(classes, part.lam, part.data, noise, generator[rows], own_hints, thorough, work)
            )
        return Score.cat(parts)

    def as_searched(self) -> Problem:
        """At λ = 0 a reward plays no part, so objectives that differ only in it get the very same search."""
        if self.classes.objective.linear or self.lam.any():
            return self
        return replace(self, classes=replace(self.classes, objective=self.classes.objective.without_reward()))


def score_linear(
    classes: Classes,
    lam: Tensor,
    data: Rule,
    noise: Rule,
    generator: Generator,
    hints: Tensor | None,
    thorough: bool,
    work: int,
) -> Score:
    law, zero = generated(generator, classes, noise), torch.zeros_like(lam)
    found = distances(data, law, classes.s1, classes.V, hints, thorough, work)
    mean = law.points.centre().mean(1)
    return Score(
        found.value, found.upper, mean, zero + law.shift, zero, zero, zero - torch.inf, found.neurons
    )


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
    witness: Witness | None

    @property
    def generator(self) -> Generator:
        return self.teams[:, 0]
