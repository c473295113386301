"""The gap against λ, V and the activation, always above the quality of the fit that it belongs to."""

from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from gapsweep.report import wording
from gapsweep.report.analysis.effects import collapsed, floor_note
from gapsweep.report.analysis.results import Model, Results, pick, tidy
from gapsweep.report.drawing.canvas import Chart, Legend, add_legend, panels, say
from gapsweep.report.drawing.curves import (
    GUTTER,
    draw_curve,
    draw_curves,
    height,
    mark,
    ordered,
    scale_values,
)
from gapsweep.report.drawing.plots import LAWS
from gapsweep.report.drawing.series import measured
from gapsweep.report.drawing.style import INK, SERIES, SHAPES, SLANTED, WINE, SeriesStyle

BAND: dict[str, Any] = {"facecolor": "#f0e442", "edgecolor": "#c9bd1c", "alpha": 0.45, "linewidth": 0.8}
DISTANCE = "fit_distance_above_floor"
GAP_LABEL, DISTANCE_LABEL = "rms gap", "distance from the data"
MODELS_COMPARED = 10
THINNEST_BAND = 0.01
FEWEST_JOINED = 7
"""Lines through fewer values of λ would pass off the jump at collapse as a slope."""


def styled(name: str, joined: bool) -> SeriesStyle:
    style = SERIES[name]
    if joined:
        return replace(style, size=3, thickness=1.1)
    return replace(style, dashes="", marker=style.marker or "_", size=style.size if style.marker else 10)


def against_lambda(study: Results, model: Model) -> Chart | None:
    selection = {**model.selection, "V": study.shown["V"], **study.held}
    if not study.varies("lam") or not pick(study.finished, selection).any():
        return None
    joined = len(study.values("lam")) >= FEWEST_JOINED
    gap_series = {name: styled(name, joined) for name in ("gap_nm", *LAWS, "solver_error")}
    fit_series = {DISTANCE: styled(DISTANCE, joined)}
    gaps, fits = (measured(study, series, selection) for series in (gap_series, fit_series))
    means = measured(study, ["output_mean"], selection)
    critical = tidy(
        pick(study.data[["critical_lam_lower", "critical_lam_upper"]].where(study.linear), selection)
    )
    figure, grid = panels(3, len(study.shown["V"]), 1.45, sharex=True, sharey="row")
    scale_values(grid[0, 0], gaps, SERIES)
    scale_values(grid[1, 0], fits, fit_series)
    lams = study.values("lam")
    margin = 0.04 * (lams[-1] - lams[0])
    grid[2, 0].set_xlim(lams[0] - margin, lams[-1] + margin)
    legend: Legend = {}
    for (top, middle, bottom), V, bracket in zip(
        grid.T, study.shown["V"], critical.itertuples(), strict=True
    ):
        top.set_title(wording.setting({"V": V}))
        legend |= draw_curves(top, gaps[gaps.V == V], "lam", gap_series)
        legend |= draw_curves(middle, fits[fits.V == V], "lam", fit_series)
        legend |= draw_generator_mean(bottom, means[means.V == V], V, joined)
        for axes in (top, middle, bottom):
            if not pick(study.finished, {**selection, "V": V}).any():
                say(axes, "not finished")
            legend |= draw_critical_band(axes, bracket.critical_lam_lower, bracket.critical_lam_upper)
    for axes, label in zip(grid[:, 0], (GAP_LABEL, DISTANCE_LABEL, "generator's mean / $V$"), strict=True):
        axes.set_ylabel(label)
    figure.align_ylabels()
    add_legend(figure, ordered(legend, gap_series | fit_series))
    caption = (
        f"The effect of $\\lambda$ on the same samples ({model.title}, {wording.setting(study.held)}). Top: "
        "the rms of gap (10) with 95% intervals. Middle: the fitted generator's distance from the data, as "
        "the discriminators measure it. Bottom: the population generator's mean, which reaches $V$ when it "
        "collapses to a constant. Read the rows together: a collapsed generator can have a small gap while "
        "fitting nothing."
    )
    if model.objective.linear:
        marked = any(label.startswith("predicted") for label in legend)
        caption += " Collapse is predicted to set in at the yellow mark." * marked
    else:
        caption += (
            f"{floor_note(study)} Here the reward that $\\lambda$ weighs is {model.objective.formulas[1]}."
        )
    frame = pd.concat([gaps, fits, means]).merge(critical, on="V")
    return Chart(figure, frame, "The gap, the fit and collapse against $\\lambda$", caption, study.held)


