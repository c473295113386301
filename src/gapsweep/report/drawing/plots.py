"""What each figure against a sample size draws, for (7) and for the other objectives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gapsweep.report.analysis.objectives import ObjectiveLabel


@dataclass(frozen=True)
class Plot:
    title: str
    axis: str
    y_label: str
    quantities: tuple[str, ...]
    """The exponent of the first is printed, and of the second where there is room."""
    claims: tuple[str, ...]
    """Each is drawn where it applies."""
    user_targets: tuple[str, ...]
    what_to_see: str
    statistic: str = "root mean squares"
    has_rates: bool = True
    without_linear: Mapping[str, Any] = field(default_factory=dict)
    """The fields that differ in a figure with no panel for (7)."""

    def suited_to(self, objectives: Sequence[ObjectiveLabel]) -> Plot:
        return self if any(one.linear for one in objectives) else replace(self, **self.without_linear)


LAWS = ("proved_law", "conjectured_law")
WITH_DEVIATIONS = "root mean squares (for deviations, means)"
WITH_COMPLEXITIES = "root mean squares (for complexities, means)"
EXCESS_RISK = (
    r"The excess risk $F(\hat{G})-d_I$ is what fitting on samples costs, and levels off once the noise "
    "sample is the scarcer."
)

GAPS_IN_N = Plot(
    "The gaps against $n$",
    "n",
    "rms gap, or bound",
    ("gap_nm", "gap_n", *LAWS, "solver_error"),
    ("eq13", "T1_n", "T1_nm", "N1_n", "N1_nm"),
    ("gap_nm", "gap_n"),
    "Compare the slopes with the bounds' and the heights with the limit law [L10] for gap (10), which is "
    "proved where the generator collapses and a conjecture elsewhere. The distance up to a bound is its "
    "looseness.",
    without_linear={
        "what_to_see": "Compare the slopes with the bounds'. The distance up to a bound is its looseness."
    },
)
RISK_IN_N = Plot(
    "Excess risk and the data deviation against $n$",
    "n",
    "size, or bound",
    ("excess_risk", "deviation_x", "rademacher_d", "solver_error"),
    ("T3",),
    ("excess_risk", "deviation_x"),
    rf"{EXCESS_RISK} The deviation $\Delta_x$ is the most that any discriminator's mean moves with the data "
    "sample, and the complexity bounds its expectation.",
    WITH_DEVIATIONS,
    without_linear={
        "title": "Excess risk and the discriminators' complexity against $n$",
        "quantities": ("excess_risk", "rademacher_d_plus", "solver_error"),
        "user_targets": ("excess_risk",),
        "what_to_see": f"{EXCESS_RISK} [N1] pays for the data sample through the complexity.",
        "statistic": WITH_COMPLEXITIES,
    },
)
GAP_IN_M = Plot(
    "The gap, excess risk and the noise deviation against $m$",
    "m",
    "size, or bound",
    ("gap_nm", "deviation_z", "excess_risk", *LAWS, "solver_error"),
    ("eq12", "T1_nm", "N1_nm"),
    ("gap_nm", "deviation_z"),
    r"The bounds pay for the noise sample through the deviation $\Delta_z$, drawn at the largest value that "
    "the search attained. A gap that stays level while it falls does not depend on $m$.",
    WITH_DEVIATIONS,
    without_linear={
        "title": "The gap, excess risk and the composition's complexity against $m$",
        "quantities": ("gap_nm", "rademacher_dg_plus", "excess_risk", "solver_error"),
        "what_to_see": "[N1] pays for the noise sample through the complexity. A gap that stays level while "
        "it falls does not depend on $m$.",
        "statistic": WITH_COMPLEXITIES,
    },
)
FITTED_IN_N = Plot(
    "The fitted gap against $n$",
    "n",
    "rms gap, or bound",
    ("fitted_gap", "gap_nm", "solver_error"),
    (),
    ("fitted_gap",),
    r"The fitted gap $\hat{F}(\hat{G})-F(\hat{G})$ is how much better the fitted generator looks on its own "
    "samples than on the population. It is gap (10) less the excess risk.",
)
FITTED_IN_M = replace(FITTED_IN_N, title="The fitted gap against $m$", axis="m")
GROWTH = Plot(
    "The gaps and their bounds",
    "",
    "rms gap, distance or bound",
    ("gap_nm", "gap_n", "fit_distance_above_floor", "solver_error"),
    ("eq13", "T1_n", "T1_nm", "T4", "N1_n", "N1_nm"),
    ("gap_nm", "gap_n"),
    "Compare how the gaps grow with how their bounds do. A small gap means a good generator only if its "
    "distance from the data is small too.",
    has_rates=False,
)
ADAM_IN_N = Plot(
    "Alternating Adam's error against $n$",
    "n",
    "rms error, or gap",
    ("alternating_excess_risk", "optimisation_error", "sampling_error", "gap_nm", "solver_error"),
    (),
    (),
    "In each replicate the excess risk of Adam's generator is the sum of two parts. The optimisation error "
    "is how far its value on the samples lies above the accurate solver's, and more data need not reduce "
    "it. The sampling error is the rest. Where the first lies above gap (10), Adam cannot measure that gap.",
    has_rates=False,
)
