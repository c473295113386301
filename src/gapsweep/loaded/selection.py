"""The values that a user names, as values of a study's axes."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from gapsweep.errors import InputError
from gapsweep.report.analysis.selection import AXIS_NAMES, matches


def values_of(dataset: xr.Dataset | xr.DataArray, axis: str) -> list[Any]:
    return np.atleast_1d(dataset[axis]).tolist()


def chosen(dataset: xr.Dataset, typed: Mapping[str, Any], absent: Iterable[str] = ()) -> dict[str, Any]:
    """Along the axes in `absent`, None is a value too, which stands for the population."""
    selection: dict[str, Any] = {}
    for key, value in typed.items():
        axis = AXIS_NAMES.get(key.lower(), key)
        if axis not in (*AXIS_NAMES.values(), "replicate") or axis not in dataset.coords:
            raise InputError(
                f"{key!r} is not an axis of this study: use {', '.join(map(str, dataset.gap_nm.dims))}"
            )
        values = values_of(dataset, axis)
        found = [None] if value is None and axis in absent else [v for v in values if matches(str(value), v)]
        if not found:
            raise InputError(f"this study has no {axis}={value}: use one of {', '.join(map(str, values))}")
        selection[axis] = found[0]
    return selection


def one_of(array: xr.DataArray, selection: Mapping[str, Any], axes: Iterable[str]) -> xr.DataArray:
    """An axis with one value may be left out."""
    place = {}
    for axis in (axis for axis in axes if axis in array.dims):
        values = values_of(array, axis)
        if axis not in selection and len(values) > 1:
            raise InputError(f"choose {axis}, which is one of {', '.join(map(str, values))}")
        place[axis] = selection.get(axis, values[0])
    return array.sel(place)
