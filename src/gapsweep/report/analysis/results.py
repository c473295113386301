"""The dataset as the report reads it: its models, its axes, and each quantity summarised over replicates."""

import itertools
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.definitions import is_resolved
from gapsweep.report import wording
from gapsweep.report.analysis import statistics
from gapsweep.report.analysis.objectives import LINEAR, ObjectiveLabel, read_objectives
from gapsweep.report.markup import literal

MODEL_AXES = ("activation", "width", "depth", "objective")
GRID_AXES = (*MODEL_AXES, "V", "lam", "n", "m")
POOLED = ("n", "m")
ADAM_ERRORS = ("alternating_excess_risk", "optimisation_error", "sampling_error")
SOLVED_QUANTITIES = ("gap_nm", "gap_n", "excess_risk", "fitted_gap", *ADAM_ERRORS)
NEARLY_MOST = 0.75
WEIGHTS = ("hidden", "output", "auxiliary", "discriminator")
"""How the names of the weights begin. They are most of a dataset, and the report shows none."""

Selection = Mapping[str, Any]


@dataclass(frozen=True)
class Model:
    """An activation, with its width and objective where the study varies those."""

    selection: Selection
    objective: ObjectiveLabel

    @property
    def label(self) -> str:
        return wording.setting(self.selection)

    @property
    def title(self) -> str:
        """The label with the objective's equation, for a caption that must stand alone."""
        return (
            f"{self.label} {literal(self.objective.equation)}"
            if "objective" in self.selection
            else self.label
        )

    @property
    def slug(self) -> str:
        return slug(self.selection)


def slug(selection: Selection) -> str:
    parts = [value if isinstance(value, str) else f"{axis}{value:.10g}" for axis, value in selection.items()]
    return re.sub(r"[^A-Za-z0-9.]+", "-", "-".join(parts))


def pick(values: Any, selection: Selection) -> Any:
    """Select along those axes of `selection` that a DataArray or Dataset has."""
    return values.sel({axis: value for axis, value in selection.items() if axis in values.dims})


def tidy(values: xr.Dataset) -> pd.DataFrame:
    """A row for each point, with the axes first and in the grid's order."""
    order = sorted(map(str, values.dims), key=lambda axis: GRID_AXES.index(axis) if axis in GRID_AXES else -1)
    values = values.reset_coords(drop=True)
    if not order:
        return pd.DataFrame([{name: values[name].item() for name in values}])
    return values.to_dataframe(order).reset_index()


def with_setting(frame: pd.DataFrame, setting: Selection) -> pd.DataFrame:
    """With a last column for each axis of `setting` that it lacks."""
    return frame.assign(**{axis: value for axis, value in setting.items() if axis not in frame})


def over_replicates(estimator: Callable[..., statistics.Estimate], *values: xr.DataArray) -> xr.Dataset:
    parts = xr.apply_ufunc(
        estimator, *values, input_core_dims=[["replicate"]] * len(values), output_core_dims=[[]] * 3
    )
    return xr.Dataset(dict(zip(("value", "lower", "upper"), parts, strict=True)))


def median_of(values: xr.DataArray) -> xr.DataArray:
    return xr.apply_ufunc(statistics.median, values, input_core_dims=[["replicate"]])


def spread(values: list[Any], at_most: int) -> list[Any]:
    """Up to `at_most` of the values, evenly spaced and including both ends."""
    return [values[i] for i in np.unique(np.linspace(0, len(values) - 1, at_most).round().astype(int))]


