"""Maps over the two sample sizes: the size of the gap, and where claims fail."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import NullLocator, PercentFormatter

from gapsweep.report import wording
from gapsweep.report.analysis.claims import TESTED, JudgedClaim
from gapsweep.report.analysis.results import Model, Results, pick, tidy
from gapsweep.report.drawing.canvas import (
    Chart,
    Legend,
    add_legend,
    facets,
    label_edges,
    panels,
    setting_facets,
)
from gapsweep.report.drawing.curves import UNRESOLVED
from gapsweep.report.drawing.series import claim_label
from gapsweep.report.drawing.style import GAP_SHADES, SHAPES, VERMILION, VIOLATION_SHADES
from gapsweep.report.figures.convergence import SIZE_LABELS

HATCHED: dict[str, Any] = {"facecolor": "white", "edgecolor": "#b5b5b5", "hatch": "////", "linewidth": 0}
NOT_VIOLATED = "#ececec"
CLAIMS_MARKED, CLAIMS_MAPPED = 6, 12


def grid_of(study: Results, rows: pd.DataFrame, column: str) -> np.ndarray:
    """A column of a table sorted by n and then m, with m running up and n across."""
    return rows[column].to_numpy().reshape(len(study.values("n")), -1).T


def draw_map(study: Results, axes: Axes, values: np.ndarray, shades: ScalarMappable) -> None:
    edges = [np.arange(size + 1) - 0.5 for size in values.shape[::-1]]
    colouring: dict[str, Any] = {"cmap": shades.cmap, "norm": shades.norm}
    axes.pcolormesh(*edges, values, edgecolors="white", linewidth=0.6, **colouring)
    for axis, name, at_most in ((axes.xaxis, "n", 4), (axes.yaxis, "m", 8)):
        sizes = study.values(name)
        ticks = range(0, len(sizes), math.ceil(len(sizes) / at_most))
        axis.set_ticks(ticks, [wording.coordinate(sizes[tick]) for tick in ticks])
    axes.spines[:].set_visible(False)


def add_colour_bar(figure: Figure, shades: ScalarMappable, label: str) -> Axes:
    bar = figure.colorbar(shades, ax=figure.axes, label=label, fraction=0.05, pad=0.02, aspect=28, shrink=0.9)
    bar.outline.set_visible(False)
    # Without edges, a viewer shows seams between the strips.
    bar.solids.set(edgecolor="face", linewidth=0.3)  # type: ignore[union-attr]
    return bar.ax


def gap_map(study: Results, claims: Sequence[JudgedClaim], model: Model) -> Chart | None:
    if not (study.varies("n") and study.varies("m")):
        return None
    selection = {**model.selection, **study.shown}
    failing = [claim for claim in claims if claim.target == "gap_nm" and claim.verdict == "violated"]
    verdicts = {f"verdict {c.name}": study.data.verdict.sel(claim=c.name, drop=True) for c in failing}
    frame = tidy(pick(study.summary("gap_nm").assign(verdicts), selection))
    if frame.value.isna().all():
        return None
    row, column = setting_facets(study)
    figure, parts = facets(frame, row, column, 1.45)
    trusted = frame.value.where(frame.resolved & (frame.value > 0))
    low, high = (trusted.min(), trusted.max()) if trusted.notna().any() else (1e-3, 1e-1)
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 2)
    shades = ScalarMappable(LogNorm(10.0 ** powers[0], 10.0 ** powers[-1]), GAP_SHADES)
    legend: Legend = {}
    for axes, rows in parts:
        draw_map(study, axes, grid_of(study, rows.assign(value=trusted), "value"), shades)
        for y, x in np.argwhere(
            grid_of(study, rows.assign(noise=rows.value.notna() & ~rows.resolved), "noise")
        ):
            axes.add_patch(Rectangle((x - 0.48, y - 0.48), 0.96, 0.96, **HATCHED))
            legend[UNRESOLVED] = Patch(**HATCHED)
        legend |= mark_failures(study, axes, rows, failing[:CLAIMS_MARKED])
    label_edges([axes for axes, _ in parts], SIZE_LABELS["n"], SIZE_LABELS["m"])
    if trusted.notna().any():
        bar = add_colour_bar(figure, shades, "rms of gap (10)")
        bar.set_yticks([10.0**power for power in powers], [f"$10^{{{power}}}$" for power in powers])
        bar.yaxis.set_minor_locator(NullLocator())
    add_legend(figure, legend)
    caption = (
        f"The rms of gap (10) over both sample sizes ({model.title}). Vertical stripes mean that $n$ alone "
        "sets the gap. A marker is a bound on this gap that is proved violated in its cell."
    )
    if frame.value.isna().any():
        caption += " Blank cells are not finished."
    return Chart(figure, frame, "The gap over $n$ and $m$", caption)


def mark_failures(study: Results, axes: Axes, rows: pd.DataFrame, claims: Sequence[JudgedClaim]) -> Legend:
    """Give each claim its own shape and its own place within a cell."""
    legend: Legend = {}
    across = min(len(claims), 2)
    for order, (claim, shape) in enumerate(zip(claims, SHAPES, strict=False)):
        y, x = np.nonzero(grid_of(study, rows, f"verdict {claim.name}") == "violated")
        down = math.ceil(len(claims) / across)
        shift_x, shift_y = (order % across + 0.5) / across - 0.5, 0.5 - (order // across + 0.5) / down
        look: dict[str, Any] = {
            "marker": shape,
            "color": VERMILION,
            "markeredgecolor": "white",
            "markeredgewidth": 0.4,
        }
        if len(x):
            axes.plot(x + 0.85 * shift_x, y + 0.85 * shift_y, linestyle="", markersize=4.6, **look)
            legend[f"{claim_label(claim)} violated"] = Line2D([], [], linestyle="", markersize=5.5, **look)
    return legend


def failure_map(study: Results, claims: Sequence[JudgedClaim]) -> Chart | None:
    failing = [claim for claim in claims if claim.verdict == "violated"][:CLAIMS_MAPPED]
    if not failing or not (study.varies("n") or study.varies("m")):
        return None
    verdict = study.data.verdict.sel(claim=[claim.name for claim in failing])
    settings = [axis for axis in study.axes if axis not in ("n", "m")]
    counts = {
        "violated": verdict == "violated",
        "tested": verdict.isin(TESTED) & study.data.bound_measured.notnull(),
    }
    frame = tidy(xr.Dataset(counts).sum(settings))
    frame["share"] = frame.violated / frame.tested.where(frame.tested > 0)
    columns = min(len(failing), 2 if len(failing) == 4 else 3)
    figure, grid = panels(math.ceil(len(failing) / columns), columns, 1.5)
    shades = ScalarMappable(Normalize(1e-9, 1), VIOLATION_SHADES.with_extremes(under=NOT_VIOLATED))
    for place, axes in enumerate(grid.flat):
        if place >= len(failing):
            axes.remove()
            continue
        draw_map(study, axes, grid_of(study, frame[frame.claim == failing[place].name], "share"), shades)
        axes.set_title(claim_label(failing[place]))
        axes.set_xlabel(SIZE_LABELS["n"] if place + columns >= len(failing) else "")
        axes.set_ylabel(SIZE_LABELS["m"] if place % columns == 0 else "")
    bar = add_colour_bar(figure, shades, "settings in which it is violated")
    bar.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, {"violated in none": Patch(facecolor=NOT_VIOLATED)})
    caption = (
        "Where each violated claim fails. The shade is the share of the settings, among those to which "
        "the claim applies, in which a violation is proved. Grey does not show that the claim is true there."
    )
    return Chart(figure, frame, "Where claims fail", caption)
