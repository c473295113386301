"""The samples behind a stored fit."""

import glob
import json
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from gapsweep.core.laws import Law, draw_data, draw_noise
from gapsweep.core.plugins.loading import search_beside
from gapsweep.core.setting import Setting
from gapsweep.definitions import Codes
from gapsweep.errors import InputError
from gapsweep.solvers.deep.sources import population
from gapsweep.study.data.options import Data
from gapsweep.study.data.sources import law_hash, load_data
from gapsweep.study.dataset.joint import attributes_of
from gapsweep.study.store.population import load_law, units_path


def samples(
    dataset: xr.Dataset,
    n: int,
    m: int,
    replicate: int,
    file: str | PathLike[str] | None = None,
    sampler: str | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The data x, (n, d), and the generator's inputs z, (m, k), of the fits at this n, m and replicate.

    z holds the noise, then the continuous codes, then the one-hot code. sweep.nc does not hold a table of
    data, so that is read again and checked against the stored hash. Pass `file` if the table has moved.
    A sampler is called only if you name it here, as "module:attribute", and never on the dataset's word.
    For deep networks, a size of 0 gives the points that stood for the population in this replicate.
    """
    dataset = of_one_population(dataset)
    config = json.loads(dataset.attrs["config"])
    first, whole = config.get("first_replicate", 0), [0] * ("held_out_gap" in dataset)
    choices = {axis: whole + config["grid"][axis] for axis in "nm"}
    choices["replicate"] = range(first, first + config["replicates"])
    for (axis, values), value in zip(choices.items(), (n, m, replicate), strict=True):
        if value not in values:
            raise InputError(f"the study has no fit at {axis}={value}; {axis} is in {values}")
    law = find_law(dataset, Data.model_validate(config["data"]), file, sampler)
    seed, k, classes = config["seed"], int(dataset.attrs["noise_dim"]), config["codes"]["categorical"]
    x, z = draw_data(law, seed, int(n), int(replicate)), draw_noise(k, seed, int(m), int(replicate), classes)
    if n and m:
        return x, z
    held_out = population(Setting(law, k, seed, "", 1, codes=Codes(classes)), int(replicate))
    return x if n else held_out.x, z if m else held_out.z


def of_one_population(dataset: xr.Dataset) -> xr.Dataset:
    if "population_attributes" not in dataset.attrs:
        return dataset
    if dataset.population.size > 1:
        raise InputError("this study has several populations; choose one with dataset.sel(population=NAME)")
    chosen = dataset.copy()
    chosen.attrs = attributes_of(dataset, dataset.population.item())
    return chosen


def find_law(
    dataset: xr.Dataset, options: Data, file: str | PathLike[str] | None, sampler: str | None
) -> Law:
    expected = dataset.attrs["data_hash"]
    if sampler:
        search_beside(Path())
        options = options.model_copy(update={"sampler": sampler})
        if law_hash(law := load_data(options)[0]) != expected:
            raise InputError(f"{sampler} does not give the population of this study")
        return law
    for source in sources(dataset, options, file):
        with suppress(InputError):
            if law_hash(law := load_data(source)[0]) == expected:
                return law
    if file is None:
        for store in stores(dataset, "*"):
            with suppress(InputError):
                return load_law(store, expected)
    if options.sampler:
        raise InputError(
            "the study's store is not beside its sweep.nc; "
            f"if you trust that code, pass gapsweep.samples(..., sampler={options.sampler!r})"
        )
    raise InputError(
        f"{file or options.file or 'the data'} is missing or has changed since this study ran; "
        "pass the original table as file=PATH, to gapsweep.samples or to gapsweep.load"
    )


def find_units(dataset: xr.Dataset, file: str | PathLike[str] | None) -> tuple[np.ndarray, np.ndarray] | None:
    """The values that became 0 and 1, from the store or the table. sweep.nc keeps no row's values."""

    def known() -> Iterator[list | None]:
        for store in stores(dataset):
            with suppress(OSError, ValueError):
                yield json.loads(units_path(store, dataset.attrs.get("population", "")).read_text())
        for source in sources(
            dataset, Data.model_validate(json.loads(dataset.attrs["config"])["data"]), file
        ):
            with suppress(InputError):
                if (summary := load_data(source)[1]).hash == dataset.attrs["data_hash"]:
                    yield summary.units
        if file:
            raise InputError(f"{file} is missing, or is not the table of this study")

    for units in known():
        low, high = np.array(units or (0.0, 1.0))
        return low, high
    return None


def stores(dataset: xr.Dataset, key: str = "") -> list[Path]:
    """Those beside the dataset's file, or beside the `earlier` folder that it has moved to."""
    key = key or glob.escape(Path(dataset.attrs.get("store_key", "none")).name)
    return [store for folder in places(dataset)[:3] for store in folder.glob(f"store/{key}")]


def places(dataset: xr.Dataset) -> list[Path]:
    """The folders above the dataset's file, nearest first."""
    return list(Path(dataset.encoding["source"]).parents) if "source" in dataset.encoding else []


def sources(dataset: xr.Dataset, options: Data, file: str | PathLike[str] | None) -> Iterator[Data]:
    if not options.file:
        yield from [] if options.sampler else [options]
        return
    recorded = dataset.attrs["data_file"]
    for path in [file] if file else [recorded, *(folder / recorded for folder in places(dataset)[:3])]:
        yield options.model_copy(update={"file": str(path)})
