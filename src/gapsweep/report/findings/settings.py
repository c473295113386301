"""What V, λ and the activation do."""

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.report import wording
from gapsweep.report.analysis.effects import baseline, collapsed, floor_note, paired_ratios, transitions
from gapsweep.report.analysis.results import Results, tidy


def comparison(study: Results, axis: str) -> str | None:
    """The gap at each other value of the axis (for a number, the last), relative to the baseline."""
    ratios = paired_ratios(study, axis)
    # A collapsed generator's gap belongs to another regime, which the finding on collapse covers.
    ratios = ratios[ratios.resolved & ~ratios.collapsed]
    if axis == "lam":
        ratios = ratios[ratios.lam > 0]
    if ratios.empty:
        return None
    values = ratios[axis].unique() if axis in ("activation", "objective") else [ratios[axis].max()]
    clauses: list[str] = []
    for value in values:
        rows = ratios[ratios[axis] == value]
        factor, pairs = wording.number(rows.value.median(), 2), wording.count(len(rows), "pair")
        clauses.append(
            f"{factor} {'' if clauses else 'times as large '}for {wording.setting({axis: value})} ({pairs})"
        )
    base = wording.setting({axis: baseline(study, axis)})
    return f"Against {base}, the rms of gap (10) is {wording.listed(clauses, 10)}."


def effects(study: Results) -> list[str]:
    axes = [axis for axis in ("V", "lam", *study.model_axes) if study.varies(axis)]
    sentences = [sentence for axis in axes if (sentence := comparison(study, axis))]
    if not sentences:
        return []
    return [
        " ".join(sentences),
        f"These are medians over pairs of settings on the same samples, at {wording.setting(study.held)}, "
        "where both are resolved and neither has collapsed.",
    ]


def collapse(study: Results) -> list[str]:
    distance = study.above_floor(study.data.distance_population)
    settings = tidy(xr.Dataset({"distance": distance, "collapsed": collapsed(study)})).dropna()
    if settings.empty:
        return []
    fallen, others = settings[settings.collapsed], settings[~settings.collapsed]
    if fallen.empty:
        sentences = [f"The generator collapses in none of the {wording.count(len(settings), 'setting')}."]
        if len(settings) == 1:
            sentences = ["The generator does not collapse."]
    else:
        against = f", against {median_distance(others)} elsewhere" if len(others) else ""
        sentences = [
            "The generator collapses to the constant $V$ in "
            f"{wording.share(len(fallen), len(settings), 'setting')}.",
            f"There its median distance from the data is {median_distance(fallen)}{against}, whatever its "
            f"gap.{floor_note(study)}",
        ]
        if study.varies("objective"):
            counts = fallen.objective.value_counts(sort=False).items()
            clauses = (f"{amount} for {study.objectives[str(name)].label}" for name, amount in counts)
            sentences.insert(1, f"They are {wording.listed(clauses)}.")
    return sentences + onset(study)


def median_distance(settings: pd.DataFrame) -> str:
    return wording.number(settings.distance.median(), 2)


def onset(study: Results) -> list[str]:
    table = transitions(study)
    if (~table.agrees).any():
        places = wording.listed((f"({study.place(row)})" for _, row in table[~table.agrees].iterrows()), 4)
        return [f"The onset contradicts the predicted critical $\\lambda$ for {places}."]
    seen = table[table.last_lam_not_collapsed.notna() & table.first_lam_collapsed.notna()]
    seen = seen[np.isfinite(seen.critical_lam_upper)]
    if seen.empty:
        return []
    if len(seen) > 3:
        return [
            f"In all {len(seen)} sweeps of $\\lambda$ that cross it, the onset agrees with the $\\lambda$ "
            "predicted for (7)."
        ]
    clauses = [
        f"between $\\lambda$ = {wording.coordinate(row.last_lam_not_collapsed)} and "
        f"{wording.coordinate(row.first_lam_collapsed)} for {study.place(row)} (predicted "
        f"{wording.span(wording.number(row.critical_lam_lower), wording.number(row.critical_lam_upper))})"
        for _, row in seen.iterrows()
    ]
    return [f"It sets in {'; '.join(clauses)}."]
