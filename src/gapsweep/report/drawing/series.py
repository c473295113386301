"""The tidy tables behind the curves: a row for each series and point."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.results import Results, Selection, pick, tidy
from gapsweep.report.drawing.style import SOURCE_COLOURS, SeriesStyle
from gapsweep.report.markup import literal
from gapsweep.report.wording import shortened

BOUND_DASHES = ("--", "-.", ":", (0, (7, 1.5)))


def rows_of(study: Results, name: str, summary: xr.Dataset, selection: Selection) -> pd.DataFrame:
    frame = tidy(pick(summary.broadcast_like(study.finished), selection))
    frame.insert(0, "series", name)
    return frame


def measured(study: Results, names: Iterable[str], selection: Selection) -> pd.DataFrame:
    return pd.concat([rows_of(study, name, study.summary(name), selection) for name in names])


def bounds(
    study: Results, claims: Sequence[JudgedClaim], selection: Selection
) -> tuple[pd.DataFrame, dict[str, SeriesStyle]]:
    """The claims' right sides wherever their hypotheses hold, and how to draw them."""
    frames, series = [], {}
    for place, claim in enumerate(claims):
        stored = study.data[["bound", "verdict"]].sel(claim=claim.name, drop=True)
        value = stored.bound.where((stored.verdict != "not_applicable") & np.isfinite(stored.bound))
        summary = xr.Dataset({"value": value, "resolved": value.notnull()})
        frames.append(rows_of(study, f"bound {claim.name}", summary, selection))
        earlier = sum(other.source == claim.source for other in claims[:place])
        series[f"bound {claim.name}"] = SeriesStyle(
            claim_label(claim), SOURCE_COLOURS[claim.source], dashes=BOUND_DASHES[earlier % len(BOUND_DASHES)]
        )
    return pd.concat(frames) if frames else pd.DataFrame(), series


def claim_label(claim: JudgedClaim) -> str:
    return f"your bound {literal(shortened(claim.name))}" if claim.source == "user" else claim.title
