"""Small datasets in the shape of sweep.nc, whose rates and regimes are known by construction."""

import json
from collections.abc import Sequence

import numpy as np
import xarray as xr

from tests.audit.synthetic import DATA, collapsed_study

LEVELS = (np.arange(200) + 0.5) / 200
LAWS = ("critical_lam_lower", "critical_lam_upper", "collapse_distance", "collapse_sd")


def with_gaps(ds: xr.Dataset, gap_n: xr.DataArray, gap_nm: xr.DataArray | None = None) -> xr.Dataset:
    """The dataset with other gaps, and values and brackets that agree with them."""
    ds = ds.copy(deep=True)
    for sizes, gap in (("n", gap_n), ("nm", gap_n if gap_nm is None else gap_nm)):
        ds[f"gap_{sizes}"] = 0 * ds[f"gap_{sizes}"] + gap
        for end, slack in (("", 0), ("_lower", -1e-8), ("_upper", 1e-8)):
            ds[f"d_{sizes}{end}"] = ds.d_population + ds[f"gap_{sizes}"] + slack
    return ds


def measured(
    activation: Sequence[str] = ("sigmoid",),
    V: Sequence[float] = (1.0,),
    lam: Sequence[float] = (0.1, 1.0),
    n: Sequence[int] = (64, 256, 1024),
    m: Sequence[int] = (16, 64),
    replicates: int = 8,
    columns: Sequence[str] = ("x",),
) -> xr.Dataset:
    """The exact sigmoid study at every setting, but with gaps and fits that differ below the critical λ.

    There the gap is in proportion to λ and to the activation's position, and at λ = 0 it is solver noise.
    """
    ds = collapsed_study(n=n, m=m, lam=lam, replicates=replicates)
    shared = ds[["data_mean_population", "data_sd_population"]]
    ds = ds.drop_vars(list(shared)).isel(activation=0, V=0, drop=True)
    ds = ds.expand_dims(activation=list(activation), V=list(map(float, V))).copy(deep=True).assign(shared)
    collapsed = ds.lam >= ds.critical_lam_upper
    position = xr.DataArray(np.arange(1, len(activation) + 1), dims="activation")
    scale = xr.where(collapsed, 1, (4 * ds.lam + 1e-6) * position)
    ds = with_gaps(ds, ds.gap_n * scale)
    ds["excess_risk"] = ds.excess_risk + xr.where(collapsed, 0, ds.gap_nm**2 * 50)
    ds["distance_population"] = xr.where(collapsed, ds.collapse_distance, 1e-3)
    ds["fit_distance"] = 0 * ds.gap_nm + ds.distance_population + abs(ds.gap_nm)
    ds["fit_distance_upper"] = ds.fit_distance + 1e-8
    ds["generator_mean_population"] = xr.where(collapsed, ds.V, DATA.mean())
    ds = ds.assign_coords(level=LEVELS, column=("coordinate", list(columns)), objective="linear")
    spread = xr.DataArray(np.linspace(0.5, 1, len(columns) + 1)[1:], dims="coordinate")
    ds["data_quantile"] = xr.DataArray(DATA.ppf(LEVELS), dims="level") * spread
    ds["generator_quantile"] = xr.where(collapsed, ds.V, ds.data_quantile + ds.lam / 10)
    return ds.transpose("activation", "V", "lam", "n", "m", "replicate", ...).assign_attrs(
        format_version=1,
        name="trial",
        config=json.dumps({"name": "trial", "replicates": replicates}),
        versions=json.dumps({"gapsweep": "0.1.0"}),
        data_dim=len(columns),
        data_description="Beta(2, 5).",
        data_columns_dropped="{}",
        cpu_seconds=150.0,
        failures="[]",
    )
