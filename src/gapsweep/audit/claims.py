"""What a claim is: an inequality with named terms, hypotheses, a level and a source."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from gapsweep.audit.formulas.checking import check_formula
from gapsweep.audit.formulas.expressions import names_in, parse
from gapsweep.audit.formulas.typeset import join_terms, typeset
from gapsweep.audit.hypotheses import LINEAR, LINEAR_ONLY, Hypothesis
from gapsweep.audit.options import Side, UserBound
from gapsweep.audit.targets import KNOWN_TARGETS

TERMS = {
    "data": r"\text{discriminator}",
    "composition": r"\text{composition}",
    "generator": r"\text{generator}",
    "codes": r"\text{codes}",
    "confidence_n": r"\text{confidence in } n",
    "confidence_m": r"\text{confidence in } m",
    "confidence": r"\text{joint confidence}",
    "solver": r"\text{solver}",
    "formula": r"\text{formula}",
}
"""The roles that a term can play, shared by all claims, with their labels."""

FREE_CONSTANTS = {"C": ("C",), "C1": ("C1",), "log_card": ("log_card_d", "log_card_g")}
"""Each free constant, and the names that take its value."""


class Source(StrEnum):
    PAPER = "paper"
    REPAIR = "repair"
    OURS = "ours"
    USER = "user"


@dataclass(frozen=True)
class Claim:
    """target ≤ the sum of `terms` (or ≥, or in absolute value), failing with probability at most `risk`."""

    title: str
    source: Source
    target: str
    terms: Mapping[str, str]
    hypotheses: tuple[Hypothesis, ...] = ()
    risk: str = "0"
    """A formula in delta."""
    side: Side = "upper"

    @property
    def formula(self) -> str:
        return " + ".join(f"({term})" for term in self.terms.values())

    @property
    def latex(self) -> str:
        left = KNOWN_TARGETS[self.target].latex
        relation = {"upper": rf"{left} \le", "lower": rf"{left} \ge", "both": rf"\left|{left}\right| \le"}
        return f"{relation[self.side]} {join_terms([typeset(parse(term)) for term in self.terms.values()])}"

    @property
    def constant(self) -> str:
        """The free constant that the claim contains, or the empty string."""
        used = set(names_in(parse(self.formula)))
        return next((constant for constant, names in FREE_CONSTANTS.items() if used & set(names)), "")


def user_claim(name: str, bound: UserBound) -> Claim:
    if bound.target not in KNOWN_TARGETS:
        raise ValueError(
            f"the bound {name!r} has the target {bound.target!r}: use one of {', '.join(KNOWN_TARGETS)}"
        )
    check_formula(bound.formula)
    risk = "delta" if bound.level is None else f"1 - {bound.level}"
    if KNOWN_TARGETS[bound.target].averaged:
        risk = "0"
    hypotheses = (LINEAR,) if LINEAR_ONLY & {bound.target, *names_in(parse(bound.formula))} else ()
    return Claim(name, Source.USER, bound.target, {"formula": bound.formula}, hypotheses, risk, bound.side)
