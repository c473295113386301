"""What a group of fits shares, and what tells its members apart. Needs no torch."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from gapsweep.core.laws import Law

NUMERICS_VERSION = 2
"""Part of every stored result's key. Raise it with any change that moves a stored number."""
LARGEST_V = 64
LARGEST_WIDTH = 64

Rows = dict[str, np.ndarray]
"""Named results, with one row for each task."""
Populations = Mapping[float, Mapping[str, np.ndarray]]
"""The population fit's results for each λ."""


@dataclass(frozen=True)
class Codes:
    """InfoGAN's codes. The generator's input is the noise, then the continuous codes, then a one-hot code."""

    categorical: int = 0
    """The number of classes, or 0."""
    continuous: int = 0
    sd: float = 0.25
    """ω, the fixed standard deviation with which the auxiliary network guesses a continuous code."""

    @property
    def columns(self) -> int:
        return self.categorical + self.continuous

    @property
    def guessed(self) -> int:
        """The continuous codes to guess. With no codes at all, the last noise coordinate serves as one."""
        return self.continuous if self.columns else 1

    @property
    def heads(self) -> int:
        """An auxiliary network has a logit for each class, then a guess for each continuous code."""
        return self.categorical + self.guessed

    @property
    def ceiling(self) -> float:
        """L_I when every code is recovered exactly. A code that is uniform on [0, 1] has no entropy."""
        return math.log(max(1, self.categorical)) - self.guessed * math.log(self.sd * math.sqrt(2 * math.pi))


@dataclass(frozen=True)
class Alternation:
    """The settings of minibatch Adam."""

    steps: int = 2000
    batch_size: int = 64
    learning_rate: float = 0.01


@dataclass(frozen=True)
class Setting:
    law: Law
    noise_dim: int
    """k, which counts the codes' columns too."""
    seed: int
    activation: str
    V: float
    width: int = 8
    effort: int = 1
    """Multiplies the solver's work."""
    objective: str = "linear"
    codes: Codes = Codes()
    alternation: Alternation = Alternation()


class Task(NamedTuple):
    """One fit or measurement. A size of 0 stands for the population, or for a sample that plays no part."""

    lam: float
    n: int
    m: int
    replicate: int
