"""Any figure of a report, drawn again at the values that a user picks."""

from collections.abc import Mapping
from typing import Any

import xarray as xr
from matplotlib.figure import Figure

from gapsweep.errors import InputError
from gapsweep.loaded.selection import chosen
from gapsweep.report import editions
from gapsweep.report.analysis.claims import read_claims
from gapsweep.report.analysis.results import POOLED
from gapsweep.report.comparison import contents as comparison
from gapsweep.report.comparison.populations import Populations
from gapsweep.report.contents import Slot
from gapsweep.report.drawing.canvas import SCREEN_DPI, settle, themed


def slots_of(members: Mapping[str, xr.Dataset], selection: Mapping[str, Any]) -> list[Slot]:
    """With one member its own figures, and with several their comparison's."""
    # Whole settings may be cut from a dataset. Its rates rest on every n and m, which are only held.
    cut = {axis: [value] for axis, value in selection.items() if axis not in POOLED}
    members = {
        name: one.sel({a: v for a, v in cut.items() if a in one.dims}) for name, one in members.items()
    }
    held = {axis: selection[axis] for axis in POOLED if axis in selection}
    if len(members) > 1:
        joint = Populations(members)
        joint.held.update(held)
        return list(comparison.figure_slots(joint))
    edition, study = editions.read(*members.values())
    study.held.update(held)
    return list(edition.figure_slots(study, read_claims(study)))


def figure_of(members: Mapping[str, xr.Dataset], stem: str, typed: Mapping[str, Any]) -> Figure:
    if "replicate" in typed:
        raise InputError("a figure shows all replicates; leave replicate out")
    slots = slots_of(members, chosen(next(iter(members.values())), typed))
    if not (named := [slot for slot in slots if stem in (slot.stem, slot.kind)]):
        hint = ", or name a population for one of its own" * (len(members) > 1)
        raise InputError(
            f"there is no figure {stem!r}: use one of "
            f"{', '.join(dict.fromkeys(slot.kind for slot in slots))}{hint}"
        )
    with themed():
        drawn = ((slot, chart) for slot in named if (chart := slot.draw()))
        (slot, chart), other = next(drawn, (named[0], None)), next(drawn, None)
        if chart is None:
            raise InputError(
                f"this study has nothing to draw in {stem!r} here; a curve needs finished fits at two values "
                "of its axis"
            )
        if other and slot.model and other[0].model:
            axes = [
                axis
                for axis, value in slot.model.selection.items()
                if other[0].model.selection[axis] != value
            ]
            raise InputError(
                f"choose {axes[0]}, as in figure({stem!r}, {axes[0]}={slot.model.selection[axes[0]]!r})"
            )
        figure = chart.naming(slot.model.selection if slot.model else {}).figure
        settle(figure)
    # The layout follows a change of size or title.
    figure.set_layout_engine("constrained")
    figure.set_dpi(SCREEN_DPI)
    return figure
