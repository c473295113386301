"""Several populations in one sweep.nc.

The root has each variable whose shape does not depend on d, along `population`. The group
`populations/NAME` has one population's other variables.
"""

import json
from collections.abc import Mapping
from typing import Any

import xarray as xr

from gapsweep.study.dataset.layout import LEADING_DIMS
from gapsweep.study.study import Study

SHARED_DIMS = {*LEADING_DIMS, "claim", "term", "quantity", "step"}
SHARED_ATTRIBUTES = ("format_version", "numerics_version", "name", "networks", "versions", "plugins", "delta")


def group_of(name: str) -> str:
    return f"populations/{name}"


def split(study: Study, members: Mapping[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """The file's groups, by their path. The root's is empty."""
    first, *_ = parts = list(members.values())
    names = [
        name
        for name, array in first.data_vars.items()
        if set(array.dims) <= SHARED_DIMS and all(name in part for part in parts)
    ]
    population = xr.DataArray(list(members), dims="population", attrs={"long_name": "name of the population"})
    root = xr.concat([part[names] for part in parts], population, "all", "minimal", "override", join="exact")
    for key, meaning in (("data_dim", "d, the data's dimension"), ("noise_dim", "k, with any codes")):
        root.coords[key] = ("population", [part.attrs[key] for part in parts], {"long_name": meaning})
    root.attrs = {key: first.attrs[key] for key in SHARED_ATTRIBUTES} | {
        "config": study.config.as_json(),
        "store_keys": " ".join(part.attrs["store_key"] for part in parts),
        "population_attributes": json.dumps({name: part.attrs for name, part in members.items()}),
    }
    rest = {
        group_of(name): part.drop_vars(names).drop_vars(root.coords, errors="ignore")
        for name, part in members.items()
    }
    return {"": root, **rest}


def attributes_of(root: xr.Dataset, name: str) -> dict[str, Any]:
    """Those that a study of this population alone would have, and its name."""
    return json.loads(root.attrs["population_attributes"])[name] | {"population": name}


def member(root: xr.Dataset, name: str, group: xr.Dataset) -> xr.Dataset:
    whole = (
        root.sel(population=name, drop=True)
        .drop_vars(["data_dim", "noise_dim"], errors="ignore")
        .merge(group)
    )
    whole.attrs, whole.encoding = attributes_of(root, name), root.encoding
    return whole
