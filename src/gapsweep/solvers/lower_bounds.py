"""Proved lower bounds on a min-max value: [L4] from any discriminator, and the closed form [L8].

[L4] needs a Lipschitz discriminator.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
lazy from scipy.optimize import linprog

from gapsweep.core.activations import STEP
from gapsweep.core.game import Game
from gapsweep.core.joining import by_size
from gapsweep.core.points import Points, pick, preactivations
from gapsweep.core.proofs.branch_and_bound import ROUNDING, cube_simplices, maximum
from gapsweep.core.quadrature.compression import INTERPOLATION_ERROR
from gapsweep.core.quadrature.rules import Quadrature
from gapsweep.core.search.dictionary import sphere_neurons
from gapsweep.core.search.select import search_for
from gapsweep.solvers.problem import Problem

HEIGHT_WORK = 2**13
WITNESS_NEURONS = 16

Witness = dict[str, Tensor]
"""What a population's fit stores so that its samples' fits can prove their lower bounds."""


class Certificate:
    """For the non-linear objectives, whose score carries its own lower bound."""

    stored: tuple[str, ...] = ()

    def witness(self, problem: Problem) -> Witness:
        return {}

    def lower(self, problem: Problem, witness: Witness) -> Tensor:
        return torch.full_like(problem.lam, -torch.inf)

    def collapse(self, problem: Problem) -> tuple[Tensor, Tensor, Tensor] | None:
        """The value of G ≡ V, the lower bound that its best critic gives, and that critic (B, 1, d+1)."""
        return None


class MeanCertificate(Certificate):
    def lower(self, problem: Problem, witness: Witness) -> Tensor:
        shift = problem.by_part(lambda _, part: part.lam * part.data.shift)
        return from_mean(problem.game, problem.data_mean, problem.lam) - shift


class WitnessCertificate(MeanCertificate):
    """Adds [L4] for discriminators of avg(y): neurons (B, J, 2) and weights (B, J)."""

    stored = ("witness_neurons", "witness_weights")

    def witness(self, problem: Problem) -> Witness:
        return dict(zip(self.stored, best_witness(problem.game, problem.data, problem.lam), strict=True))

    def lower(self, problem: Problem, witness: Witness) -> Tensor:
        neurons, weights = (witness[name] for name in self.stored)
        game, weights = replace(problem.game, d=1), within_budget(problem.game, weights)
        on_data = problem.by_part(
            lambda rows, part: mean_on(game, averaged(part.data), neurons[rows], weights[rows])
        )
        # Fits of one λ share their witness.
        lam, which = problem.lam.unique(return_inverse=True)
        first = (which == torch.arange(len(lam), device=lam.device)[:, None]).byte().argmax(1)
        highest = height(game, lam, neurons[first], weights[first])[which]
        return super().lower(problem, witness).maximum(proved(problem, on_data - highest))

    def collapse(self, problem: Problem) -> tuple[Tensor, Tensor, Tensor]:
        game, lam, search = problem.game, problem.lam, problem.strategy.search
        differences = (
            (search.compress(part.data.points).expand(len(part)) - Points.corner(game.V, game.d, part.lam),)
            for _, part in problem.parts
        )
        found = by_size(search.extremes, differences)
        which = found.means.abs().argmax(1, keepdim=True)
        critic, sign = pick(found.neurons, which), within_budget(game, found.means.gather(1, which).sign())
        on_data = problem.by_part(lambda rows, part: mean_on(game, part.data, critic[rows], sign[rows]))
        return (
            game.V * (found.largest - lam),
            proved(problem, on_data - height(game, lam, critic, sign)),
            critic,
        )


def certificate_for(game: Game) -> Certificate:
    return (
        (MeanCertificate() if game.s1 is STEP else WitnessCertificate())
        if game.objective.linear
        else Certificate()
    )


def averaged(data: Quadrature) -> Quadrature:
    return replace(data, points=Points(data.points.x.mean(2, keepdim=True), data.points.w))


def best_witness(game: Game, data: Quadrature, lam: Tensor) -> tuple[Tensor, Tensor]:
    """Maximise [L4] for one data set by a linear programme on grids. Samples near it can reuse the result."""
    s, V = game.s1, game.V
    neurons = torch.cat([sphere_neurons(s, V, 1, 128), sphere_neurons(s, V, 1, 64) / 2]).to(lam.device)
    y = np.unique(np.concatenate([np.linspace(-V, V, 161), np.linspace(0, min(V, 1), 81)]))
    heights = V * s.value(preactivations(neurons[None], lam.new_tensor(y)[None, :, None]))[0].cpu().numpy().T
    means = V * averaged(data).points.means(s, neurons)[0].cpu().numpy()
    # The unknowns are the weights' positive and negative parts, then ψ.
    limits = np.block(
        [[heights, -heights, -np.ones((len(y), 1))], [np.ones((1, 2 * len(neurons))), np.zeros((1, 1))]]
    )
    weights = []
    for penalty in lam.tolist():
        bounds = [(0, None)] * (2 * len(neurons)) + [(None, None)]
        solved = linprog(np.r_[-means, means, 1], limits, np.r_[-penalty * y, 1], bounds=bounds)
        weights.append(np.subtract(*solved.x[:-1].reshape(2, -1)) if solved.success else 0 * means)
    dense = lam.new_tensor(np.stack(weights))
    used = dense.abs().topk(WITNESS_NEURONS).indices
    return neurons[used], dense.gather(1, used)


def within_budget(game: Game, weights: Tensor) -> Tensor:
    """A discriminator's output weights (B, J), from weights in the unit ℓ1 ball."""
    return game.V * weights / weights.abs().sum(1, keepdim=True).clamp(min=1)


def mean_on(game: Game, data: Quadrature, neurons: Tensor, weights: Tensor) -> Tensor:
    """P D, for D = Σ weights · neurons."""
    points = search_for(game.s1, game.V, game.d).compress(data.points).expand(len(neurons))
    return (points.means(game.s1, neurons) * weights).sum(1)


def height(game: Game, lam: Tensor, neurons: Tensor, weights: Tensor) -> Tensor:
    """A bound on max_y (D(y) + λ avg y). [L4] is P D less this."""
    s, V, d = game.s1, game.V, game.d
    at_corner = (Points.corner(V, d, lam).means(s, neurons) * weights).sum(1) + lam * V
    # Away from the corner, a coordinate helps only by as much as D can outrun the penalty along it.
    steepness = s.lipschitz * (weights[..., None] * neurons[..., :-1]).abs().sum(1)
    bound = at_corner + 2 * V * (steepness - lam[:, None] / d).clamp(min=0).sum(1)
    if d > 2:
        return bound
    linear, cube = (lam / d)[:, None].expand(-1, d), cube_simplices(d, V, lam)
    return bound.minimum(
        maximum(s, neurons, weights, cube, at_corner, 1e-9, HEIGHT_WORK * d**2, linear).upper
    )


def proved(problem: Problem, lower: Tensor) -> Tensor:
    """Less what quadrature, interpolation and rounding may have added."""
    return lower - problem.data_slack - problem.game.V * INTERPOLATION_ERROR - ROUNDING


def from_mean(game: Game, mean: Tensor, lam: Tensor) -> Tensor:
    """[L8] where it applies, given the data's mean; elsewhere what D = 0 gives."""
    s, V = game.s1, game.V
    applies = lam <= s.cubic_range(V)
    return (-lam * V).maximum((-lam * mean - s.cubic * V * lam**3).where(applies, -torch.inf)) - ROUNDING
