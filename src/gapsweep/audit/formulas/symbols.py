"""Every name that a formula may use."""

import math
from functools import partial

import numpy as np

from gapsweep.audit.formulas import counting, evidence
from gapsweep.audit.formulas.closed_forms import COMPLEXITY_SYMBOLS
from gapsweep.audit.formulas.objective_constants import OBJECTIVE_CONSTANTS
from gapsweep.audit.formulas.scope import Scope, Symbol


def axis(name: str, latex: str, meaning: str) -> dict[str, Symbol]:
    return {name: Symbol(latex, meaning, lambda scope: scope.grid[name])}


def log_cardinality(scope: Scope, key: str, vertices: str, parameters: str) -> np.ndarray | float:
    card = getattr(scope.constants, key)
    if card == "vertices":
        return np.log(scope.value(vertices))
    return 32 * math.log(2) * scope.value(parameters) if card == "float32" else math.log(card)


def of_layer(layer: int, network: str) -> dict[str, Symbol]:
    """The constants of the discriminator's activation (layer 1) or the generator's (layer 2)."""
    return {
        f"L{layer}": Symbol(
            f"L_{layer}",
            f"Lipschitz constant of the {network}'s activation; infinite for step",
            lambda scope: scope.grid.of_activation(layer, lambda s: s.lipschitz),
        ),
        f"contraction{layer}": Symbol(
            f"c_{layer}",
            f"1 if the {network}'s activation is odd about its value at 0, else 2",
            lambda scope: scope.grid.of_activation(layer, lambda s: 1 if s.odd else 2),
        ),
        f"s{layer}_zero": Symbol(
            f"s_{layer}(0)",
            f"the {network}'s activation at 0",
            lambda scope: scope.grid.of_activation(layer, lambda s: s.at_zero),
        ),
        f"s{layer}_max": Symbol(
            rf"s_{layer}^{{\max}}",
            f"the largest value of the {network}'s activation on [−V, V]",
            lambda scope: scope.grid.tabulate(lambda s1, s2, V: (s1, s2)[layer - 1].peak(V), "V"),
        ),
    }


def patterns(layer: int, size: str, dim: str) -> Symbol:
    def log_count(scope: Scope) -> np.ndarray:
        dimension = getattr(scope.grid, dim)
        return scope.grid.tabulate(
            lambda s1, s2, points: counting.log_neuron_patterns((s1, s2)[layer - 1], points, dimension), size
        )

    meaning = f"log of the number of subsets that halfspaces in {dim} dimensions cut from {size} points"
    return Symbol(rf"\ln N({size},{dim})", meaning, log_count)


def log_composition_patterns(scope: Scope) -> np.ndarray:
    k = scope.grid.k
    return scope.grid.tabulate(
        lambda s1, s2, m, width: counting.log_composition_patterns(s1, s2, m, int(width), k), "m", "width"
    )


def of_sample(size: str, dim: str) -> dict[str, Symbol]:
    """Shorthands for the data (n points in d dimensions) or the noise (m points in k)."""
    return {
        f"t_{size}": Symbol(f"t_{size}", "confidence term", f"sqrt(log(1 / delta) / (2 * {size}))"),
        f"h_{size}": Symbol(
            f"h({size})",
            "the paper's rate, which is the root of a negative number",
            f"sqrt(({size} + 3) / {size} * log({size} / ({size} + 1)))",
        ),
        f"h_star_{size}": Symbol(
            rf"h^{{*}}({size},{dim})",
            "that rate with the input dimension restored",
            f"sqrt(({dim} + 3) / {size} * log({size} / ({dim} + 1)))",
        ),
        f"kappa_{dim}": Symbol(
            rf"\kappa({dim})",
            "cost of the inner layer",
            f"min(sqrt({dim} + 1), sqrt(2 * log(2 * {dim} + 2)))",
        ),
        f"walk_{size}": Symbol(
            f"w_{size}",
            f"expected absolute sum of {size} fair signs",
            lambda scope: counting.mean_absolute_walk(scope.value(size)),
        ),
    }


