"""Discriminators for a payoff that is not concave: many small networks, each climbing to a local maximum."""

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.games.gaps import Best, close_gaps, most_rounds
from gapsweep.core.games.payoffs import DiscriminatorPayoff, mirrored
from gapsweep.core.networks import Network, hidden_layer, onto_sphere, project_l1
from gapsweep.core.points import Points, chunks, pick, weighted_sum, with_ones
from gapsweep.core.search.ascent import ascend, peaks
from gapsweep.core.search.dictionary import covering, discriminating
from gapsweep.core.search.neurons import NeuronSearch
from gapsweep.core.search.smoothing import smoothing
from gapsweep.core.tuning.options import ResponseTuning

FORMS = 3
MOST_MIXTURES, MIXTURE_POINTS = 1024, 2**16
"""The random starts for a rugged payoff, and the most that they may be times its points."""


def select(networks: Network, index: Tensor) -> Network:
    """Some (B, S) of the networks (B, C)."""
    return Network(pick(networks.hidden, index), pick(networks.output, index))


def heights(s: Activation, networks: Network, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The preactivations and units (B, C, K, N), and values (B, C, N), of one-headed networks (B, C)."""
    pre, units = hidden_layer(s, networks.hidden, x)
    return pre, units, (networks.output[:, :, 0, :-1, None] * units).sum(2) + networks.output[..., -1]


def pieces(payoff: DiscriminatorPayoff, networks: Network) -> list[tuple[slice, DiscriminatorPayoff]]:
    """The payoff cut into groups of problems and stretches of points that fit the cache."""
    points, count, found = payoff.points, networks.hidden.shape[1:3].numel(), []
    for part in chunks(points.size, count, points.x.device):
        x, w, real = points.x[:, part], points.w[:, part], max(0, payoff.real - part.start)
        for rows in chunks(len(points), count * x.shape[1], x.device):
            found.append((rows, DiscriminatorPayoff(Points(x[rows], w[rows]), payoff.objective, real)))
    return found


def payoffs(payoff: DiscriminatorPayoff, s: Activation, networks: Network) -> Tensor:
    """(B, C)."""
    total = networks.output.new_zeros(networks.output.shape[:2])
    for rows, piece in pieces(payoff, networks):
        total[rows] += weighted_sum(
            piece.terms(heights(s, networks[rows], piece.points.x)[2]), piece.points.w
        )
    return total


def around(s: Activation, V: float, leads: Tensor, signs: Tensor, others: Tensor) -> Network:
    """(B, FORMS · A) networks that rise and fall with signs · leads (B, A, d+1), each at its own level.

    The forms are the lead, minus its mirror image, and half of each. `others` (B, K, d+1) have no weight.
    """
    spare = others[:, None].expand(-1, leads.shape[1], -1, -1)
    hidden = torch.cat([leads[:, :, None], mirrored(s, V, leads)[:, :, None], spare], 2)
    output = leads.new_zeros(len(leads), FORMS, leads.shape[1], 1, hidden.shape[2] + 1)
    output[..., 0, :2] = V * signs[:, None, :, None] * leads.new_tensor([[[1, 0]], [[0, -1]], [[0.5, -0.5]]])
    return Network(hidden.repeat(1, FORMS, 1, 1), output.flatten(1, 2))


def best_forms(networks: Network, merit: Tensor) -> Network:
    """One of the networks from `around` for each lead."""
    form = merit.unflatten(1, (FORMS, -1)).argmax(1)
    return select(networks, form * form.shape[1] + torch.arange(form.shape[1], device=form.device))


def towards(network: Network, missed: Tensor, V: float) -> Network:
    """Frank-Wolfe steps (B, C) of several lengths, with two missed neurons in place of the idlest two."""
    kept = network.output[:, 0, :-1].abs().topk(network.hidden.shape[1] - 2).indices
    hidden = torch.cat([missed, pick(network.hidden, kept)], 1)
    output = torch.cat(
        [torch.zeros_like(missed[..., 0]), pick(network.output[:, 0], kept), network.output[:, 0, -1:]], 1
    )
    vertices = V * torch.eye(output.shape[1]).to(output)[:2] * output.new_tensor([[1], [-1]])
    outputs = torch.cat([output[:, None].lerp(vertices, length) for length in (1, 0.5, 0.2, 0.02)], 1)
    return Network(hidden[:, None].expand(-1, outputs.shape[1], -1, -1), outputs[:, :, None])


def climb(payoff: DiscriminatorPayoff, s: Activation, V: float, networks: Network, steps: int) -> Network:
    """Joint ascent over both layers of each of the networks (B, C)."""
    guide, shape, parts = smoothing(s, V).guide(), networks.hidden.shape[2:], pieces(payoff, networks)

    def pack(networks: Network) -> Tensor:
        return torch.cat([networks.hidden.flatten(2), networks.output.flatten(2)], 2)

    def unpack(flat: Tensor) -> Network:
        return Network(flat[..., : shape.numel()].unflatten(2, shape), flat[..., None, shape.numel() :])

    def objective(flat: Tensor) -> tuple[Tensor, Tensor]:
        value, gradient = flat.new_zeros(flat.shape[:2]), torch.zeros_like(flat)
        for rows, piece in parts:
            trial = unpack(flat[rows])
            pre, units, u = heights(guide, trial, piece.points.x)
            by_point = piece.gradient(u)[:, :, None]
            by_neuron = (guide.slope(pre, units) * by_point).flatten(1, 2) @ with_ones(piece.points.x)
            by_output = torch.cat([(units * by_point).sum(3), by_point.sum(3)], 2)
            by_hidden = by_neuron.view_as(trial.hidden) * trial.output[:, :, 0, :-1, None]
            gradient[rows] += pack(Network(by_hidden, by_output[:, :, None]))
            value[rows] += weighted_sum(piece.terms(u), piece.points.w)
        return value, gradient

    def project(flat: Tensor) -> Tensor:
        trial = unpack(flat)
        return pack(Network(smoothing(s, V).project(trial.hidden), project_l1(trial.output, V)))

    climbed = unpack(ascend(objective, project, pack(networks), V / 16, steps)[0])
    misled = smoothing(s, V).misled(lambda: payoffs(payoff, s, climbed) - payoffs(payoff, s, networks))
    return climbed if misled is None else networks.where(misled, climbed)


def mixtures(neurons: Tensor, V: float, shape: tuple[int, int, int]) -> Network:
    """Random networks (B, C) of K of these neurons, for peaks that no single neuron leads up to."""
    (rows, count, width), rng = shape, np.random.default_rng(0)
    used = np.arange(width + 1) < rng.integers(2, 5, (count, 1))
    used[:, -1] = True
    output = onto_sphere(neurons.new_tensor(rng.normal(size=used.shape) * used), V)
    chosen = torch.from_numpy(rng.integers(len(neurons), size=(count, width)))
    return Network(neurons[chosen], output[:, None]).expand(rows, count)


def shaken(
    payoff: DiscriminatorPayoff, s: Activation, V: float, networks: Network, rounds: int, trials: int
) -> Network:
    """Random search from each of the networks (B, C). It moves on where a kink or a plateau stops ascent."""
    rng, value, count = np.random.default_rng(trials), payoffs(payoff, s, networks), networks.hidden.shape[1]
    first_trials = trials * torch.arange(count, device=value.device)

    def moved(weights: Tensor, scale: np.ndarray) -> Tensor:
        shape = (count * trials, *weights.shape[2:])
        moves = scale * rng.normal(size=shape) * (rng.random((*shape[:-1], 1)) < 0.35)
        return project_l1(weights.repeat_interleave(trials, 1) + weights.new_tensor(moves), V)

    for _ in range(rounds):
        scale = V * 10 ** rng.uniform(-3, -0.3, (count * trials, 1, 1))
        near = Network(moved(networks.hidden, scale), moved(networks.output, scale / 2))
        reached, best = payoffs(payoff, s, near).unflatten(1, (count, trials)).max(2)
        networks = select(near, first_trials + best).where(reached >= value, networks)
        value = reached.maximum(value)
    return networks


def best_of_climbs(
    search: NeuronSearch,
    tuning: ResponseTuning,
    fine: DiscriminatorPayoff,
    coarse: DiscriminatorPayoff,
    hints: Tensor | None,
    thorough: bool,
) -> Best:
    s, V, device = search.s, search.V, fine.points.x.device

    def leaders(payoff: DiscriminatorPayoff, networks: Network, count: int = 1) -> Network:
        return select(networks, payoffs(payoff, s, networks).topk(count).indices)

    dictionary = covering(s, V, search.dim, device)
    sets = coarse.signed_sets(coarse.gradient(torch.zeros_like(coarse.points.w)[:, None]))
    leads = dictionary.neurons[peaks(sets.means(s, dictionary.neurons).abs(), dictionary, 8)]
    leads = torch.cat([search.extremes(sets, hints, sets.size <= 64).neurons, leads], 1)
    if hints is not None:
        leads = torch.cat([leads, pick(hints, sets.means(s, hints).abs().topk(4).indices)], 1)
    networks = around(s, V, leads, sets.means(s, leads).sign(), leads[:, :4])
    count = min(MOST_MIXTURES, MIXTURE_POINTS // coarse.points.size) * (thorough and tuning.rugged)
    if count:
        pool = discriminating(s, V, search.dim, 256, device).neurons
        networks = Network.cat(
            [networks, mixtures(pool, V, (len(leads), count, networks.hidden.shape[2]))], 1
        )
    networks = climb(coarse, s, V, leaders(fine, climb(coarse, s, V, networks, 20), max(6, count // 16)), 60)
    for rounds, trials in ((count // 8, 8), (count // 4, 32)) if count else ():
        networks = leaders(fine, Network.cat([networks, shaken(coarse, s, V, networks, rounds, trials)], 1))

    def improve(rows: Tensor, network: Network, missed: Tensor) -> Network:
        trials = leaders(fine[rows], towards(network, missed, V), 2)
        trials = Network.cat([network[:, None], trials, climb(coarse[rows], s, V, trials, 60)], 1)
        return select(trials, payoffs(fine[rows], s, trials).argmax(1, keepdim=True))[:, 0]

    rounds = min(6, most_rounds(tuning, fine.points, thorough))
    return close_gaps(fine, search, tuning, leaders(fine, networks)[:, 0], improve, rounds, 0)
