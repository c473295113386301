"""Small datasets in the shape of sweep.nc, whose rates and regimes are known by construction."""

import json
from collections.abc import Sequence

import numpy as np
import xarray as xr

from gapsweep.core.names import objective_named
from tests.audit.synthetic import DATA, collapsed_study, with_objectives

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


def for_objectives(ds: xr.Dataset, names: Sequence[str], **codes: float) -> xr.Dataset:
    """The same fits under each objective, with its distance and reward in place of those of (7)."""
    ds = with_objectives(ds, names, **codes)
    objectives = list(map(objective_named, names))
    linear = ds.objective == "linear"
    ds["objective_equation"] = "objective", [objective.equation for objective in objectives]
    ds["objective_floor"] = "objective", [objective.floor for objective in objectives]
    for name in ("fit_distance", "fit_distance_upper", "distance_population"):
        ds[name] = ds[name] + ds.objective_floor
    ds["generator_mean_population"] = ds.generator_mean_population.where(linear, -0.4)
    ds["frank_wolfe_gap"] = ds.solver_error.where(~linear, 0) / 2
    proved = xr.DataArray([objective.concave for objective in objectives], dims="objective")
    ds["supremum"] = xr.where(proved, "proved", "estimate").expand_dims(activation=ds.activation)
    return ds


def with_samples(ds: xr.Dataset, image_shape: Sequence[int] | None = None, count: int = 48) -> xr.Dataset:
    """Uniform rows for the data, and for the generator the same at half the contrast, shifted by λ."""
    rows = np.random.default_rng(0).random((count, ds.sizes["coordinate"]))
    ds = ds.assign(data_sample=(("sample", "coordinate"), rows))
    ds["generator_sample"] = 0 * ds.d_population + ds.data_sample / 2 + ds.lam
    ds["generator_quantile"] = 0 * ds.d_population + ds.data_quantile / 2
    return ds.assign_attrs(image_shape=json.dumps(image_shape))


def with_codes(ds: xr.Dataset, share: float = 0.8) -> xr.Dataset:
    """For three classes, which move the first column, and a continuous code, which moves the last.

    At λ = 1, L_I is `share` of the way from that of ignored codes to the ceiling.
    """
    exact = -np.log(0.25 * np.sqrt(2 * np.pi))
    ignored, ceiling = exact - 2 / 3, exact + np.log(3)
    coded = (0 * ds.d_population).where(ds.objective == "infogan")
    ds = ds.assign_coords(code=["categorical", "continuous 1"])
    ds["information_population"] = coded + ignored + share * ds.lam * (ceiling - ignored)
    ds["information"] = ds.information_population + 10 * ds.gap_nm
    ds["code_level"] = ("code", "code_value"), [[0, 1, 2, np.nan, np.nan], np.linspace(0, 1, 5)]
    moves = np.zeros((2, ds.sizes["coordinate"]))
    moves[0, 0], moves[1, -1] = 0.35, 0.1
    shift = ds.code_level * xr.DataArray(moves, dims=("code", "coordinate"))
    ds["code_sample"] = coded + shift + 0.25 * ds.data_sample
    ds["data_code"] = coded + np.floor(3 * ds.data_sample.isel(coordinate=0, drop=True))
    return ds


def coded_study(dim: int, image_shape: Sequence[int] | None = None, share: float = 0.8) -> xr.Dataset:
    ds = measured(lam=(0, 1), n=[64], m=[16], columns=[f"x{column}" for column in range(dim)])
    ds = for_objectives(ds, ["infogan"], categorical=3, continuous=1)
    return with_codes(with_samples(ds, image_shape), share)


def with_adam(ds: xr.Dataset, optimisation_error: float) -> xr.Dataset:
    """Adam ends this far above the optimum on its samples, and its sampling error is twice the gap."""
    ds = ds.assign(optimisation_error=0 * ds.gap_nm + optimisation_error, sampling_error=2 * ds.gap_nm)
    ds["alternating_excess_risk"] = ds.optimisation_error + ds.sampling_error
    ds["alternating_value"] = ds.d_nm + ds.optimisation_error
    return ds.assign(alternating_loss=ds.alternating_value - 0.007)
