"""The manual's tables of claims, names and targets are those of the code."""

from pathlib import Path

import pytest

from gapsweep.audit.claims import TERMS, Claim
from gapsweep.audit.formulas.checking import check_formula
from gapsweep.audit.formulas.symbols import SYMBOLS
from gapsweep.audit.inventory import CLAIMS
from gapsweep.audit.targets import TARGETS

DOCS = Path(__file__).parents[2] / "docs"


def table_row(name: str, claim: Claim) -> str:
    """The start of the claim's row; the last column, its status, is prose."""
    left = {"upper": "{} ≤", "lower": "{} ≥", "both": "abs({}) ≤"}[claim.side].format(claim.target)
    right = " + ".join(claim.terms.values()).replace("+ -", "- ")
    hypotheses = ", ".join(hypothesis.text for hypothesis in claim.hypotheses) or "–"
    level = {"0": "1", "delta": "1 − δ", "2 * delta": "1 − 2δ"}[claim.risk]
    return f"| `{name}` | `{left} {right}` | {hypotheses} | {level} |"


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_well_formed_and_documented_as_coded(name):
    claim = CLAIMS[name]
    check_formula(claim.formula)
    assert claim.terms.keys() <= TERMS.keys()
    assert table_row(name, claim) in (DOCS / "theory.md").read_text(encoding="utf-8")


def test_the_manual_lists_no_other_claim():
    rows = (DOCS / "theory.md").read_text(encoding="utf-8").splitlines()
    assert {row.split("`")[1] for row in rows if row.startswith("| `")} == set(CLAIMS)


def test_the_manual_lists_every_name_target_and_term():
    manual = (DOCS / "audit.md").read_text(encoding="utf-8")
    suffixed = ("_centred", "_sample", "_lower", "_upper")
    names = [name for name in [*SYMBOLS, *TARGETS, *TERMS] if not name.endswith(suffixed)]
    assert [name for name in [*names, *suffixed] if f"`{name}`" not in manual] == []
