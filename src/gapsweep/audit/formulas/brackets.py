"""An estimate between proved limits, and the interval arithmetic that carries them through a formula."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Bracket:
    """The truth lies in [low, high] and `value` estimates it. The arrays broadcast; NaN is unknown."""

    low: np.ndarray
    value: np.ndarray
    high: np.ndarray

    @property
    def is_exact(self) -> bool:
        return self.low is self.high


def exact(value: ArrayLike) -> Bracket:
    array = np.asarray(value, dtype=float)
    return Bracket(array, array, array)


def increasing(function: Callable[..., np.ndarray]) -> Callable[..., Bracket]:
    """Lift a function that never decreases in any argument."""

    def lifted(*operands: Bracket) -> Bracket:
        value = function(*(x.value for x in operands))
        if all(x.is_exact for x in operands):
            return exact(value)
        return Bracket(function(*(x.low for x in operands)), value, function(*(x.high for x in operands)))

    return lifted


def over_corners(function: np.ufunc, a: Bracket, b: Bracket) -> Bracket:
    """Apply a function that is monotone in each argument while the other is held fixed."""
    value = function(a.value, b.value)
    if a.is_exact and b.is_exact:
        return exact(value)
    corners = [function(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return Bracket(reduce(np.minimum, corners), value, reduce(np.maximum, corners))


def unbounded_where(condition: np.ndarray, x: Bracket) -> Bracket:
    if not condition.any():
        return x
    return Bracket(np.where(condition, -np.inf, x.low), x.value, np.where(condition, np.inf, x.high))


def reaches_zero(x: Bracket) -> np.ndarray:
    return (x.low <= 0) & (x.high >= 0) & (x.low < x.high)


def negate(x: Bracket) -> Bracket:
    return exact(-x.value) if x.is_exact else Bracket(-x.high, -x.value, -x.low)


def absolute(x: Bracket) -> Bracket:
    if x.is_exact:
        return exact(np.abs(x.value))
    return Bracket(np.maximum(np.maximum(x.low, -x.high), 0), np.abs(x.value), np.maximum(-x.low, x.high))


add = increasing(np.add)


def subtract(a: Bracket, b: Bracket) -> Bracket:
    return add(a, negate(b))


def multiply(a: Bracket, b: Bracket) -> Bracket:
    return over_corners(np.multiply, a, b)


def divide(a: Bracket, b: Bracket) -> Bracket:
    return unbounded_where(reaches_zero(b), over_corners(np.divide, a, b))


def power(base: Bracket, exponent: Bracket) -> Bracket:
    result = over_corners(np.power, base, exponent)
    if result.is_exact:
        return result
    through_zero = reaches_zero(base)
    low = np.where(through_zero, np.minimum(result.low, 0), result.low)
    wild = (through_zero & (exponent.low < 0)) | ((base.low < 0) & (exponent.low < exponent.high))
    return unbounded_where(wild, Bracket(low, result.value, result.high))
