"""The first screen: the figure that answers the study's question, and a few findings in plain words.

Each quotes numbers from the table of the figure to which it links.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.effects import transitions
from gapsweep.report.analysis.results import Results
from gapsweep.report.findings import Finding
from gapsweep.report.findings.bounds import agree
from gapsweep.report.findings.convergence import LEVEL
from gapsweep.report.picture import Picture

POINTS_SHOWN = 4
OFTEN = 0.1
"""A study in which a bound on a gap fails in this share of its tests is about those failures."""
LEADS = (
    "objectives",
    "codes",
    "images",
    "overview",
    "gap-n",
    "lambda",
    "gap-m",
    "plane",
    "settings",
    "generated",
)
QUOTED = {
    "objectives": "objectives",
    "codes": "information",
    "resemblance": "plane",
    "training": "training",
    "images": "images",
}
"""The findings whose first sentence can stand here, with the kind of figure that shows each."""


class Point(NamedTuple):
    text: str
    target: str
    """The id of the part of the page that shows it."""


class Summary(NamedTuple):
    lead: str
    """The kind of figure, or the empty string."""
    points: list[Point]


def size(value: float) -> str:
    return wording.number(value, 2, scientific=True)


def rate(picture: Picture) -> str:
    frame = picture.frame
    gaps = frame[(frame.series == "gap_nm") & frame.resolved.astype(bool)]
    gaps = gaps[gaps.lam > 0] if (gaps.lam > 0).any() else gaps
    panels = [axis for axis in ("activation", "width", "objective", "V", "lam") if axis in gaps]
    curves = gaps.dropna(subset="exponent").drop_duplicates(panels)
    if curves.empty:
        return "The solver's error hides the gap at too many sample sizes to give a rate."
    first, last = (gaps[gaps.n == n].value.median() for n in (gaps.n.min(), gaps.n.max()))
    slope = curves.exponent.median()
    verb = "shrinks" if slope < -LEVEL else "grows" if slope > LEVEL else "hardly changes"
    among = f" These are medians over {wording.count(len(curves), 'panel')}." if len(curves) > 1 else ""
    law = "" if curves.exponent_bent.all() else f", like {wording.power('n', slope)}"
    return (
        f"The gap {verb} as the data sample grows{law}: from {size(first)} at "
        f"{wording.setting({'n': gaps.n.min()})} "
        f"to {size(last)} at {wording.setting({'n': gaps.n.max()})}.{among}"
    )


def looseness(picture: Picture) -> str:
    medians = picture.frame.set_index("claim")["median"]
    named = {"eq13": "The paper's bound (13)", "T1_n": "our corrected bound [T1]", "N1_n": "our bound [N1]"}
    found = [name for name in named if name in medians][:2]
    if not found:
        return ""
    first, *second = (f"{named[name]} is {wording.number(medians[name], 2)} times" for name in found)
    return (
        f"{first[0].upper()}{first[1:]} as large as the gap that it bounds, in the median"
        f"{''.join(f', and {clause} as large' for clause in second)}."
    )


def failures(claims: Sequence[JudgedClaim]) -> str:
    violated = [claim for claim in claims if claim.verdict == "violated"]
    own, printed = ([claim for claim in violated if claim.source == source] for source in ("user", "paper"))
    if not (chosen := next(iter([*own, *printed]), None)):
        return ""
    free = sum(bool(claim.constant) for claim in printed)
    count = f"As printed, {agree(len(printed), 'claim of the paper fails', 'claims of the paper fail')}"
    count += f", {free} of them at a value that we assume for a free constant" if free else ""
    tests = wording.share(chosen.verdicts["violated"], chosen.tested, "test")
    example = f"Your bound “{chosen.title}”" if own else chosen.qualified_title
    return f"{f'{count}. ' * bool(printed)}{example} fails in {tests}."


def collapse(study: Results, picture: Picture) -> list[str]:
    assert picture.model
    onsets = transitions(study).merge(picture.frame[[*picture.model.selection, "V"]].drop_duplicates())
    if (onsets := onsets.dropna(subset=["last_lam_not_collapsed", "first_lam_collapsed"])).empty:
        return []
    places = (
        f"{wording.coordinate(row.first_lam_collapsed)} at {wording.setting({'V': row.V})}"
        for row in onsets.itertuples()
    )
    distances = picture.frame[picture.frame.series == "fit_distance_above_floor"].merge(onsets, on="V")
    fallen = distances.lam >= distances.first_lam_collapsed
    before, after = (wording.number(distances.value[side].median(), 2) for side in (~fallen, fallen))
    predicted = "agrees with" if onsets.agrees.all() else "contradicts"
    return [
        rf"Past a critical $\lambda$ the generator collapses to a constant. It has done so by $\lambda$ = "
        f"{wording.listed(places)}, which {predicted} the prediction [L5].",
        "A collapsed generator fits nothing, whatever its gap: its median distance from the data is "
        f"{after}, against {before} before the collapse.",
    ]


def precision(study: Results) -> str:
    cells = int(study.finished.sum())
    resolved = int((study.data.resolved == 1).sum())
    if not cells:
        return "No fit is finished yet."
    rest = " The others are marked, and enter no rate." * (0 < resolved < cells)
    return (
        f"The gap is over ten times the solver's own error in {wording.share(resolved, cells, 'cell')}.{rest}"
    )


def fails_often(claims: Sequence[JudgedClaim]) -> bool:
    on_gaps = (
        claim for claim in claims if claim.target.startswith("gap") and claim.level < 1 and not claim.constant
    )
    return any(claim.verdicts.get("violated", 0) > OFTEN * claim.tested for claim in on_gaps)


def summary(
    study: Results, claims: Sequence[JudgedClaim], findings: Sequence[Finding], pictures: Sequence[Picture]
) -> Summary:
    first = {picture.kind: picture for picture in reversed(pictures)}
    lead = next((kind for kind in ("failures",) * fails_often(claims) + LEADS if kind in first), "")
    rates = next((kind for kind in ("overview", "gap-n") if kind in first), "")
    texts = [(QUOTED[finding.key], finding.sentences[0]) for finding in findings if finding.key in QUOTED]
    texts += [(rates, rate(first[rates]))] if rates else []
    if lead == "lambda":
        texts += [(lead, text) for text in collapse(study, first[lead])]
    texts += [("failures", failures(claims))]
    texts += [("looseness", looseness(first["looseness"]))] if "looseness" in first else []
    leading = {lead, {"codes": "information"}.get(lead)}
    texts = sorted((pair for pair in texts if pair[1]), key=lambda pair: pair[0] not in leading)
    targets = {kind: f"figure-{picture.stem}" for kind, picture in first.items()}
    targets["failures"] = "counterexamples"
    shown = [*texts[: POINTS_SHOWN - 1], ("solver", precision(study))]
    return Summary(lead, [Point(text, targets.get(kind, "claims")) for kind, text in shown])
