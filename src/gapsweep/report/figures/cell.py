"""One cell of the grid in detail."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.results import Results, Selection, pick
from gapsweep.report.analysis.slack import chain
from gapsweep.report.drawing.canvas import Chart, Legend, add_legend, panels
from gapsweep.report.drawing.curves import UNRESOLVED, draw_curves, mark, ordered, scale_values
from gapsweep.report.drawing.plots import GAP_IN_M, GAPS_IN_N, Plot
from gapsweep.report.figures.convergence import (
    SIZE_LABELS,
    curves_of,
    print_exponents,
    scale_sizes,
)
from gapsweep.report.figures.generated import draw_distributions, shown_coordinates
from gapsweep.report.figures.slack import GAPS, draw_chain


def cell_chart(study: Results, claims: Sequence[JudgedClaim], cell: Selection) -> Chart:
    figure, ((replicates, sizes), (links, distributions)) = panels(2, 2, 2.3)
    figure.set_figwidth(7)
    figure.suptitle(wording.setting(cell), fontsize=10)
    gaps, legend = draw_replicates(replicates, study, cell)

    objective = study.model_of(cell).objective
    curves, entries = draw_sizes(sizes, "b", study, claims, GAPS_IN_N.suited_to([objective]), cell)
    legend |= entries

    if objective.linear:
        stages = chain(study, cell)
        scale_values(links, stages, GAPS)
        links.set(title="(c) from the gap to its bound", xlabel="stage of the proof", ylabel="expected size")
        legend |= draw_chain(links, stages)
        third = (
            "The expected size of each stage of the proof, with the factor that each step loses for gap (11)"
        )
    else:
        stages, entries = draw_sizes(links, "c", study, claims, GAP_IN_M.suited_to([objective]), cell)
        legend |= entries
        third = "Gap (10), the excess risk and the composition's complexity against $m$"

    quantiles, entries = draw_distributions(
        distributions, study, cell, [cell["lam"]], shown_coordinates(study)[0]
    )
    distributions.set(title="(d) population generator and data", ylabel="cumulative probability")
    add_legend(figure, ordered(legend | entries, GAPS))
    caption = (
        f"One cell in detail ({wording.setting(cell)}). (a) The signed gaps, with bars for the solver's "
        "error. (b) Their rms against $n$, with 95% intervals. "
        f"(c) {third}. (d) Distribution functions of the data and the generator's output."
    )
    parts = zip("abcd", (gaps, curves, stages, quantiles), strict=True)
    frame = pd.concat([part.assign(panel=letter) for letter, part in parts])
    return Chart(figure, frame[["panel", *frame.columns.drop("panel")]], "One cell in detail", caption)


def draw_sizes(
    axes: Axes, letter: str, study: Results, claims: Sequence[JudgedClaim], plot: Plot, cell: Selection
) -> tuple[pd.DataFrame, Legend]:
    curves, series = curves_of(study, claims, plot, {axis: cell[axis] for axis in cell if axis != plot.axis})
    scale_sizes(axes, study.values(plot.axis), 4)
    scale_values(axes, curves, series)
    legend = draw_curves(axes, curves, plot.axis, series)
    title = f"({letter}) this setting at every ${plot.axis}$"
    axes.set(title=title, xlabel=SIZE_LABELS[plot.axis], ylabel=plot.y_label)
    print_exponents(axes, curves, plot)
    return curves, legend


def draw_replicates(axes: Axes, study: Results, cell: Selection) -> tuple[pd.DataFrame, Legend]:
    data, parts = pick(study.data, cell), []
    legend: Legend = {}
    axes.axhline(0, color="#bbbbbb", linewidth=0.6)
    for name, error in (("gap_nm", "solver_error"), ("gap_n", "solver_error_n")):
        style, resolved = GAPS[name], bool(pick(study.summary(name).resolved, cell))
        part = pd.DataFrame({"replicate": data.replicate, "value": data[name], "solver_error": data[error]})
        reach = part.solver_error.replace(np.inf, np.nan)
        axes.vlines(part.replicate, part.value - reach, part.value + reach, color=style.colour, linewidth=0.8)
        face = style.colour if resolved else "white"
        axes.plot(
            part.replicate, part.value, style.marker, color=style.colour, mfc=face, markersize=style.size
        )
        if not resolved:
            legend[UNRESOLVED] = mark("o")
        parts.append(part.assign(series=name, resolved=resolved))
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.ticklabel_format(axis="y", scilimits=(-3, 3), useMathText=True)
    axes.set(title="(a) each replicate", xlabel="replicate", ylabel="signed gap")
    return pd.concat(parts), legend
