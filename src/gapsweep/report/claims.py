"""Each claim's verdicts and looseness, gathered over the cells."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gapsweep.report.markup import literal
from gapsweep.report.study import RESOLUTION, ROUNDING, SOLVED_QUANTITIES, Study

TESTED = ("violated", "holds", "undecided", "vacuous")
"""The verdicts of cells in which a claim says something definite."""
VERDICTS = (*TESTED, "undefined", "not_applicable", "not_finished")
SOURCES = {
    "user": "Your bounds",
    "paper": "The paper's claims, as printed",
    "repair": "The paper's claims, repaired",
    "ours": "Corrected and added bounds",
}
DESCRIPTION = ("title", "source", "target", "side", "latex", "level", "hypotheses", "constant")
PER_CELL = (
    "verdict",
    "bound_ratio",
    "bound_measured",
    "violations",
    "trials",
    "violation_rate_lower",
    "smallest_constant",
)


@dataclass(frozen=True, eq=False)
class Claim:
    name: str
    title: str
    source: str
    target: str
    side: str
    latex: str
    level: float
    hypotheses: str
    constant: str
    cells: pd.DataFrame
    """The audit's figures in each cell, whether its target is `resolved`, and its ratio `measurable`."""
    verdicts: dict[str, int]
    """Cells by verdict, the claim's overall verdict first: any violation, else the commonest finding."""

    @property
    def verdict(self) -> str:
        return next(iter(self.verdicts))

    @property
    def tested(self) -> int:
        return sum(self.verdicts.get(verdict, 0) for verdict in TESTED)

    @cached_property
    def ratios(self) -> np.ndarray:
        """Bound over measurement, wherever the claim applies and the measurement is resolved and positive."""
        ratios = self.cells.bound_ratio.to_numpy()
        return ratios[self.cells.measurable.to_numpy() & np.isfinite(ratios)]

    @property
    def looseness(self) -> tuple[float, float, float]:
        """The median, least and greatest ratio."""
        ratios = self.ratios if self.ratios.size else np.array([np.nan])
        return float(np.median(ratios)), float(ratios.min()), float(ratios.max())

    @property
    def smallest_constant(self) -> float:
        """The least value of the free constant that covers every resolved cell."""
        return float(self.cells.smallest_constant[self.cells.resolved].max())

    @property
    def worst_cell(self) -> pd.Series | None:
        """The cell with the strongest evidence of violation, for a claim that is tested per replicate."""
        violated = self.cells[(self.cells.verdict == "violated") & self.cells.trials.notna()]
        return violated.loc[violated.violation_rate_lower.idxmax()] if len(violated) else None


def ranked(verdicts: pd.Series) -> dict[str, int]:
    counts = Counter(verdicts.tolist())

    def rank(verdict: str) -> tuple[bool, int]:
        return verdict != "violated", -counts[verdict] if verdict in TESTED else 0

    return {verdict: counts[verdict] for verdict in sorted(VERDICTS, key=rank) if counts[verdict]}


def by_claim(study: Study, name: str) -> np.ndarray:
    """A stored variable as (claim, cell)."""
    return study.data[name].transpose("claim", *study.axes).to_numpy().reshape(-1, study.finished.size)


def resolution(study: Study, target: str) -> tuple[np.ndarray | bool, np.ndarray | float]:
    """In each cell, whether a claim's target is resolved, and the solver's error in it."""
    if target not in SOLVED_QUANTITIES:
        return True, 0.0
    error = "solver_error_n" if target == "gap_n" else "solver_error"
    resolved, noise = (
        values.broadcast_like(study.finished).transpose(*study.axes).to_numpy().ravel()
        for values in (study.summary(target).resolved, study.summary(error).value)
    )
    return resolved, noise


def claim_cells(columns: dict[str, np.ndarray], resolved: Any, noise: Any) -> pd.DataFrame:
    measured = columns["bound_measured"]
    unfinished = np.isin(columns["verdict"], TESTED) & np.isnan(measured)
    # A quantile of a signed gap can lie near zero even where its rms is resolved.
    measurable = resolved & (measured > RESOLUTION * np.fmax(noise, ROUNDING))
    verdict = np.where(unfinished, "not_finished", columns["verdict"])
    return pd.DataFrame({**columns, "verdict": verdict, "resolved": resolved, "measurable": measurable})


def read_claims(study: Study) -> list[Claim]:
    """By source. A study without (7) is spared the built-in claims that apply nowhere in it."""
    stored = {key: by_claim(study, key) for key in PER_CELL}
    resolutions = {target: resolution(study, target) for target in set(study.values("claim_target"))}
    claims = []
    for row, name in enumerate(study.values("claim")):
        about = {key: study.values(f"claim_{key}")[row] for key in DESCRIPTION}
        about |= {key: literal(about[key]) for key in ("title", "hypotheses")}
        cells = claim_cells({key: stored[key][row] for key in PER_CELL}, *resolutions[about["target"]])
        claim = Claim(name=name, cells=cells, verdicts=ranked(cells.verdict), **about)
        if study.lead.linear or claim.source == "user" or list(claim.verdicts) != ["not_applicable"]:
            claims.append(claim)
    return sorted(claims, key=lambda claim: list(SOURCES).index(claim.source))