def draw_generator_mean(axes: Axes, rows: pd.DataFrame, V: float, joined: bool) -> Legend:
    axes.axhline(1, color="#bbbbbb", linewidth=0.6)
    (line,) = axes.plot(
        rows.lam, rows.value / V, color=WINE, marker="d", markersize=3, linestyle="--" if joined else ""
    )
    axes.set(xlabel=r"regulariser's weight $\lambda$", ylim=(-0.04, 1.08), yticks=[0, 0.5, 1])
    return {"population generator's mean": line}


def draw_critical_band(axes: Axes, lower: float, upper: float) -> Legend:
    left, right = axes.get_xlim()
    if not (lower < right and upper > left):
        return {}
    if upper - lower < THINNEST_BAND * (right - left):
        return {r"predicted critical $\lambda$": axes.axvline(lower, color=BAND["edgecolor"], zorder=0)}
    axes.axvspan(max(lower, left), min(upper, right), zorder=0, **BAND)
    return {r"predicted critical $\lambda$": Patch(**BAND)}


def across_models(study: Results) -> Chart | None:
    models = study.models[:MODELS_COMPARED]
    if (len(models) == 1 and not study.varies("V")) or not study.finished.any():
        return None
    lams = study.shown["lam"]
    selection = {**study.shown, **study.held}
    frame = measured(study, ["gap_nm", DISTANCE], selection).merge(
        tidy(collapsed(study).to_dataset(name="collapsed"))
    )
    frame = frame.merge(pd.DataFrame([model.selection for model in models]).reset_index(names="place"))
    varied = [axis for axis in study.model_axes if study.varies(axis)]
    named = varied or study.model_axes
    places = [wording.setting({axis: model.selection[axis] for axis in named}, 20) for model in models]
    figure, grid = panels(2, len(lams), sharex=True, sharey="row")
    legend: Legend = {}
    for row, name, label in zip(grid, ("gap_nm", DISTANCE), (GAP_LABEL, DISTANCE_LABEL), strict=True):
        rows = frame[frame.series == name]
        scale_values(row[0], rows, SERIES)
        row[0].set_ylabel(label)
        for axes, lam in zip(row, lams, strict=True):
            if rows.value[rows.lam == lam].isna().all():
                say(axes, "not finished")
            legend |= draw_by_model(axes, rows[rows.lam == lam], study.shown["V"], SERIES[name].colour)
    crowded = len(models) * len(lams) > 9 or max(map(len, places)) > 8
    slant = SLANTED if crowded else {}
    for (top, bottom), lam in zip(grid.T, lams, strict=True):
        top.set_title(wording.setting({"lam": lam}))
        bottom.set_xticks(range(len(models)), places, **slant)
        bottom.set(xlabel=", ".join(named), xlim=(-0.6, len(models) - 0.4))
    figure.align_ylabels()
    add_legend(figure, ordered(legend, {}))
    compared = wording.listed([*(f"{axis}s" for axis in varied), *["budgets $V$"] * study.varies("V")])
    caption = (
        f"The {compared} compared on the same samples ({wording.setting(study.held)}). "
        "Top: the rms of gap (10) with 95% intervals. Bottom: the fitted generator's distance from the data. "
        "Each setting measures that distance with its own discriminators, which grow stronger with $V$. "
        "A small gap means a good generator only if the distance is small too."
        f"{floor_note(study)}"
    )
    if len(models) < len(study.models):
        caption += f" The first {len(models)} of {len(study.models)} choices are shown; the tables have all."
    return Chart(figure, frame.drop(columns="place"), f"The effect of the {compared}", caption, study.held)


def draw_by_model(axes: Axes, frame: pd.DataFrame, budgets: list[float], colour: str) -> Legend:
    legend: Legend = {}
    axes.grid(axis="y")
    for order, (V, shape) in enumerate(zip(budgets, SHAPES, strict=False)):
        rows, label = frame[frame.V == V], wording.setting({"V": V})
        x = rows.place.to_numpy() + 0.24 * (order - (len(budgets) - 1) / 2)
        legend |= draw_curve(
            axes, x, rows.to_records(), SeriesStyle(label, colour, shape, dashes="", size=3.6)
        )
        legend[label] = mark(shape, filled=True)
        ringed = rows.collapsed.to_numpy() & (rows.value.to_numpy() >= height(axes, GUTTER))
        if ringed.any():
            ring: dict[str, Any] = {
                "markersize": 8,
                "markerfacecolor": "none",
                "markeredgewidth": 0.5,
                "color": INK,
            }
            (legend["collapsed"],) = axes.plot(x[ringed], rows.value[ringed], "o", **ring)
    return dict(sorted(legend.items(), key=lambda entry: entry[0] == "collapsed"))
