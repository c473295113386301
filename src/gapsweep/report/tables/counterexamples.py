"""A counterexample to each violated claim, in a sentence that can be quoted, and every verdict as a CSV."""

import math
from collections.abc import Sequence

import pandas as pd

from gapsweep.report import wording
from gapsweep.report.analysis.claims import PER_CELL, JudgedClaim
from gapsweep.report.analysis.results import Results, tidy
from gapsweep.report.markup import literal
from gapsweep.report.tables.table import Table


def counterexample(study: Results, claim: JudgedClaim) -> str:
    cell, attrs = claim.worst_cell, study.data.attrs
    assert cell is not None
    data = literal(attrs["data_description"]).rstrip(".")
    assumed = [rf"$\delta$ = {attrs['delta']:g}"] * (claim.level < 1) + [claim.assumed] * bool(claim.constant)
    bound, measured = (wording.number(side) for side in (cell.bound, cell.bound_measured))
    # A claim has one test along each axis on which it does not depend.
    ignored = [axis for axis in study.axes if study.varies(axis) and claim.cells[axis].nunique() == 1]
    place = study.place(cell.drop(ignored))
    opening = (
        f"{claim.title} fails for {data[0].lower()}{data[1:]}, with {place}"
        f"{', taking ' * bool(assumed)}{wording.listed(assumed)}: its right side is {bound}"
    )
    if pd.isna(cell.trials):
        replicates = wording.count(study.replicates, "replicate")
        return f"{opening}, and its left side, a mean over {replicates}, is {measured}."
    allowed = f"a share of {1 - claim.level:.3g}" if claim.level < 1 else "none"
    rate = math.floor(1000 * cell.violation_rate_lower) / 10
    return (
        f"{opening}, and its left side reaches {measured}. It fails in {int(cell.violations)} of "
        f"{wording.count(int(cell.trials), 'replicate')}, a rate of at least {rate:g}% at 95% confidence, "
        f"where it allows {allowed}."
    )


def counterexample_table(study: Results, claims: Sequence[JudgedClaim]) -> Table | None:
    if not (violated := [(claim, cell) for claim in claims if (cell := claim.worst_cell) is not None]):
        return None
    columns = [*study.axes, "bound", "bound_measured", "violations", "trials", "violation_rate_lower"]
    frame = pd.DataFrame(
        {"claim": claim.name, **cell[columns], "assumed": claim.assumed} for claim, cell in violated
    )
    caption = (
        "For each violated claim, the cell in which it fails most often, and by most. A left side that "
        "reaches a value does so after setting aside as many replicates as the claim allows to fail."
    )
    rows = [[claim.title, f"{claim.verdicts['violated']:,} of {claim.tested:,}"] for claim, _ in violated]
    sentences = [counterexample(study, claim) for claim, _ in violated]
    return Table(
        "counterexamples",
        "Counterexamples",
        caption,
        ["claim", "tests violated"],
        rows,
        "wr",
        frame,
        sentences,
    )


def every_verdict(study: Results) -> pd.DataFrame:
    return tidy(study.data[list(PER_CELL)])
