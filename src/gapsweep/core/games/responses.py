"""The careful best response to a finished generator, with its Frank-Wolfe gap."""

import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.aligned import whole_lanes
from gapsweep.core.ascent import peaks
from gapsweep.core.classes import Classes
from gapsweep.core.compression import (
    centroids,
    chebyshev,
    clustered,
    interpolation_size,
    noise_cells,
)
from gapsweep.core.dictionary import covering, discriminating
from gapsweep.core.games.concave import FrankWolfe, with_mirrors
from gapsweep.core.games.gaps import FEW_POINTS, Best, close_gaps, with_gap
from gapsweep.core.games.nonconcave import around, climb, mixtures, payoffs, select, shaken, towards
from gapsweep.core.games.payoffs import Contest, Network, Payoff
from gapsweep.core.games.step_functions import best_step_function
from gapsweep.core.information import Information
from gapsweep.core.points import Points, pick
from gapsweep.core.search import best_neurons

MOST_MIXTURES, MIXTURE_POINTS = 1024, 2**16
"""The random starts for a payoff that is not concave, and the most that they may be times the points."""


def stand_in_points(points: Points, classes: Classes, cells: int) -> Points:
    """A small set on which a whole network's payoff is nearly the same."""
    s, V = classes.s1, classes.V
    if points.dim == 1 and s.smooth:
        # The widest that a generator can spread comes first, so that the size does not depend on the batch.
        span = max(
            V * min(2, classes.s2.lipschitz * V), 1, float((points.x.amax(1) - points.x.amin(1)).max())
        )
        size = 2 * interpolation_size(s, V, span)  # A network is steeper than a neuron.
        if size < min(points.size, 2 * cells):
            return chebyshev(points, size)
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
        return frank_wolfe(classes, fine, on(1024), on(128), 1, hints, thorough, work)
    if classes.d == 1 and classes.s1 is STEP:
        return with_gap(fine, classes.s1, classes.V, best_step_function(fine, classes.V), 0)
    return best_of_climbs(classes, fine, on(2048 if classes.d == 1 else 512), hints, thorough)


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
    return frank_wolfe(classes, fine, on(1024), on(128), codes.heads, None, thorough, 0)


def most_rounds(classes: Classes, points: Points, thorough: bool) -> int:
    """Kinks call for many neurons. Rounds cost least on small sets, and gain most on a line."""
    if not thorough:
        return 1
    if points.size <= 256:
        return 32
    return (16 if classes.d == 1 else 4) // (1 if points.size <= 2**14 else 2)


def frank_wolfe(
    classes: Classes,
    fine: Payoff,
    middle: Payoff,
    coarse: Payoff,
    heads: int,
    hints: Tensor | None,
    thorough: bool,
    work: int,
) -> Best:
    s, V = classes.s1, classes.V
    dictionary = discriminating(s, V, classes.d, 64 if classes.d == 1 else 256, fine.points.x.device)
    fresh = 4 * heads + (8 if classes.d == 1 and s.smooth else 12)
    solver = FrankWolfe(
        s, V, with_mirrors(s, V, dictionary), 11, fresh, (2 if s.smooth else 3) * fresh, 8, 20
    )
    network = solver.blank((len(fine.points),), heads)
    if hints is not None:
        network = solver.improve(middle, coarse, network, hints[:, -fresh:]).network
    for _ in range(4):
        network = solver.improve(middle, coarse, network).network
    seen = coarse if s.smooth or heads > 1 else middle

    def improve(rows: Tensor, network: Network, missed: Tensor) -> Network:
        return solver.improve(fine[rows], seen[rows], network, missed).network

    return close_gaps(fine, s, V, network, improve, most_rounds(classes, fine.points, thorough), work)


def best_of_climbs(
    classes: Classes, fine: Contest, coarse: Contest, hints: Tensor | None, thorough: bool
) -> Best:
    s, V = classes.s1, classes.V
    dictionary = covering(s, V, classes.d, fine.points.x.device)
    sets = coarse.signed_sets(coarse.tilt(torch.zeros_like(coarse.points.w)[:, None]))
    leads = dictionary.neurons[peaks(sets.means(s, dictionary.neurons).abs(), dictionary, 8)]
    leads = torch.cat([best_neurons(sets, s, V, hints, sets.size <= FEW_POINTS).neurons, leads], 1)
    if hints is not None:
        leads = torch.cat([leads, pick(hints, sets.means(s, hints).abs().topk(4).indices)], 1)
    networks = around(s, V, leads, sets.means(s, leads).sign(), leads[:, :4])
    # Where a network can saturate or has kinks, its payoff has many peaks.
    rugged, count = thorough and not classes.gentle, min(MOST_MIXTURES, MIXTURE_POINTS // coarse.points.size)
    if rugged:
        pool = discriminating(s, V, classes.d, 256, fine.points.x.device).neurons
        networks = Network.cat(
            [networks, mixtures(pool, V, (len(leads), count, networks.hidden.shape[2]))], 1
        )
    for steps, survivors in ((20, max(6, count // 16 * rugged)), (60, 1)):
        networks = climb(coarse, s, V, networks, steps)
        if rugged and survivors == 1:
            networks = Network.cat([networks, shaken(coarse, s, V, networks, count // 8, 8)], 1)
        networks = select(networks, payoffs(fine, s, networks).topk(survivors).indices)
    if rugged:
        trials = Network.cat([networks, shaken(coarse, s, V, networks, count // 4, 32)], 1)
        networks = select(trials, payoffs(fine, s, trials).argmax(1, keepdim=True))

    def improve(rows: Tensor, network: Network, missed: Tensor) -> Network:
        trials = towards(network, missed, V)
        trials = select(trials, payoffs(fine[rows], s, trials).topk(2).indices)
        trials = Network.cat([network[:, None], trials, climb(coarse[rows], s, V, trials, 60)], 1)
        return select(trials, payoffs(fine[rows], s, trials).argmax(1, keepdim=True))[:, 0]

    rounds = min(6, most_rounds(classes, fine.points, thorough))
    return close_gaps(fine, s, V, networks[:, 0], improve, rounds, 0)
