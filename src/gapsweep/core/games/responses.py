"""The careful best response to a finished generator, with its Frank-Wolfe gap."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.activations import STEP, Activation
from gapsweep.core.aligned import whole_lanes
from gapsweep.core.branch_and_bound import ball_simplices, maximum
from gapsweep.core.classes import Classes
from gapsweep.core.compression import (
    INTERPOLATION_ERROR,
    centroids,
    chebyshev,
    clustered,
    for_neurons,
    interpolation_size,
    noise_cells,
)
from gapsweep.core.dictionary import covering, discriminating
from gapsweep.core.games.concave import FrankWolfe
from gapsweep.core.games.nonconcave import around, climb, payoffs, select
from gapsweep.core.games.payoffs import Contest, Network, Payoff
from gapsweep.core.information import Information, head_count
from gapsweep.core.points import Points, pick, with_ones
from gapsweep.core.search import best_neurons, peaks


@dataclass(frozen=True)
class Best:
    network: Network
    value: Tensor
    gap: Tensor
    """The Frank-Wolfe gap, by the best neuron found. A concave payoff's maximum is within it of `value`."""
    proved_gap: Tensor
    """The same with an upper bound on every neuron."""


def stand_in_points(points: Points, classes: Classes, cells: int) -> Points:
    """A small set on which a whole network's payoff is nearly the same."""
    s, V = classes.s1, classes.V
    if points.dim == 1 and s.smooth:
        # A generator's outputs span at most this, and a network is steeper than a neuron.
        span = 2 * V * min(1, classes.s2.lipschitz * V / 2)
        size = min(cells, 2 * interpolation_size(s, V, max(1, span)))
        return chebyshev(points, size) if points.size > size else whole_lanes(points)
    return whole_lanes(clustered(points, cells))


def best_discriminator(
    classes: Classes, data: Points, law: Points, hints: Tensor | None, thorough: bool, work: int
) -> Best:
    """max_u P α(u) + P' β(u). `hints` (B, A, d+1) are neurons worth trying."""
    objective = classes.objective

    def on(cells: int) -> Contest:
        return Contest.between(objective, *(stand_in_points(side, classes, cells) for side in (data, law)))

    fine = Contest.between(objective, data, law)
    if objective.concave:
        network = frank_wolfe(classes, fine, on(2048), on(128), 1, hints, thorough)
    else:
        network = best_of_climbs(classes, fine, on(2048 if classes.d == 1 else 512), hints, thorough)
    return certified(fine, classes.s1, classes.V, network, work)


def best_auxiliary(classes: Classes, inputs: Points, outputs: Points, thorough: bool = True) -> Best:
    """The network that best recovers the codes from a generator's outputs. Its value is L_I."""
    codes, inputs = classes.codes, inputs.expand(len(outputs))

    def on(cells: int) -> Information:
        both = Points(torch.cat([outputs.x, inputs.x], 2), outputs.w)
        if both.size > cells:
            both = centroids(both, *noise_cells(inputs.x, codes.categorical, cells))
        both = whole_lanes(both)
        return Information(Points(both.x[..., : classes.d], both.w), codes, both.x[..., classes.d :])

    fine = Information(outputs, codes, inputs.x)
    network = frank_wolfe(classes, fine, on(1024), on(128), head_count(codes), None, thorough)
    return certified(fine, classes.s1, classes.V, network, 0)


def frank_wolfe(
    classes: Classes,
    fine: Payoff,
    middle: Payoff,
    coarse: Payoff,
    heads: int,
    hints: Tensor | None,
    thorough: bool,
) -> Network:
    s, V, rows = classes.s1, classes.V, len(fine.points)
    dictionary = discriminating(s, V, classes.d, 128 if classes.d == 1 else 512, fine.points.x.device)
    fresh = 4 * heads + (8 if classes.d == 1 and s.smooth else 12)
    solver = FrankWolfe(s, V, dictionary, 11, fresh, 2 * fresh, 8, 18)
    network = solver.blank((rows,), heads)
    if hints is not None:
        network = solver.improve(middle, coarse, network, hints[:, -fresh:]).network
    for _ in range(6 if thorough else 3):
        network = solver.improve(middle, coarse, network).network
    for _ in range(3 if thorough else 1):
        sets = fine.signed_sets(fine.tilt(fine.heads(s, network)))
        missed = best_neurons(sets, s, V, thorough=False).neurons.reshape(rows, 2 * heads, -1)
        network = solver.improve(fine, coarse, network, missed).network
    return network


def best_of_climbs(
    classes: Classes, fine: Contest, coarse: Contest, hints: Tensor | None, thorough: bool
) -> Network:
    s, V, rows = classes.s1, classes.V, len(fine.points)
    dictionary = covering(s, V, classes.d, fine.points.x.device)
    sets = coarse.signed_sets(coarse.tilt(coarse.points.w.new_zeros(rows, 1, coarse.points.size)))
    leads = dictionary.neurons[peaks(sets.means(s, dictionary.neurons).abs(), dictionary, 8)]
    leads = torch.cat([best_neurons(sets, s, V, hints, thorough=False).neurons, leads], 1)
    if hints is not None:
        leads = torch.cat([leads, pick(hints, sets.means(s, hints).abs().topk(4).indices)], 1)
    networks = around(leads, sets.means(s, leads).sign(), leads[:, :4], V)
    for steps, survivors in ((20, 6), (60, 2)) + ((80, 1),) * (3 if thorough else 1):
        networks = climb(coarse, s, V, networks, steps)
        networks = select(networks, payoffs(fine, s, networks).topk(survivors).indices)
        if survivors <= 2:
            networks = with_missed_neurons(coarse, s, V, networks)
    return networks[:, 0]


def with_missed_neurons(contest: Contest, s: Activation, V: float, networks: Network) -> Network:
    """The same functions (B, C), with the neurons of a Frank-Wolfe step added at weight zero."""
    u = torch.cat([contest.heads(s, networks[:, index]) for index in range(networks.hidden.shape[1])], 1)
    missed = best_neurons(contest.signed_sets(contest.tilt(u)), s, V, thorough=False).neurons
    return Network(
        torch.cat([missed.unflatten(0, u.shape[:2]), networks.hidden], 2),
        torch.nn.functional.pad(networks.output, (2, 0)),
    )


def certified(payoff: Payoff, s: Activation, V: float, network: Network, work: int) -> Best:
    u = payoff.heads(s, network)
    tilt, heads = payoff.tilt(u), u.shape[1]
    sets = for_neurons(payoff.signed_sets(tilt), s, V)
    found = best_neurons(sets, s, V, network.hidden.repeat_interleave(heads, 0), thorough=s.smooth)
    largest = upper = found.largest
    if not found.proved:
        upper = ((tilt.abs().sum(2) + tilt.sum(2).abs()) / 2).flatten()
        if work and sets.dim <= 2 and s is not STEP:
            affine, ball = (
                torch.nn.functional.pad(with_ones(sets.x), (0, 1)),
                ball_simplices(sets.dim + 1, V, u),
            )
            largest, bound = maximum(s, affine, sets.w, ball, largest, 2e-6 / V, work)
            upper = upper.minimum(bound + INTERPOLATION_ERROR * tilt.abs().sum(2).flatten())

    def gap(neuron: Tensor) -> Tensor:
        reach = V * neuron.view(-1, heads).maximum(tilt.sum(2).abs())
        return (reach - (tilt * u).sum(2)).clamp(min=0).sum(1)

    return Best(network, payoff.value(u), gap(largest), gap(upper.maximum(largest)))
