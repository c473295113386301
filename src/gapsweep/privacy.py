"""What may be shared of a private table: coarse counts, and nothing of a single row."""

import numpy as np
import xarray as xr

FEWEST_ROWS = 5
"""No count or mean of fewer rows is shown."""
MOST_BINS, MOST_PLANE_BINS = 32, 16
LEVELS_OF_A_STEP = 50
ROW_VARIABLES = ("data_sample", "data_code")
GENERATED_VARIABLES = ("generator_sample", "code_sample")


def coarse_quantiles(points: np.ndarray, rows: int, levels: np.ndarray) -> np.ndarray:
    """(levels, d), from each column's histogram. `points` are the table's `rows` rows, or spread as they are.

    Bins with too few rows pool theirs and share them evenly.
    """
    edges = np.linspace(0, 1, 1 + int(np.clip(rows // (2 * FEWEST_ROWS), 1, MOST_BINS)))
    quantiles = []
    for column in points.T:
        counts = np.histogram(column, edges)[0] * (rows / len(points))
        sparse = counts < FEWEST_ROWS
        counts[sparse] = counts[sparse].sum() / max(1, int(sparse.sum()))
        quantiles.append(np.interp(levels, np.r_[0, counts.cumsum()] / rows, edges))
    return np.stack(quantiles, 1)


def plane_shares(points: np.ndarray, private: bool) -> np.ndarray:
    """The share of the points (N, 2) in each cell of a square grid. If private, sparse cells pool theirs."""
    side = int(np.clip(np.sqrt(len(points) / FEWEST_ROWS), 2, MOST_PLANE_BINS))
    counts = np.histogramdd(points, side, [(0, 1)] * 2)[0]
    if private:
        sparse = counts < FEWEST_ROWS
        # Pooled rows that are themselves too few would be counted by subtraction.
        pooled = counts[sparse].sum() * (counts[sparse].sum() >= FEWEST_ROWS)
        counts[sparse] = pooled / max(1, sparse.sum())
    return counts / counts.sum() if counts.any() else counts + 1 / counts.size


def without_rows(dataset: xr.Dataset, points: np.ndarray) -> xr.Dataset:
    """The dataset with nothing but its weights left to show a row of the table `points`."""
    shared = dataset.drop_vars(ROW_VARIABLES, errors="ignore").assign_attrs(data_public=0)
    quantiles = coarse_quantiles(points, int(dataset.attrs["data_rows"]), dataset.level.to_numpy())
    shared["data_quantile"] = dataset.data_quantile.transpose("level", ...).copy(data=quantiles)
    shared["data_mean"] = dataset.data_mean.where(dataset.n >= FEWEST_ROWS)
    # With a step on either side, a generator lands on rows exactly.
    copies = dataset.activation.astype(str).str.contains("(?:^|/)step(?:/|$)")
    rounded = (dataset.generator_quantile * LEVELS_OF_A_STEP).round() / LEVELS_OF_A_STEP
    shared["generator_quantile"] = dataset.generator_quantile.where(~copies, rounded)
    return shared.assign(
        {name: dataset[name].where(~copies) for name in GENERATED_VARIABLES if name in dataset}
    )
