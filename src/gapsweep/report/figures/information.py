"""InfoGAN's bound on the mutual information, against the most that it can be."""

import numpy as np

from gapsweep.report import wording
from gapsweep.report.analysis.codes import information
from gapsweep.report.analysis.results import Model, Results
from gapsweep.report.drawing.canvas import Chart, Legend, add_legend, label_edges, panels, say
from gapsweep.report.drawing.style import GREY, INK, WINE


def information_chart(study: Results, model: Model) -> Chart | None:
    frame = information(study, {**model.selection, "V": study.shown["V"]})
    if frame.empty:
        return None
    figure, (row,) = panels(1, len(study.shown["V"]), 1.5, sharex=True, sharey=True)
    lams = study.values("lam")
    legend: Legend = {}
    for axes, V in zip(row, study.shown["V"], strict=True):
        rows = frame[frame.V == V]
        x = np.searchsorted(lams, rows.lam)
        (legend["population generator"],) = axes.plot(x, rows.population, "d--", color=WINE)
        (legend["fitted on samples"],) = axes.plot(x + 0.08, rows.fits, "h", color=WINE, mfc="none")
        axes.vlines(x + 0.08, rows.fits_lower, rows.fits_upper, color=WINE, linewidth=0.8)
        legend["ceiling"] = axes.axhline(frame.ceiling.iloc[0], color=INK, linestyle=":")
        legend["codes ignored"] = axes.axhline(frame.ignored.iloc[0], color=GREY, linewidth=0.8)
        axes.set_title(wording.setting({"V": V}))
        if rows.empty:
            say(axes, "not finished")
    ignored, ceiling = frame.ignored.iloc[0], frame.ceiling.iloc[0]
    low, high = np.nanmin([ignored, *frame.population, *frame.fits]), ceiling
    row[0].set(xlim=(-0.4, len(lams) - 0.6), ylim=(low - 0.08 * (high - low), high + 0.08 * (high - low)))
    row[0].set_xticks(range(len(lams)), map(wording.coordinate, lams))
    label_edges(row, r"regulariser's weight $\lambda$", "$L_I$ (nats)")
    add_legend(figure, legend)
    caption = (
        f"$L_I$, the bound in (3) on the mutual information between the codes and the output "
        f"({model.title}), with the best auxiliary network for each generator. The fits are a mean with its "
        f"95% interval at {wording.setting(study.held)}, each scored on its own noise sample. At the ceiling "
        "every code is read back without error. The auxiliary network has the budget $V$ too, so it can "
        "fall short of the ceiling even where the codes set the output."
    )
    return Chart(figure, frame, "The information in the codes", caption)
