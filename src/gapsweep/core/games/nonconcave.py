"""Discriminators for a payoff that is not concave: many small networks, each climbing to a local maximum."""

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import STEP, Activation
from gapsweep.core.ascent import ascend
from gapsweep.core.games.payoffs import Contest, Network, mirrored
from gapsweep.core.networks import onto_sphere, project_l1
from gapsweep.core.points import Points, chunks, pick, preactivations, weighted_sum, with_ones
from gapsweep.core.stand_ins import stand_in

FORMS = 3


def select(networks: Network, index: Tensor) -> Network:
    """Some (B, S) of the networks (B, C)."""
    return Network(pick(networks.hidden, index), pick(networks.output, index))


def heights(s: Activation, networks: Network, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The preactivations and units (B, C, K, N), and values (B, C, N), of one-headed networks (B, C)."""
    pre = preactivations(networks.hidden.flatten(1, 2), x).unflatten(1, networks.hidden.shape[1:3])
    units = s.value(pre)
    return pre, units, (networks.output[:, :, 0, :-1, None] * units).sum(2) + networks.output[..., -1]


def pieces(contest: Contest, networks: Network) -> list[tuple[slice, Contest]]:
    """The contest cut into groups of problems and stretches of points that fit the cache."""
    points, count, found = contest.points, networks.hidden.shape[1:3].numel(), []
    for part in chunks(points.size, count, points.x.device):
        x, w, real = points.x[:, part], points.w[:, part], max(0, contest.real - part.start)
        for rows in chunks(len(points), count * x.shape[1], x.device):
            found.append((rows, Contest(Points(x[rows], w[rows]), contest.objective, real)))
    return found


def payoffs(contest: Contest, s: Activation, networks: Network) -> Tensor:
    """(B, C)."""
    total = networks.output.new_zeros(networks.output.shape[:2])
    for rows, piece in pieces(contest, networks):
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


def climb(contest: Contest, s: Activation, V: float, networks: Network, steps: int) -> Network:
    """Joint ascent over both layers of each of the networks (B, C)."""
    guide, shape, parts = stand_in(s, V), networks.hidden.shape[2:], pieces(contest, networks)

    def pack(networks: Network) -> Tensor:
        return torch.cat([networks.hidden.flatten(2), networks.output.flatten(2)], 2)

    def unpack(flat: Tensor) -> Network:
        return Network(flat[..., : shape.numel()].unflatten(2, shape), flat[..., None, shape.numel() :])

    def objective(flat: Tensor) -> tuple[Tensor, Tensor]:
        value, gradient = flat.new_zeros(flat.shape[:2]), torch.zeros_like(flat)
        for rows, piece in parts:
            trial = unpack(flat[rows])
            pre, units, u = heights(guide, trial, piece.points.x)
            tilt = piece.tilt(u)[:, :, None]
            by_neuron = (guide.slope(pre, units) * tilt).flatten(1, 2) @ with_ones(piece.points.x)
            by_output = torch.cat([(units * tilt).sum(3), tilt.sum(3)], 2)
            by_hidden = by_neuron.view_as(trial.hidden) * trial.output[:, :, 0, :-1, None]
            gradient[rows] += pack(Network(by_hidden, by_output[:, :, None]))
            value[rows] += weighted_sum(piece.terms(u), piece.points.w)
        return value, gradient

    def project(flat: Tensor) -> Tensor:
        trial = unpack(flat)
        return pack(
            Network((onto_sphere if s is STEP else project_l1)(trial.hidden, V), project_l1(trial.output, V))
        )

    climbed = unpack(ascend(objective, project, pack(networks), V / 16, steps)[0])
    if s is STEP:  # Its stand-in can mislead.
        return climbed.where(payoffs(contest, s, climbed) > payoffs(contest, s, networks), networks)
    return climbed


def mixtures(neurons: Tensor, V: float, shape: tuple[int, int, int]) -> Network:
    """Random networks (B, C) of K of these neurons, for peaks that no single neuron leads up to."""
    (rows, count, width), rng = shape, np.random.default_rng(0)
    used = np.arange(width + 1) < rng.integers(2, 5, (count, 1))
    used[:, -1] = True
    output = onto_sphere(neurons.new_tensor(rng.normal(size=used.shape) * used), V)
    return Network(neurons[rng.integers(len(neurons), size=(count, width))], output[:, None]).expand(
        rows, count
    )


def shaken(contest: Contest, s: Activation, V: float, networks: Network, rounds: int, trials: int) -> Network:
    """Random search from each of the networks (B, C). It moves on where a kink or a plateau stops ascent."""
    rng, value, count = np.random.default_rng(trials), payoffs(contest, s, networks), networks.hidden.shape[1]
    first_trials = trials * torch.arange(count, device=value.device)

    def moved(weights: Tensor, scale: np.ndarray) -> Tensor:
        shape = (count * trials, *weights.shape[2:])
        moves = scale * rng.normal(size=shape) * (rng.random((*shape[:-1], 1)) < 0.35)
        return project_l1(weights.repeat_interleave(trials, 1) + weights.new_tensor(moves), V)

    for _ in range(rounds):
        scale = V * 10 ** rng.uniform(-3, -0.3, (count * trials, 1, 1))
        near = Network(moved(networks.hidden, scale), moved(networks.output, scale / 2))
        reached, best = payoffs(contest, s, near).unflatten(1, (count, trials)).max(2)
        networks, value = (
            select(near, first_trials + best).where(reached >= value, networks),
            reached.maximum(value),
        )
    return networks
