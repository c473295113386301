"""How far the solver can be trusted."""

import numpy as np
import pandas as pd
import seaborn as sns
import xarray as xr
from matplotlib.axes import Axes

from gapsweep.definitions import RESOLUTION
from gapsweep.report.analysis.results import Model, Results, median_of, pick, tidy
from gapsweep.report.drawing.canvas import Chart, Legend, add_legend, decades, panels
from gapsweep.report.drawing.curves import SMALLEST_SHOWN, UNRESOLVED, mark
from gapsweep.report.drawing.style import BLUE, GREY, INK


def solver_diagnostics(study: Results, model: Model) -> Chart | None:
    data = study.data
    gap = study.summary("gap_nm")
    width = (data.d_nm_upper - data.d_nm_lower) + (data.d_population_upper - data.d_population_lower)
    columns = {
        "rms_gap": gap.value,
        "solver_error": study.summary("solver_error").value,
        "bracket_width": median_of(width),
        "resolved": gap.resolved,
    }
    frame = tidy(pick(xr.Dataset(columns), model.selection)).dropna(subset="rms_gap")
    if frame.empty:
        return None
    figure, ((left, right),) = panels(1, 2, 1.9, sharex=True, sharey=True)
    drawn = frame[["rms_gap", "solver_error", "bracket_width"]].clip(lower=SMALLEST_SHOWN)
    drawn = drawn.replace(np.inf, np.nan).assign(resolved=frame.resolved)
    errors = drawn[["solver_error", "bracket_width"]].assign(gap=drawn.rms_gap / RESOLUTION)
    decades(left.xaxis, drawn.rms_gap.min(), drawn.rms_gap.max())
    decades(left.yaxis, errors.min(axis=None), errors.max(axis=None))
    legend = scatter(left, drawn, "solver_error", "estimated solver error (median)")
    legend |= scatter(right, drawn, "bracket_width", "width of the proved bracket (median)")
    add_legend(figure, legend)
    caption = (
        f"The solver's accuracy in each cell ({model.title}). Left: its estimated error; a cell is resolved "
        "when this lies under the dotted line. Right: the width of the bracket that is proved to hold gap "
        "(10), on which the verdicts rest; it is often wider than the gap itself."
    )
    if not model.objective.linear:
        caption += " The estimated error includes the discriminator's Frank-Wolfe gap."
    if (frame[["rms_gap", "solver_error", "bracket_width"]] < SMALLEST_SHOWN).any(axis=None):
        caption += " Values under $10^{-10}$, zeros included, are drawn at $10^{-10}$."
    return Chart(figure, frame, "The solver's error", caption)


def scatter(axes: Axes, cells: pd.DataFrame, name: str, label: str) -> Legend:
    legend: Legend = {}
    for resolved, meaning in ((True, "resolved cell"), (False, UNRESOLVED)):
        rows = cells[cells.resolved == resolved]
        if len(rows):
            face = BLUE if resolved else "white"
            look = {"s": 12, "facecolor": face, "edgecolor": BLUE, "linewidth": 0.6}
            sns.scatterplot(x=rows.rms_gap.to_numpy(), y=rows[name].to_numpy(), ax=axes, **look)
            legend[meaning] = mark("o", BLUE, filled=resolved)
    ends = np.array(axes.get_xlim())
    for divisor, words, colour, dashes in (
        (1, "the gap", GREY, "-"),
        (RESOLUTION, "a tenth of it", INK, ":"),
    ):
        (legend[words],) = axes.plot(ends, ends / divisor, dashes, color=colour, linewidth=0.8, zorder=0)
    axes.set_xlabel("rms of gap (10)")
    axes.set_ylabel(label, visible=True)
    return legend
