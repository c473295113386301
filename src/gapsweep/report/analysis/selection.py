"""The cell that `gapsweep report --select` names."""

import math
from collections.abc import Mapping
from typing import Any

from gapsweep.report.analysis.effects import baseline
from gapsweep.report.analysis.results import GRID_AXES, Model, Results, Selection, pick

AXIS_NAMES = {axis.lower(): axis for axis in GRID_AXES} | {"lambda": "lam", "λ": "lam"}


def example_cell(study: Results, model: Model) -> Selection:
    """The largest V, n and m, and the least positive λ, so that the regulariser plays a part."""
    return {**model.selection, "V": study.values("V")[-1], "lam": baseline(study, "lam"), **study.held}


def matches(text: str, value: Any) -> bool:
    if isinstance(value, str):
        return "".join(text.lower().split()) == value.lower()
    try:
        return math.isclose(float(text), value, rel_tol=1e-9)
    except ValueError:
        return False


def chosen_cell(study: Results, selection: Mapping[str, str]) -> Selection:
    """The selection as values of the grid; an axis that is left out takes its value in the example cell."""
    cell, seen = dict(example_cell(study, study.models[0])), set()
    for key, text in selection.items():
        axis = AXIS_NAMES.get(key.strip().lower())
        if axis is None or axis not in study.data.coords:
            raise ValueError(f"{key!r} is not an axis of this study: use {', '.join(study.axes)}")
        if axis in seen:
            raise ValueError(f"{axis} is given twice: keep one")
        seen.add(axis)
        values = study.data[axis].to_numpy().ravel().tolist()
        found = [value for value in values if matches(str(text), value)]
        if not found:
            choices = ", ".join(value if isinstance(value, str) else f"{value:.12g}" for value in values)
            raise ValueError(f"this study has no {axis}={text}: use one of {choices}")
        if axis in cell:
            cell[axis] = found[0]
    if not pick(study.finished, cell):
        named = " ".join(f"{axis}={value}" for axis, value in cell.items())
        raise ValueError(f"no fit is finished at {named}: choose another cell, or let the study run")
    return cell
