"""The Frank-Wolfe gap of a network: how much the payoff's tangent gains towards the best single neuron."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.games.payoffs import Payoff
from gapsweep.core.networks import Network
from gapsweep.core.points import Points
from gapsweep.core.proofs.crossing import upper_limit
from gapsweep.core.quadrature.compression import INTERPOLATION_ERROR
from gapsweep.core.search.neurons import NeuronSearch
from gapsweep.core.tuning.options import ResponseTuning

TOLERANCE = 1e-7


@dataclass(frozen=True)
class Best:
    network: Network
    value: Tensor
    gap: Tensor
    """The Frank-Wolfe gap, by the best neuron found."""
    proved_gap: Tensor
    """The same by an upper bound on every neuron. A concave payoff's maximum is within it of `value`."""


class Tangent:
    def __init__(
        self, payoff: Payoff, search: NeuronSearch, tuning: ResponseTuning, network: Network
    ) -> None:
        self.search, self.V, self.u = search, search.V, payoff.heads(search.s, network)
        self.network, self.value, self.by_point = network, payoff.value(self.u), payoff.gradient(self.u)
        self.sets = search.compress(payoff.signed_sets(self.by_point))
        hints = network.hidden.repeat_interleave(self.u.shape[1], 0)
        self.found = search.extremes(self.sets, hints, self.sets.size <= tuning.thorough_points)

    def gap(self, largest: Tensor) -> Tensor:
        """(B,), from the largest gradient-weighted mean of any neuron for each problem and head."""
        reach = self.V * largest.view(self.u.shape[:2]).maximum(self.by_point.sum(2).abs())
        return (reach - (self.by_point * self.u).sum(2)).clamp(min=0).sum(1)

    def best(self, work: int) -> Best:
        return Best(self.network, self.value, self.gap(self.found.largest), self.gap(self.upper(work)))

    def upper(self, work: int) -> Tensor:
        sets, largest, mass = self.sets, self.found.largest, self.by_point.abs().sum(2).flatten()
        if self.found.proved.all():
            return largest
        upper = (mass + self.by_point.sum(2).abs().flatten()) / 2
        if work:
            bound = self.search.bound(sets, largest, work)[1]
            upper = upper.minimum(bound + INTERPOLATION_ERROR * mass)
        return upper_limit(upper, largest, "a neuron's gradient-weighted mean").where(
            ~self.found.proved, largest
        )


def close_gaps(
    payoff: Payoff,
    search: NeuronSearch,
    tuning: ResponseTuning,
    network: Network,
    improve: Callable[[Tensor, Network, Tensor], Network],
    rounds: int,
    work: int,
) -> Best:
    """Call `improve(rows, network, missed neurons)` on the problems whose gap is still open."""
    network = Network(network.hidden.clone(), network.output.clone())
    rows = torch.arange(len(network), device=network.hidden.device)
    whole = Tangent(payoff, search, tuning, network)
    for done in range(rounds):
        tangent = Tangent(payoff[rows], search, tuning, network[rows]) if done else whole
        is_open = tangent.gap(tangent.found.largest) > TOLERANCE
        missed = tangent.found.neurons.reshape(len(rows), -1, payoff.points.dim + 1)[is_open]
        rows = rows[is_open]
        if not len(rows):
            break
        better = improve(rows, network[rows], missed)
        network.hidden[rows], network.output[rows] = better.hidden, better.output
    return (Tangent(payoff, search, tuning, network) if done or len(rows) else whole).best(work)


def most_rounds(tuning: ResponseTuning, points: Points, thorough: bool) -> int:
    """Rounds cost least on small sets."""
    if not thorough:
        return 1
    return 32 if points.size <= 256 else tuning.rounds // (1 if points.size <= 2**14 else 2)
