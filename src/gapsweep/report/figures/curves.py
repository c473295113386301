"""Quantities against a grid axis on a logarithmic scale, with what such a scale cannot show marked."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gapsweep.report.figures.canvas import Legend, decades
from gapsweep.report.figures.style import INK, Series

SMALLEST_SHOWN = 1e-10
"""Values below this are rounding, and would squeeze the rest of the axis."""
UNRESOLVED = "unresolved: solver noise"
BELOW_AXIS = "below the axis"
NOT_POSITIVE = "zero or negative"
MARKS = {UNRESOLVED: "o", BELOW_AXIS: "v", NOT_POSITIVE: "x"}


def value_range(frame: pd.DataFrame, series: Mapping[str, Series]) -> tuple[float, float]:
    """The measurements and bounds in full, and the solver's error down to a hundredth of the least gap."""
    usable = frame[np.isfinite(frame.value) & (frame.value > SMALLEST_SHOWN)]
    if usable.empty:
        return 1e-3, 1.0
    usable = usable.reindex(columns=["series", "value", "lower", "upper"])
    measured = usable[usable.series.map(lambda name: bool(series[name].marker)).astype(bool)]
    anchor = measured if len(measured) else usable
    low = max(usable.value.min(), anchor.value.min() / 100)
    # Intervals from two or three replicates span many decades, and are cut off rather than followed.
    low = min(low, np.fmax(anchor.lower, anchor.value / 3).min())
    return low, max(usable.value.max(), np.fmin(anchor.upper, anchor.value * 3).max())


def scale_values(axes: Axes, frame: pd.DataFrame, series: Mapping[str, Series]) -> None:
    decades(axes.yaxis, *value_range(frame, series))


def draw_curves(axes: Axes, frame: pd.DataFrame, x: str, series: Mapping[str, Series]) -> Legend:
    """Draw each series of `frame` on axes whose limits are set, and return the legend's entries."""
    legend: Legend = {}
    axes.grid(axis="y")
    for order, (name, style) in enumerate(series.items()):
        rows = frame[frame.series == name]
        if rows.value.notna().any():
            legend |= draw_curve(axes, rows[x].to_numpy(), rows, style, order)
    return legend


def draw_curve(axes: Axes, x: np.ndarray, rows: pd.DataFrame, style: Series, order: int = 0) -> Legend:
    bottom, top = axes.get_ylim()
    value, resolved = rows.value.to_numpy(float), rows.resolved.to_numpy(bool)
    inside = np.isfinite(value) & (value >= bottom)
    trusted = inside & resolved
    layer = 3 + order / 100 if style.marker else 2
    (line,) = axes.plot(
        x,
        np.where(trusted, value, np.nan),
        color=style.colour,
        linestyle=style.dashes,
        marker=style.marker,
        markersize=style.size,
        zorder=layer,
    )
    legend: Legend = {style.label: line}
    if style.marker and "lower" in rows:
        low, high = np.fmax(rows.lower.to_numpy(float), bottom), rows.upper.to_numpy(float)
        bars = trusted & np.isfinite(high)
        axes.vlines(x[bars], low[bars], high[bars], color=style.colour, linewidth=0.8, zorder=layer)
    if not style.marker:
        # A line through one point would be invisible.
        lone = trusted & ~np.r_[trusted[1:], False] & ~np.r_[False, trusted[:-1]]
        axes.plot(x[lone], value[lone], "_", color=style.colour, markersize=9, markeredgewidth=1.2)
    edge = np.full_like(value, bottom * (top / bottom) ** 0.03)
    for meaning, chosen, heights, marker in (
        (UNRESOLVED, inside & ~resolved, value, style.marker or "o"),
        (BELOW_AXIS, (value > 0) & (value < bottom), edge, MARKS[BELOW_AXIS]),
        (NOT_POSITIVE, value <= 0, edge, MARKS[NOT_POSITIVE]),
    ):
        if chosen.any():
            hollow = {"linestyle": "", "markerfacecolor": "white", "markersize": style.size, "zorder": layer}
            axes.plot(x[chosen], heights[chosen], marker=marker, color=style.colour, **hollow)  # type: ignore[arg-type]
            legend[meaning] = mark(MARKS[meaning])
    return legend


def mark(marker: str, colour: str = INK, filled: bool = False) -> Line2D:
    """A legend's sample of one marker."""
    return Line2D(
        [], [], linestyle="", marker=marker, color=colour, markerfacecolor=colour if filled else "w"
    )


def ordered(legend: Legend, series: Mapping[str, Series]) -> Legend:
    """The series in their given order, then anything else, then the marks."""
    labels = [style.label for style in series.values()]
    labels += [label for label in legend if label not in labels and label not in MARKS]
    return {label: legend[label] for label in [*labels, *MARKS] if label in legend}
