"""Proved limits for the non-linear objectives."""

import math
from functools import lru_cache

import torch
from torch import Tensor

from gapsweep.core.game import Game
from gapsweep.core.games.payoffs import DiscriminatorPayoff
from gapsweep.core.networks import Network
from gapsweep.core.objectives import Curve
from gapsweep.core.points import Points, ordered
from gapsweep.core.proofs.branch_and_bound import ROUNDING

GRID = 2**12
"""Cells of [−V, V] on which a curve's extremes are bounded."""


def highest(game: Game) -> float:
    """The payoff of a discriminator that is sure of every point."""
    curves, ends = (game.objective.real, game.objective.generated), grid(game.V)[[0, -1]]
    return sum(curve.value(ends).max().item() for curve in curves) + ROUNDING


def grid(V: float, device: torch.device | None = None) -> Tensor:
    return torch.linspace(-V, V, GRID + 1, dtype=torch.float64, device=device)


@lru_cache
def magnification(curve: Curve, V: float) -> float:
    """A rule's slack holds for a network; this multiple of it holds for the curve of a network."""
    return curve.lipschitz(V) + V * max(1, V) * curve.bend(grid(V)).abs().max().item()


def transport_bound(game: Game, data: Points, law: Points) -> Tensor:
    """Above P (α + β)(u) + (P' − P) β(u) for every u: on a line, by how far apart the two laws lie."""
    objective, s, V = game.objective, game.s1, game.V
    if game.d > 1:
        return law.w.new_full((len(law),), math.inf)
    x, w = ordered(data.expand(len(law)) - law)
    apart, widths = w.cumsum(1)[:, :-1].abs(), x.diff(dim=1)
    moved = ((apart * widths).sum(1) * V * s.lipschitz).nan_to_num(1, 1)
    moved = moved.minimum(apart.amax(1)) if s.monotone else moved
    t, (alpha, beta) = grid(V, x.device), (objective.real, objective.generated)
    margin = (alpha.lipschitz(V) + beta.lipschitz(V)) * V / GRID
    return (alpha.value(t) + beta.value(t)).max() + margin + beta.lipschitz(V) * V * moved


def lower_bound(
    game: Game, lam: Tensor, data: Points, network: Network, reward: Tensor, data_slack: float
) -> Tensor:
    """[L4]: no generator beats P α(u) + min_y (β(u(y)) − λ γ(y)), for u = 0 or, on a line, for `network`.

    `reward` is γ, or a limit on it, along `grid`.
    """
    objective, s, V, y = game.objective, game.s1, game.V, grid(game.V, lam.device)
    lower = objective.floor - lam * reward.max()
    if game.d == 1 and s.lipschitz < math.inf:
        on_data = DiscriminatorPayoff(data.expand(len(lam)), objective, data.size)
        u = network.push(s, Points.uniform(y.expand(len(lam), -1)[..., None])).x[..., 0]
        steepness = s.lipschitz * (network.output[:, 0, :-1] * network.hidden[..., 0]).abs().sum(1)
        margin = (
            (objective.generated.lipschitz(V) * steepness + lam * objective.reward.lipschitz(V)) * V / GRID
        )
        least = (objective.generated.value(u) - lam[:, None] * reward).amin(1) - margin
        lower = lower.maximum(on_data.value(on_data.heads(s, network)) + least - data_slack + objective.shift)
    return lower - ROUNDING
