"""What the datasets of all kinds of network share: coordinates, attributes and the order of dimensions."""

import json
import platform
import re
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import xarray as xr

from gapsweep.core.names import objective_named
from gapsweep.study.dataset import variables
from gapsweep.study.study import Study

LIBRARIES = ("gapsweep", "torch", "pytorch-lightning", "snakemake", "numpy", "scipy", "xarray", "netCDF4")
LEADING_DIMS = ("activation", "V", "lam", "width", "depth", "objective", "n", "m", "replicate")
FOLDERS = re.compile(r"""(?<=['"])[~.]*/[^'"]*/(?=[^'"/]*['"])|(?<![\w/])[~.]*/(?:[^\s/'"]+/)+""")
"""An error's text may name the user's folders, which sweep.nc must not."""
Arrays = dict[str, xr.DataArray]


def coordinates(study: Study) -> dict[str, Any]:
    grid = study.config.grid
    return grid.settings | {
        "lam": np.array(grid.lam, float),
        "n": grid.n,
        "m": grid.m,
        "replicate": np.array(study.config.replicate_indices),
        "column": ("coordinate", study.data.columns),
    }


def objective_labels(study: Study) -> Arrays:
    objectives = [objective_named(name) for name in study.config.grid.objectives]
    return {
        f"objective_{key}": xr.DataArray([getattr(one, key) for one in objectives], dims="objective")
        for key in ("equation", "floor")
    }


def arranged(study: Study, dataset: xr.Dataset, long_name: Callable[[str], str]) -> xr.Dataset:
    """With long names, and with a scalar coordinate for each optional axis that the config leaves out."""
    dataset = dataset.squeeze(
        [axis for axis in ("width", "objective") if not getattr(study.config.grid, axis)]
    )
    for name, variable in dataset.variables.items():
        variable.attrs["long_name"] = long_name(str(name))
    return dataset.transpose(*LEADING_DIMS, ..., missing_dims="ignore")


def mean_and_stderr(values: xr.DataArray, dim: str) -> tuple[xr.DataArray, xr.DataArray]:
    count = values.count(dim)
    mean = values.sum(dim) / count.where(count > 0)
    return mean, (((values - mean) ** 2).sum(dim) / (count * (count - 1)).where(count > 1)) ** 0.5


def attributes(study: Study, failures: Sequence[str]) -> dict[str, str | float]:
    data = study.data
    return {
        "format_version": variables.FORMAT_VERSION,
        "numerics_version": study.numerics_version,
        "store_key": study.basis,
        "name": study.config.name,
        "networks": study.config.family,
        "config": study.config.as_json(),
        "versions": json.dumps(
            {name: version(name) for name in LIBRARIES} | {"python": platform.python_version()}
        ),
        "data_dim": data.dim,
        "noise_dim": study.noise_dim,
        "codes": study.config.codes.model_dump_json(),
        "image_shape": json.dumps(data.shape),
        "plugins": json.dumps(study.plugins.fingerprints),
        "delta": study.config.delta,
        "data_description": data.description,
        "data_file": data.file,
        "data_public": 1,
        "data_hash": data.hash,
        "data_rows": data.rows,
        "data_rows_dropped": data.rows_dropped,
        "data_columns": json.dumps(data.columns),
        "data_columns_dropped": json.dumps(data.columns_dropped),
        "failures": json.dumps([FOLDERS.sub("", sentence) for sentence in failures], ensure_ascii=False),
    }
