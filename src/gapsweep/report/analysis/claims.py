"""Each claim's verdicts and looseness, gathered over the cells."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.definitions import is_resolved
from gapsweep.report.analysis.results import Results
from gapsweep.report.markup import literal

TESTED = ("violated", "holds", "undecided", "vacuous")
"""The verdicts of cells in which a claim says something definite."""
VERDICTS = (*TESTED, "undefined", "not_applicable", "not_finished")
SOURCES = {
    "user": "Your bounds",
    "paper": "The paper's claims, as printed",
    "repair": "Our repairs of the paper's claims",
    "ours": "Our corrected and added bounds",
}
CONSTANTS = {"C": "$C$", "C1": "$C_1$", "log_card": "log of the class size"}
DESCRIPTION = ("title", "source", "target", "side", "latex", "level", "hypotheses", "constant")
PER_CELL = (
    "verdict",
    "bound",
    "bound_measured",
    "violations",
    "trials",
    "violation_rate_lower",
    "smallest_constant",
)


@dataclass(frozen=True, eq=False)
class JudgedClaim:
    name: str
    title: str
    source: str
    target: str
    side: str
    latex: str
    level: float
    hypotheses: str
    constant: str
    assumed: str
    """The value given to its free constant, in words."""
    cells: pd.DataFrame
    """For each distinct test: its place, the audit's figures, whether it is `resolved`, and its `ratio`."""
    verdicts: dict[str, int]
    """Tests by verdict, the claim's overall verdict first: any violation, else the commonest finding."""

    @property
    def verdict(self) -> str:
        return next(iter(self.verdicts))

    @property
    def tested(self) -> int:
        return sum(self.verdicts.get(verdict, 0) for verdict in TESTED)

    @cached_property
    def ratios(self) -> np.ndarray:
        """Bound over measurement, wherever that is resolved. A violated claim is not loose, and has none."""
        ratios = self.cells.ratio.to_numpy()
        return ratios[np.isfinite(ratios) & (self.verdict != "violated")]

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
    def needed(self) -> pd.Series:
        """The same at each n, or at each m for a claim about the noise alone."""
        cells = self.cells[self.cells.resolved]
        size = "m" if self.target.startswith(("rademacher_g", "rademacher_dg")) else "n"
        return cells.groupby(size).smallest_constant.max().dropna()

    @property
    def qualified_title(self) -> str:
        return f"{self.title} at {self.assumed}" if self.constant else self.title

    @property
    def worst_cell(self) -> pd.Series | None:
        """The violated cell with the most failures, and among those the one furthest from the bound."""
        violated = self.cells[self.cells.verdict == "violated"]
        ordered = violated.assign(miss=abs(violated.bound_measured - violated.bound)).sort_values(
            ["violation_rate_lower", "resolved", "miss"], kind="stable"
        )
        return ordered.iloc[-1] if len(ordered) else None


def ranked(verdicts: pd.Series) -> dict[str, int]:
    counts = Counter(verdicts.tolist())

    def rank(verdict: str) -> tuple[bool, int]:
        return verdict != "violated", -counts[verdict] if verdict in TESTED else 0

    return {verdict: counts[verdict] for verdict in sorted(VERDICTS, key=rank) if counts[verdict]}


def flat(study: Results, values: xr.DataArray) -> np.ndarray:
    """A value for each cell."""
    return values.broadcast_like(study.finished).transpose(*study.axes).to_numpy().ravel()


def distinct(*arrays: np.ndarray) -> np.ndarray:
    """Marks the first cell along each axis on which none of these arrays over the grid varies."""
    first = np.ones(arrays[0].shape, bool)
    for axis in range(first.ndim):
        if all(((a == a.take([0], axis)) | pd.isna(a) & pd.isna(a.take([0], axis))).all() for a in arrays):
            np.moveaxis(first, axis, 0)[1:] = False
    return first


