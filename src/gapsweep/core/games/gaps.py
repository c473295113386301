"""The Frank-Wolfe gap of a network: how much the payoff's tangent gains towards the best single neuron."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.activations import STEP, Activation
from gapsweep.core.branch_and_bound import largest_mean
from gapsweep.core.compression import INTERPOLATION_ERROR, for_neurons
from gapsweep.core.crossing import upper_limit
from gapsweep.core.games.payoffs import Network, Payoff
from gapsweep.core.search import best_neurons

TOLERANCE = 1e-7
FEW_POINTS = 64
"""The search's slow last stage runs on sets up to this size."""


@dataclass(frozen=True)
class Best:
    network: Network
    value: Tensor
    gap: Tensor
    """The Frank-Wolfe gap, by the best neuron found."""
    proved_gap: Tensor
    """The same by an upper bound on every neuron. A concave payoff's maximum is within it of `value`."""


class Tangent:
    def __init__(self, payoff: Payoff, s: Activation, V: float, network: Network) -> None:
        self.s, self.V, self.u = s, V, payoff.heads(s, network)
        self.network, self.value, self.tilt = network, payoff.value(self.u), payoff.tilt(self.u)
        self.sets = for_neurons(payoff.signed_sets(self.tilt), s, V)
        hints = network.hidden.repeat_interleave(self.u.shape[1], 0)
        thorough = self.sets.size <= (16 * FEW_POINTS if s.smooth else FEW_POINTS)
        self.found = best_neurons(self.sets, s, V, hints, thorough)

    def gap(self, largest: Tensor) -> Tensor:
        """(B,), from the largest tilted mean of any neuron for each problem and head."""
        reach = self.V * largest.view(self.u.shape[:2]).maximum(self.tilt.sum(2).abs())
        return (reach - (self.tilt * self.u).sum(2)).clamp(min=0).sum(1)

    def best(self, work: int) -> Best:
        return Best(self.network, self.value, self.gap(self.found.largest), self.gap(self.upper(work)))

    def upper(self, work: int) -> Tensor:
        sets, largest, mass = self.sets, self.found.largest, self.tilt.abs().sum(2).flatten()
        if self.found.proved.all():
            return largest
        upper = (mass + self.tilt.sum(2).abs().flatten()) / 2
        if work and sets.dim <= 2 and self.s is not STEP:
            bound = largest_mean(sets, self.s, self.V, largest, work).upper
            upper = upper.minimum(bound + INTERPOLATION_ERROR * mass)
        return upper_limit(upper, largest, "a neuron's tilted mean").where(~self.found.proved, largest)


def close_gaps(
    payoff: Payoff,
    s: Activation,
    V: float,
    network: Network,
    improve: Callable[[Tensor, Network, Tensor], Network],
    rounds: int,
    work: int,
) -> Best:
    """Call `improve(rows, network, missed neurons)` on the problems whose gap is still open."""
    network = Network(network.hidden.clone(), network.output.clone())
    rows = torch.arange(len(network), device=network.hidden.device)
    whole = Tangent(payoff, s, V, network)
    for done in range(rounds):
        tangent = Tangent(payoff[rows], s, V, network[rows]) if done else whole
        is_open = tangent.gap(tangent.found.largest) > TOLERANCE
        missed, rows = (
            tangent.found.neurons.reshape(len(rows), -1, payoff.points.dim + 1)[is_open],
            rows[is_open],
        )
        if not len(rows):
            break
        better = improve(rows, network[rows], missed)
        network.hidden[rows], network.output[rows] = better.hidden, better.output
    return with_gap(payoff, s, V, network, work) if done or len(rows) else whole.best(work)


def with_gap(payoff: Payoff, s: Activation, V: float, network: Network, work: int) -> Best:
    return Tangent(payoff, s, V, network).best(work)
