"""From the store to the measured dataset. Whatever is not stored yet is NaN."""

import json
import platform
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
import xarray as xr

from gapsweep.core.laws import Law
from gapsweep.study import variables
from gapsweep.study.best_generator import best_generators
from gapsweep.study.study import Study
from gapsweep.study.tables import Table
from gapsweep.study.work import KINDS, series_of

LEVELS = (np.arange(200) + 0.5) / 200
LIBRARIES = ("gapsweep", "torch", "pytorch-lightning", "snakemake", "numpy", "scipy", "xarray", "netCDF4")
LEADING_DIMS = ("activation", "V", "lam", "width", "objective", "n", "m", "replicate")
Arrays = dict[str, xr.DataArray]


def aggregate(study: Study, law: Law, failures: Sequence[str] = ()) -> xr.Dataset:
    config, grid = study.config, study.config.grid
    tables = {kind: Table(study, kind) for kind in KINDS}
    arrays = best_generators(study, tables["population"], tables["fit"])
    arrays |= gaps(tables["fit"], arrays, xr.DataArray(grid.lam, dims="lam"))
    arrays |= measurements(tables)
    arrays |= {
        "generator_quantile": generator_quantiles(study, law, arrays),
        "data_quantile": xr.DataArray(law.quantiles(LEVELS), dims=("level", "coordinate")),
        "data_mean_population": xr.DataArray(law.mean),
        "data_sd_population": xr.DataArray(law.sd),
    }
    if grid.objective:
        arrays = {name: a.expand_dims("objective") if "lam" in a.dims else a for name, a in arrays.items()}
    dataset = xr.Dataset(
        arrays,
        coords={
            "activation": grid.activation,
            "V": np.array(grid.V, float),
            "lam": np.array(grid.lam, float),
            "width": grid.widths,
            "objective": grid.objective or "linear",
            "n": grid.n,
            "m": grid.m,
            "replicate": np.arange(config.replicates),
            "level": LEVELS,
            "column": ("coordinate", study.data.columns),
        },
        attrs=attributes(study, failures)
        | {
            "cpu_seconds": sum(table.cpu_seconds for table in tables.values()),
            "rademacher_draws": max(
                tables[kind].get(name, "draw").sizes["draw"] for name, kind in variables.COMPLEXITIES.items()
            ),
        },
    )
    dataset = dataset if grid.width else dataset.squeeze("width")
    for name, variable in dataset.variables.items():
        variable.attrs["long_name"] = variables.long_name(str(name))
    return dataset.transpose(*LEADING_DIMS, ..., missing_dims="ignore")


def gaps(fits: Table, population: Arrays, lam: xr.DataArray) -> Arrays:
    d_population = population["d_population"]
    arrays: Arrays = {}
    for name, suffix, m in (("nm", "", slice(1, None)), ("n", "_n", 0)):
        part = {
            key: fits.get(key).isel(m=m) for key in ("value", "lower", "upper", "error", "hidden", "output")
        }
        arrays |= {
            f"d_{name}": part["value"],
            f"d_{name}_lower": part["lower"],
            f"d_{name}_upper": part["upper"],
            f"gap_{name}": part["value"] - d_population,
            f"solver_error{suffix}": part["error"] + population["solver_error_population"],
            f"hidden{suffix}": part["hidden"],
            f"output{suffix}": part["output"],
        }
    distance, mean = (
        fits.get(key).isel(m=slice(1, None)) for key in ("population_distance", "population_mean")
    )
    risk = distance - lam * mean
    return arrays | {
        "excess_risk": risk - d_population,
        "fitted_gap": arrays["d_nm"] - risk,
        "fit_distance": distance,
        "fit_distance_upper": fits.get("population_distance_upper").isel(m=slice(1, None)),
        "generator_mean": mean,
        # Every fit on a sample stores the same mean, so any one that is finished will do.
        "data_mean": fits.get("data_mean").reduce(np.fmax.reduce, ("activation", "V", "width", "lam", "m")),
    }


def measurements(tables: dict[str, Table]) -> Arrays:
    law = tables["law"]
    arrays = {key: law.get(key) for key in variables.LAW_KEYS}
    for key in ("critical_lam_lower", "critical_lam_upper"):
        arrays[key] = law.get(key).where(law.get("critical_lam_exists") != 0, np.inf)
    for kind, keys in variables.DEVIATIONS.items():
        arrays |= {key: tables[kind].get(key) for key in keys}
    for stem, kind in variables.COMPLEXITIES.items():
        for name in (stem, f"{stem}_centred"):
            draws = tables[kind].get(name, "draw")
            if stem == "rademacher_g":  # one neuron attains it, whatever the width
                draws = draws.reduce(np.fmax.reduce, "width")
            arrays |= complexity(name, draws)
    return arrays


def mean_and_stderr(values: xr.DataArray, dim: str) -> tuple[xr.DataArray, xr.DataArray]:
    count = values.count(dim)
    mean = values.sum(dim) / count.where(count > 0)
    return mean, (((values - mean) ** 2).sum(dim) / (count * (count - 1)).where(count > 1)) ** 0.5


def complexity(name: str, draws: xr.DataArray) -> Arrays:
    """The standard error is that of the replicates' means, or with one replicate that of its sign vectors."""
    sample, within = mean_and_stderr(draws, "draw")
    mean, between = mean_and_stderr(sample, "replicate")
    stderr = between.fillna(within.reduce(np.fmax.reduce, "replicate"))
    return {name: mean, f"{name}_stderr": stderr, f"{name}_sample": sample}


def generator_quantiles(study: Study, law: Law, arrays: Arrays) -> xr.DataArray:
    from gapsweep.training import population  # needs torch

    hidden, output = arrays["hidden_population"], arrays["output_population"]
    quantiles = np.full((*hidden.shape[:4], len(LEVELS), study.data.dim), np.nan)
    for index, series in zip(
        np.ndindex(hidden.shape[:3]), series_of(study.config, "population"), strict=True
    ):
        solved = np.isfinite(hidden.values[index]).all((1, 2))
        if solved.any():
            weights = (hidden.values[index][solved], output.values[index][solved])
            quantiles[index][solved] = population.generator_quantiles(series.setting(study, law), *weights)
    return xr.DataArray(quantiles, dims=(*hidden.dims[:4], "level", "coordinate"))


def attributes(study: Study, failures: Sequence[str]) -> dict[str, str | float]:
    data = study.data
    return {
        "format_version": variables.FORMAT_VERSION,
        "numerics_version": study.numerics_version,
        "store_key": study.basis,
        "name": study.config.name,
        "config": study.config.as_json(),
        "versions": json.dumps(
            {name: version(name) for name in LIBRARIES} | {"python": platform.python_version()}
        ),
        "data_dim": data.dim,
        "noise_dim": study.noise_dim,
        "delta": study.config.delta,
        "data_description": data.description,
        "data_file": data.file,
        "data_hash": data.hash,
        "data_rows": data.rows,
        "data_rows_dropped": data.rows_dropped,
        "data_columns": json.dumps(data.columns),
        "data_columns_dropped": json.dumps(data.columns_dropped),
        "failures": json.dumps(list(failures)),
    }
