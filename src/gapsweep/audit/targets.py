"""The quantities that a claim can bound."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from gapsweep.audit import evidence
from gapsweep.audit.brackets import Bracket
from gapsweep.audit.scope import Scope
from gapsweep.audit.symbols import COMPLEXITIES, SYMBOLS


@dataclass(frozen=True)
class Target:
    """A quantity with one bracket per replicate or, if `averaged`, an expectation estimated from them."""

    latex: str
    measure: Callable[[Scope], Bracket]
    least: str
    greatest: str
    """Formulas for the ends of the quantity's range. A bound beyond them is vacuous."""
    averaged: bool = False


def deviation(name: str, least: str, greatest: str) -> dict[str, Target]:
    return {name: Target(SYMBOLS[name].latex, partial(evidence.deviation, name=name), least, greatest)}


TARGETS: dict[str, Target] = {
    "gap_nm": Target(r"\mathrm{gap}_{nm}", partial(evidence.gap, sizes="nm"), "-B_x - B_z", "B_x + B_z"),
    "gap_n": Target(r"\mathrm{gap}_{n}", partial(evidence.gap, sizes="n"), "-B_x", "B_x"),
    "excess_risk": Target(r"F(\hat{G})-d_I", evidence.excess_risk, "0", "V * (1 + 2 * lam)"),
    "fitted_gap": Target(r"\hat{F}(\hat{G})-F(\hat{G})", evidence.fitted_gap, "-B_x - B_z", "B_x + B_z"),
    **deviation("deviation_x", "0", "B_x"),
    **deviation("deviation_z", "0", "B_z"),
    **deviation("deviation_dg", "0", "V * min(1, L1 * V * b_G)"),
    **deviation("deviation_g", "-b_G", "b_G"),
    "mean_deviation_x": Target(
        r"\mathrm{E}\,\Delta_x", partial(evidence.expected_deviation, name="deviation_x"), "0", "B_x", True
    ),
    "mean_deviation_z": Target(
        r"\mathrm{E}\,\Delta_z", partial(evidence.expected_deviation, name="deviation_z"), "0", "B_z", True
    ),
    **{
        name: Target(
            SYMBOLS[name].latex, partial(evidence.expected_complexity, name=name), "0", "2 * V", True
        )
        for name in COMPLEXITIES
    },
}
