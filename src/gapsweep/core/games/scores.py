"""The true value of a non-linear objective at given generators, with proved limits on either side."""

import math
from functools import lru_cache

import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.branch_and_bound import ROUNDING
from gapsweep.core.classes import Classes
from gapsweep.core.crossing import upper_limit
from gapsweep.core.games.gaps import Best
from gapsweep.core.games.payoffs import Contest, Network
from gapsweep.core.games.responses import best_auxiliary, best_discriminator
from gapsweep.core.integration import Rule, generated
from gapsweep.core.networks import Generator
from gapsweep.core.objectives import Curve
from gapsweep.core.points import Points, ordered
from gapsweep.core.score import Score

GRID = 2**12
"""Cells of [−V, V] on which a curve's extremes are bounded."""


def score_game(
    classes: Classes,
    lam: Tensor,
    data: Rule,
    noise: Rule,
    generator: Generator,
    hints: Tensor | None,
    thorough: bool,
    work: int,
) -> Score:
    objective, V, law = classes.objective, classes.V, generated(generator, classes, noise).points
    best, upper = inner_maximum(classes, data.points, law, hints, thorough, work)
    data_slack = data.slack * magnification(objective.real, V)
    upper = (upper + data_slack + noise.slack * magnification(objective.generated, V)).clamp(
        max=highest(classes)
    )
    if objective.informative:
        auxiliary = best_auxiliary(classes, noise.points, law, thorough)
        reward, reward_gap = auxiliary.value, auxiliary.gap
    else:
        reward, reward_gap = objective.reward.mean(law), torch.zeros_like(lam)
    return Score(
        best.value + objective.shift,
        upper + objective.shift,
        reward,
        torch.full_like(lam, reward_slack(classes, noise)),
        best.gap,
        reward_gap,
        lower_bound(classes, lam, data.points, best.network, data_slack),
        best.network.hidden[:, :0],
    )


def inner_maximum(
    classes: Classes, data: Points, law: Points, hints: Tensor | None, thorough: bool, work: int
) -> tuple[Best, Tensor]:
    """The best discriminator found, and a proved limit on any."""
    best = best_discriminator(classes, data, law, hints, thorough, work)
    upper = best.value + best.proved_gap if classes.objective.concave else transport_bound(classes, data, law)
    return best, upper_limit(
        upper.add(ROUNDING).clamp(max=highest(classes)), best.value, "a discriminator's payoff"
    )


def highest(classes: Classes) -> float:
    """The payoff of a discriminator that is sure of every point."""
    curves, ends = (classes.objective.real, classes.objective.generated), grid(classes.V)[[0, -1]]
    return sum(curve.value(ends).max().item() for curve in curves) + ROUNDING


def grid(V: float, device: torch.device | None = None) -> Tensor:
    return torch.linspace(-V, V, GRID + 1, dtype=torch.float64, device=device)


@lru_cache
def magnification(curve: Curve, V: float) -> float:
    """A rule's slack holds for a network; this multiple of it holds for the curve of a network."""
    return curve.lipschitz(V) + V * max(1, V) * curve.bend(grid(V)).abs().max().item()


def reward_slack(classes: Classes, noise: Rule) -> float:
    """How far the reward on a rule may be from that on its law."""
    if noise.slack == noise.shift == 0 and not (classes.objective.informative and classes.s2 is STEP):
        return 0.0
    V, codes = classes.V, classes.codes
    inputs = 1 / classes.cells if classes.k == 1 else noise.shift / min(V * V * classes.s2.lipschitz, 2 * V)
    outputs = noise.shift + (0 if classes.s2 is STEP else V * V * classes.s2.lipschitz * inputs)
    if not classes.objective.informative:
        return classes.objective.reward.lipschitz(V) * outputs
    heads = min(2 * V, V * V * classes.s1.lipschitz * outputs) if outputs else 0
    return 2 * heads * bool(codes.categorical) + codes.guessed * (V + 1) / codes.sd**2 * (heads + inputs)


def transport_bound(classes: Classes, data: Points, law: Points) -> Tensor:
    """Above P (α + β)(u) + (P' − P) β(u) for every u: on a line, by how far apart the two laws lie."""
    objective, s, V = classes.objective, classes.s1, classes.V
    if classes.d > 1:
        return law.w.new_full((len(law),), math.inf)
    x, w = ordered(data.expand(len(law)) - law)
    apart, widths = w.cumsum(1)[:, :-1].abs(), x.diff(dim=1)
    moved = (apart * widths).sum(1) * V * s.lipschitz if s is not STEP else torch.ones_like(x[:, 0])
    moved = moved.minimum(apart.amax(1)) if s.monotone else moved
    t, (alpha, beta) = grid(V, x.device), (objective.real, objective.generated)
    margin = (alpha.lipschitz(V) + beta.lipschitz(V)) * V / GRID
    return (alpha.value(t) + beta.value(t)).max() + margin + beta.lipschitz(V) * V * moved


def lower_bound(classes: Classes, lam: Tensor, data: Points, network: Network, data_slack: float) -> Tensor:
    """[L4]: no generator beats P α(u) + min_y (β(u(y)) − λ γ(y)), for u = 0 or, on a line, for `network`."""
    objective, s, V, y = classes.objective, classes.s1, classes.V, grid(classes.V, lam.device)
    reward = torch.full_like(y, classes.codes.ceiling) if objective.informative else objective.reward.value(y)
    lower = objective.floor - lam * reward.max()
    if classes.d == 1 and s is not STEP:
        on_data = Contest(data.expand(len(lam)), objective, data.size)
        u = network.push(s, Points.uniform(y.expand(len(lam), -1)[..., None])).x[..., 0]
        steepness = s.lipschitz * (network.output[:, 0, :-1] * network.hidden[..., 0]).abs().sum(1)
        margin = (
            (objective.generated.lipschitz(V) * steepness + lam * objective.reward.lipschitz(V)) * V / GRID
        )
        least = (objective.generated.value(u) - lam[:, None] * reward).amin(1) - margin
        lower = lower.maximum(on_data.value(on_data.heads(s, network)) + least - data_slack + objective.shift)
    return lower - ROUNDING
