"""The collapse to G ≡ V: its value [L5], the spread of its critic [L6], and the bracket on the critical λ."""

import decimal
import math

import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.game import Game
from gapsweep.core.laws import FiniteLaw, Law
from gapsweep.core.points import Points, preactivations
from gapsweep.core.proofs.crossing import SEARCH_PRECISION, lower_limit
from gapsweep.core.quadrature.rules import Quadrature
from gapsweep.core.setting import Setting
from gapsweep.core.strategy import select

VISIBLE_RETREAT = 0.01
"""For λ₋, a step generator lowers its mean by at least this share of V, so that a study can see it."""


def collapse_facts(setting: Setting, device: torch.device) -> dict[str, Tensor]:
    game = Game.of(setting)
    strategy = select(game)
    s, V, data = game.s1, game.V, strategy.data.population(setting.law, device)
    one = data.points.x.new_ones(1)
    at_corner = strategy.search.distances(data, Quadrature(Points.corner(V, game.d, one)), work=0)
    distance = at_corner.value[0]

    def distance_to(heights: Tensor) -> Tensor:
        constants = Points.uniform(heights[:, None, None].expand(-1, 1, game.d))
        hints = at_corner.neurons.expand(len(heights), -1, -1)
        return strategy.search.distances(data, Quadrature(constants), hints, thorough=False, work=0).value

    # Below λ₋ some other constant generator does better.
    drops = torch.cat([V * one / 1000, torch.linspace(0, V, 17, dtype=one.dtype, device=device)[1:]])
    for _ in range(6):
        slopes = (distance - distance_to(V - drops)) / drops
        spacing = drops[-1] - drops[-2]
        drops = (drops[slopes.argmax()] + spacing * torch.linspace(-1, 1, 9, device=device)).clamp(
            min=V / 1000
        )
    lower = slopes.max().clamp(min=0)
    if s is STEP:
        spread, upper = 0 * distance, one[0] * step_threshold(setting.law, data.points, V)
        if game.d == 1 and game.s2 is STEP:
            lower = lower.maximum(second_stair(data.points.x[0, :, 0], V))
    else:
        means = (data.points - Points.corner(V, game.d, one)).means(s, at_corner.neurons)[0]
        neuron, sign = at_corner.neurons[0, means.abs().argmax()], means[means.abs().argmax()].sign()
        units = s.value(preactivations(neuron[None, None], data.points.x))[0, 0]
        spread = V * (data.points.w[0] @ (units - data.points.w[0] @ units) ** 2).sqrt()
        upper = steepest_retreat(game, neuron, sign)
    return {
        "collapse_distance": distance,
        "collapse_sd": spread,
        # The shortest drop magnifies a search's last digits.
        "critical_lam_lower": lower_limit(
            lower, upper, "the critical λ", 1000 * SEARCH_PRECISION * (1 + upper)
        ),
        "critical_lam_upper": upper.nan_to_num(posinf=0),
        "critical_lam_exists": one[0] * upper.isfinite(),
    }


def step_threshold(law: Law, data: Points, V: float) -> float:
    """λ₊ for a step discriminator. It is sharp on a line; beyond, it is infinite where none is proved.

    The generator gains V for each unit of mass that it moves down to the highest data below V.
    """
    heights = data.x[0].mean(1)
    if data.dim == 1 and (heights < V).sum() <= (heights > V).sum():
        return 0.0  # The data above V then set the distance, and no generator reaches them.
    below = heights[heights < V] if data.dim == 1 else heights
    highest = below.max().item() if isinstance(law, FiniteLaw) else 1.0
    if highest >= V:
        return math.inf
    # All its digits would give a row of the table away.
    digits = decimal.Context(prec=2 if highest < 1 else 17, rounding=decimal.ROUND_CEILING)
    return float(digits.create_decimal(V / (V - highest)))


def second_stair(sorted_x: Tensor, V: float) -> Tensor:
    """The λ below which a step generator gains visibly by moving some mass down from V."""
    heights = torch.linspace(0, 1, 65).to(sorted_x)
    below, above = (sorted_x < V).sum(), (sorted_x > V).sum()
    movable = (below - torch.searchsorted(sorted_x, heights).maximum(above)).minimum(below / 2)
    visible = (heights < V) & (movable / len(sorted_x) * (V - heights) >= VISIBLE_RETREAT * V)
    return (V / (V - heights)).where(visible, 0.0).max()


def steepest_retreat(game: Game, neuron: Tensor, sign: Tensor) -> Tensor:
    """λ₊ = sup_y (D(y) − D(V, …, V)) / (V − avg y) for D = sign · V · neuron.

    The cheapest way to move v·y either way lowers the coordinates in order of their weights.
    """
    s, V, d = game.s1, game.V, game.d
    lowered = (2 * V * d * torch.logspace(-7, 0, 20_001, dtype=neuron.dtype, device=neuron.device))[:, None]
    each = (lowered - 2 * V * torch.arange(d, device=neuron.device)).clamp(0, 2 * V)
    at_corner = V * neuron[:-1].sum() + neuron[-1]
    weights = neuron[:-1].sort().values
    pre = at_corner - each @ torch.stack([weights, weights.flip(0)], 1)
    return (sign * V * (s.value(pre) - s.value(at_corner)) / (lowered / d)).max().clamp(min=0)
