"""A study's two products: sweep.nc, audited, and the report drawn from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from gapsweep.audit.options import Constants
from gapsweep.core.laws import Law
from gapsweep.errors import InputError
from gapsweep.files import replacing
from gapsweep.study.dataset.variables import FORMAT_VERSION, PICTURED
from gapsweep.study.jobs.runs import Run
from gapsweep.study.store.population import load_law
from gapsweep.study.study import Study

COMPRESSED: dict[str, Any] = {"zlib": True, "complevel": 1}


def audited_dataset(study: Study, law: Law, failures: Sequence[str]) -> xr.Dataset:
    # These need torch, which the report does not.
    from gapsweep.audit.run import audit
    from gapsweep.study.dataset.aggregate import aggregate

    config = study.config
    constants = Constants(**config.constants.model_dump(exclude_none=True))
    return audit(aggregate(study, law, failures), config.delta, constants, config.user_bounds)


def write_sweep(run: Run) -> None:
    study = run.study
    study.plugins.load(study.config.grid)
    dataset = audited_dataset(study, load_law(study.store, study.data.hash), run.failures())
    # The audit's variables are mostly NaN or repeats. Weights are not, and would only cost time.
    audited = [
        name for name, array in dataset.data_vars.items() if "claim" in array.dims and array.dtype.kind == "f"
    ]
    encoding = dict.fromkeys(audited, COMPRESSED)
    encoding |= {name: COMPRESSED | {"dtype": "f4"} for name in PICTURED if name in dataset}
    # xarray would cut stored strings to the first file's longest when it saves a concatenation.
    texts = [str(name) for name, array in dataset.variables.items() if array.dtype.kind in "OU"]
    encoding |= {name: {"dtype": "S1"} | (COMPRESSED if dataset[name].ndim > 1 else {}) for name in texts}
    with replacing(study.sweep) as scratch:
        try:
            dataset.to_netcdf(scratch, engine="netcdf4", encoding=encoding)
        except RuntimeError as error:  # how HDF5 reports a full disk
            raise OSError(f"cannot write {study.sweep} ({error}); check that the disk has room") from None


def open_sweep(path: Path) -> xr.Dataset:
    """All but the weights, which are most of a large file and which the report does not read."""
    try:
        with xr.open_dataset(path, engine="netcdf4") as stored:
            dataset = stored.drop_dims(["neuron", "output_input"], errors="ignore").load()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if "format_version" not in dataset.attrs:
        raise InputError(f"{path} is not a sweep.nc written by gapsweep")
    if dataset.attrs["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a later gapsweep; upgrade to read it")
    return dataset


def write_report(run: Run, workers: int = 1) -> Path:
    from gapsweep.report.build import build_report

    page = build_report(open_sweep(run.study.sweep), run.study.page.parent, workers)
    run.record_outputs()
    return page
