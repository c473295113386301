"""Several populations' results, on the part of the grid that they share."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.report import editions
from gapsweep.report.analysis.claims import JudgedClaim, read_claims
from gapsweep.report.analysis.results import GRID_AXES, POOLED, Selection
from gapsweep.report.drawing.plots import Plot
from gapsweep.report.drawing.style import SeriesStyle
from gapsweep.report.figures.convergence import points_of
from gapsweep.report.formats import check_comparable, is_deep


class Populations:
    def __init__(self, members: Mapping[str, xr.Dataset]) -> None:
        check_comparable(members)
        self.deep = is_deep(next(iter(members.values())))
        self.studies = {name: editions.read(dataset)[1] for name, dataset in shared(members).items()}
        self.claims = unambiguous({name: read_claims(study) for name, study in self.studies.items()})
        self.dims = {name: int(dataset.attrs["data_dim"]) for name, dataset in members.items()}
        self.first = next(iter(self.studies.values()))
        self.models, self.shown = self.first.models, self.first.shown
        self.held = {axis: self.held_at(axis) for axis in POOLED}
        for study in self.studies.values():
            study.held = self.held

    def values(self, axis: str) -> list[Any]:
        return [
            v
            for v in self.first.values(axis)
            if all(v in study.values(axis) for study in self.studies.values())
        ]

    def held_at(self, axis: str) -> int:
        """The largest shared value at which every population is about as well resolved as anywhere."""
        values, least = self.values(axis), min(study.held[axis] for study in self.studies.values())
        return max((value for value in values if value <= least), default=values[0])

    @property
    def differ_in_dimension(self) -> bool:
        return len(set(self.dims.values())) > 1

    @property
    def one_for_each_dimension(self) -> bool:
        return len(set(self.dims.values())) == len(self.dims) > 1

    def points(self, plot: Plot, selection: Selection) -> tuple[pd.DataFrame, dict]:
        frames, series = [], dict[str, SeriesStyle]()
        for name, study in self.studies.items():
            frame, own = points_of(study, self.claims[name], plot, selection)
            frames.append(frame.assign(population=name, d=self.dims[name]))
            series |= own
        return pd.concat(frames), series


def unambiguous(claims: Mapping[str, list[JudgedClaim]]) -> dict[str, list[JudgedClaim]]:
    """Without those whose name stands for different statements in different studies."""
    statements = {(one.name, one.latex, one.level) for own in claims.values() for one in own}
    meanings = Counter(name for name, *_ in statements)
    return {study: [one for one in own if meanings[one.name] == 1] for study, own in claims.items()}


def shared(members: Mapping[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """With the same settings, in the same order. Each keeps its own n and m, on which its rates rest."""
    cut = dict(members)
    for axis in (axis for axis in GRID_AXES if axis not in POOLED):
        if not all(axis in dataset.coords for dataset in cut.values()):
            cut = {name: one.isel({axis: 0}, missing_dims="ignore") for name, one in cut.items()}
            continue
        first, *others = (np.atleast_1d(dataset[axis]).tolist() for dataset in cut.values())
        common = [value for value in first if all(value in own for own in others)]
        chosen = common if all(axis in dataset.dims for dataset in cut.values()) else common[0]
        cut = {name: one.sel({axis: chosen}) if axis in one.dims else one for name, one in cut.items()}
    return cut
