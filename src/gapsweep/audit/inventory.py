"""Every built-in claim. A new one is one more entry here; docs/theory.md explains them."""

from dataclasses import replace

from gapsweep.audit.claims import Claim, Source
from gapsweep.audit.formulas.closed_forms import CLOSED_FORMS
from gapsweep.audit.hypotheses import (
    COUNTABLE,
    LARGE_M,
    LARGE_N,
    LARGE_V,
    LINEAR,
    LIPSCHITZ_1,
    LIPSCHITZ_2,
    LIPSCHITZ_CURVES,
    MONOTONE_1,
    MONOTONE_2,
    NON_LINEAR,
    SCALAR_DATA,
    UNIT_1,
    UNIT_2,
    Hypothesis,
)

MASSART = "4 * V**2 * sqrt(2 * log_card_d) / n"
ENTROPY = "C1 * V**3 * log(2 * n + 2) / sqrt(n)"
DATA_TAIL, NOISE_TAIL = "2 * Q_x * t_n", "2 * Q_z * t_m"


def printed(title: str, target: str, *hypotheses: Hypothesis, risk: str = "0", **terms: str) -> Claim:
    return Claim(title, Source.PAPER, target, terms, hypotheses, risk)


def ours(title: str, target: str, *hypotheses: Hypothesis, risk: str = "0", **terms: str) -> Claim:
    return Claim(title, Source.OURS, target, terms, hypotheses, risk)


def two_sided(title: str, target: str, *hypotheses: Hypothesis, **terms: str) -> Claim:
    """One of our bounds on a gap's absolute value."""
    return Claim(title, Source.OURS, target, terms, hypotheses, "delta", "both")


def floor(title: str, target: str, formula: str) -> Claim:
    return Claim(title, Source.OURS, target, {"data": formula}, side="lower")


def theorem(title: str, target: str, *hypotheses: Hypothesis, **terms: str) -> Claim:
    """One of the paper's bounds on a gap. The corollaries name no level, so they take Theorem 3.1's."""
    return printed(title, target, LINEAR, *hypotheses, risk="2 * delta", **terms)


def step(number: int, target: str, *hypotheses: Hypothesis, **terms: str) -> Claim:
    """One concentration step in the proof of Theorem 3.1."""
    return printed(f"Equation ({number})", target, *hypotheses, risk="delta", **terms)


PAPER = {
    # Both networks keep their bias. Dropping the discriminator's alone would shrink only the added terms.
    "eq12": theorem(
        "Theorem 3.1 (12)",
        "gap_nm",
        data="2 * rademacher_d_plus",
        composition="2 * rademacher_dg_plus",
        generator="-2 * rademacher_g",
        confidence_n=DATA_TAIL,
        confidence_m="-2 * Q_z * (1 + lam) * t_m",
    ),
    "eq13": theorem("Theorem 3.1 (13)", "gap_n", data="2 * rademacher_d", confidence_n=DATA_TAIL),
    "eq14": printed(
        "Equation (14)",
        "gap_nm",
        LINEAR,
        data="deviation_x",
        composition="-deviation_dg",
        generator="-lam * deviation_g",
    ),
    "eq15": step(15, "deviation_x", data="2 * rademacher_d", confidence_n=DATA_TAIL),
    "eq16": step(16, "deviation_dg", LINEAR, composition="2 * rademacher_dg", confidence_m=NOISE_TAIL),
    "eq17": step(17, "deviation_g", LINEAR, data="2 * rademacher_d_at_m", confidence_m=NOISE_TAIL),
    "lemma4.1": printed("Lemma 4.1 (23)", "rademacher_d", UNIT_1, data=MASSART),
    "lemma4.2": printed("Lemma 4.2 (24)", "rademacher_d", UNIT_1, LARGE_V, data=ENTROPY),
    "lemma4.3": printed(
        "Lemma 4.3 (25)", "rademacher_dg", UNIT_1, UNIT_2, composition="2 * V**4 * sqrt(2 * log_card_g) / m"
    ),
    "cor4.1": theorem(
        "Corollary 4.1",
        "gap_nm",
        *(UNIT_1, UNIT_2, LARGE_V),
        data=MASSART,
        composition="4 * V**4 * sqrt(2 * log_card_g) / n",
        confidence_n=DATA_TAIL,
        confidence_m=NOISE_TAIL,
    ),
    "cor4.2": theorem(
        "Corollary 4.2",
        "gap_nm",
        *(UNIT_1, UNIT_2, LARGE_V),
        data=ENTROPY,
        confidence_n=DATA_TAIL,
        confidence_m="-2 * Q_z * (1 - lam) * t_m",
    ),
    "cor4.3": theorem("Corollary 4.3", "gap_n", UNIT_1, LARGE_V, data=MASSART, confidence_n=DATA_TAIL),
    "cor4.4": theorem("Corollary 4.4", "gap_n", UNIT_1, LARGE_V, data=ENTROPY, confidence_n=DATA_TAIL),
    "cor4.5": theorem(
        "Corollary 4.5 (26)",
        "gap_n",
        *(MONOTONE_1, LARGE_V),
        data="C * V * h_n",
        confidence_n="2 * Q_x * sqrt(2 * log(1 / delta) / n)",
    ),
    "eq27": printed("Equation (27)", "rademacher_d", MONOTONE_1, LARGE_V, data="C * V * h_n"),
    "eq28": printed("Equation (28)", "rademacher_g", MONOTONE_2, LARGE_V, generator="C * V * h_m"),
    "cor4.6": theorem(
        "Corollary 4.6 (29)",
        "gap_nm",
        *(MONOTONE_1, MONOTONE_2, LARGE_V),
        data="C * V * h_n",
        confidence_n=DATA_TAIL,
        confidence_m="-2 * Q_z * (1 + lam) * t_m",
    ),
    "eq30": printed(
        "Equation (30)", "rademacher_dg", MONOTONE_1, MONOTONE_2, LARGE_V, composition="C * V * h_m"
    ),
}