class Results:
    model_candidates: tuple[str, ...] = MODEL_AXES
    """The axes of which each choice gets its own figures."""
    stored_resolution: Mapping[str, str] = {"gap_nm": "resolved", "gap_n": "resolved_n"}

    def __init__(self, dataset: xr.Dataset) -> None:
        weights = [name for name in dataset.data_vars if str(name).startswith(WEIGHTS)]
        self.data = dataset.drop_vars(weights).sortby(["V", "lam", "n", "m"]).load()
        self.objectives = read_objectives(self.data)
        self.lead = next(iter(self.objectives.values()))
        """The objective that the main findings describe, and with which the others are compared."""
        self.only_linear = list(self.objectives) == [LINEAR]
        self.linear = self.data.objective == LINEAR
        self.alternates = "optimisation_error" in self.data
        self.data["fit_distance_above_floor"] = self.above_floor(self.data.fit_distance)
        self.derive()
        self.axes = [axis for axis in GRID_AXES if axis in dataset.dims]
        self.model_axes = [axis for axis in self.axes if axis in self.model_candidates]
        self.models = [
            self.model_of(dict(zip(self.model_axes, values, strict=True)))
            for values in itertools.product(*map(self.values, self.model_axes))
        ]
        self.replicates = dataset.sizes["replicate"]
        self.finished = self.data.gap_nm.notnull().any("replicate")
        self._summaries: dict[str, xr.Dataset] = {}

    def derive(self) -> None:
        # Earlier numerics have the closed forms alone.
        law, proved = (
            self.data.get("predicted_rms", self.data.prediction_rms),
            self.data.prediction_law == "L6",
        )
        self.data["proved_law"], self.data["conjectured_law"] = law.where(proved), law.where(~proved)
        self.data["output_mean"] = self._output_mean()

    def noise(self, name: str) -> xr.DataArray | None:
        """The error in a gap, which it must pass tenfold to be resolved. None for other quantities."""
        if name not in SOLVED_QUANTITIES:
            return None
        return self.summary("solver_error_n" if name == "gap_n" else "solver_error").value

    def above_floor(self, distance: xr.DataArray) -> xr.DataArray:
        """A distance less its value when the laws match, so that 0 is a perfect fit in every objective."""
        return distance - self.data.get("objective_floor", 0)

    def _output_mean(self) -> xr.DataArray:
        """The population generator's mean. It is the reward of (7); elsewhere its quantiles give it."""
        from_quantiles = self.data.generator_quantile.mean(["level", "coordinate"], skipna=False)
        return self.data.generator_mean_population.where(self.linear, from_quantiles)

    @cached_property
    def of_lead(self) -> Results:
        """The part of the study that has the leading objective."""
        return type(self)(self.data.sel(objective=self.lead.name)) if "objective" in self.axes else self

    @cached_property
    def image_shape(self) -> tuple[int, ...] | None:
        """Rows, columns and channels."""
        shape = self.stored_json("image_shape")
        return (*shape, 1)[:3] if shape else None

    def values(self, axis: str) -> list[Any]:
        return self.data[axis].values.tolist()

    def varies(self, axis: str) -> bool:
        return self.data.sizes.get(axis, 1) > 1

    def stored_json(self, attribute: str) -> Any:
        return json.loads(self.data.attrs.get(attribute, "null"))

    def fullest(self, axis: str) -> Any:
        """Where an axis is held: its largest value with the most fits and nearly the most resolved cells.

        The very most would often be at the least m, where the gap is large because the noise is scarce.
        """
        others = [other for other in self.data.gap_nm.dims if other != axis]
        done = self.data.gap_nm.count(others).to_numpy()
        resolved = (
            (self.data.resolved == 1).sum([other for other in others if other != "replicate"]).to_numpy()
        )
        resolved = np.where(done == done.max(), resolved, -1)
        return self.values(axis)[np.flatnonzero(resolved >= NEARLY_MOST * resolved.max())[-1]]

    @cached_property
    def held(self) -> dict[str, Any]:
        return {axis: self.fullest(axis) for axis in POOLED}

    @cached_property
    def shown(self) -> dict[str, list[Any]]:
        """The values of V and λ that get a panel."""
        return {"V": spread(self.values("V"), 3), "lam": spread(self.values("lam"), 4)}

    def model_of(self, row: Any) -> Model:
        selection = {axis: row[axis] for axis in self.model_axes}
        return Model(selection, self.objectives[selection.get("objective", self.lead.name)])

    def place(self, row: Any) -> str:
        """Where a row of a tidy table lies on the grid."""
        return wording.setting({axis: row[axis] for axis in self.axes if axis in row})

    def summary(self, name: str) -> xr.Dataset:
        """The `value`, `lower`, `upper` and `resolved` by which a stored variable is shown."""
        if name not in self._summaries:
            summary = self._summarise(name)
            self._summaries[name] = summary.assign(resolved=self._resolved(name, summary.value))
        return self._summaries[name]

    def _summarise(self, name: str) -> xr.Dataset:
        values = self.data[name]
        if name.startswith("solver_error"):
            values = median_of(values)
        if "replicate" in values.dims:
            # As the stored exponents do, so that a printed slope is that of the curve beside it.
            return over_replicates(
                statistics.mean if name.startswith("deviation") else statistics.rms, values
            )
        reach = 1.96 * self.data.get(f"{name}_stderr", values * np.nan)
        return xr.Dataset({"value": values, "lower": values - reach, "upper": values + reach})

    def _resolved(self, name: str, value: xr.DataArray) -> xr.DataArray:
        if name in self.stored_resolution:
            return self.data[self.stored_resolution[name]] == 1
        noise = self.noise(name)
        return value.notnull() if noise is None else is_resolved(value, noise)
