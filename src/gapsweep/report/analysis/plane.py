"""How the population's generators lie against the data, in the plane of the two columns that vary most."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import binary_dilation

from gapsweep.report.analysis.results import Results, Selection, pick, tidy

BULK = 0.97
"""The data's region is the fullest cells that together hold this share of them."""
UNLIKE = 0.3
"""A generator that misplaces or misses this share does not resemble the data."""


def generated_points(study: Results, selection: Selection) -> pd.DataFrame:
    """A row for each point, with its setting, `x` and `y`. Empty where the dataset has none."""
    if "data_plane" not in study.data:
        return pd.DataFrame()
    points = pick(study.data.generator_sample, selection)
    x, y = (points.isel(coordinate=index, drop=True) for index in study.values("plane_coordinate"))
    return tidy(xr.Dataset({"x": x, "y": y})).dropna().drop(columns="sample")


def mismatch(study: Results, points: pd.DataFrame) -> pd.Series:
    """The share of the points outside the data's region, and of the data with no point nearby."""
    shares = study.data.data_plane.to_numpy()
    fullest = np.sort(shares, None)[::-1]
    region = shares >= fullest[np.searchsorted(fullest.cumsum(), BULK)]
    # A point just outside the square belongs to the cell at its edge.
    near = points[["x", "y"]].where(abs(points[["x", "y"]] - 0.5) < 0.5 + 1 / len(shares)).dropna().clip(0, 1)
    counts = np.histogram2d(near.x, near.y, len(shares), [(0, 1)] * 2)[0]
    reached = binary_dilation(counts > 0, np.ones((3, 3), bool))
    return pd.Series({"stray": 1 - counts[region].sum() / len(points), "missed": shares[~reached].sum()})


def mismatches(study: Results, selection: Selection) -> pd.DataFrame:
    """A row for each setting, the best match first."""
    if (points := generated_points(study, selection)).empty:
        return points
    axes = list(points.columns.drop(["x", "y"]))
    frame = points.groupby(axes, sort=False)[["x", "y"]].apply(lambda own: mismatch(study, own)).reset_index()
    frame["unlike"] = (worst := frame[["stray", "missed"]].max(axis=1)) > UNLIKE
    return frame.loc[worst.sort_values(kind="stable").index]
