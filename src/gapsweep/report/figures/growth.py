"""The gaps beside their bounds, against an axis that is no sample size: V, the width or the dimension."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.results import Model, Results
from gapsweep.report.drawing.canvas import Chart, Legend, add_legend, column_count, facets, label_edges
from gapsweep.report.drawing.curves import draw_curves, ordered, scale_values
from gapsweep.report.drawing.plots import GROWTH
from gapsweep.report.drawing.style import SLANTED
from gapsweep.report.figures.convergence import SIZE_LABELS, points_of, scale_sizes

HOLLOW = "Hollow markers are unresolved, and are not results."


def curve_panels(frame: pd.DataFrame, series: dict, x: str, row: str, column: str, y_label: str) -> Figure:
    """Against a numeric column on a logarithmic scale, or against the names in a column of text."""
    names = [] if pd.api.types.is_numeric_dtype(frame[x]) else list(frame[x].unique())
    frame = frame.assign(place=frame[x].map(names.index) if names else frame[x])
    figure, parts = facets(frame, row, column, 2.1)
    first = parts[0][0]
    if names:
        first.set_xlim(-0.5, len(names) - 0.5)
    else:
        scale_sizes(first, sorted(frame[x].unique()), {4: 4, 5: 3}.get(column_count(first), 6))
    scale_values(first, frame, series)
    legend: Legend = {}
    for axes, rows in parts:
        legend |= draw_curves(axes, rows.sort_values("place", kind="stable"), "place", series)
        if names:
            axes.set_xticks(range(len(names)), [wording.coordinate(name, 16) for name in names], **SLANTED)
    label_edges([axes for axes, _ in parts], SIZE_LABELS.get(x, x), y_label)
    add_legend(figure, ordered(legend, series))
    return figure


def growth(axis: str, study: Results, claims: Sequence[JudgedClaim], model: Model) -> Chart | None:
    if not study.varies(axis) or model.selection.get(axis, study.values(axis)[0]) != study.values(axis)[0]:
        return None
    selection = {**model.selection, **study.shown, **study.held}
    del selection[axis]
    frame, series = points_of(study, claims, GROWTH, selection)
    if frame.value[frame.series == "gap_nm"].isna().all():
        return None
    figure = curve_panels(
        frame.assign(whole=0), series, axis, "whole" if axis == "V" else "V", "lam", GROWTH.y_label
    )
    title = f"{GROWTH.title} against ${wording.SYMBOLS[axis]}$"
    place = wording.setting({key: value for key, value in selection.items() if key not in study.shown})
    caption = f"{title} ({place}): root mean squares with 95% intervals. {GROWTH.what_to_see} {HOLLOW}"
    return Chart(figure, frame.dropna(subset="value"), title, caption, study.held)
