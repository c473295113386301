"""A deep study's gaps against one axis, each above the quality of its fits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from gapsweep.definitions import PLACEBOS
from gapsweep.report import wording
from gapsweep.report.analysis.results import Model, pick, spread, tidy
from gapsweep.report.deep.results import DeepResults
from gapsweep.report.drawing.canvas import Chart, Legend, add_legend, panels
from gapsweep.report.drawing.curves import mark
from gapsweep.report.drawing.style import CODE_SHADES, GREY, INK, PINK, SHAPES, TAN, VERMILION
from gapsweep.report.figures.convergence import SIZE_LABELS, scale_sizes

LABELS = {
    "held_out_gap": "held-out gap",
    "fitted_gap": "fitted gap",
    "gap_nm": "gap (10)",
    "gap_n": "gap (11)",
    "sliced_distance": "sliced distance",
    "memorisation": "memorisation",
}
HELD_OUT = ("held_out_gap", "sliced_distance", "memorisation")
ESTIMATES = ("fitted_gap", "gap_nm", "gap_n", "sliced_distance")
REFERENCES = {
    "sliced_distance_blind": ("the data's mean", ":"),
    "sliced_distance_population": ("trained on the population", "--"),
    "sliced_distance_best": ("fresh data", "-"),
}
BAND: dict[str, Any] = {"facecolor": "#d9d9d9", "linewidth": 0, "zorder": 0}
PLACEBO = "placebo, ± twice its rms"
LINES_SHOWN = 5


def shade(order: int, count: int) -> dict[str, Any]:
    return {"color": CODE_SHADES(0.8 * order / max(1, count - 1)), "marker": SHAPES[order]}


def draw_means(axes: Axes, rows: pd.DataFrame, x: str, label: str, look: dict[str, Any]) -> Legend:
    (line,) = axes.plot(rows[x], rows.value, **look)
    axes.vlines(rows[x], rows.lower, rows.upper, color=look["color"], linewidth=0.8)
    legend: Legend = {label: line}
    if len(noise := rows[~rows.get("resolved", rows.value.notna()) & rows.value.notna()]):
        axes.plot(noise[x], noise.value, linestyle="", markerfacecolor="white", **look)
        legend["unresolved"] = mark("o")
    return legend


def draw_gaps(axes: Axes, rows: pd.DataFrame, x: str) -> Legend:
    """What a panel of gaps has besides its curves."""
    reach = 2 * rows.groupby(x).placebo_rms.first()
    left, right = axes.get_xlim()
    edge = np.pad(reach, 1, "edge")
    axes.fill_between([left, *reach.index, right], -edge, edge, **BAND)
    axes.axhline(0, color=GREY, linewidth=0.5, zorder=1)
    legend: Legend = {PLACEBO: Patch(**BAND)}
    if len(poor := rows[rows.learned_little]):
        (legend["some generator learned little"],) = axes.plot(
            poor[x], poor.value, "x", color=VERMILION, markersize=8
        )
    return legend


def scale_gaps(axes: Axes, rows: pd.DataFrame) -> None:
    """Linear near 0, where the placebo lies, and logarithmic beyond."""
    least = np.nanmax([2 * rows.placebo_rms.max(), rows.value.abs().max() / 1e3, 1e-6])
    axes.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(least)), linscale=0.6)


def draw_references(axes: Axes, study: DeepResults, selection: dict[str, Any]) -> Legend:
    return {
        label: axes.axhline(
            float(pick(study.data[name], selection).mean()), color=INK, linewidth=0.6, linestyle=dashes
        )
        for name, (label, dashes) in REFERENCES.items()
        if pick(study.data[name], selection).count()
    }


def gap_chart(names: Sequence[str], x: str, study: DeepResults, model: Model) -> Chart | None:
    """A row of panels for each of `names`, a column for each λ, and a line for each other sample size."""
    if x != "n" and (not study.varies(x) or model.selection.get(x, study.values(x)[0]) != study.values(x)[0]):
        return None
    hue, lams = "m" if x == "n" else "n", study.shown["lam"]
    held = {} if x in ("n", "m") else {"m": study.held["m"]}
    setting = {axis: value for axis, value in model.selection.items() if axis != x} | held
    sizes = spread(study.values(hue), LINES_SHOWN)
    frame = pd.concat([study.means(name, {**setting, "lam": lams, hue: sizes}) for name in names])
    if frame.value.isna().all():
        return None
    figure, grid = panels(len(names), len(lams), 1.45, sharex=True, sharey="row")
    scale_sizes(grid[0, 0], study.values(x), 4)
    legend: Legend = {}
    for name, row in zip(names, grid, strict=True):
        own = frame[frame.series == name]
        if name == "held_out_gap":
            scale_gaps(row[0], own)
        for axes, lam in zip(row, lams, strict=True):
            rows = own[own.lam == lam]
            for order, size in enumerate(sizes):
                if name != "gap_n":
                    legend |= draw_means(
                        axes,
                        rows[rows[hue] == size],
                        x,
                        wording.setting({hue: size}),
                        shade(order, len(sizes)),
                    )
            if name == "gap_n":
                rows = rows[rows[hue] == sizes[-1]]
                legend |= draw_means(axes, rows, x, "fresh noise", {"color": INK, "marker": "d"})
            if name in PLACEBOS:
                legend |= draw_gaps(axes, rows, x)
            elif name == "sliced_distance":
                legend |= draw_references(axes, study, {**setting, "lam": lam})
        row[0].set_ylabel(LABELS[name])
        if name == "sliced_distance":
            row[0].set_ylim(bottom=0)
        if name == "memorisation":
            row[0].set(ylim=(np.nanmin([0.45, own.value.min() - 0.05]), 1.03), yticks=[0.5, 0.75, 1])
    for (top, *_, bottom), lam in zip(grid.T, lams, strict=True):
        top.set_title(wording.setting({"lam": lam}))
        bottom.set_xlabel(SIZE_LABELS[x].replace("weight budget", "spectral cap"))
    figure.align_ylabels()
    add_legend(figure, legend)
    subject = "The held-out gap" if names == HELD_OUT else "The gaps by fresh critics"
    title = f"{subject} against ${wording.SYMBOLS[x]}$"
    caption = (
        f"{title} ({wording.setting(setting)}), above the quality of the same fits: means over "
        f"{wording.count(study.replicates, 'replicate')} with 95% intervals. "
        + (
            "The gap's scale is linear near 0 and logarithmic beyond. "
            if names == HELD_OUT
            else "These are estimates. "
        )
        + "The grey band is the placebo, and a hollow marker is unresolved. A sliced distance near the "
        "dotted line means that the generator learned little, and its gap then says little however small it "
        "is."
    )
    return Chart(figure, frame.dropna(subset="value"), title, caption, held)


def training_chart(study: DeepResults, model: Model) -> Chart | None:
    lams, sizes, held = study.shown["lam"], spread(study.values("n"), LINES_SHOWN), {"m": study.held["m"]}
    frame = tidy(pick(study.mean("held_out_curve"), {**model.selection, **held, "lam": lams, "n": sizes}))
    if frame.value.isna().all():
        return None
    figure, (row,) = panels(1, len(lams), sharex=True, sharey=True)
    legend: Legend = {}
    for axes, lam in zip(row, lams, strict=True):
        axes.axhline(0, color=GREY, linewidth=0.5)
        for order, n in enumerate(sizes):
            rows = frame[(frame.lam == lam) & (frame.n == n)]
            legend |= draw_means(axes, rows, "step", wording.setting({"n": n}), shade(order, len(sizes)))
        axes.set(title=wording.setting({"lam": lam}), xlabel="step of training")
    row[0].set_ylabel(LABELS["held_out_gap"])
    add_legend(figure, legend)
    caption = (
        f"The held-out gap along training ({model.title}, {wording.setting(held)}): means with 95% "
        "intervals. It is taken on at most 2,048 points of each set, so it is noisier than the final one."
    )
    return Chart(figure, frame, "The held-out gap along training", caption, held)


COMPLEXITIES = {
    "n": {"deviation_x": r"deviation $\Delta_x$", "rademacher_d_sample": r"complexity $R_n(\mathscr{D})$"},
    "m": {
        "rademacher_g_sample": r"complexity $R_m(\mathscr{G})$",
        "rademacher_dg_sample": r"complexity $R_m(\mathscr{D}\circ\mathscr{G})$",
    },
}


def complexity_chart(study: DeepResults, model: Model) -> Chart | None:
    parts = [
        (
            x,
            label,
            tidy(pick(study.mean(name).assign(placebo_rms=study.placebo(name)), model.selection)).assign(
                series=name.removesuffix("_sample")
            ),
        )
        for x, labels in COMPLEXITIES.items()
        for name, label in labels.items()
    ]
    frame = pd.concat([rows for *_, rows in parts])
    if frame.value.isna().all():
        return None
    figure, (row,) = panels(1, len(parts))
    for axes, (x, label, rows) in zip(row, parts, strict=True):
        scale_sizes(axes, study.values(x), 3)
        draw_means(axes, rows, x, label, {"color": PINK if "Delta" in label else TAN, "marker": "o"})
        draw_gaps(axes, rows.assign(learned_little=False), x)
        axes.set(title=label, xlabel=SIZE_LABELS[x])
    row[0].set_ylabel("attained by a fresh critic")
    add_legend(figure, {PLACEBO: Patch(**BAND)})
    caption = (
        f"The data deviation and the Rademacher complexities ({model.title}): means with 95% intervals. Each "
        "is what a fresh critic attained, so the supremum is at least this large. The placebo is the same "
        "critic's score on points or signs that it has not seen."
    )
    return Chart(figure, frame, "The deviation and the complexities", caption)
