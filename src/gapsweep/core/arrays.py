"""A user's array-like as plain numbers, and what rounding does to them."""

from numbers import Real

import numpy as np
lazy from pandas import isna

from gapsweep.errors import InputError

RELATIVE_TIE = 1e-14
"""Two numbers this close differ only by rounding, as a step generator's sums do from the data."""
MOST_MERGED = 1e-3
"""A step tells any two numbers apart, so it is refused data of which rounding merges more than this share."""


def real_array(values: object, name: str) -> np.ndarray:
    """In double precision, with NaN wherever a value is masked or missing."""
    try:
        masked: np.ma.MaskedArray = np.ma.asarray(values)
        array, hidden = np.asarray(masked.data), np.ma.getmaskarray(masked)
        if array.dtype == object:  # as pandas gives its nullable columns
            array = np.where(hidden | isna(array), np.nan, array)
            if all(isinstance(value, Real) for value in array.flat):
                array = array.astype(np.float64)
        return np.where(hidden, np.nan, array.astype(np.float64, casting="same_kind")).copy(order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None


def distinct_values(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values in order, less those that differ only by rounding, and each entry's index among them."""
    values, index = np.unique(column, return_inverse=True)
    distinct = np.r_[True, np.diff(values / 2) > RELATIVE_TIE * np.abs(values[1:] / 2)]
    return values[distinct], np.cumsum(distinct)[index] - 1


def share_merged(points: np.ndarray, resolution: np.ndarray | float) -> float:
    """The most by which a column's distribution function moves if values within `resolution` become one."""
    shares = [0.0]
    for column, finest in zip(points.T, np.broadcast_to(resolution, points.shape[1]), strict=True):
        steps = np.diff(np.sort(column / 2))
        if not ((steps > 0) & (steps <= finest / 2)).any():
            continue
        values, index = distinct_values(column)
        counts = np.bincount(index)
        (starts,) = np.nonzero(np.r_[True, np.diff(values / 2) > finest / 2])
        shares.append(
            (np.add.reduceat(counts, starts) - np.maximum.reduceat(counts, starts)).max() / len(column)
        )
    return float(max(shares))
