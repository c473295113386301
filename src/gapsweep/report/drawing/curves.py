"""Quantities against a grid axis on a logarithmic scale, with what such a scale cannot show marked."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from gapsweep.report.drawing.canvas import Legend, decades
from gapsweep.report.drawing.style import INK, SeriesStyle

SMALLEST_SHOWN, LARGEST_SHOWN = 1e-10, 1e6
"""Values beyond these are rounding or vacuous, and would squeeze the rest of the axis."""
GUTTER = 0.07
"""The share of the axis, at its foot, that is kept for values which the scale cannot show."""
UNRESOLVED = "unresolved: solver noise"
BELOW_AXIS = "below the axis"
ABOVE_AXIS = "above the axis"
NOT_POSITIVE = "zero or negative"
ONLY_MARKS = ", only marks"
"""Keeps such an entry from replacing the line that another panel has."""
MARKS = {UNRESOLVED: "o", ABOVE_AXIS: "^", BELOW_AXIS: "v", NOT_POSITIVE: "x"}


def value_range(frame: pd.DataFrame, series: Mapping[str, SeriesStyle]) -> tuple[float, float]:
    """The resolved measurements in full, and all else down to a thirtieth of the least of them."""
    usable = frame[frame.value.between(SMALLEST_SHOWN, LARGEST_SHOWN)]
    if usable.empty:
        return 1e-3, 1.0
    usable = usable.reindex(columns=["series", "value", "lower", "upper", "resolved"])
    anchor = usable[usable.resolved & usable.series.isin([name for name in series if series[name].marker])]
    anchor = anchor if len(anchor) else usable
    low = usable.value[usable.value >= anchor.value.min() / 30].min()
    # Intervals from two or three replicates span many decades, and are cut off rather than followed.
    low = min(low, np.fmax(anchor.lower.fillna(anchor.value), anchor.value / 3).min())
    high = np.fmin(anchor.upper.fillna(anchor.value), anchor.value * 3).max()
    return low, max(usable.value.max(), high)


def scale_values(axes: Axes, frame: pd.DataFrame, series: Mapping[str, SeriesStyle]) -> None:
    low, high = value_range(frame, series)
    decades(axes.yaxis, low * min(low / high, 0.1) ** GUTTER, high)


def height(axes: Axes, share: float) -> float:
    bottom, top = axes.get_ylim()
    return bottom * (top / bottom) ** share


def draw_curves(axes: Axes, frame: pd.DataFrame, x: str, series: Mapping[str, SeriesStyle]) -> Legend:
    """Draw each series of `frame` on axes whose limits are set, and return the legend's entries."""
    legend: Legend = {}
    axes.grid(axis="y")
    # Selecting rows from a DataFrame would take longer than drawing them.
    table = frame.reindex(columns=["series", x, "value", "lower", "upper", "resolved"]).to_records(
        index=False
    )
    in_gutter = list(dict.fromkeys(table.series[table.value < height(axes, GUTTER)]))
    for name, style in series.items():
        rows = table[table.series == name]
        if not np.isnan(rows.value).all():
            shift = 5 * (in_gutter.index(name) - (len(in_gutter) - 1) / 2) if name in in_gutter else 0
            legend |= draw_curve(axes, rows[x], rows, style, shift)
    return legend


def draw_curve(axes: Axes, x: np.ndarray, rows: np.recarray, style: SeriesStyle, shift: float = 0) -> Legend:
    """One series. Its marks in the gutter move `shift` points sideways, clear of the other series'."""
    value, resolved, floor = rows.value, rows.resolved.astype(bool), height(axes, GUTTER)
    inside = (value >= floor) & (value <= height(axes, 1))
    trusted = inside & resolved
    look: dict[str, Any] = {"color": style.colour, "zorder": style.layer}
    line: dict[str, Any] = {"linestyle": style.dashes, "linewidth": style.thickness, "marker": style.marker}
    legend: Legend = {}
    (curve,) = axes.plot(x, np.where(trusted, value, np.nan), markersize=style.size, **line, **look)
    if trusted.any():
        legend[style.label] = curve
    else:  # Only marks are drawn, so the legend gives their colour and no line.
        legend[f"{style.label}{ONLY_MARKS}"] = mark(style.marker or "v", style.colour)
    if style.marker and (bars := trusted & ~np.isnan(rows.upper)).any():
        low, high = np.fmax(rows.lower, height(axes, 0)), rows.upper
        axes.vlines(x[bars], low[bars], high[bars], linewidth=0.8 * style.thickness, **look)
    # A line through one point would be invisible.
    lone = trusted & ~np.r_[trusted[1:], False] & ~np.r_[False, trusted[:-1]]
    if not style.marker and lone.any():
        axes.plot(x[lone], value[lone], "_", markersize=9, markeredgewidth=1.2, **look)

    look |= {"linestyle": "", "markerfacecolor": "white"}
    if (noise := inside & ~resolved).any():
        axes.plot(x[noise], value[noise], marker=style.marker, markersize=style.size, **look)
        legend[UNRESOLVED] = mark(MARKS[UNRESOLVED])
    for meaning, chosen, share in (
        (ABOVE_AXIS, value > height(axes, 1), 1 - GUTTER / 2),
        (BELOW_AXIS, (value > 0) & (value < floor), GUTTER / 2),
        (NOT_POSITIVE, value <= 0, GUTTER / 2),
    ):
        if chosen.any():
            shifted = offset_copy(axes.transData, cast(Figure, axes.figure), shift, units="points")
            edge = np.full(chosen.sum(), height(axes, share))
            axes.plot(x[chosen], edge, marker=MARKS[meaning], markersize=3.4, transform=shifted, **look)
            legend[meaning] = mark(MARKS[meaning])
    return legend


def mark(marker: str, colour: Any = INK, filled: bool = False) -> Line2D:
    """A legend's sample of one marker."""
    return Line2D(
        [], [], linestyle="", marker=marker, color=colour, markerfacecolor=colour if filled else "w"
    )


def ordered(legend: Legend, series: Mapping[str, SeriesStyle]) -> Legend:
    """The series in their given order, then anything else, then the marks."""
    marked = {label.removesuffix(ONLY_MARKS): entry for label, entry in legend.items() if ONLY_MARKS in label}
    legend = marked | {label: entry for label, entry in legend.items() if ONLY_MARKS not in label}
    labels = [style.label for style in series.values()]
    labels += [label for label in legend if label not in labels and label not in MARKS]
    return {label: legend[label] for label in [*labels, *MARKS] if label in legend}
