"""What a group of fits shares, and what tells its members apart. Needs no torch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gapsweep.core.laws import Law

NUMERICS_VERSION = 1
"""Part of every stored result's key. Raise it with any change that moves a stored number."""


@dataclass(frozen=True)
class Setting:
    law: Law
    noise_dim: int
    seed: int
    activation: str
    V: float
    width: int = 8
    effort: int = 1
    """Multiplies the solver's work."""


class Task(NamedTuple):
    """One fit or measurement. A size of 0 stands for the population, or for a sample that plays no part."""

    lam: float
    n: int
    m: int
    replicate: int
