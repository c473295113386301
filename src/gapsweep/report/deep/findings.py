"""What a deep study shows, in sentences computed from its dataset."""

from collections.abc import Sequence

import pandas as pd

from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.results import pick
from gapsweep.report.deep.curves import LABELS
from gapsweep.report.deep.results import DeepResults
from gapsweep.report.findings import Finding, bounds


def at_ends(study: DeepResults, name: str) -> list[pd.Series]:
    """The first model's rows at the least and the greatest n, at the held m and the last λ."""
    rows = study.means(
        name, {**study.models[0].selection, "m": study.held["m"], "lam": [study.values("lam")[-1]]}
    )
    rows = rows.dropna(subset="value")
    return [rows.iloc[index] for index in sorted({0, len(rows) - 1})] if len(rows) else []


def with_interval(row: pd.Series) -> str:
    return wording.bracketed(*(wording.number(row[part], 2) for part in ("value", "lower", "upper")))


def from_to(rows: list[pd.Series]) -> str:
    return " and ".join(f"{with_interval(row)} at {wording.setting({'n': row.n})}" for row in rows)


def where(study: DeepResults) -> str:
    place = {axis: value for axis, value in study.models[0].selection.items() if study.varies(axis)}
    return wording.setting(place | {"lam": study.values("lam")[-1], "m": study.held["m"]})


def resolved_share(study: DeepResults, name: str) -> str:
    cells = study.summary(name)
    return wording.share(int(cells.resolved.sum()), int(cells.value.count()), "cell")


def held_out(study: DeepResults) -> list[str]:
    if not (rows := at_ends(study, "held_out_gap")):
        return []
    if study.replicates == 1:
        return [
            f"The held-out gap is {from_to(rows)}, with {where(study)}. One replicate shows no noise, so no "
            "cell is resolved."
        ]
    return [
        f"The mean held-out gap is {from_to(rows)}, with {where(study)}, where its placebo has an rms of "
        f"{wording.number(rows[0].placebo_rms, 2)}.",
        f"It is resolved in {resolved_share(study, 'held_out_gap')}.",
    ]


def estimates(study: DeepResults) -> list[str]:
    names = [name for name in ("fitted_gap", "gap_nm", "gap_n") if study.data[name].count()]
    if not names:
        return []
    shares = wording.listed(f"{LABELS[name]} in {resolved_share(study, name)}" for name in names)
    return [
        f"Of the gaps that fresh critics estimate, these are resolved: {shares}.",
        "In the other cells they cannot be told from the variation between seeds.",
    ]


def quality(study: DeepResults) -> list[str]:
    cells, poor = int(study.finished.sum()), int(study.poor.sum())
    if not (rows := at_ends(study, "sliced_distance")):
        return []
    blind, best = (
        wording.number(float(study.data[f"sliced_distance_{end}"].mean()), 2) for end in ("blind", "best")
    )
    scale = (
        f"The sliced distance from the population is {from_to(rows)}, with {where(study)}; the data's mean "
        f"scores {blind} and fresh data {best}."
    )
    if not poor:
        return [
            "Every generator closed over half of the distance from the data's mean to fresh data, so no gap "
            "is small because nothing was learned.",
            scale,
        ]
    fits = wording.share(int(study.data.learned_little.sum()), int(study.data.sliced_distance.count()), "fit")
    return [
        f"In {fits}, which lie in {wording.share(poor, cells, 'cell')}, the generator learned little or "
        "nothing: it closed under half of the distance from the data's mean to fresh data. A small gap there "
        "is no sign of generalisation.",
        scale,
    ]


def memorisation(study: DeepResults) -> list[str]:
    """A generator that learned little gives a few points, whose nearest neighbours are a matter of chance."""
    if not (rows := [row for row in at_ends(study, "memorisation") if not row.learned_little]):
        return []
    return [
        f"The memorisation is {from_to(rows)}, with {where(study)}, where 0.5 means that nothing is copied."
    ]


def codes(study: DeepResults) -> list[str]:
    words = {"code_accuracy": "of the classes", "code_explained": "of the continuous codes' variance"}
    cell = {"lam": study.values("lam")[-1], **study.held}
    found = {what: pick(study.data[name], cell) for name, what in words.items() if name in study.data}
    shares = [f"{float(values.mean()):.1%} {what}" for what, values in found.items() if values.count()]
    return [f"The auxiliary network recovers {wording.listed(shares)} ({wording.setting(cell)})."] * bool(
        shares
    )


def diverged(study: DeepResults) -> list[str]:
    count = sum(int(study.data[f"diverged{end}"].sum()) for end in ("", "_n", "_population"))
    return [f"{wording.count(count, 'fit')} diverged, and no figure or mean includes any of them."] * bool(
        count
    )


def findings(study: DeepResults, claims: Sequence[JudgedClaim]) -> list[Finding]:
    undecided = [
        "Theorem 3.1 and our corrections of it hold or fail for any networks, but judging them takes proved "
        "suprema. They are undecided here, and the bounds shown are estimates."
    ]
    candidates = [
        ("held-out", "Held-out gap", "convergence", held_out(study)),
        ("estimates", "Estimated gaps", "convergence", estimates(study)),
        ("quality", "Resemblance", "quality", quality(study)),
        ("memorisation", "Memorisation", "quality", memorisation(study)),
        ("diverged", "Divergence", "quality", diverged(study)),
        ("codes", "Codes", "codes", codes(study)),
        ("user", "Your bounds", "claims", bounds.users(claims)),
        ("paper", "The built-in claims", "claims", undecided),
    ]
    return [Finding(*candidate) for candidate in candidates if candidate[-1]]
