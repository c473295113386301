"""How far the numbers can be relied on."""

import math

import pandas as pd

from gapsweep.report import wording
from gapsweep.report.analysis.results import Results, tidy
from gapsweep.report.markup import literal
from gapsweep.report.tables.unresolved import unresolved_cells


def trust(study: Results) -> list[str]:
    cells = tidy(study.summary("gap_nm")).dropna(subset="value")
    if cells.empty:
        return ["No fit is finished yet."]
    others = cells[~cells.resolved]
    resolved = wording.share(len(cells) - len(others), len(cells), "cell")
    sentences = [f"Gap (10) is resolved, at over ten times the solver's error, in {resolved}."]
    if len(others):
        kinds = [
            f"{amount:,} {words}"
            for amount, words in (
                (int((others.lam == 0).sum()), r"at $\lambda=0$"),
                (int((others.value == 0).sum()), "with a gap of exactly zero"),
            )
            if amount
        ]
        among = f", which include {wording.listed(kinds)}," if kinds else ""
        sentences.append(
            f"Unresolved cells{among} are marked wherever they appear and enter no rate or ratio."
        )
    return [*sentences, *limits(study), *inner_maximum(study, cells), replicates(study)]


def limits(study: Results) -> list[str]:
    if (cells := unresolved_cells(study)).empty:
        return []
    effort = cells.effort_to_resolve[cells.limited_by.isin(["population", "fits"])]
    counts = {
        f"an effort of about {effort.median():,.0f}": len(effort),
        "a lower precision": int((cells.limited_by == "precision").sum()),
    }
    remedies = [f"{wording.count(count, 'cell')} with {remedy}" for remedy, count in counts.items() if count]
    return [f"Counting gap (11) too, a further run might resolve {wording.listed(remedies)}."] * bool(
        remedies
    )


def inner_maximum(study: Results, cells: pd.DataFrame) -> list[str]:
    """What each objective resolves, and how well the discriminator networks are solved."""
    sentences = []
    if study.varies("objective") and 0 < cells.resolved.mean() < 1:
        clauses = [
            f"{int(rows.resolved.sum()):,} of {len(rows):,} for {literal(name)}"
            for name, rows in cells.groupby("objective", sort=False)
        ]
        sentences.append(f"The resolved cells are {wording.listed(clauses)}.")
    if "frank_wolfe_gap" in study.data and (gaps := study.data.frank_wolfe_gap.where(~study.linear)).count():
        middle, largest = (wording.number(float(x), 2, scientific=True) for x in (gaps.median(), gaps.max()))
        sentences.append(
            f"Outside (7), the solver's error includes the discriminator's Frank-Wolfe gap, whose median is "
            f"{middle} and whose largest is {largest}."
        )
    return sentences


def replicates(study: Results) -> str:
    counts = study.data.gap_nm.count("replicate")
    fewest, most = int(counts.where(counts > 0).min()), int(counts.max())
    if most == 1:
        return "With one replicate there are no intervals, and each figure shows a single draw."
    amount = (
        wording.count(most, "replicate")
        if fewest == most
        else f"as few as {wording.count(fewest, 'replicate')}"
    )
    limit = math.ceil(1000 * (1 - 0.05 ** (1 / fewest))) / 10
    return (
        f"With {amount}, a claim that all of a cell's replicates satisfy may still fail up to {limit:g}% of "
        "the time (95% confidence)."
    )