def yardstick(study: Results, target: str) -> pd.DataFrame:
    """In each cell, whether the target is `resolved`, the solver's `noise` in it, and its `size`.

    The size is what its magnitude stays within in all but a share δ of the replicates.
    It is the same for every claim, whatever the claim's own level and side.
    """
    columns: dict[str, Any] = {"resolved": np.full(study.finished.size, True), "noise": 0.0, "size": np.nan}
    if target in study.data and "replicate" in study.data[target].dims:
        ranked = np.sort(abs(study.data[target]).transpose(..., "replicate").to_numpy())
        trials = np.isfinite(ranked).sum(-1, keepdims=True)
        rank = (trials - 1 - np.floor(trials * study.data.attrs["delta"] + 1e-9)).clip(0).astype(int)
        size = (
            study.data[target]
            .isel(replicate=0, drop=True)
            .copy(data=np.take_along_axis(ranked, rank, -1)[..., 0])
        )
        columns["size"] = flat(study, size)
    if (error := study.noise(target)) is not None:
        columns |= {"resolved": flat(study, study.summary(target).resolved), "noise": flat(study, error)}
    return pd.DataFrame(columns)


def claim_cells(
    study: Results, stored: dict[str, np.ndarray], side: str, target: pd.DataFrame
) -> pd.DataFrame:
    cells = target.assign(**{key: values.ravel() for key, values in stored.items()})
    cells = cells.assign(**{axis: flat(study, study.data[axis]) for axis in study.axes})
    size = cells.bound_measured if side == "lower" else cells["size"].fillna(cells.bound_measured)
    measurable = cells.resolved & is_resolved(size, cells.noise)
    unfinished = cells.verdict.isin(TESTED) & cells.bound_measured.isna()
    cells = cells.assign(
        ratio=(cells.bound / size).where(measurable), verdict=cells.verdict.mask(unfinished, "not_finished")
    )
    return cells[distinct(stored["verdict"], stored["bound"], stored["bound_measured"]).ravel()]


def claim_ratios(study: Results, claim: JudgedClaim) -> xr.DataArray:
    """Its `ratio` over the grid, in every cell that one of its distinct tests stands for."""
    varied = [axis for axis in study.axes if claim.cells[axis].nunique() > 1] or study.axes[:1]
    return claim.cells.set_index(varied).ratio.to_xarray()


def assumed(study: Results, constant: str, latex: str) -> str:
    given = study.stored_json("constants")
    if constant != "log_card":
        return (
            f"{CONSTANTS.get(constant, literal(constant))} = {given[constant]:g}" if constant in given else ""
        )
    sizes = []
    for key, letter, dim in (("card_d", "D", "data_dim"), ("card_g", "G", "noise_dim")):
        size = 2 * (study.data.attrs[dim] + 1) if given[key] == "vertices" else given[key]
        if (symbol := rf"|\mathcal{{{letter}}}|") in latex:
            sizes.append(
                f"${symbol}$ = " + ("the number of float32 networks" if size == "float32" else f"{size:g}")
            )
    return " and ".join(sizes)


def read_claims(study: Results) -> list[JudgedClaim]:
    """By source. A study without (7) is spared the built-in claims that apply nowhere in it."""
    stored = {key: study.data[key].transpose("claim", *study.axes).to_numpy() for key in PER_CELL}
    targets = {target: yardstick(study, target) for target in set(study.values("claim_target"))}
    claims = []
    for row, name in enumerate(study.values("claim")):
        about = {key: study.values(f"claim_{key}")[row] for key in DESCRIPTION}
        about |= {key: literal(about[key]) for key in ("title", "hypotheses")}
        if about["source"] == "repair":
            about["title"] = "Our repair of " + about["title"].partition(" with ")[0]
        about["assumed"] = assumed(study, about["constant"], about["latex"])
        cells = claim_cells(
            study, {key: stored[key][row] for key in PER_CELL}, about["side"], targets[about["target"]]
        )
        claim = JudgedClaim(name=name, cells=cells, verdicts=ranked(cells.verdict), **about)
        if study.lead.linear or claim.source == "user" or list(claim.verdicts) != ["not_applicable"]:
            claims.append(claim)
    return sorted(claims, key=lambda claim: list(SOURCES).index(claim.source))
