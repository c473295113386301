"""Summaries over replicates, with 95% intervals. The replicates run along the last axis; NaN is missing."""

import numpy as np
from scipy.special import stdtrit

Estimate = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A value and the two ends of its interval, which are NaN where the replicates cannot give one."""


def rms(values: np.ndarray) -> Estimate:
    """The root mean square: its ratio to a constant 1."""
    return rms_ratio(values, np.ones_like(values))


def rms_ratio(top: np.ndarray, bottom: np.ndarray) -> Estimate:
    """rms(top) / rms(bottom) over the replicates that both have.

    The interval is Student's on the logarithm, with the jackknife's bias and standard error. Leaving out the
    same replicate from both keeps the pairing, so what the two share cancels.
    """
    present = np.isfinite(top) & np.isfinite(bottom)
    size = present.sum(-1)
    above, below = (np.where(present, side, 0) ** 2 for side in (top, bottom))
    with np.errstate(divide="ignore", invalid="ignore"):
        value = np.sqrt(above.sum(-1) / below.sum(-1))
        left_out = np.log((above.sum(-1)[..., None] - above) / (below.sum(-1)[..., None] - below)) / 2
        centre = np.sum(left_out, -1, where=present) / size
        variance = np.sum((left_out - centre[..., None]) ** 2, -1, where=present) * (size - 1) / size
        reach = stdtrit(size - 1, 0.975) * np.sqrt(variance)
        bias = np.clip((size - 1) * (centre - np.log(value)), -reach, reach)
    # Two replicates can give an interval of hundreds of decades, which says nothing and overflows.
    reach = np.where(reach < 50, reach, np.nan)
    return value, value * np.exp(-bias - reach), value * np.exp(-bias + reach)


def mean(values: np.ndarray) -> Estimate:
    present = np.isfinite(values)
    size = present.sum(-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = np.sum(values, -1, where=present) / size
        variance = np.sum((values - value[..., None]) ** 2, -1, where=present) / (size - 1)
        reach = stdtrit(size - 1, 0.975) * np.sqrt(variance / size)
    return value, value - reach, value + reach


def median(values: np.ndarray) -> np.ndarray:
    empty = np.isnan(values).all(-1)
    return np.where(empty, np.nan, np.nanmedian(np.where(empty[..., None], 0, values), axis=-1))
