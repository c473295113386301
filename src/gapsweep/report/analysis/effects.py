"""What V, λ and the activation do to the gap, on paired samples, and where the generator collapses."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.report.analysis import statistics
from gapsweep.report.analysis.results import Results, over_replicates, pick, tidy

COLLAPSE_TOLERANCE = 1e-3
"""A generator is collapsed when its mean is within this share of V, its largest possible value."""


def floor_note(study: Results) -> str:
    """A sentence to follow any mention of the distance."""
    if study.only_linear:
        return ""
    return (
        " A distance is the objective's own maximum over discriminators, less its value when the laws match."
    )


def collapsed(study: Results) -> xr.DataArray:
    return study.data.output_mean >= (1 - COLLAPSE_TOLERANCE) * study.data.V


def transitions(study: Results) -> pd.DataFrame:
    """For (7): the step of λ past which the generator stays collapsed, and the prediction."""
    data = study.data
    known = data.output_mean.notnull() & study.linear
    last_spread = data.lam.where(known & ~collapsed(study), -np.inf).max("lam")
    first_collapsed = data.lam.where(known & (data.lam > last_spread), np.inf).min("lam")
    # The predicted bracket is wrong only if the grid shows collapse below it, or none above it.
    agrees = (first_collapsed >= (1 - COLLAPSE_TOLERANCE) * data.critical_lam_lower) & (
        last_spread <= (1 + COLLAPSE_TOLERANCE) * data.critical_lam_upper
    )
    columns = {
        "last_lam_not_collapsed": last_spread.where(np.isfinite(last_spread)),
        "first_lam_collapsed": first_collapsed.where(np.isfinite(first_collapsed)),
        "critical_lam_lower": data.critical_lam_lower,
        "critical_lam_upper": data.critical_lam_upper,
        "agrees": agrees,
    }
    frame = tidy(xr.Dataset({**columns, "known": known.any("lam") & data.critical_lam_lower.notnull()}))
    return frame[frame.known].drop(columns="known")


def baseline(study: Results, axis: str) -> Any:
    """The axis's first value, passing over λ = 0, where the gap is seldom resolved."""
    if axis == "objective":
        return study.lead.name
    return next((value for value in study.values(axis) if value != 0), 0.0)


def paired_ratios(study: Results, axis: str) -> pd.DataFrame:
    """The rms of gap (10), and of the fit's distance, over those at the axis's baseline, at the held n, m."""
    gaps, distances = (pick(study.data[name], study.held) for name in ("gap_nm", "fit_distance_above_floor"))
    resolved = pick(study.summary("gap_nm").resolved, study.held)
    is_collapsed = collapsed(study)
    base = {axis: baseline(study, axis)}

    def at_base(values: xr.DataArray) -> xr.DataArray:
        return values.sel(base, drop=True).broadcast_like(values)

    ratios = over_replicates(statistics.rms_ratio, gaps, at_base(gaps)).assign(
        resolved=resolved & at_base(resolved),
        fit_distance_ratio=over_replicates(statistics.rms_ratio, distances, at_base(distances)).value,
        collapsed=is_collapsed | at_base(is_collapsed),
    )
    frame = tidy(ratios)
    return frame[(frame[axis] != base[axis]) & np.isfinite(frame.value)]
