"""Where the bounds lose: along the chain of the proof, claim by claim, and term by term."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.results import Model, Results, Selection, pick
from gapsweep.report.analysis.slack import STAGES, chain
from gapsweep.report.drawing.canvas import (
    Chart,
    Legend,
    add_legend,
    decades,
    facets,
    label_edges,
    panels,
    say,
    setting_facets,
)
from gapsweep.report.drawing.curves import draw_curves, mark, ordered, scale_values
from gapsweep.report.drawing.series import claim_label
from gapsweep.report.drawing.style import INK, SERIES, SLANTED, SOURCE_COLOURS, VERMILION

GAPS = {name: SERIES[name] for name in ("gap_nm", "gap_n")}
SOURCE_LABELS = {
    "paper": "the paper's",
    "repair": "our repair of the paper's",
    "ours": "ours",
    "user": "yours",
}
CLAIMS_SHOWN = 60
SMALLEST_TERM = 1e-9
"""A smaller one is rounding, or zero."""
SUBTRACTED: dict[str, Any] = {"facecolor": "#cfcfcf", "linewidth": 0}


def chain_chart(study: Results, model: Model) -> Chart | None:
    if not model.objective.linear:
        return None
    frame = chain(study, {**model.selection, **study.shown, **study.held})
    if frame.value[frame.stage == STAGES[0]].isna().all():
        return None
    figure, parts = facets(frame, *setting_facets(study), 1.6)
    figure.set_figheight(figure.get_figheight() + 0.4)
    scale_values(parts[0][0], frame, GAPS)
    legend: Legend = {}
    for axes, rows in parts:
        legend |= draw_chain(axes, rows)
        if rows.value[rows.stage == STAGES[0]].isna().all():
            say(axes, "not finished")
    label_edges([axes for axes, _ in parts], "stage of the proof", "expected size")
    add_legend(figure, ordered(legend, GAPS))
    caption = (
        f"From the measured gap to its closed-form bound ({model.title}, {wording.setting(study.held)}). "
        "For gap (11) the stages are its mean size, the mean of $\\Delta_x$, $R_n(\\mathcal{D})$ with and "
        "without centring, and the least of [B1], [B4] and $2V$. For gap (10) each stage adds its terms in "
        "$m$. The factor above each link is what that step gives up for gap (11): the steepest link holds "
        "the most slack."
    )
    return Chart(figure, frame, "Where the slack lies", caption, study.held)


def draw_chain(axes: Axes, rows: pd.DataFrame) -> Legend:
    rows = rows.assign(place=rows.stage.map(STAGES.index))
    axes.set_xlim(-0.3, len(STAGES) - 0.7)
    axes.set_xticks(range(len(STAGES)), STAGES, **SLANTED)
    print_factors(axes, rows[rows.series == "gap_n"])
    return draw_curves(axes, rows, "place", GAPS)


def print_factors(axes: Axes, rows: pd.DataFrame) -> None:
    axes.set_title(axes.get_title(), pad=12)
    for place, factor in zip(rows.place, rows.factor, strict=True):
        if np.isfinite(factor):
            words = f"×{wording.number(factor, 2)}"
            axes.text(
                place - 0.5, 1.02, words, transform=axes.get_xaxis_transform(), ha="center", fontsize=7.5
            )


def looseness_chart(claims: Sequence[JudgedClaim]) -> Chart | None:
    claims = [claim for claim in claims if (claim.ratios > 0).any()][:CLAIMS_SHOWN]
    if not claims:
        return None
    figure, ((axes,),) = panels(1, 1, 0.15 * len(claims) - 0.3)
    figure.set_figwidth(5.8)
    legend: Legend = {}
    rows, edge = [], axes.get_yaxis_transform()
    for place, claim in enumerate(claims):
        middle, least, greatest = claim.looseness
        colour = SOURCE_COLOURS[claim.source]
        axes.plot([claim.ratios[claim.ratios > 0].min(), greatest], [place] * 2, color=colour, marker="|")
        legend[SOURCE_LABELS[claim.source]] = mark("o", colour, filled=True)
        if middle > 0:
            axes.plot(middle, place, "o", color=colour)
        if least <= 0:
            axes.plot(0.015, place, "x", color=VERMILION, transform=edge)
            legend["zero or negative in some cells"] = mark("x", VERMILION)
        rows.append({"claim": claim.name, "median": middle, "least": least, "greatest": greatest})
    positive = np.concatenate([[1.0], *(claim.ratios[claim.ratios > 0] for claim in claims)]).clip(1e-9, 1e12)
    decades(axes.xaxis, positive.min() / 1.5, positive.max())
    axes.axvline(1, color=INK, linewidth=0.7, zorder=1)
    axes.set_yticks(range(len(claims)), [claim_label(claim) for claim in claims])
    axes.set(ylim=(len(claims) - 0.4, -0.6), xlabel="bound ÷ measurement", ylabel="claim")
    axes.grid()
    add_legend(figure, dict(sorted(legend.items(), key=lambda entry: entry[0].startswith("zero"))))
    caption = (
        "How loose each claim that is not violated is: the median and the range of bound ÷ measurement, over "
        "its resolved tests. The measurement is a mean, or the size that the quantity stays within with "
        "probability $1-\\delta$, and is the same for all bounds on it. A sharp bound sits on the line at 1. "
        "An upper bound belongs to its right and a lower bound to its left."
    )
    return Chart(figure, pd.DataFrame(rows), "How loose each claim is", caption)


def added(claim: JudgedClaim) -> dict[str, Any]:
    return {"facecolor": (SOURCE_COLOURS[claim.source], 0.4), "linewidth": 0}


def terms_frame(study: Results, claims: Sequence[JudgedClaim], cell: Selection) -> pd.DataFrame:
    stored = pick(study.data[["bound_term", "bound", "verdict"]], cell).reset_coords(drop=True)
    frame = stored.sel(claim=[claim.name for claim in claims]).to_dataframe(["claim", "term"]).reset_index()
    usable = np.isfinite(frame.bound_term) & np.isfinite(frame.bound) & (frame.verdict != "not_applicable")
    return frame[usable & (frame.bound_term.abs() > SMALLEST_TERM)]


def terms_chart(study: Results, claims: Sequence[JudgedClaim], cell: Selection) -> Chart | None:
    frame = terms_frame(study, claims, cell)
    frame = frame[frame.groupby("claim").term.transform("size") > 1]
    shown = [claim for claim in claims if claim.name in set(frame.claim)]
    if not shown or not pick(study.finished, cell):
        return None
    terms = [term for term in study.values("term") if term in set(frame.term)]
    figure, ((axes,),) = panels(1, 1, 0.2 * len(shown) + 0.1)
    figure.set_figwidth(7)
    for y, claim in enumerate(shown):
        rows = frame[frame.claim == claim.name]
        whole = rows.bound_term.abs().sum() or 1
        x = rows.term.map(terms.index).to_numpy()
        lengths = 0.92 * rows.bound_term.abs() / whole
        for bar, value in zip(axes.barh(y, lengths, 0.78, x - 0.46), rows.bound_term, strict=True):
            bar.set(**(SUBTRACTED if value < 0 else added(claim)))
        for column, value in zip([*x, len(terms)], [*rows.bound_term, rows.bound.iloc[0]], strict=True):
            axes.text(column, y + 0.04, wording.number(value, 2), ha="center", va="center", fontsize=7.5)
    latex = dict(zip(study.values("term"), study.values("term_latex"), strict=True))
    axes.set_xticks(range(len(terms) + 1), [*(f"${latex[term]}$" for term in terms), "sum"], **SLANTED)
    axes.set_yticks(range(len(shown)), [claim_label(claim) for claim in shown])
    axes.vlines(np.arange(len(terms)) + 0.5, -0.5, len(shown) - 0.5, color="#dddddd", linewidth=0.5)
    axes.set(xlim=(-0.5, len(terms) + 0.5), ylim=(len(shown) - 0.5, -0.5), xlabel="term", ylabel="claim")
    legend = {SOURCE_LABELS[claim.source]: Patch(**added(claim)) for claim in shown}
    if (frame.bound_term < 0).any():
        legend["subtracted"] = Patch(**SUBTRACTED)
    add_legend(figure, legend)
    caption = (
        f"Each bound that has several terms, split into them ({wording.setting(cell)}). A bar's length is "
        "its term's share of the row, so the longest bar is the term to improve first. A subtracted term "
        "can make a bound negative."
    )
    return Chart(figure, frame, "The bounds, term by term", caption, cell)
