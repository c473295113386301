"""The closed forms [B1] to [B6], and each complexity's names: its estimate and its proved limits."""

from functools import partial

from gapsweep.audit.formulas import evidence
from gapsweep.audit.formulas.scope import Symbol

# Each is infinite where its hypotheses fail, so a minimum over them picks the best that applies.
CLOSED_FORMS = {
    "B1": "2 * V / sqrt(n) * (s1_zero + contraction1 * L1 * V * kappa_d)",
    "B2": "2 * V / sqrt(m) * (1 + contraction2 * L2 * V * kappa_k)",
    "B3": "2 * V * s1_zero / sqrt(m)"
    " + contraction1 * L1 * V**2 * (rademacher_g_upper + 2 * max(0, 1 - V) / sqrt(m))",
    "B4": "V * (1 + sqrt(2 * log_N_nd)) / sqrt(n)",
    "B5": "V * (1 + sqrt(2 * log_N_mk)) / sqrt(m)",
    "B6": "V * (1 + sqrt(2 * log_Pi)) / sqrt(m)",
}

CLASSES = {
    "d": ("n", r"\mathcal{D}", "discriminators"),
    "g": ("m", r"\mathcal{G}", "generators"),
    "dg": ("m", r"\mathcal{D}\circ\mathcal{G}", "compositions"),
}
VARIANTS = {
    "": ("", "{}"),
    "centred": (r"^{\circ}", "centred {}"),
    "plus": ("^{+}", "{} with an outer bias"),
}
"""The mark on the outermost class, and the variant in words."""

# Constant functions give the lower limits.
# Centring at 1/2 turns a closed form's s(0) into |s(0) - 1/2|, and an outer bias turns it into 1.
LIMITS = {
    "d": ("2 * V * s1_max * walk_n / n", "min(2 * V, B1, B4)"),
    "g": ("2 * V * walk_m / m", "min(2 * V, B2, B5)"),
    "dg": ("2 * V * s1_max * walk_m / m", "min(2 * V, B3, B6)"),
    "d_centred": (
        "2 * V * max(s1_max - 1 / 2, 1 / 2 - s1_zero) * walk_n / n",
        "min(V, B1 - 2 * V * (s1_zero - abs(s1_zero - 1 / 2)) / sqrt(n), B4 - V / sqrt(n))",
    ),
    "g_centred": (
        "2 * V * max(s2_max - 1 / 2, 1 / 2 - s2_zero) * walk_m / m",
        "min(V, B2 - 2 * V * (1 - abs(s2_zero - 1 / 2)) / sqrt(m), B5 - V / sqrt(m))",
    ),
    "dg_centred": (
        "2 * V * max(s1_max - 1 / 2, 1 / 2 - s1_zero) * walk_m / m",
        "min(V, B3 - 2 * V * (s1_zero - abs(s1_zero - 1 / 2)) / sqrt(m), B6 - V / sqrt(m))",
    ),
    "d_plus": ("2 * V * walk_n / n", "min(2 * V, B1 + 2 * V * (1 - s1_zero) / sqrt(n), B4)"),
    "dg_plus": ("2 * V * walk_m / m", "min(2 * V, B3 + 2 * V * (1 - s1_zero) / sqrt(m), B6)"),
}
COMPLEXITIES = tuple(f"rademacher_{kind}" for kind in LIMITS)


def of_complexity(kind: str) -> dict[str, Symbol]:
    name, (family, _, variant) = f"rademacher_{kind}", kind.partition("_")
    (size, functions, members), (mark, wording) = CLASSES[family], VARIANTS[variant]
    argument = f"_{size}({functions})".replace("}", "}" + mark, 1)
    meaning = f"Rademacher complexity (22) of the {wording.format(members)}"
    return {
        name: Symbol(f"R{argument}", meaning, partial(evidence.complexity, name=name), measured=True),
        f"{name}_sample": Symbol(
            rf"\hat{{R}}{argument}",
            f"{meaning}, on one sample",
            partial(evidence.sample_complexity, name=name),
            measured=True,
        ),
        f"{name}_lower": Symbol(
            f"R^{{-}}{argument}", f"proved lower limit on the {meaning}", LIMITS[kind][0]
        ),
        f"{name}_upper": Symbol(
            f"R^{{+}}{argument}", f"proved upper limit on the {meaning}", LIMITS[kind][1]
        ),
    }


COMPLEXITY_SYMBOLS = {
    **{
        label: Symbol(rf"[\mathrm{{{label}}}]", f"right side of [{label}]", formula)
        for label, formula in CLOSED_FORMS.items()
    },
    **{name: symbol for kind in LIMITS for name, symbol in of_complexity(kind).items()},
    "rademacher_d_at_m": Symbol(
        r"R_m(\mathcal{D})",
        "the discriminators' complexity on m points",
        evidence.discriminator_complexity_at_m,
    ),
    "rademacher_fixed_g_upper": Symbol(
        r"R^{+}_m(\mathcal{D}\circ G^{*})",
        "proved upper limit on the discriminators' complexity behind one generator",
        "min(2 * V, 2 * V / sqrt(m) * (s1_zero + contraction1 * L1 * V * max(1, V) * kappa_d),"
        " V * (1 + sqrt(2 * log_N_md)) / sqrt(m))",
    ),
}
