"""A deep study's dataset as its report reads it."""

from collections.abc import Mapping
from functools import cached_property

import pandas as pd
import xarray as xr

from gapsweep.definitions import PLACEBOS, placebo_error
from gapsweep.report.analysis import statistics
from gapsweep.report.analysis.results import MODEL_AXES, Results, Selection, over_replicates, pick, tidy

LEAST_SKILL = 0.5
"""A generator has learned little if it closes less than this share of the way from the mean to fresh data."""


class DeepResults(Results):
    model_candidates = (*MODEL_AXES, "V")
    stored_resolution: Mapping[str, str] = {"held_out_gap": "resolved"}

    def derive(self) -> None:
        blind, best = self.data.sliced_distance_blind, self.data.sliced_distance_best
        self.data["learned_little"] = blind - self.data.sliced_distance < LEAST_SKILL * (blind - best)

    def noise(self, name: str) -> xr.DataArray | None:
        if name not in PLACEBOS:
            return None
        return xr.apply_ufunc(placebo_error, self.data[PLACEBOS[name]], input_core_dims=[["replicate"]])

    def mean(self, name: str) -> xr.Dataset:
        """Over the replicates, with its sign."""
        return over_replicates(statistics.mean, self.data[name])

    def placebo(self, name: str) -> xr.DataArray:
        """The rms of a quantity's placebo."""
        stored = PLACEBOS.get(name, f"{name.removesuffix('_sample')}_placebo")
        return over_replicates(statistics.rms, self.data[stored]).value

    @cached_property
    def poor(self) -> xr.DataArray:
        """The cells in which some generator learned little. One is enough to pull the mean gap towards 0."""
        return self.data.learned_little.any("replicate")

    def means(self, name: str, selection: Selection) -> pd.DataFrame:
        """A row for each cell, with `resolved` and `learned_little`, and for a gap its `placebo_rms`."""
        cells = self.mean(name).assign(resolved=self.summary(name).resolved, learned_little=self.poor)
        if name in PLACEBOS:
            cells["placebo_rms"] = self.placebo(name)
        return tidy(pick(cells, selection)).assign(series=name)
