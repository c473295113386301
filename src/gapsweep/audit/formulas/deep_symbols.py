"""The names that a formula may use for deep networks, where no supremum is exact."""

from dataclasses import replace
from functools import partial

import numpy as np

from gapsweep.audit.formulas.brackets import Bracket
from gapsweep.audit.formulas.scope import Scope, Symbol
from gapsweep.audit.formulas.symbols import SYMBOLS, axis

STANDARD_ERRORS = 5
SINGLE_PRECISION = 1e-5
SHARED = ("n", "m", "V", "lam", "width", "d", "k", "delta", "pi", "e", "C", "C1", "t_n", "t_m", "T")


def estimate(scope: Scope, name: str) -> Bracket:
    """Nothing is proved about it, so a verdict that rests on it is undecided."""
    value = scope.grid[name]
    return Bracket(value - np.inf, value, value + np.inf)


def held_out_gap(scope: Scope) -> Bracket:
    value = scope.grid["held_out_gap"]
    reach = STANDARD_ERRORS * scope.grid["held_out_gap_stderr"] + SINGLE_PRECISION
    return Bracket(value - reach, value, value + reach)


def estimated(name: str, stored: str = "") -> dict[str, Symbol]:
    known = SYMBOLS[name]
    meaning = f"{known.meaning}, estimated by a fresh critic"
    return {name: Symbol(known.latex, meaning, partial(estimate, name=stored or name), measured=True)}


def norms(letter: str, network: str) -> dict[str, Symbol]:
    described = {
        "spectral": (r"\Pi_", f"product of the spectral norms of the trained {network}'s weights"),
        "frobenius": ("F_", f"product of the Frobenius norms of the trained {network}'s weights"),
        "parameters": ("p_", f"number of the {network}'s weights"),
    }
    return {
        f"{kind}_{letter}": Symbol(
            latex + letter.upper(), meaning, partial(stored, name=f"{kind}_{letter}"), True
        )
        for kind, (latex, meaning) in described.items()
    }


def stored(scope: Scope, name: str) -> np.ndarray:
    return scope.grid[name]


DEEP_SYMBOLS: dict[str, Symbol] = {
    **{name: SYMBOLS[name] for name in SHARED},
    **axis("V", "V", "cap on the spectral norm of each of the discriminator's layers"),
    **axis("width", "H", "neurons or channels of each hidden layer"),
    **axis("depth", "L", "layers of weights in each network"),
    **norms("d", "discriminator"),
    **norms("g", "generator"),
    **estimated("deviation_x"),
    **estimated("rademacher_d"),
    **estimated("rademacher_g"),
    **estimated("rademacher_dg"),
    # Each network is centred on its sample, so its bias makes no difference.
    **estimated("rademacher_d_plus", "rademacher_d"),
    **estimated("rademacher_dg_plus", "rademacher_dg"),
    **estimated("B_x", "critic_range"),
    "Q_x": replace(
        SYMBOLS["Q_x"], meaning="largest absolute value of a centred discriminator", definition="B_x / 2"
    ),
    "Q_z": replace(SYMBOLS["Q_z"], definition="1"),
    "B_z": replace(SYMBOLS["B_z"], definition="B_x + lam"),
}
KNOWN_SYMBOLS = SYMBOLS | {name: symbol for name, symbol in DEEP_SYMBOLS.items() if name not in SYMBOLS}
