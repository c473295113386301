"""The chain of inequalities from a measured gap to its closed-form bound, and how much each link gives up."""

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.report.analysis import statistics
from gapsweep.report.analysis.results import Results, Selection, over_replicates, pick, tidy

STAGES = ("gap", "deviation", "centred complexity", "complexity", "closed form")
CLOSED_FORMS = {"d": ("B1", "B4"), "g": ("B2", "B5"), "dg": ("B3", "B6")}


def closed_form(data: xr.Dataset, family: str) -> xr.DataArray:
    """The least of 2V and the closed forms whose hypotheses hold."""
    claims = data[["bound", "verdict"]].sel(claim=list(CLOSED_FORMS[family]))
    applicable = claims.bound.where(claims.verdict != "not_applicable").fillna(np.inf)
    return applicable.min("claim").clip(max=2 * data.V).reset_coords(drop=True)


def chain(study: Results, selection: Selection) -> pd.DataFrame:
    """The expected value of each stage for both gaps, and its `factor` over the stage before."""
    data = study.data

    def average(values: xr.DataArray) -> xr.DataArray:
        return over_replicates(statistics.mean, abs(values)).value

    def with_noise(d: xr.DataArray, dg: xr.DataArray, g: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
        return d, d + dg + data.lam * g

    families = ("d", "dg", "g")
    stages = [
        (average(data.gap_n), average(data.gap_nm)),
        (average(data.deviation_x), average(data.deviation_x) + average(data.deviation_z)),
        with_noise(*(data[f"rademacher_{family}_centred"] for family in families)),
        with_noise(*(data[f"rademacher_{family}"] for family in families)),
        with_noise(*(closed_form(data, family) for family in families)),
    ]
    parts = []
    for side, gap in enumerate(("gap_n", "gap_nm")):
        resolved, before = study.summary(gap).resolved, xr.DataArray(np.nan)
        for name, stage in zip(STAGES, stages, strict=True):
            value = stage[side].broadcast_like(study.finished)
            columns = xr.Dataset(
                {"value": value, "factor": value / before, "resolved": resolved | (name != "gap")}
            )
            parts.append(tidy(pick(columns, selection)).assign(series=gap, stage=name))
            # A factor over solver noise would be noise too.
            before = value.where(columns.resolved & (value > 0))
    return pd.concat(parts, ignore_index=True)
