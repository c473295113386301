"""The conditions under which a claim is made. Where one fails, the claim is not applicable."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gapsweep.audit.formulas.scope import Scope


@dataclass(frozen=True)
class Hypothesis:
    text: str
    is_met: Callable[[Scope], np.ndarray]


def at_least(text: str, formula: str, minimum: str) -> Hypothesis:
    return Hypothesis(text, lambda scope: scope.value(formula) >= scope.value(minimum))


def finite(text: str, formula: str) -> Hypothesis:
    return Hypothesis(text, lambda scope: np.isfinite(scope.value(formula)))


def non_decreasing(layer: int) -> Hypothesis:
    return Hypothesis(
        f"s{layer} non-decreasing", lambda scope: scope.grid.of_activation(layer, lambda s: s.monotone) > 0
    )


UNIT_1, UNIT_2 = (at_least(f"s{layer} 1-Lipschitz", "1", f"L{layer}") for layer in (1, 2))
LIPSCHITZ_1, LIPSCHITZ_2 = (finite(f"s{layer} Lipschitz", f"L{layer}") for layer in (1, 2))
MONOTONE_1, MONOTONE_2 = non_decreasing(1), non_decreasing(2)
LARGE_V = at_least("V ≥ 1", "V", "1")
LARGE_N = at_least("n ≥ e(d+1)", "n", "e * (d + 1)")
LARGE_M = at_least("m ≥ e(k+1)", "m", "e * (k + 1)")
SCALAR_DATA = at_least("d = 1", "1", "d")
COUNTABLE = finite("s2 step or ramp, or at k = 1 sigmoid or tanh", "log_Pi")

LINEAR = Hypothesis("objective (7)", lambda scope: scope.grid.linear)
NON_LINEAR = Hypothesis("objective other than (7)", lambda scope: ~scope.grid.linear)
LIPSCHITZ_CURVES = finite("α, β and γ Lipschitz", "ell_alpha + ell_beta + ell_gamma")

LINEAR_ONLY = frozenset({"deviation_z", "deviation_dg", "deviation_g", "mean_deviation_z"})
"""The names and targets that exist for objective (7) alone."""
