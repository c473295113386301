"""A finished study. Loading one runs none of its code: a plugin is imported only if you name it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
lazy from matplotlib.figure import Figure
lazy from torch import nn

from gapsweep.core.names import activation_pair
from gapsweep.core.plugins.loading import is_plugin, search_beside
from gapsweep.errors import InputError
from gapsweep.loaded.selection import chosen, one_of
from gapsweep.study.dataset.layout import LEADING_DIMS
from gapsweep.study.dataset.publish import members_of, open_sweep
from gapsweep.study.dataset.samples import find_units, samples
lazy from gapsweep.loaded.deep import deep_network
lazy from gapsweep.loaded.figures import figure_of
lazy from gapsweep.loaded.networks import Generator, TwoLayer

File = str | PathLike[str]


def load(path: File, file: File | None = None) -> Sweep:
    """Open a sweep.nc, or the folder that holds one. Pass `file` if the data's table has moved."""
    path = Path(path).expanduser()
    return Sweep(open_sweep(path / "sweep.nc" if path.is_dir() else path, weights=True), file)


class Sweep:
    """In a selection, an axis with one value may be left out. `population` names one of a joint study's."""

    def __init__(self, dataset: xr.Dataset, file: File | None = None) -> None:
        self.dataset, self.file = dataset, file
        self.populations = members_of(dataset, weights=True)
        """Each population's whole dataset, by name. A plain study's has the empty name."""

    def __repr__(self) -> str:
        sizes = ", ".join(f"{axis}: {size}" for axis, size in self.dataset.gap_nm.sizes.items())
        return f"<gapsweep study {self.dataset.attrs['name']!r} ({sizes})>"

    def member(self, population: str | None) -> xr.Dataset:
        if population is None and len(self.populations) == 1:
            return next(iter(self.populations.values()))
        if population not in self.populations:
            names = ", ".join(self.populations)
            raise InputError(
                f"choose population, which is one of {names}" if names else "this study has one population"
            )
        return self.populations[population]

    def table(self) -> pd.DataFrame:
        """A row for each fit of (8), with every number that belongs to it or to its cell."""
        dataset, axes = self.dataset, list(self.dataset.gap_nm.dims)
        names = [
            name for name, array in dataset.data_vars.items() if array.ndim and set(array.dims) <= set(axes)
        ]
        frame = dataset[names].to_dataframe(axes).reset_index()
        leading = [axis for axis in ("population", "data_dim", *LEADING_DIMS) if axis in frame]
        return frame[[*leading, *(name for name in frame if name not in leading)]]

    def figure(self, stem: str, population: str | None = None, **selection: Any) -> Figure:
        """One of the report's figures, such as "gap-n". An n or an m is where that size is held."""
        members = self.populations if population is None else {population: self.member(population)}
        return figure_of(members, stem, selection)

    def samples(
        self, n: int | None, m: int | None, replicate: int, population: str | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The data and the generator's inputs behind a fit, on the study's scale.

        For deep networks, None gives the points that stood for the population.
        """
        with suppress(InputError):  # The file may be another population's.
            return samples(self.member(population), n or 0, m or 0, replicate)
        return samples(self.member(population), n or 0, m or 0, replicate, self.file)

    def generator(self, population: str | None = None, module: Any = None, **selection: Any) -> Generator:
        """m=None gives the fit of (9), and n=None the population's. `module` is a function of your own."""
        dataset = self.member(population)
        network, classes = (
            self.network("generator", dataset, module, selection),
            json.loads(dataset.attrs["codes"]),
        )
        units = partial(find_units, dataset, self.file)
        return Generator(network, int(dataset.attrs["noise_dim"]), classes["categorical"], units)

    def discriminator(self, population: str | None = None, module: Any = None, **selection: Any) -> nn.Module:
        """From scaled points (B, d) to scores (B, 1): the best found on the fit's own samples."""
        return self.network("discriminator", self.member(population), module, selection)

    def auxiliary(self, population: str | None = None, module: Any = None, **selection: Any) -> nn.Module:
        """A deep InfoGAN's, from points (B, d) to the logits of the classes and then the continuous codes."""
        return self.network("auxiliary", self.member(population), module, selection)

    @staticmethod
    def network(role: str, dataset: xr.Dataset, module: Any, typed: Mapping[str, Any]) -> nn.Module:
        selection = chosen(dataset, typed, absent="nm")
        suffix = (
            "_population" if selection.get("n", 0) is None else "_n" if selection.get("m", 0) is None else ""
        )
        if "held_out_gap" in dataset:
            return deep_network(
                role, dataset, one_of(dataset[f"weights_key{suffix}"], selection, LEADING_DIMS), module
            )
        return two_layer_network(role, dataset, selection, suffix)


def two_layer_network(role: str, dataset: xr.Dataset, selection: Mapping[str, Any], suffix: str) -> nn.Module:
    prefix = "" if role == "generator" else f"{role}_"
    if f"{prefix}hidden{suffix}" not in dataset:
        raise InputError(
            f"this sweep.nc has no {role} there. It holds the discriminators of fits to samples that were "
            "trained by gapsweep 0.3.0 or later, unless the data are private; `data.public: true` adds those"
        )
    hidden, output = (
        one_of(dataset[f"{prefix}{part}{suffix}"], selection, LEADING_DIMS) for part in ("hidden", "output")
    )
    if hidden.isnull().any():
        raise InputError(
            f"no {role} is stored at these values; the fit is unfinished, or an earlier release made it"
        )
    if is_plugin(activation := hidden.activation.item()):
        if "activation" not in selection:
            raise InputError(
                f"this runs the code of {activation}; if you trust it, pass activation={activation!r}"
            )
        search_beside(Path())
    return TwoLayer(
        activation_pair(activation)[role == "generator"], hidden.values, np.atleast_2d(output.values)
    )
