"""Gaps, exponents, paired comparisons and the onset of collapse."""

from typing import Any

import pandas as pd

from gapsweep.report import wording
from gapsweep.report.analysis.effects import baseline, floor_note, paired_ratios, transitions
from gapsweep.report.analysis.rates import OTHER_SIZE, exponents
from gapsweep.report.analysis.results import Model, Results, pick, spread, tidy
from gapsweep.report.tables.table import Table

UNRESOLVED_NOTE = (
    "A dagger marks an unresolved value, which is within ten times the solver's error and is no result."
)
RATE_COLUMNS = {
    "n": {
        "gap_nm": "gap (10)",
        "gap_n": "gap (11)",
        "excess_risk": "excess risk",
        "deviation_x": r"$\Delta_x$",
    },
    "m": {
        "gap_nm": "gap (10)",
        "excess_risk": "excess risk",
        "deviation_z": r"$\Delta_z$",
        "rademacher_dg": r"$R_m(\mathcal{D}\circ\mathcal{G})$",
    },
}
BIASED_COMPLEXITIES = {
    "deviation_x": ("rademacher_d_plus", r"$R_n(\mathcal{D}^+)$"),
    "deviation_z": ("rademacher_g", r"$R_m(\mathcal{G})$"),
    "rademacher_dg": ("rademacher_dg_plus", r"$R_m(\mathcal{D}^+\circ\mathcal{G})$"),
}
"""The columns that take the place of these for an objective other than (7)."""


def heading(axis: str) -> str:
    return f"${wording.SYMBOLS[axis]}$" if axis in wording.SYMBOLS else axis


def by_setting(frame: pd.DataFrame, across: str, columns: list[Any], cell: Any) -> list[list[str]]:
    """A row for each V and λ, with `cell` of the frame's row for each value of `across`."""
    text = {(row.V, row.lam, getattr(row, across)): cell(row) for row in frame.itertuples()}
    return [
        [wording.coordinate(V), wording.coordinate(lam), *(text[V, lam, column] for column in columns)]
        for V, lam in frame[["V", "lam"]].drop_duplicates().itertuples(index=False)
    ]


def daggered(text: str, resolved: bool) -> str:
    return text if resolved or text == wording.ABSENT else f"{text}†"


def gap_table(study: Results, model: Model) -> Table:
    summaries = study.summary("gap_nm").rename(value="rms_gap_nm")
    summaries = summaries.assign(
        rms_gap_n=study.summary("gap_n").value,
        resolved_n=study.summary("gap_n").resolved,
        median_solver_error=study.summary("solver_error").value,
        replicates=study.data.gap_nm.count("replicate"),
    )
    frame, sizes, m = tidy(pick(summaries, model.selection)), spread(study.values("n"), 7), study.held["m"]
    rows = by_setting(
        frame[frame.m == m],
        "n",
        sizes,
        lambda row: daggered(wording.number(row.rms_gap_nm, 2, scientific=True), row.resolved),
    )
    header = [heading("V"), heading("lam"), *(wording.setting({"n": n}) for n in sizes)]
    caption = f"The rms of gap (10) ({model.title}, {wording.setting({'m': m})}). {UNRESOLVED_NOTE}"
    return Table(f"gaps-{model.slug}", "The gap in numbers", caption, header, rows, "r" * len(header), frame)


def exponent_cell(row: Any) -> str:
    if pd.isna(row.exponent):
        return "unresolved" if row.exponent_unresolved else wording.ABSENT
    low, high = wording.exponent(row.exponent_lower), wording.exponent(row.exponent_upper)
    interval = "" if pd.isna(row.exponent_lower) else f" [{low}, {high}]"
    marks = "*" * bool(row.exponent_unresolved) + "‡" * bool(row.exponent_bent)
    return f"{wording.exponent(row.exponent)}{interval}{marks}"


def rate_table(study: Results, model: Model, axis: str) -> Table | None:
    if not study.varies(axis):
        return None
    frame, columns, other = exponents(study, axis, model.selection), RATE_COLUMNS[axis], OTHER_SIZE[axis]
    if not model.objective.linear:
        columns = dict(BIASED_COMPLEXITIES.get(name, (name, label)) for name, label in columns.items())
    caption = (
        f"Exponents in ${axis}$ with 95% bootstrap intervals ({model.title}, "
        f"{wording.setting({other: study.held[other]})}). A star marks a fit that leaves out unresolved "
        "cells, and a double dagger a curve that is no power law."
    )
    return Table(
        f"rates-{axis}-{model.slug}",
        f"Exponents in ${axis}$",
        caption,
        [heading("V"), heading("lam"), *columns.values()],
        by_setting(frame, "series", list(columns), exponent_cell),
        "r" * (2 + len(columns)),
        frame[frame.exponent_points + frame.exponent_unresolved > 0],
    )


def paired_table(study: Results, axis: str) -> Table | None:
    if not study.varies(axis) or (frame := paired_ratios(study, axis)).empty:
        return None
    axes = [name for name in study.axes if name in frame]
    rows = [
        [
            *(wording.coordinate(row[name]) for name in axes),
            wording.bracketed(*(wording.number(row[part], 2) for part in ("value", "lower", "upper")))
            if row.resolved
            else "unresolved",
            wording.number(row.fit_distance_ratio, 2),
            "yes" if row.collapsed else "no",
        ]
        for _, row in frame.iterrows()
    ]
    base = wording.setting({axis: baseline(study, axis)})
    caption = (
        f"Each setting against {base} on the same samples ({wording.setting(study.held)}): the ratio of the "
        "rms of gap (10), with a paired 95% interval, and the ratio of the fitted generators' distances "
        f"from the data.{floor_note(study)}"
    )
    header = [*map(heading, axes), "gap ratio", "distance ratio", "either collapsed"]
    frame = frame.rename(columns={"value": "gap_ratio"})
    title = f"Paired comparison with {base}"
    return Table(f"paired-{axis}", title, caption, header, rows, "l" * len(axes) + "rrr", frame)


def collapse_table(study: Results) -> Table | None:
    frame = transitions(study)
    if frame.empty:
        return None
    axes = [name for name in study.axes if name in frame]

    def on_grid(lam: float) -> str:
        return wording.ABSENT if pd.isna(lam) else wording.coordinate(lam)

    rows = [
        [
            *(wording.coordinate(row[name]) for name in axes),
            on_grid(row.last_lam_not_collapsed),
            on_grid(row.first_lam_collapsed),
            wording.span(wording.number(row.critical_lam_lower), wording.number(row.critical_lam_upper)),
            "yes" if row.agrees else "no",
        ]
        for _, row in frame.iterrows()
    ]
    header = [
        *map(heading, axes),
        r"last $\lambda$ not collapsed",
        r"first $\lambda$ collapsed",
        "predicted",
        "agree",
    ]
    caption = (
        "The onset of collapse for (7), beside the bracket $[\\lambda_-,\\lambda_+]$ that [L5] gives "
        "for the critical $\\lambda$."
    )
    return Table("collapse", "The onset of collapse", caption, header, rows, "l" * len(axes) + "rrrr", frame)
