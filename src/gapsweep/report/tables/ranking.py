"""The bounds on the gaps, ranked by how often they predict the wrong direction."""

from collections.abc import Sequence

import pandas as pd

from gapsweep.report import wording
from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.drawing.series import claim_label
from gapsweep.report.tables.results import heading
from gapsweep.report.tables.table import Table


def ranking_table(
    errors: pd.DataFrame, claims: Sequence[JudgedClaim], looseness: dict[str, float]
) -> Table | None:
    """`errors` has the columns of `directions.sign_errors`."""
    if errors.empty:
        return None
    axes, by_name = list(errors.axis.unique()), {claim.name: claim for claim in claims}
    shares, steps = (
        errors.pivot(index="claim", columns="axis", values=key)[axes] for key in ("sign_error", "steps")
    )
    frame = pd.DataFrame(
        {"mean_sign_error": shares.fillna(0.5).mean(axis=1), "looseness": shares.index.map(looseness)}
    )
    frame = frame.join(shares.add_prefix("sign_error_")).join(steps.add_prefix("steps_"))
    frame = frame.sort_values(["mean_sign_error", "looseness"], kind="stable")

    def cell(name: str, axis: str) -> str:
        share = shares.loc[name, axis]
        return wording.ABSENT if pd.isna(share) else f"{share:.2f} ({steps.loc[name, axis]:,.0f})"

    rows = [
        [
            claim_label(by_name[name]),
            *(cell(name, axis) for axis in axes),
            f"{mean:.2f}",
            wording.number(loose),
        ]
        for name, mean, loose in frame[["mean_sign_error", "looseness"]].itertuples()
    ]
    caption = (
        "The sign error of each bound on a gap (Dziugaite et al., 2020): the share of steps along one axis "
        "in which the bound and the rms gap move in opposite directions, with the number of steps in "
        "brackets. A step joins neighbouring values, and counts if the gap is resolved at both and its "
        "paired 95% interval shows a change. A bound that stays level is half wrong. The mean is over the "
        "axes, with 0.5 for one that has no step. The last column is the median of bound ÷ measurement, "
        "which a violated claim lacks."
    )
    header = ["bound", *map(heading, axes), "mean", "looseness"]
    title = "Which bounds predict the direction"
    return Table("ranking", title, caption, header, rows, "w" + "r" * (len(header) - 1), frame.reset_index())


def own_looseness(claims: Sequence[JudgedClaim]) -> dict[str, float]:
    return {claim.name: claim.looseness[0] for claim in claims}
