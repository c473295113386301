"""The exponent of a power law in the sample size, with a studentised bootstrap interval over replicates."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from gapsweep.audit.formulas.measured import count

RESAMPLES = 1999
CONFIDENCE = 0.95
FEWEST_REPLICATES = 5
"""Below this the bootstrap has too few distinct resamples, and no interval is given."""

BEND_SIGNIFICANCE = 0.01
"""The chance of flagging a true power law."""

BLOCK = 2**19
"""The number of array entries worked on at a time."""


@dataclass(frozen=True)
class Exponents:
    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    points: np.ndarray
    bent: np.ndarray
    """Whether some size lies off the fitted line by more than both chance and the tolerance."""


def fit_exponents(sizes: np.ndarray, values: np.ndarray, tolerance: float = 0.1) -> Exponents:
    """Least-squares slopes of ln(mean over replicates) against ln(size).

    `values` is (series, sizes, replicates), non-negative, and NaN where missing or left out. Replicates are
    resampled whole, which is valid whether or not the sizes share a sample. All series use the same
    resamples, so a result never depends on the rest of the grid. `tolerance` is in the logarithm.
    """
    present = ~np.isnan(values)
    used = np.nansum(values, -1) > 0
    present &= used[..., None]
    values = np.where(present, values, 0)
    points = used.sum(-1)
    slope, margin = np.full((2, len(values)), np.nan)

    bent = np.zeros(len(values), bool)

    fitted = np.flatnonzero(points >= 2)
    replicates = values.shape[-1]
    rng = np.random.default_rng(replicates)
    weights = rng.multinomial(replicates, np.full(replicates, 1 / replicates), RESAMPLES).astype(float)
    step = max(1, BLOCK // (RESAMPLES * replicates))
    for start in range(0, len(fitted), step):
        rows = fitted[start : start + step]
        contrast = slope_contrast(np.log(sizes), used[rows])
        block = (contrast, values[rows], present[rows].astype(float))
        estimate, stderr = weighted_slopes(np.ones((1, replicates)), *block)
        resampled, resampled_stderr = weighted_slopes(weights, *block)
        with np.errstate(all="ignore"):
            pivots = np.sort(np.abs(resampled - estimate) / resampled_stderr, -1)
        # A resample that misses every finished replicate of some size has no pivot, and sorts last.
        rank = np.floor(CONFIDENCE * count(pivots)).astype(int)
        with np.errstate(invalid="ignore"):
            half_width = np.where(stderr > 1e-12, np.take_along_axis(pivots, rank, -1) * stderr, 0)
        slope[rows], margin[rows] = estimate[:, 0], half_width[:, 0]
        bent[rows] = is_bent(np.log(sizes), tolerance, *block)

    too_few = np.where(used, present.sum(-1), replicates).min(-1) < FEWEST_REPLICATES
    margin[too_few] = np.nan
    return Exponents(slope, slope - margin, slope + margin, points, bent & ~too_few)


def is_bent(
    x: np.ndarray, tolerance: float, contrast: np.ndarray, values: np.ndarray, present: np.ndarray
) -> np.ndarray:
    """Student's test of each size's residual, with the jackknife's standard error."""
    used, replicates = np.asarray(present.any(-1)), values.shape[-1]
    points = used.sum(-1, keepdims=True)
    centred = used * (x - (used * x).sum(-1, keepdims=True) / points)
    totals, counts = values.sum(-1, keepdims=True), present.sum(-1, keepdims=True)
    with np.errstate(all="ignore"):
        # All the replicates, then each left out in turn.
        means = np.concatenate([totals / counts, (totals - values) / (counts - present)], -1)
        y = np.where(used[..., None], np.log(means), 0)
        line = y.sum(1, keepdims=True) / points[..., None] + centred[..., None] * (contrast[:, None] @ y)
        residuals = (y - line) * used[..., None]
        stderr = residuals[..., 1:].std(-1) * np.sqrt(replicates - 1)
    factor = -special.stdtrit(counts[..., 0] - 1, BEND_SIGNIFICANCE / (2 * np.maximum(points, 1)))
    return (np.abs(residuals[..., 0]) > np.maximum(factor * stderr, tolerance)).any(-1)


def slope_contrast(x: np.ndarray, used: np.ndarray) -> np.ndarray:
    """The weights c, zero at unused points, for which the least-squares slope is Σ c·y."""
    centred = used * (x - (used * x).sum(-1, keepdims=True) / used.sum(-1, keepdims=True))
    return centred / (centred**2).sum(-1, keepdims=True)


def weighted_slopes(
    weights: np.ndarray, contrast: np.ndarray, values: np.ndarray, present: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The slope and its delta-method standard error, (series, resamples), under each row of weights."""
    contrast = contrast[:, None]
    totals, counts = weights @ values.mT, weights @ present.mT
    unused = np.broadcast_to(present.sum(-1)[:, None] == 0, totals.shape)
    totals[unused] = counts[unused] = 1
    with np.errstate(all="ignore"):
        slopes = (contrast * np.log(totals / counts)).sum(-1)
        influence = (contrast / totals) @ values - (contrast / counts) @ present
        return slopes, np.sqrt(np.einsum("sbr,sbr,br->sb", influence, influence, weights))
