"""Each claim's verdicts and looseness, gathered over the cells."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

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

    @property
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
    counts = Counter(verdicts)

    def rank(verdict: str) -> tuple[bool, int]:
        return verdict != "violated", -counts[verdict] if verdict in TESTED else 0

    return {verdict: counts[verdict] for verdict in sorted(VERDICTS, key=rank) if counts[verdict]}


def in_each_cell(study: Study, values: xr.DataArray) -> np.ndarray:
    return values.broadcast_like(study.finished).transpose(*study.axes).to_numpy().ravel()


def read_claim(study: Study, name: str) -> Claim:
    stored = study.data[list(PER_CELL)].sel(claim=name).transpose(*study.axes)
    about = {
        key: stored[f"claim_{key}"].item()
        for key in ("source", "target", "side", "latex", "level", "constant")
    }
    cells = pd.DataFrame({key: stored[key].to_numpy().ravel() for key in PER_CELL})
    cells.loc[cells.verdict.isin(TESTED) & cells.bound_measured.isna(), "verdict"] = "not_finished"
    cells["resolved"], noise = True, np.zeros(len(cells))
    if about["target"] in SOLVED_QUANTITIES:
        cells["resolved"] = in_each_cell(study, study.summary(about["target"]).resolved)
        error = "solver_error_n" if about["target"] == "gap_n" else "solver_error"
        noise = in_each_cell(study, study.summary(error).value)
    # A quantile of a signed gap can lie near zero even where its rms is resolved.
    cells["measurable"] = cells.resolved & (cells.bound_measured > RESOLUTION * np.fmax(noise, ROUNDING))
    return Claim(
        name=name,
        title=literal(stored.claim_title.item()),
        hypotheses=literal(stored.claim_hypotheses.item()),
        cells=cells,
        verdicts=ranked(cells.verdict),
        **about,
    )


def read_claims(study: Study) -> list[Claim]:
    claims = [read_claim(study, name) for name in study.values("claim")]
    return sorted(claims, key=lambda claim: list(SOURCES).index(claim.source))