def repair(name: str, how: str, old: str, new: str, *hypotheses: Hypothesis) -> dict[str, Claim]:
    """The paper's claim with `old` replaced by `new` in every term."""
    claim = PAPER[name]
    repaired = replace(
        claim,
        title=f"{claim.title} {how}",
        source=Source.REPAIR,
        terms={role: term.replace(old, new) for role, term in claim.terms.items()},
        hypotheses=claim.hypotheses + hypotheses,
    )
    return {f"{name}_repaired": repaired}


REPAIRS = {
    **repair("eq12", "with both signs reversed", "-2", "2"),
    **repair("cor4.5", "with h*", "h_n", "h_star_n", LARGE_N),
    **repair("eq27", "with h*", "h_n", "h_star_n", LARGE_N),
    **repair("eq28", "with h*", "h_m", "h_star_m", LARGE_M),
    **repair("cor4.6", "with h*", "h_n", "h_star_n", LARGE_N),
    **repair("eq30", "with h*", "h_m", "h_star_m", LARGE_M),
}

OURS = {
    "T1_n": two_sided("[T1] for gap (11)", "gap_n", LINEAR, data="rademacher_d", confidence_n="B_x * t_n"),
    "T1_nm": two_sided(
        "[T1] for gap (10)",
        "gap_nm",
        LINEAR,
        data="rademacher_d",
        composition="rademacher_dg",
        generator="lam * rademacher_g",
        confidence="T",
    ),
    "T2_n": two_sided(
        "[T2] for gap (11)", "gap_n", LINEAR, data="rademacher_d_sample", confidence_n="B_x_sampled * t_n"
    ),
    "T2_nm": two_sided(
        "[T2] for gap (10)",
        "gap_nm",
        LINEAR,
        data="rademacher_d_sample",
        composition="rademacher_dg_sample",
        generator="lam * rademacher_g_sample",
        confidence="T_sampled",
    ),
    "T3": ours(
        "[T3] excess risk",
        "excess_risk",
        LINEAR,
        risk="delta",
        data="2 * rademacher_d",
        composition="2 * rademacher_dg",
        generator="2 * lam * rademacher_g",
        confidence="2 * T",
        solver="epsilon",
    ),
    "T4": two_sided(
        "[T4] in one dimension",
        "gap_n",
        *(LINEAR, SCALAR_DATA, MONOTONE_1),
        confidence_n="V * sqrt(log(2 / delta) / (2 * n))",
    ),
    "T5": ours(
        "[T5] at the population generator",
        "gap_nm",
        LINEAR,
        risk="delta",
        data="rademacher_d",
        composition="rademacher_fixed_g_upper",
        confidence="T",
    ),
    "N1_n": two_sided(
        "[N1] for gap (11)",
        "gap_n",
        *(NON_LINEAR, LIPSCHITZ_CURVES),
        data="ell_alpha * rademacher_d_plus",
        confidence_n="B_x_objective * sqrt(log(2 / delta) / (2 * n))",
    ),
    "N1_nm": two_sided(
        "[N1] for gap (10)",
        "gap_nm",
        *(NON_LINEAR, LIPSCHITZ_CURVES),
        data="ell_alpha * rademacher_d_plus",
        composition="ell_beta * rademacher_dg_plus",
        generator="lam * ell_gamma * rademacher_g",
        codes="lam * A_codes * rademacher_dg_plus",
        confidence="T_objective",
    ),
    "B1": ours("[B1] Lipschitz discriminators", "rademacher_d", LIPSCHITZ_1, data=CLOSED_FORMS["B1"]),
    "B2": ours("[B2] Lipschitz generators", "rademacher_g", LIPSCHITZ_2, generator=CLOSED_FORMS["B2"]),
    "B3": ours("[B3] Lipschitz composition", "rademacher_dg", LIPSCHITZ_1, composition=CLOSED_FORMS["B3"]),
    "B4": ours("[B4] monotone discriminators", "rademacher_d", MONOTONE_1, data=CLOSED_FORMS["B4"]),
    "B5": ours("[B5] monotone generators", "rademacher_g", MONOTONE_2, generator=CLOSED_FORMS["B5"]),
    "B6": ours(
        "[B6] monotone composition", "rademacher_dg", MONOTONE_1, COUNTABLE, composition=CLOSED_FORMS["B6"]
    ),
    "L1": floor("[L1] constant neurons", "rademacher_d", "sqrt(2) * V * s1_max / sqrt(n)"),
    # Without centring, [L2] is [L1] again: the largest neuron is a constant.
    "L2": floor(
        "[L2] centred neurons",
        "rademacher_d_centred",
        "sqrt(2) * V * max(s1_max - 1 / 2, 1 / 2 - s1_zero) / sqrt(n)",
    ),
    "L3": floor(
        "[L3] one neuron's deviation",
        "mean_deviation_x",
        "V * neuron_sd / sqrt(n * (3 + (neuron_kurtosis - 3) / n))",
    ),
}

CLAIMS = PAPER | REPAIRS | OURS
