"""What a study can say about its audit. Imports nothing heavy, so that the config can use it."""

from dataclasses import dataclass
from typing import Literal, get_args

Side = Literal["upper", "lower", "both"]
"""A claim says target ≤ formula, target ≥ formula, or |target| ≤ formula."""

Counting = Literal["vertices", "float32"]
"""Stand-ins for an infinite class's size: the vertices of its ℓ1 ball, or its float32 weight vectors."""


@dataclass(frozen=True)
class Constants:
    """The constants that the paper leaves free."""

    C: float = 2.13
    C1: float = 6.0
    card_d: float | Counting = "vertices"
    card_g: float | Counting = "vertices"

    def __post_init__(self) -> None:
        for name in ("C", "C1"):
            if not getattr(self, name) >= 0:
                raise ValueError(f"{name} is {getattr(self, name)}: use a number that is 0 or more")
        for name in ("card_d", "card_g"):
            card = getattr(self, name)
            if not (card in get_args(Counting) if isinstance(card, str) else card >= 1):
                raise ValueError(f"{name} is {card!r}: use a number that is 1 or more, vertices or float32")


@dataclass(frozen=True)
class UserBound:
    """A bound to audit beside the built-in claims. `level` is its claimed probability, 1 − δ by default."""

    target: str
    formula: str
    side: Side = "upper"
    level: float | None = None

    def __post_init__(self) -> None:
        if self.side not in get_args(Side):
            raise ValueError(f"side is {self.side!r}: use one of {', '.join(get_args(Side))}")
        if self.level is not None and not 0 < self.level <= 1:
            raise ValueError(f"level is {self.level}: use a probability above 0, such as 0.95")
