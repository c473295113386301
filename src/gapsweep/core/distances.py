"""sup_D (P D − P' D) between two point sets: the value attained, and a proved upper bound."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.activations import STEP, Activation
from gapsweep.core.branch_and_bound import ROUNDING, largest_mean
from gapsweep.core.compression import INTERPOLATION_ERROR, for_neurons
from gapsweep.core.crossing import upper_limit
from gapsweep.core.integration import Rule
from gapsweep.core.points import Points, chunks, ordered, prefix_sums
from gapsweep.core.search import PLANE_PAIRS, best_neurons
from gapsweep.core.steps import TIE

STUDY_WORK = 2**15
"""Branch and bound's allowance for one of a study's many fits."""
PREACTIVATION_ROUNDING = 1e-15


@dataclass(frozen=True)
class Distance:
    value: Tensor
    upper: Tensor
    neurons: Tensor
    """(B, 2, d+1): those of largest and smallest mean. A Kolmogorov distance needs none, and gives none."""


def distances(
    first: Rule,
    second: Rule,
    s: Activation,
    V: float,
    hints: Tensor | None = None,
    thorough: bool = True,
    work: int = STUDY_WORK,
    most_pairs: int = PLANE_PAIRS,
) -> Distance:
    """One distance for each row of `second`. A one-dimensional `first` is sorted and uniform if s is step."""
    p, q, slack = first.points, second.points, first.slack + second.slack + ROUNDING
    if s is STEP and p.dim == 1:
        value = V * kolmogorov(p.x[..., 0], q)
        upper = upper_limit((value + slack).clamp(max=V), value, "a distance")
        return Distance(value, upper, q.x.new_empty(len(q), 0, 2))
    p, q = for_neurons(p, s, V).expand(len(q)), for_neurons(q, s, V)
    values, uppers, neurons = [], [], []
    # A larger ball of steeper neurons needs more cells.
    steepness = min(16, max(1, V * (2 * s.lipschitz if s.smooth and p.dim == 1 else 0.5)) ** 4)
    for rows in chunks(len(q), (p.size + q.size) * p.dim // 16 + 1, q.x.device):
        difference = for_neurons(p[rows] - q[rows], s, V)
        found = best_neurons(difference, s, V, None if hints is None else hints[rows], thorough, most_pairs)
        value = upper = found.largest
        if not found.proved.all():
            upper = value.where(found.proved, closed_form(first[rows].points, second.points[rows], s, V))
            if p.dim <= 2 and s is not STEP:
                value, bound, _ = largest_mean(difference, s, V, value, int(work * steepness))
                upper = upper.minimum(bound)
        # A preactivation's rounding error grows with its point.
        rounding = 16 * INTERPOLATION_ERROR + PREACTIVATION_ROUNDING * V * difference.x.abs().amax((1, 2))
        values.append(V * value)
        uppers.append(V * upper_limit(upper + rounding, value, "a distance"))
        neurons.append(found.neurons)
    return Distance(torch.cat(values), torch.cat(uppers) + slack, torch.cat(neurons))


def kolmogorov(sorted_x: Tensor, other: Points) -> Tensor:
    """The largest gap between the distribution functions of `other` and of even rows (B or 1, n)."""
    y, w = ordered(other)
    cumulative = prefix_sums(w)

    def share_below(levels: Tensor, right: bool = False) -> Tensor:
        counts = torch.searchsorted(sorted_x.contiguous(), levels.reshape(len(sorted_x), -1), right=right)
        return counts.view_as(y).to(y.dtype) / sorted_x.shape[1]

    gaps = (cumulative[:, 1:] - share_below(y + TIE, right=True)).maximum(
        share_below(y - TIE) - cumulative[:, :-1]
    )
    return gaps.amax(1).clamp(min=0)


def closed_form(p: Points, q: Points, s: Activation, V: float) -> Tensor:
    """A bound on any neuron's difference in mean, by expanding s about each set's centre."""
    if s is STEP:
        return q.x.new_ones(len(q))
    bound = s.lipschitz * V * (p.centre() - q.centre()).abs().amax(1)
    for points in (p, q):
        variance = Points((points.x - points.centre()[:, None]) ** 2, points.w).centre().amax(1)
        spread = s.lipschitz * V * variance.sqrt() / (2 if s.monotone else 1)
        bound = bound + (spread.minimum(s.curvature * V * V * variance / 2) if s.smooth else spread)
    return bound.clamp(max=1)
