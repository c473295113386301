"""What a dataset must be for its report to be true, and how an earlier format becomes that."""

import json
from collections.abc import Mapping

import numpy as np
import xarray as xr

from gapsweep.errors import InputError
from gapsweep.privacy import without_rows

POOLED_AXES = ("n", "m", "replicate")
"""A rate or a verdict rests on all the values along these."""


def as_reported(dataset: xr.Dataset) -> xr.Dataset:
    check_is_as_audited(dataset)
    config = json.loads(dataset.attrs["config"])
    if "data_public" not in dataset.attrs and {"file", "sampler"} & set(config.get("data", ())):
        # Format 1 holds a private table's own quantiles, which stand in for its rows.
        dataset = without_rows(dataset, dataset.data_quantile.transpose("level", ...).to_numpy())
    if "rate_n_bent" not in dataset:
        unknown = {f"rate_{axis}_bent": dataset[f"rate_{axis}_points"] < 0 for axis in "nm"}
        constants = json.dumps(config["constants"])
        dataset = dataset.assign(unknown).assign_attrs(constants=constants, first_audit=1)
    return dataset


def audited_axes(dataset: xr.Dataset) -> dict[str, list]:
    if "audited_axes" in dataset.attrs:
        return json.loads(dataset.attrs["audited_axes"])
    config = json.loads(dataset.attrs["config"])
    return config["grid"] | {"replicate": list(range(config["replicates"]))}


def check_is_as_audited(dataset: xr.Dataset) -> None:
    """Whole settings may be left out. Anything else would put stored verdicts beside other measurements."""
    for axis, audited in audited_axes(dataset).items():
        found = np.atleast_1d(dataset[axis]).tolist()
        subset = len(set(found)) == len(found) and set(found) <= set(audited)
        if not subset or (axis in POOLED_AXES and len(found) < len(audited)):
            raise InputError(
                f"this dataset was joined or cut along {axis} after its audit, so its rates and verdicts are "
                "not those of its fits; put the values that you want in one config, and run that study"
            )
    if "replicate" in dataset.verdict.dims or set(dataset.gap_nm.dims) - set(audited_axes(dataset)):
        raise InputError("this dataset was joined with another after its audit; report on each study alone")


def is_deep(dataset: xr.Dataset) -> bool:
    return "held_out_gap" in dataset


def check_comparable(members: Mapping[str, xr.Dataset]) -> None:
    if len(set(map(is_deep, members.values()))) > 1:
        raise InputError("deep and two-layer studies measure different gaps, and cannot be compared")
    if len(deltas := {float(dataset.attrs["delta"]) for dataset in members.values()}) > 1:
        raise InputError(
            f"the studies' bounds have different delta, {sorted(deltas)}; run them again with one"
        )
    for axis in ("activation", "objective", "width", "depth", "V", "lam", "n", "m"):
        values = {
            name: np.atleast_1d(one[axis]).tolist() for name, one in members.items() if axis in one.coords
        }
        if values and not set.intersection(*map(set, values.values())):
            listed = "; ".join(f"{name} has {', '.join(map(str, own))}" for name, own in values.items())
            raise InputError(f"the studies have no {axis} in common, so no cell can be compared: {listed}")