SETTINGS = {
    **axis("n", "n", "number of data points"),
    **axis("m", "m", "number of noise points"),
    **axis("V", "V", "ℓ1 budget of each layer"),
    **axis("lam", r"\lambda", "weight of the regulariser"),
    **axis("width", "H", "hidden units of the generator"),
    "d": Symbol("d", "dimension of the data", lambda scope: scope.grid.d),
    "k": Symbol("k", "dimension of the noise, with any codes", lambda scope: scope.grid.k),
    "delta": Symbol(r"\delta", "failure probability", lambda scope: scope.delta),
    "draws": Symbol(
        "K", "sign vectors per replicate", lambda scope: scope.grid.dataset.attrs["rademacher_draws"]
    ),
    "pi": Symbol(r"\pi", "3.14159…", lambda scope: math.pi),
    "e": Symbol("e", "2.71828…", lambda scope: math.e),
    "C": Symbol("C", "free constant of (26) to (30)", lambda scope: scope.constants.C),
    "C1": Symbol("C_1", "free constant of Lemma 4.2", lambda scope: scope.constants.C1),
    "log_card_d": Symbol(
        r"\ln|\mathcal{D}|",
        "log of the size assumed for the discriminator class",
        partial(log_cardinality, key="card_d", vertices="2 * (d + 1)", parameters="width * (d + 2) + 1"),
    ),
    "log_card_g": Symbol(
        r"\ln|\mathcal{G}|",
        "log of the size assumed for the generator class",
        partial(log_cardinality, key="card_g", vertices="2 * (k + 1)", parameters="width * (k + d + 1) + d"),
    ),
    **of_layer(1, "discriminator"),
    **of_layer(2, "generator"),
}

SHORTHANDS = {
    **of_sample("n", "d"),
    **of_sample("m", "k"),
    "Q_x": Symbol("Q_x", "largest absolute value of a discriminator", "V"),
    "Q_z": Symbol("Q_z", "largest absolute value of a generator's coordinate", "V"),
    "B_x": Symbol("B_x", "range of a discriminator over the data", "V * min(1, L1 * V)"),
    "b_G": Symbol("b_G", "range of a generator's coordinate", "V * min(1, L2 * V)"),
    "B_z": Symbol("B_z", "range of the objective over the noise", "V * min(1, L1 * V * b_G) + lam * b_G"),
    "T": Symbol("T", "joint confidence term", "sqrt((B_x**2 / n + B_z**2 / m) * log(1 / delta) / 2)"),
    "B_x_sampled": Symbol(
        r"\hat{B}_x", "replaces 3 B_x when signs are sampled", "sqrt(9 * B_x**2 + 16 * V**2 / draws)"
    ),
    "B_z_sampled": Symbol(
        r"\hat{B}_z",
        "replaces 3 B_z when signs are sampled",
        "sqrt(9 * B_z**2 + 16 * V**2 * (1 + lam)**2 / draws)",
    ),
    "T_sampled": Symbol(
        r"\hat{T}",
        "replaces 3 T when signs are sampled",
        "sqrt((B_x_sampled**2 / n + B_z_sampled**2 / m) * log(1 / delta) / 2)",
    ),
    "log_N_nd": patterns(1, "n", "d"),
    "log_N_md": patterns(1, "m", "d"),
    "log_N_mk": patterns(2, "m", "k"),
    "log_Pi": Symbol(
        r"\ln\Pi", "log of the number of subsets that generators cut from the noise", log_composition_patterns
    ),
}


def deviation(name: str, latex: str, meaning: str) -> dict[str, Symbol]:
    return {name: Symbol(latex, meaning, partial(evidence.deviation, name=name), measured=True)}


MEASUREMENTS = {
    **deviation("deviation_x", r"\Delta_x", "largest deviation of a discriminator's mean over the data"),
    **deviation("deviation_z", r"\Delta_z", "largest deviation of the objective's mean over the noise"),
    **deviation("deviation_dg", r"\sup_D(Q_m-Q)D(G^{*})", "noise deviation at the population generator"),
    **deviation("deviation_g", r"(Q_m-Q)\bar{G}^{*}", "deviation of the population generator's mean"),
    "epsilon": Symbol(r"\varepsilon", "how far a fit is from optimal", evidence.suboptimality, measured=True),
    "neuron_sd": Symbol(
        r"\mathrm{sd}(f)",
        "standard deviation of one neuron over the data",
        lambda scope: scope.grid["neuron_sd"],
        measured=True,
    ),
    "neuron_kurtosis": Symbol(
        r"\mathrm{kurt}(f)",
        "that neuron's kurtosis",
        lambda scope: scope.grid["neuron_kurtosis"],
        measured=True,
    ),
}

SYMBOLS: dict[str, Symbol] = SETTINGS | SHORTHANDS | OBJECTIVE_CONSTANTS | COMPLEXITY_SYMBOLS | MEASUREMENTS
