"""A user's sampler. One large seeded draw from it is the population, so only planning ever calls it."""

from collections.abc import Callable

import numpy as np

from gapsweep.core.arrays import real_array
from gapsweep.core.plugins import loading
from gapsweep.errors import InputError
from gapsweep.study import limits
from gapsweep.study.data.columns import check_column_count

TRIAL_ROWS = 64
ROWS_ON_A_LINE, ROWS_OTHERWISE = 2**16, 2**14
"""Off a line, every fit is scored on each row of the population."""


def sampled_table(name: str, rows: int | None) -> np.ndarray:
    sampler = loading.load(name)
    with loading.blamed_on(name):
        if not callable(sampler):
            raise InputError("it must be a function of (size, rng) that returns `size` points")
        trial = draw(sampler, TRIAL_ROWS)
        if not np.array_equal(trial, draw(sampler, TRIAL_ROWS)):
            raise InputError("two draws with one seed differ; take every random number from `rng`")
        dim = trial[0].size
        check_column_count(dim)
        rows = rows or (ROWS_ON_A_LINE if dim == 1 else ROWS_OTHERWISE)
        if 8 * rows * dim > limits.DATA_BYTES:
            raise InputError(f"{rows:,} rows would pass {limits.DATA_BYTES / 1e9:g} GB; lower data.rows")
        return draw(sampler, rows)


def draw(sampler: Callable[[int, np.random.Generator], object], size: int) -> np.ndarray:
    points = real_array(sampler(size, np.random.default_rng(0)), "what it returns")
    if points.shape[:1] != (size,) or not points.size:
        raise InputError(
            f"asked for {size} points, it gave an array of shape {points.shape}; "
            "return real numbers of shape (size,) or (size, d)"
        )
    if not np.isfinite(points).all():
        raise InputError("it gave a number that is masked or not finite")
    return points
