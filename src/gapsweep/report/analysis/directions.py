"""Whether a bound moves the same way as the gap when an axis changes: the sign error.

The measure is that of Dziugaite et al. (2020).
A step is a pair of neighbouring values on one axis, with all else equal. It counts if the gap is resolved
at both ends, and if the paired 95% interval for the ratio of its rms leaves out 1.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.report.analysis import statistics
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.results import Results, over_replicates

ORDERED_AXES = ("n", "m", "V", "lam", "width", "depth")
LEVEL = 1e-9
"""A bound that moves by less than this share predicts no direction, which counts as half an error."""


def ends(values: xr.DataArray, axis: str) -> list[xr.DataArray]:
    """Before and after each step."""
    return [values.isel({axis: part}).drop_vars(axis) for part in (slice(-1), slice(1, None))]


def measured_direction(gaps: xr.DataArray, resolved: xr.DataArray, axis: str) -> xr.DataArray:
    """1 or −1 for each step that counts, and NaN for the others."""
    ratio = over_replicates(statistics.rms_ratio, *ends(gaps, axis)[::-1])
    before, after = ends(resolved, axis)
    return xr.where(ratio.lower > 1, 1.0, -1.0).where(
        before & after & ((ratio.lower > 1) | (ratio.upper < 1))
    )


def errors(bound: xr.DataArray, direction: xr.DataArray, axis: str) -> np.ndarray:
    """0, 1/2 or 1 for each step that counts, and at both ends of which the bound is finite."""
    before, after = ends(bound.where(np.isfinite(bound)), axis)
    predicted = np.sign(after - before) * (abs(after - before) > LEVEL * abs(before))
    found = ((1 - predicted * direction) / 2).to_numpy()
    return found[np.isfinite(found)]


def on_gaps(study: Results, claims: Sequence[JudgedClaim]) -> list[JudgedClaim]:
    return [claim for claim in claims if claim.side != "lower" and study.noise(claim.target) is not None]


def bound_of(study: Results, claim: JudgedClaim) -> xr.DataArray:
    """Along the axes of its target, so that gap (11) does not count once for each m."""
    bound = study.data.bound.sel(claim=claim.name).reset_coords(drop=True)
    return bound if "m" in study.data[claim.target].dims else bound.sel(m=study.held["m"], drop=True)


def sign_errors(study: Results, claims: Sequence[JudgedClaim]) -> pd.DataFrame:
    """A row for each bound on a gap and each axis with a step that counts."""
    rows, claims = [], on_gaps(study, claims)
    for target in dict.fromkeys(claim.target for claim in claims):
        gaps = study.data[target].reset_coords(drop=True)
        for axis in (axis for axis in ORDERED_AXES if gaps.sizes.get(axis, 1) > 1):
            direction = measured_direction(gaps, study.summary(target).resolved, axis)
            for claim in (claim for claim in claims if claim.target == target):
                if (found := errors(bound_of(study, claim), direction, axis)).size:
                    rows.append((claim.name, axis, found.size, found.mean()))
    return pd.DataFrame(rows, columns=["claim", "axis", "steps", "sign_error"])
