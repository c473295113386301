"""The names through which a formula depends on the objective. For (7) the ranges are B_x and B_z."""

import math
from collections.abc import Callable

from numpy.typing import ArrayLike

from gapsweep.audit.formulas.scope import Scope, Symbol
from gapsweep.core.objectives import Objective
from gapsweep.definitions import Codes


def of_objective(latex: str, meaning: str, constant: Callable[[Objective, float], float]) -> Symbol:
    return Symbol(latex, meaning, lambda scope: scope.grid.of_objective(constant, "V"))


def of_codes(latex: str, meaning: str, constant: Callable[[Codes, float], float]) -> Symbol:
    def value(scope: Scope) -> ArrayLike:
        codes = scope.grid.codes
        return scope.grid.of_objective(lambda objective, V: objective.informative * constant(codes, V), "V")

    return Symbol(latex, f"{meaning}; 0 except for InfoGAN", value)


def loss_contraction(codes: Codes, V: float) -> float:
    """A in [N1]. The codes' losses add, and so do their constants."""
    return 2 * codes.categorical + codes.guessed * (V + 1) / codes.sd**2


def loss_range(codes: Codes, V: float) -> float:
    """B in [N1]."""
    categorical = 2 * V + math.log(codes.categorical) if codes.categorical else 0
    return categorical + codes.guessed * (V + 1) ** 2 / (2 * codes.sd**2)


OBJECTIVE_CONSTANTS = {
    "ell_alpha": of_objective(
        r"\ell_{\alpha}",
        "Lipschitz constant on [−V, V] of α, the objective's function of a data point's score",
        lambda objective, V: objective.real.lipschitz(V),
    ),
    "ell_beta": of_objective(
        r"\ell_{\beta}",
        "the same for β, its function of a generated point's score",
        lambda objective, V: objective.generated.lipschitz(V),
    ),
    "ell_gamma": of_objective(
        r"\ell_{\gamma}",
        "the same for γ, the regulariser's function of a generated coordinate",
        lambda objective, V: 0 if objective.informative else objective.reward.lipschitz(V),
    ),
    "A_codes": of_codes("A_c", "factor by which the codes' loss multiplies a complexity", loss_contraction),
    "B_codes": of_codes("B_c", "range of the codes' loss", loss_range),
    "B_x_objective": Symbol(r"B^{\prime}_x", "range of any objective over the data", "ell_alpha * B_x"),
    "B_z_objective": Symbol(
        r"B^{\prime}_z",
        "range of any objective over the noise",
        "ell_beta * V * min(1, L1 * V * b_G) + lam * (ell_gamma * b_G + B_codes)",
    ),
    "T_objective": Symbol(
        r"T^{\prime}",
        "joint confidence term of any objective",
        "sqrt((B_x_objective**2 / n + B_z_objective**2 / m) * log(2 / delta) / 2)",
    ),
}
