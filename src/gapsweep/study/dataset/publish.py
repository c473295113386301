"""A study's two products: sweep.nc, audited, and the report drawn from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from gapsweep.audit.options import Constants
from gapsweep.core.laws import Law
from gapsweep.errors import InputError
from gapsweep.files import replacing
from gapsweep.study.dataset import joint
from gapsweep.study.dataset.variables import FORMAT_VERSION, PICTURED
from gapsweep.study.jobs.runs import Run
from gapsweep.study.study import Study
lazy from gapsweep.audit.run import audit
lazy from gapsweep.report.build import build_reports
lazy from gapsweep.study.dataset.aggregate import aggregate
lazy from gapsweep.study.dataset.deep import aggregate_deep

COMPRESSED: dict[str, Any] = {"zlib": True, "complevel": 1}
WEIGHT_DIMS = ("neuron", "output_input", "critic_neuron", "critic_output_input")
Members = dict[str, xr.Dataset]


def audited_dataset(study: Study, law: Law, failures: Sequence[str]) -> xr.Dataset:
    config = study.config
    constants = Constants(**config.constants.model_dump(exclude_none=True))
    measured = aggregate_deep(study, failures) if config.deep else aggregate(study, law, failures)
    return audit(measured, config.delta, constants, config.user_bounds)


def audited_members(study: Study, failures: Sequence[str]) -> Members:
    """A failure goes to the population that it names, or else to all."""

    def of(name: str) -> list[str]:
        others = [f" at {other}, " for other in study.populations if other != name]
        return [
            line for line in failures if f" at {name}, " in line or not any(words in line for words in others)
        ]

    return {name: audited_dataset(member, member.law, of(name)) for name, member in study.members.items()}


def encoding_of(dataset: xr.Dataset) -> dict[str, Any]:
    # The audit's variables and a wide discriminator are mostly NaN, zeros or repeats. Other weights are not.
    floats = {str(name): array for name, array in dataset.data_vars.items() if array.dtype.kind == "f"}
    encoding = {
        name: COMPRESSED for name, array in floats.items() if "claim" in array.dims or "discriminator" in name
    }
    encoding |= {name: COMPRESSED | {"dtype": "f4"} for name in PICTURED if name in dataset}
    # xarray would cut stored strings to the first file's longest when it saves a concatenation.
    texts = [str(name) for name, array in dataset.variables.items() if array.dtype.kind in "OU"]
    return encoding | {
        name: {"dtype": "S1"} | (COMPRESSED if dataset[name].ndim > 1 else {}) for name in texts
    }


def write_sweep(run: Run) -> None:
    study = run.study
    study.load_plugins()
    members = audited_members(study, run.failures())
    groups = joint.split(study, members) if study.populations else members
    with replacing(study.sweep) as scratch:
        try:
            for group, dataset in groups.items():
                mode: Any = "a" if group else "w"
                dataset.to_netcdf(
                    scratch, mode, group=group or None, engine="netcdf4", encoding=encoding_of(dataset)
                )
        except RuntimeError as error:  # how HDF5 reports a full disk
            raise OSError(f"cannot write {study.sweep} ({error}); check that the disk has room") from None


def read_group(path: Path, group: str | None, weights: bool) -> xr.Dataset:
    try:
        with xr.open_dataset(path, engine="netcdf4", group=group) as stored:
            dataset = stored.drop_dims([] if weights else WEIGHT_DIMS, errors="ignore").load()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    dataset.encoding["source"] = str(path.absolute())
    return dataset


def open_sweep(path: Path, weights: bool = False) -> xr.Dataset:
    """The weights are most of a large file, and the report does not read them."""
    dataset = read_group(path, None, weights)
    if "format_version" not in dataset.attrs:
        raise InputError(f"{path} is not a sweep.nc written by gapsweep")
    if dataset.attrs["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later gapsweep; upgrade to read it")
    return dataset


def members_of(root: xr.Dataset, weights: bool = False) -> Members:
    """Each population's whole dataset, from an opened file. A plain study's has the empty name."""
    if "population" not in root.dims:
        return {"": root}
    path, names = Path(root.encoding["source"]), root.population.values.tolist()
    return {name: joint.member(root, name, read_group(path, joint.group_of(name), weights)) for name in names}


def write_report(run: Run, workers: int = 1) -> Path:
    study = run.study
    members = members_of(open_sweep(study.sweep))
    page = build_reports(members, study.page.parent, study.config.as_json(), workers)
    run.record_outputs()
    return page
