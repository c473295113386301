"""A proved limit and an attained value must lie in order. Only rounding is forgiven."""

from typing import Any

lazy from torch import Tensor

ROUNDING = 1e-9
SEARCH_PRECISION = 1e-6
"""How far below its peak a neuron's polishing may stop, and so how far a value may lie under the truth."""


class CrossedBracketError(ArithmeticError):
    """Either a proof or a search is at fault, so the number cannot be used."""


def check_order(low: Any, high: Any, allowed: Tensor | float, what: str) -> None:
    """For tensors or arrays."""
    excess = low - high
    crossed = excess > allowed + ROUNDING * (1 + abs(low))
    if crossed.any():
        raise CrossedBracketError(f"the bracket on {what} is crossed by {excess[crossed].max().item():.2g}")


def upper_limit(upper: Tensor, attained: Tensor, what: str) -> Tensor:
    check_order(attained, upper, 0.0, what)
    return upper.maximum(attained)


def lower_limit(lower: Tensor, attained: Tensor, what: str, unfinished: Tensor | float = 0.0) -> Tensor:
    """`unfinished` is what the search behind `attained` is known to have left."""
    check_order(lower, attained, SEARCH_PRECISION + unfinished, what)
    return lower.minimum(attained)
