"""The quantities that a claim can bound."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from gapsweep.audit.formulas import evidence
from gapsweep.audit.formulas.brackets import Bracket
from gapsweep.audit.formulas.closed_forms import COMPLEXITIES
from gapsweep.audit.formulas.deep_symbols import estimate, held_out_gap
from gapsweep.audit.formulas.scope import Scope
from gapsweep.audit.formulas.symbols import SYMBOLS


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


def within(latex: str, measure: Callable[[Scope], Bracket], reach: str) -> Target:
    return Target(latex, measure, f"-({reach})", reach)


BOTH_RANGES = "B_x_objective + B_z_objective"
LARGEST_EXCESS = "ell_beta * V + lam * (2 * V * ell_gamma + B_codes)"

TARGETS: dict[str, Target] = {
    "gap_nm": within(r"\mathrm{gap}_{nm}", partial(evidence.gap, sizes="nm"), BOTH_RANGES),
    "gap_n": within(r"\mathrm{gap}_{n}", partial(evidence.gap, sizes="n"), "B_x_objective"),
    "excess_risk": Target(r"F(\hat{G})-d_I", evidence.excess_risk, "0", LARGEST_EXCESS),
    "fitted_gap": within(r"\hat{F}(\hat{G})-F(\hat{G})", evidence.fitted_gap, BOTH_RANGES),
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
UNBOUNDED = "1e300"
DEEP_TARGETS: dict[str, Target] = {
    "held_out_gap": within(r"\mathrm{gap}_{\mathrm{held}}", held_out_gap, UNBOUNDED),
    **{
        name: replace(
            TARGETS[name], measure=partial(estimate, name=name), least=f"-{UNBOUNDED}", greatest=UNBOUNDED
        )
        for name in (
            "gap_nm",
            "gap_n",
            "fitted_gap",
            "deviation_x",
            "rademacher_d",
            "rademacher_g",
            "rademacher_dg",
        )
    },
}
KNOWN_TARGETS = TARGETS | {"held_out_gap": DEEP_TARGETS["held_out_gap"]}
