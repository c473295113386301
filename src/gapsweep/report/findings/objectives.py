"""Whether what holds for the leading objective, which is (7) if the study has it, holds for the others."""

from collections.abc import Sequence

import pandas as pd

from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.objectives import ObjectiveLabel
from gapsweep.report.analysis.rates import exponents, median_exponents, with_reward
from gapsweep.report.analysis.results import Results
from gapsweep.report.findings.bounds import outcome
from gapsweep.report.findings.settings import comparison
from gapsweep.report.markup import literal

OUTCOMES = ("carries over to", "does not carry over to", "cannot be compared with that of")


def rate_outcome(study: Results, rates: pd.DataFrame, other: ObjectiveLabel) -> str:
    """The rate carries over if the two intervals overlap in over half of the settings where both have one."""
    bounded = rates.dropna(subset="exponent_lower")
    lead, rest = (bounded[bounded.objective == one.name] for one in (study.lead, other))
    shared = [axis for axis in study.axes if axis in rates and axis != "objective"]
    pairs = lead.merge(rest, on=shared, suffixes=("", "_other"))
    overlap = (pairs.exponent_lower <= pairs.exponent_upper_other) & (
        pairs.exponent_lower_other <= pairs.exponent_upper
    )
    # An interval that allows for no decay at all would overlap nearly anything.
    overlap = overlap[~overlap | ((pairs.exponent_upper < 0) & (pairs.exponent_upper_other < 0))]
    if overlap.empty:
        return OUTCOMES[2]
    return OUTCOMES[0] if overlap.mean() > 0.5 else OUTCOMES[1]


def reach(study: Results, rates: pd.DataFrame, others: list[ObjectiveLabel]) -> str:
    """Such as "carries over to log (4); it does not carry over to vanilla (1)"."""
    outcomes = {other.label: rate_outcome(study, rates, other) for other in others}
    return "; it ".join(
        f"{words} {wording.listed(labels)}"
        for words in OUTCOMES
        if (labels := [label for label in outcomes if outcomes[label] == words])
    )


def rates_compared(study: Results, others: list[ObjectiveLabel]) -> list[str]:
    if not study.varies("n"):
        return ["With one value of $n$, the objectives' rates cannot be compared."]
    rates = with_reward(study, exponents(study, "n", {}))
    # Gap (11) leads: gap (10) levels off wherever the noise sample matters, whatever its rate in n.
    data_only, both = (reach(study, rates[rates.series == gap], others) for gap in ("gap_n", "gap_nm"))
    medians = [
        f"{wording.exponent(median)} for {literal(name)}"
        for name, median in median_exponents(study).gap_n.dropna().items()
    ]
    rule = (
        "A rate carries over if the two exponents' 95% intervals lie below 0 and overlap in most of the "
        "settings where both are resolved."
    )
    if medians and rates.exponent_lower.isna().all():
        rule = "Comparing rates needs their intervals, for which there are too few replicates."
    return [
        f"The rate of gap (11) in $n$ for {study.lead.label} {data_only}.",
        f"The median exponent is {wording.listed(medians)}." if medians else "",
        f"For gap (10), at {wording.setting({'m': study.held['m']})}, "
        + ("the outcome is the same." if both == data_only else f"it {both}."),
        rule,
    ]


def carry_over(study: Results, claims: Sequence[JudgedClaim]) -> list[str]:
    if study.only_linear:
        return []
    lead, *others = study.objectives.values()
    if others:
        sentences = [*rates_compared(study, others), comparison(study, "objective")]
    else:
        sentences = [f"The study's one objective is {lead.label}."]
    scope = "The paper's bounds on the gaps, [T1] to [T5], the limit laws and the critical "
    scope += r"$\lambda$ are about (7) alone" + ("." if lead.linear else ", which this study does not run.")
    general = [f"{claim.title} {outcome(claim)}" for claim in claims if claim.name.startswith("N1")]
    sentences += [scope, f"In their place, {wording.listed(general)}." if general else ""]
    return list(filter(None, sentences))
