"""The claims with their verdicts, and the notation that they use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gapsweep.report import wording
from gapsweep.report.analysis.claims import CONSTANTS, SOURCES, VERDICTS, JudgedClaim
from gapsweep.report.analysis.results import Results, spread
from gapsweep.report.markup import literal
from gapsweep.report.tables.table import Table


def verdict_words(verdict: str) -> str:
    return verdict.replace("_", " ")


def looseness(claim: JudgedClaim) -> str:
    return wording.bracketed(*map(wording.number, claim.looseness))


def remarks(claim: JudgedClaim) -> str:
    """The claim's conditions, and the evidence that its row has no column for."""
    sentences = []
    if claim.hypotheses:
        sentences.append(f"Assumes {claim.hypotheses}.")
    if claim.constant:
        sentences.append(f"Judged at {claim.assumed}.")
    if claim.level < 1:
        sentences.append(f"Claimed with probability {claim.level:.6g}.")
    if claim.constant and not np.isnan(least := claim.smallest_constant):
        constant = CONSTANTS.get(claim.constant, literal(claim.constant))
        if least == 0:
            sentences.append("The other terms alone cover the data.")
        elif np.isinf(least):
            sentences.append(f"No {constant} covers this grid's data.")
        else:
            sentences.append(f"The least {constant} that covers this grid's data is {wording.number(least)}.")
    return " ".join(sentences)


def record(claim: JudgedClaim) -> dict[str, object]:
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


def claim_table(source: str, claims: Sequence[JudgedClaim]) -> Table:
    rows = [
        [
            claim.title,
            ", ".join(f"{verdict_words(verdict)} {cells:,}" for verdict, cells in claim.verdicts.items()),
            looseness(claim),
        ]
        for claim in claims
    ]
    caption = (
        f"{SOURCES[source]}: the number of distinct tests with each verdict, and the median and range of "
        "bound ÷ measurement over the resolved ones."
    )
    return Table(
        f"claims-{source}",
        SOURCES[source],
        caption,
        ["claim", "tests by verdict", "bound ÷ measurement"],
        rows,
        "wwr",
        pd.DataFrame(map(record, claims)),
        [f"${claim.latex}$ {remarks(claim)}".strip() for claim in claims],
    )


def constant_table(claims: Sequence[JudgedClaim]) -> Table | None:
    """A constant that must grow with the sample is no constant. One that levels off is merely larger."""
    free = [claim for claim in claims if claim.constant and claim.verdict == "violated" and len(claim.needed)]
    if not free:
        return None
    rows, records = [], []
    for claim in free:
        needed, size = claim.needed, claim.needed.index.name
        shown = (
            f"{wording.number(needed[at])} at {wording.setting({size: at})}"
            for at in spread(list(needed.index), 6)
        )
        rows.append(
            [claim.qualified_title, CONSTANTS.get(claim.constant, literal(claim.constant)), "; ".join(shown)]
        )
        records += [
            {"claim": claim.name, "constant": claim.constant, "axis": size, "size": at, "needed": value}
            for at, value in needed.items()
        ]
    caption = (
        "For each violated claim with a free constant, the least value that covers every resolved cell at "
        "each sample size. A grid can show that a value is too small, but not that no value would do."
    )
    header = ["claim, as judged", "constant", "least value that covers the data"]
    return Table(
        "constants", "The constants that would be needed", caption, header, rows, "www", pd.DataFrame(records)
    )


def notation_table(study: Results) -> Table | None:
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
