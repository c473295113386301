"""Gaps, excess risk and deviations against the sample sizes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.effects import baseline
from gapsweep.report.analysis.rates import OTHER_SIZE, exponents
from gapsweep.report.analysis.results import Model, Results, Selection
from gapsweep.report.drawing.canvas import (
    MOST_COLUMNS,
    Chart,
    Legend,
    add_legend,
    column_count,
    facets,
    label_edges,
    say,
    setting_facets,
    size_ticks,
)
from gapsweep.report.drawing.curves import draw_curves, ordered, scale_values
from gapsweep.report.drawing.plots import ADAM_IN_N, GAPS_IN_N, Plot
from gapsweep.report.drawing.series import bounds, measured
from gapsweep.report.drawing.style import SERIES

SIZE_LABELS = {
    "n": "data sample size $n$",
    "m": "noise sample size $m$",
    "V": "weight budget $V$",
    "width": "width $H$",
    "depth": "depth $L$",
    "d": "dimension $d$",
}
USER_BOUNDS_SHOWN = 3
CHOICES_COMPARED = 10


def points_of(
    study: Results, claims: Sequence[JudgedClaim], plot: Plot, selection: Selection
) -> tuple[pd.DataFrame, dict]:
    """The plot's quantities and bounds, and their styles."""
    users = [claim for claim in claims if claim.source == "user" and claim.target in plot.user_targets]
    chosen = [claim for claim in claims if claim.name in plot.claims] + users[:USER_BOUNDS_SHOWN]
    bound_rows, bound_series = bounds(study, chosen, selection)
    frame = pd.concat([measured(study, plot.quantities, selection), bound_rows])
    return frame, {name: SERIES[name] for name in plot.quantities} | bound_series


def curves_of(
    study: Results, claims: Sequence[JudgedClaim], plot: Plot, selection: Selection
) -> tuple[pd.DataFrame, dict]:
    """The plot's table, with each series' exponent, and the styles of its series."""
    other = OTHER_SIZE[plot.axis]
    selection = {other: study.held[other], **selection}
    frame, series = points_of(study, claims, plot, selection)
    rates = exponents(study, plot.axis, selection).drop(columns=["exponent_points", "exponent_unresolved"])
    return frame.merge(rates, how="left"), series


def draw(
    study: Results,
    plot: Plot,
    frame: pd.DataFrame,
    series: dict,
    row: str,
    column: str,
    place: str,
    held: Selection,
) -> Chart | None:
    if (plot.has_rates and not study.varies(plot.axis)) or frame.value[
        frame.series == plot.quantities[0]
    ].isna().all():
        return None
    figure, parts = facets(frame, row, column)
    first = parts[0][0]
    scale_sizes(first, study.values(plot.axis), {4: 3, 5: 2}.get(column_count(first), 4))
    scale_values(first, frame, series)
    legend: Legend = {}
    for axes, rows in parts:
        legend |= draw_curves(axes, rows, plot.axis, series)
        if rows.value[rows.series == plot.quantities[0]].isna().all():
            say(axes, "not finished")
        if plot.has_rates:
            print_exponents(axes, rows, plot)
    label_edges([axes for axes, _ in parts], SIZE_LABELS[plot.axis], plot.y_label)
    add_legend(figure, ordered(legend, series))
    other = OTHER_SIZE[plot.axis]
    intervals = " with 95% intervals" if study.replicates > 1 else ""
    exponents_note = "Fitted exponents stand above each panel. " if plot.has_rates else ""
    caption = (
        f"{plot.title} ({place}, {wording.setting({other: study.held[other]})}): {plot.statistic} over "
        f"{wording.count(study.replicates, 'replicate')}{intervals}. {exponents_note}{plot.what_to_see} "
        "Hollow markers are within ten times the solver's error: they are not results, and no exponent uses "
        "them."
    )
    return Chart(
        figure, frame.dropna(subset="value"), plot.title, caption, {**held, other: study.held[other]}
    )


def scale_sizes(axes: Axes, sizes: list[int], ticks: int) -> None:
    margin = max((sizes[-1] / sizes[0]) ** 0.07, 1.01)
    axes.set(xscale="log", xlim=(sizes[0] / margin, sizes[-1] * margin))
    size_ticks(axes.xaxis, sizes, ticks)


def print_exponents(axes: Axes, rows: pd.DataFrame, plot: Plot) -> None:
    """Put the exponents between the title and the panel, where no curve can cross them."""
    axes.set_title(axes.get_title(), pad=14)
    has_room_for_two = column_count(axes) <= 3
    place: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False, "in_layout": False}
    for name, left in zip(plot.quantities, (0.04, 0.62) if has_room_for_two else (0.1,), strict=False):
        style, words = SERIES[name], slope(rows[rows.series == name].iloc[0])
        words = words if name == plot.quantities[0] else words.removeprefix("slope ")
        axes.plot(left, 1.052, marker=style.marker, markersize=style.size, color=style.colour, **place)
        axes.annotate(words, (left, 1.048), (5, 0), "axes fraction", "offset points", size=7.5, va="center")


def slope(row: pd.Series) -> str:
    if np.isnan(row.exponent):
        return "no rate"
    if row.exponent_bent:
        return "no power law"
    reach = max(row.exponent_upper - row.exponent, row.exponent - row.exponent_lower)
    return f"slope {wording.exponent(row.exponent)}" + (f" ± {reach:.2f}" if np.isfinite(reach) else "")


def convergence(plot: Plot, study: Results, claims: Sequence[JudgedClaim], model: Model) -> Chart | None:
    plot = plot.suited_to([model.objective])
    frame, series = curves_of(study, claims, plot, {**model.selection, **study.shown})
    row, column = setting_facets(study)
    return draw(study, plot, frame, series, row, column, model.title, {})


def adam_errors(study: Results, model: Model) -> Chart | None:
    return convergence(ADAM_IN_N, study, [], model) if study.alternates else None


def overview(axis: str, study: Results, claims: Sequence[JudgedClaim]) -> Chart | None:
    """The activations or the objectives side by side, at the V that has the most resolved cells."""
    if not study.varies(axis):
        return None
    resolved = study.summary("gap_nm").resolved
    counts = resolved.sum([other for other in resolved.dims if other != "V"]).to_numpy().tolist()
    held = {other: baseline(study, other) for other in study.model_axes if other != axis}
    held["V"] = max(zip(counts, study.values("V"), strict=True))[1]
    lams = [lam for lam in study.shown["lam"] if lam > 0] or study.shown["lam"]
    values = study.values(axis)[:CHOICES_COMPARED]
    lams = lams if len(values) <= MOST_COLUMNS else lams[:1]
    objectives = [study.objectives[name] for name in values] if axis == "objective" else [study.lead]
    plot = replace(GAPS_IN_N.suited_to(objectives), title=f"The gaps against $n$, by {axis}")
    frame, series = curves_of(study, claims, plot, {**held, axis: values, "lam": lams})
    return draw(study, plot, frame, series, "lam", axis, wording.setting(held), held)
