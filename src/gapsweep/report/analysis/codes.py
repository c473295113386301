"""InfoGAN's codes: how much of them the output keeps, and how much of the output they set."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.integrate import simpson

from gapsweep.definitions import ROUNDING, Codes
from gapsweep.report.analysis import statistics
from gapsweep.report.analysis.results import Results, Selection, over_replicates, pick, tidy

CATEGORICAL = "categorical"


class InformationRange(NamedTuple):
    ignored: float
    """The best L_I for a generator that ignores its codes."""
    ceiling: float
    """L_I when every code is recovered without error."""


def information_range(study: Results) -> InformationRange:
    codes = Codes(**study.stored_json("codes"))
    # The best guess of an ignored continuous code is its mean, which is off by the uniform law's variance.
    lost = math.log(codes.categorical or 1) + codes.guessed * (1 / 12) / (2 * codes.sd**2)
    return InformationRange(codes.ceiling - lost, codes.ceiling)


def information(study: Results, selection: Selection) -> pd.DataFrame:
    """L_I in each setting that has one: the population's, and its mean over the fits at the held n and m."""
    if "information_population" not in study.data:
        return pd.DataFrame()
    fits = over_replicates(statistics.mean, pick(study.data.information, study.held))
    values = fits.rename(value="fits", lower="fits_lower", upper="fits_upper")
    values["population"] = study.data.information_population
    frame = tidy(pick(values, selection)).dropna(subset="population")
    return frame.assign(**information_range(study)._asdict())


def most_informative(study: Results, frame: pd.DataFrame) -> Selection:
    """The setting with the largest L_I, of the rows of `information`."""
    row = frame.loc[frame.population.idxmax()]
    return {axis: row[axis] for axis in study.axes if axis in row}


def swept(study: Results, setting: Selection, code: str) -> xr.DataArray:
    """The outputs as one code takes each of its values: (code_level, sample, coordinate)."""
    levels = study.data.code_level.sel(code=code).to_numpy()
    outputs = pick(study.data.code_sample, setting).sel(code=code).transpose("code_value", "sample", ...)
    used = np.isfinite(levels)
    return xr.DataArray(
        outputs.to_numpy()[used], {"code_level": levels[used]}, ("code_level", "sample", "coordinate")
    )


def movement(study: Results, code: str, outputs: xr.DataArray) -> tuple[float, int]:
    """How far a code alone moves the output, in standard deviations of the data, and in which column most."""
    levels, values = outputs.code_level.to_numpy(), outputs.to_numpy()
    # Equal weights would count the two ends of a uniform code too much.
    weights = None if code == CATEGORICAL else simpson(np.eye(len(levels)), x=levels)
    moved = np.average((values - np.average(values, 0, weights)) ** 2, 0, weights).mean(0)
    return math.sqrt(moved.sum() / data_variance(study)), int(moved.argmax())


def data_variance(study: Results) -> float:
    """Summed over the columns, and never quite zero."""
    return max(float(study.data.data_quantile.var("level").sum()), ROUNDING)


def code_name(code: str) -> str:
    return "the categorical code" if code == CATEGORICAL else code.replace("continuous", "continuous code")
