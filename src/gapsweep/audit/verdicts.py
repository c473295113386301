"""Judge one claim in every cell. An accusation uses each limit that favours the claim; `holds`, the other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce

import numpy as np
from scipy import special

from gapsweep.audit.claims import FREE_CONSTANTS, Claim
from gapsweep.audit.formulas import brackets
from gapsweep.audit.formulas.brackets import Bracket
from gapsweep.audit.formulas.evidence import SIGNIFICANCE
from gapsweep.audit.formulas.expressions import parse
from gapsweep.audit.formulas.scope import Scope
from gapsweep.audit.targets import TARGETS, Target

ROUNDING = 1e-9
"""An excess this small is not an accusation."""

TAIL = 0.05
"""The probability beyond each limit of the violation rate."""


class Verdict(StrEnum):
    """In order of precedence."""

    NOT_APPLICABLE = "not_applicable"
    UNDEFINED = "undefined"
    VACUOUS = "vacuous"
    VIOLATED = "violated"
    HOLDS = "holds"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Judgement:
    """Arrays over the axes on which the claim varies."""

    verdict: np.ndarray
    """Positions in `Verdict`."""
    figures: dict[str, np.ndarray]
    terms: dict[str, np.ndarray]


@dataclass(frozen=True)
class Outcome:
    violated: np.ndarray
    holds: np.ndarray
    witness: np.ndarray
    """The replicate at which both sides are reported."""
    counts: dict[str, np.ndarray]


def judge(claim: Claim, scope: Scope, targets: Mapping[str, Target] = TARGETS) -> Judgement:
    target, tree = targets[claim.target], parse(claim.formula)
    bound, measured = scope.bracket(claim.formula), target.measure(scope)
    risk = float(scope.value(claim.risk))
    measured = brackets.absolute(measured) if claim.side == "both" else measured
    # From here on every claim reads "left ≤ right".
    left, right = (brackets.negate(x) if claim.side == "lower" else x for x in (measured, bound))
    applies = reduce(np.logical_and, (h.is_met(scope) for h in claim.hypotheses), np.asarray(True))
    if target.averaged:
        outcome = weigh_expectation(left, right)
    else:
        outcome = weigh_replicates(left, right, risk, scope.awaits(tree, lambda x: x.low), applies)

    undefined = across_replicates(np.isnan(bound.value) & ~scope.awaits(tree, lambda x: x.value), np.any)
    reach = -scope.value(target.least) if claim.side == "lower" else scope.value(target.greatest)
    # A right side that depends on the sample could be lower on the next one.
    vacuous = (right.low >= reach if not varies_by_replicate(right.low) else np.asarray(False)) | (risk >= 1)
    conditions = np.broadcast_arrays(~applies, undefined, vacuous, outcome.violated, outcome.holds)
    verdict = np.select(conditions, range(len(conditions)), len(conditions))

    reported = at_witness(measured.value, outcome.witness)
    figures = {"bound": at_witness(bound.value, outcome.witness), **outcome.counts}
    with np.errstate(all="ignore"):
        figures["bound_ratio"] = np.where(reported > 0, figures["bound"] / reported, np.nan)
    figures["smallest_constant"] = smallest_constant(claim, scope, reported, outcome.witness)
    terms = {role: at_witness(scope.value(term), outcome.witness) for role, term in claim.terms.items()}
    return Judgement(
        verdict,
        {name: np.where(applies & ~undefined, x, np.nan) for name, x in figures.items()}
        | {"bound_measured": reported},
        {role: np.where(applies, x, np.nan) for role, x in terms.items()},
    )


def varies_by_replicate(array: np.ndarray) -> bool:
    return array.ndim > 0 and array.shape[-1] > 1


def across_replicates(flags: np.ndarray, combine: Callable[..., np.ndarray]) -> np.ndarray:
    return combine(np.atleast_1d(flags), axis=-1, keepdims=True)


def at_witness(array: np.ndarray, witness: np.ndarray) -> np.ndarray:
    return np.take_along_axis(array, witness, -1) if varies_by_replicate(array) else array


def weigh_expectation(left: Bracket, right: Bracket) -> Outcome:
    violated = across_replicates(left.low > right.high + ROUNDING, np.all)
    holds = across_replicates(left.high <= right.low, np.all)
    return Outcome(violated, holds, np.zeros([1] * left.value.ndim, int), {})


def weigh_replicates(
    left: Bracket, right: Bracket, risk: float, missing: np.ndarray, applies: np.ndarray
) -> Outcome:
    present = ~(np.isnan(left.value) | missing)
    trials = present.sum(-1, keepdims=True)
    proved = (present & (left.low > right.high + ROUNDING)).sum(-1, keepdims=True)
    # Written as a negation, so that an unknown limit counts as a possible violation.
    possible = (present & ~(left.high <= right.low)).sum(-1, keepdims=True)
    allowed = np.floor(trials * risk + ROUNDING)
    surprise = special.bdtrc(proved - 1, trials, min(risk, 1))
    # Bonferroni's correction. These arrays lack the axes on which the test would only repeat.
    tests = max(1, int(np.broadcast_arrays(applies & (trials > 0), proved)[0].sum()))

    # The claim covers the estimates exactly when it covers the replicate ranked just below those allowed.
    shift = np.nan_to_num(right.value, posinf=0, neginf=0) if varies_by_replicate(right.value) else 0
    ranked = np.argsort(np.where(present, left.value - shift, np.nan), -1)
    witness = np.take_along_axis(ranked, np.maximum(trials - allowed - 1, 0).astype(int), -1)

    counts = {
        "violations": proved,
        "possible_violations": possible,
        "trials": trials,
        "violation_rate_lower": lower_limit(proved, trials),
        "violation_rate_upper": 1 - lower_limit(trials - possible, trials),
    }
    return Outcome(
        (proved > 0) & (surprise <= SIGNIFICANCE / tests),
        (trials > 0) & (possible <= allowed),
        witness,
        counts,
    )


def lower_limit(events: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Clopper and Pearson's exact one-sided limit on a probability."""
    events, trials = np.broadcast_arrays(events, trials)
    limit, seen = np.zeros(events.shape), events > 0
    # The inverse is slow, and few pairs of counts are distinct.
    pairs, which = np.unique(events[seen] + 1j * trials[seen], return_inverse=True)
    limit[seen] = special.betaincinv(pairs.real, pairs.imag - pairs.real + 1, TAIL)[which]
    return limit


def smallest_constant(claim: Claim, scope: Scope, measured: np.ndarray, witness: np.ndarray) -> np.ndarray:
    """The least value of the claim's free constant at which it covers the measurement, by bisection."""
    if not claim.constant or claim.side == "lower":
        return np.asarray(np.nan)

    def covers(constant: np.ndarray) -> np.ndarray:
        trial = scope.with_values(dict.fromkeys(FREE_CONSTANTS[claim.constant], constant))
        values = trial.value(claim.formula)
        return at_witness(values, witness) >= measured

    low, high = np.asarray(-40.0), np.asarray(40.0)
    reachable, free = covers(np.exp(high)), covers(np.asarray(0.0))
    for _ in range(40):
        middle = (low + high) / 2
        enough = covers(np.exp(middle))
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return np.select([np.isnan(measured), free, reachable], [np.nan, 0, np.exp(high)], np.inf)
