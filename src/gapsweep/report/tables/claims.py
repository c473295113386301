"""The claims with their verdicts, and the notation that they use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gapsweep.report import wording
from gapsweep.report.claims import SOURCES, VERDICTS, Claim
from gapsweep.report.markup import literal
from gapsweep.report.study import Study
from gapsweep.report.tables.table import Table

CONSTANTS = {"C": "$C$", "C1": "$C_1$", "log_card": "log-cardinality"}


def verdict_words(verdict: str) -> str:
    return verdict.replace("_", " ")


def looseness(claim: Claim) -> str:
    return wording.bracketed(*map(wording.number, claim.looseness))


def remarks(claim: Claim) -> str:
    """The claim's conditions, and the evidence that its row has no column for."""
    sentences = []
    if claim.hypotheses:
        sentences.append(f"Assumes {claim.hypotheses}.")
    if claim.level < 1:
        sentences.append(f"Claimed with probability {claim.level:.6g}.")
    if (worst := claim.worst_cell) is not None:
        sentences.append(
            f"In its worst cell it fails in {int(worst.violations)} of "
            f"{wording.count(int(worst.trials), 'replicate')} (a rate of at least "
            f"{np.floor(1000 * worst.violation_rate_lower) / 10:g}% at 95% confidence)."
        )
    if claim.constant and not np.isnan(least := claim.smallest_constant):
        constant = CONSTANTS.get(claim.constant, literal(claim.constant))
        if least == 0:
            sentences.append("The other terms alone cover the data.")
        elif np.isinf(least):
            sentences.append(f"No {constant} covers the data.")
        else:
            sentences.append(f"The least {constant} that covers the data is {wording.number(least)}.")
    return " ".join(sentences)


def record(claim: Claim) -> dict[str, object]:
    return {
        "claim": claim.name,
        "target": claim.target,
        "side": claim.side,
        "level": claim.level,
        "verdict": claim.verdict,
        **{f"cells_{verdict}": claim.verdicts.get(verdict, 0) for verdict in VERDICTS},
        **dict(zip(("ratio_median", "ratio_least", "ratio_greatest"), claim.looseness, strict=True)),
        "constant": claim.constant,
        "smallest_constant": claim.smallest_constant,
        "latex": claim.latex,
    }


def claim_table(source: str, claims: Sequence[Claim]) -> Table:
    rows = [
        [
            claim.title,
            ", ".join(f"{verdict_words(verdict)} {cells:,}" for verdict, cells in claim.verdicts.items()),
            looseness(claim),
        ]
        for claim in claims
    ]
    caption = (
        f"{SOURCES[source]}: the number of cells with each verdict, and the median and range of bound ÷ "
        "measurement over the resolved cells."
    )
    return Table(
        f"claims-{source}",
        SOURCES[source],
        caption,
        ["claim", "cells by verdict", "bound ÷ measurement"],
        rows,
        "wwr",
        pd.DataFrame(map(record, claims)),
        [f"${claim.latex}$" for claim in claims],
    )


def notation_table(study: Study) -> Table | None:
    symbols = study.stored_json("notation")
    if not symbols:
        return None
    return Table(
        "notation",
        "Notation",
        "The symbols in the claims.",
        ["symbol", "meaning"],
        [[f"${symbol['latex']}$", literal(symbol["meaning"])] for symbol in symbols],
        "lw",
        pd.DataFrame(symbols),
        [symbol["definition"] and f"$= {symbol['definition']}$" for symbol in symbols],
    )
