"""Gaps, excess risk and deviations against the sample sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gapsweep.report import wording
from gapsweep.report.claims import Claim
from gapsweep.report.figures.canvas import (
    Chart,
    Legend,
    add_legend,
    facets,
    label_edges,
    say,
    setting_facets,
    size_ticks,
)
from gapsweep.report.figures.curves import draw_curves, ordered, scale_values
from gapsweep.report.figures.series import bounds, measured
from gapsweep.report.figures.style import SERIES
from gapsweep.report.rates import OTHER_SIZE, exponents
from gapsweep.report.study import Model, Selection, Study

SIZE_LABELS = {"n": "data sample size $n$", "m": "noise sample size $m$"}
USER_BOUNDS_SHOWN = 3


@dataclass(frozen=True)
class Plot:
    title: str
    axis: str
    y_label: str
    quantities: tuple[str, ...]
    """The exponent of the first is printed, and of the second where there is room."""
    claims: tuple[str, ...]
    user_targets: tuple[str, ...]
    what_to_see: str
    statistic: str = "root mean squares (for deviations, means)"


GAPS_IN_N = Plot(
    "The gaps against $n$",
    "n",
    "rms gap, or bound",
    ("gap_nm", "gap_n", "prediction_rms", "solver_error"),
    ("eq13", "T1_n", "T1_nm"),
    ("gap_nm", "gap_n"),
    "Compare the slopes with the bounds' and the heights with the sharp prediction, [L6] or [L9], where one "
    "applies. The distance up to a bound is its looseness.",
    "root mean squares",
)
RISK_IN_N = Plot(
    "Excess risk and the data deviation against $n$",
    "n",
    "size, or bound",
    ("excess_risk", "deviation_x", "rademacher_d", "solver_error"),
    ("T3",),
    ("excess_risk", "deviation_x"),
    "The excess risk $F(\\hat{G})-d_I$ is what fitting on samples costs, and levels off once the noise "
    "sample is the scarcer. The deviation $\\Delta_x$ is the most that any discriminator's mean moves with "
    "the data sample, and the complexity bounds its expectation.",
)
GAP_IN_M = Plot(
    "The gap, excess risk and the noise deviation against $m$",
    "m",
    "size, or bound",
    ("gap_nm", "deviation_z", "excess_risk", "solver_error"),
    ("eq12", "T1_nm"),
    ("gap_nm", "deviation_z"),
    "The bounds pay for the noise sample through the deviation $\\Delta_z$, drawn at the largest value that "
    "the search attained. A gap that stays level while it falls does not depend on $m$.",
)


def curves_of(
    study: Study, claims: Sequence[Claim], plot: Plot, selection: Selection
) -> tuple[pd.DataFrame, dict]:
    """The plot's table, with each series' exponent, and the styles of its series."""
    other = OTHER_SIZE[plot.axis]
    selection = {other: study.held[other], **selection}
    users = [claim for claim in claims if claim.source == "user" and claim.target in plot.user_targets]
    chosen = [claim for claim in claims if claim.name in plot.claims] + users[:USER_BOUNDS_SHOWN]
    bound_rows, bound_series = bounds(study, chosen, selection)
    frame = pd.concat([measured(study, plot.quantities, selection), bound_rows])
    rates = exponents(study, plot.axis, selection).drop(columns=["exponent_points", "exponent_unresolved"])
    frame = frame.merge(rates, how="left")
    return frame, {name: SERIES[name] for name in plot.quantities} | bound_series


def draw(
    study: Study, plot: Plot, frame: pd.DataFrame, series: dict, row: str, column: str, place: str
) -> Chart | None:
    if not study.varies(plot.axis) or frame.value[frame.series == plot.quantities[0]].isna().all():
        return None
    figure, parts = facets(frame, row, column)
    first = parts[0][0]
    scale_sizes(first, study.values(plot.axis), {4: 3, 5: 2}.get(frame[column].nunique(), 4))
    scale_values(first, frame, series)
    legend: Legend = {}
    for axes, rows in parts:
        legend |= draw_curves(axes, rows, plot.axis, series)
        if rows.value[rows.series == plot.quantities[0]].isna().all():
            say(axes, "not finished")
        print_exponents(axes, rows, plot)
    label_edges([axes for axes, _ in parts], SIZE_LABELS[plot.axis], plot.y_label)
    add_legend(figure, ordered(legend, series))
    other = OTHER_SIZE[plot.axis]
    intervals = " with 95% intervals" if study.replicates > 1 else ""
    caption = (
        f"{plot.title} ({place}, {wording.setting({other: study.held[other]})}): {plot.statistic} over "
        f"{wording.count(study.replicates, 'replicate')}{intervals}. Fitted exponents stand above each "
        f"panel. {plot.what_to_see} Hollow markers are within ten times the solver's error: they are not "
        "results, and no exponent uses them."
    )
    return Chart(figure, frame.dropna(subset="value"), plot.title, caption)


def scale_sizes(axes: Axes, sizes: list[int], ticks: int) -> None:
    margin = max((sizes[-1] / sizes[0]) ** 0.07, 1.01)
    axes.set(xscale="log", xlim=(sizes[0] / margin, sizes[-1] * margin))
    size_ticks(axes.xaxis, sizes, ticks)


def print_exponents(axes: Axes, rows: pd.DataFrame, plot: Plot) -> None:
    """Put the exponents between the title and the panel, where no curve can cross them."""
    axes.set_title(axes.get_title(), pad=13, y=1)
    has_room_for_two = axes.get_gridspec().ncols <= 3  # type: ignore[union-attr]
    place: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False, "in_layout": False}
    for name, left in zip(plot.quantities, (0.04, 0.62) if has_room_for_two else (0.1,), strict=False):
        style, words = SERIES[name], slope(rows[rows.series == name].iloc[0])
        words = words if name == plot.quantities[0] else words.removeprefix("slope ")
        axes.plot(left, 1.052, marker=style.marker, markersize=style.size, color=style.colour, **place)
        axes.annotate(words, (left, 1.048), (5, 0), "axes fraction", "offset points", size=7.5, va="center")


def slope(row: pd.Series) -> str:
    if np.isnan(row.exponent):
        return "no rate"
    reach = max(row.exponent_upper - row.exponent, row.exponent - row.exponent_lower)
    return f"slope {wording.exponent(row.exponent)}" + (f" ± {reach:.2f}" if np.isfinite(reach) else "")


def convergence(plot: Plot, study: Study, claims: Sequence[Claim], model: Model) -> Chart | None:
    frame, series = curves_of(study, claims, plot, {**model.selection, **study.shown})
    row, column = setting_facets(study)
    return draw(study, plot, frame, series, row, column, model.label)


def overview(study: Study, claims: Sequence[Claim]) -> Chart | None:
    """All activations side by side, at the V that has the most resolved cells."""
    if not study.varies("activation"):
        return None
    resolved = study.summary("gap_nm").resolved
    counts = resolved.sum([axis for axis in resolved.dims if axis != "V"]).to_numpy().tolist()
    held = {axis: study.values(axis)[0] for axis in study.model_axes[1:]}
    held["V"] = max(zip(counts, study.values("V"), strict=True))[1]
    lams = [lam for lam in study.shown["lam"] if lam > 0] or study.shown["lam"]
    selection = {**held, "activation": study.values("activation")[:5], "lam": lams}
    frame, series = curves_of(study, claims, GAPS_IN_N, selection)
    plot = replace(GAPS_IN_N, title="The gaps against $n$, by activation")
    return draw(study, plot, frame, series, "lam", "activation", wording.setting(held))
