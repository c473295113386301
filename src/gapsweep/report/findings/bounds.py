"""Which claims hold, and how loose they are."""

from collections.abc import Sequence

import numpy as np

from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.results import Results
from gapsweep.report.analysis.slack import STAGES, chain

STEPS = {
    "deviation": "replacing the gap by the uniform deviation",
    "centred complexity": "replacing the deviation by the centred complexity",
    "complexity": "leaving the class uncentred",
    "closed form": "replacing the complexity by its closed form",
}
OTHER_OUTCOMES = {
    "holds": ("holds", "hold"),
    "undecided": ("is undecided", "are undecided"),
    "vacuous": ("is vacuous", "are vacuous"),
    "not_applicable": ("does not apply to this study", "do not apply to this study"),
    "not_finished": ("has no finished cell", "have no finished cell"),
}


def agree(amount: int, singular: str, plural: str) -> str:
    return f"{amount} {singular if amount == 1 else plural}"


def with_verdict(claims: Sequence[JudgedClaim], verdict: str) -> list[JudgedClaim]:
    return [claim for claim in claims if claim.verdict == verdict]


def violations(claims: Sequence[JudgedClaim]) -> str:
    return wording.listed(
        f"{claim.qualified_title} in {wording.share(claim.verdicts['violated'], claim.tested, 'test')}"
        for claim in claims
    )


def unviolated(claims: Sequence[JudgedClaim], opening: str) -> list[str]:
    """What became of the claims that are neither violated nor undefined."""
    clauses = [
        agree(amount, *verbs)
        for verdict, verbs in OTHER_OUTCOMES.items()
        if (amount := len(with_verdict(claims, verdict)))
    ]
    return [f"{opening} by their commonest verdict, {wording.listed(clauses)}."] if clauses else []


def paper(study: Results, claims: Sequence[JudgedClaim]) -> list[str]:
    printed = [claim for claim in claims if claim.source == "paper"]
    if not any(claim.tested for claim in printed):
        return []
    violated, undefined = with_verdict(printed, "violated"), with_verdict(printed, "undefined")
    result = f"{agree(len(violated), 'is', 'are')} violated" if violated else "none is violated"
    if undefined:
        result += f" and {agree(len(undefined), 'is', 'are')} undefined"
    scope = "" if study.lead.linear else " that do not depend on the objective"
    sentences = [f"Of the {len(printed)} claims as printed{scope}, {result} on this grid."]
    if violated:
        sentences.append(f"Violated: {violations(violated)}.")
    if any(claim.constant for claim in violated):
        sentences.append(
            "The paper fixes none of those constants; a table gives the values that this grid needs."
        )
    if undefined:
        sentences.append(f"Undefined: {wording.listed(claim.title for claim in undefined)}.")
    sentences += unviolated(printed, "Of the others, going")
    if repairs := with_verdict([claim for claim in claims if claim.source == "repair"], "violated"):
        sentences.append(f"Also violated: {violations(repairs)}.")
    return sentences


def corrected(claims: Sequence[JudgedClaim]) -> list[str]:
    ours = [claim for claim in claims if claim.source == "ours"]
    if not any(claim.tested for claim in ours):
        return []
    opening = f"Of the {len(ours)} corrected and added bounds, "
    if violated := with_verdict(ours, "violated"):
        return [
            f"{opening}{agree(len(violated), 'is', 'are')} violated: {violations(violated)}.",
            "These bounds are proved, so look for a fault in the measurements before using them.",
        ]
    return [f"{opening}none is violated.", *unviolated(ours, "Going")]


def outcome(claim: JudgedClaim) -> str:
    """Such as "holds in 3 of 8 tests"."""
    if not claim.tested:
        return f"is {claim.verdict.replace('_', ' ')}"
    cells = wording.share(claim.verdicts[claim.verdict], claim.tested, "test")
    at = f" at {claim.assumed}" if claim.constant else ""
    return f"{OTHER_OUTCOMES.get(claim.verdict, ['is violated'])[0]}{at} in {cells}"


def users(claims: Sequence[JudgedClaim]) -> list[str]:
    sentences = []
    for claim in (claim for claim in claims if claim.source == "user"):
        middle = claim.looseness[0]
        ratio = "" if np.isnan(middle) else f", at a median {wording.number(middle)} times the measurement"
        sentences.append(f"“{claim.title}” {outcome(claim)}{ratio}.")
    return [" ".join(sentences)] if sentences else []


def looseness(study: Results, claims: Sequence[JudgedClaim]) -> list[str]:
    sentences = []
    on_gap = [
        claim
        for claim in claims
        if claim.target == "gap_n"
        and claim.side != "lower"
        and claim.verdict != "violated"
        and claim.ratios.size
    ]
    clauses = [
        f"{wording.number(claim.looseness[0])} for {claim.title}"
        for claim in on_gap
        if claim.name in ("eq13", "T1_n", "T4", "N1_n")
    ]
    if clauses:
        level = f"{100 * (1 - study.data.attrs['delta']):g}%"
        sentences.append(
            f"Against the size that gap (11) stays within {level} of the time, the median bound is larger by "
            f"a factor of {wording.listed(clauses)}."
        )
    by_name = {claim.name: claim.cells.bound for claim in on_gap}
    if {"eq13", "T1_n"} <= set(by_name):
        factors = (by_name["eq13"] / by_name["T1_n"]).dropna()
        ends = wording.span(*(wording.number(end, 2) for end in (factors.min(), factors.max())))
        sentences.append(f"Cell by cell, (13) is {ends} times [T1].")
    if not study.lead.linear:
        return sentences
    links = chain(study, {"m": study.held["m"]})
    links = links[(links.series == "gap_n") & np.isfinite(links.factor)]
    factors = links.groupby("stage").factor.median()
    # Without a resolved gap the first link is unknown, and it is usually the weakest.
    if len(factors) == len(STAGES) - 1:
        first, second = factors.sort_values(ascending=False).index[:2]
        sentences.append(
            f"The step of the proof for (7) that loses most is {STEPS[first]}, a median factor of "
            f"{wording.number(factors[first], 2)}; {STEPS[second]} comes next, with "
            f"{wording.number(factors[second], 2)}."
        )
    return sentences
