"""What a group of fits shares, and what tells its members apart. Needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gapsweep.core.deep import Networks
from gapsweep.core.laws import Law
from gapsweep.definitions import Codes

NUMERICS_VERSION = 3
"""Part of every stored result's key. Raise it with any change that moves a stored number."""
LARGEST_V = 64
LARGEST_WIDTH = 64
NO_CODES = Codes()

Rows = dict[str, np.ndarray]
"""Named results, with one row for each task."""
Populations = Mapping[float, Mapping[str, np.ndarray]]
"""The population fit's results for each λ."""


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
    """Multiplies the most work that a fit may get."""
    precision: float = 0.1
    """A fit stops once its gap's error is this share of the gap's size."""
    objective: str = "linear"
    codes: Codes = NO_CODES
    alternation: Alternation = Alternation()
    networks: Networks | None = None
    """None for the paper's two layers."""


class Task(NamedTuple):
    """One fit or measurement. A size of 0 stands for the population, or for a sample that plays no part."""

    lam: float
    n: int
    m: int
    replicate: int
