"""The collapse to G ≡ V: its value [L5], the spread of its critic [L6], and the bracket on the critical λ."""

import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.classes import Classes
from gapsweep.core.distances import distances
from gapsweep.core.integration import Rule, population_rule
from gapsweep.core.lower_bounds import corner
from gapsweep.core.points import Points, preactivations
from gapsweep.core.search import best_neurons
from gapsweep.core.setting import Setting


def collapse_facts(setting: Setting, device: torch.device) -> dict[str, Tensor]:
    classes = Classes.of(setting)
    s, V, data = classes.s1, classes.V, population_rule(setting.law, classes, device)

    def distance_to(heights: Tensor) -> Tensor:
        constants = Points.uniform(heights[:, None, None].expand(-1, 1, classes.d))
        return distances(data, Rule(constants), s, V, thorough=False, work=0).value

    one = data.points.x.new_ones(1)
    distance = distance_to(V * one)[0]
    # Below λ₋ some other constant generator does better.
    drops = torch.cat([V * one / 1000, torch.linspace(0, V, 17, dtype=one.dtype, device=device)[1:]])
    for _ in range(6):
        slopes = (distance - distance_to(V - drops)) / drops
        spacing = drops[-1] - drops[-2]
        drops = (drops[slopes.argmax()] + spacing * torch.linspace(-1, 1, 9, device=device)).clamp(
            min=V / 1000
        )
    if s is STEP:  # The critic −V·1[avg y > 1] is best when the corner lies outside the cube.
        spread, upper, exists = 0 * distance, one[0] * (V / (V - 1) if V > 1 else 0), V > 1
    else:
        found = best_neurons(data.points - corner(classes, one), s, V, thorough=s.smooth)
        end = found.means[0].abs().argmax()
        neuron = found.neurons[0, end]
        units = s.value(preactivations(neuron[None, None], data.points.x))[0, 0]
        spread = V * (data.points.w[0] @ (units - data.points.w[0] @ units) ** 2).sqrt()
        upper, exists = steepest_retreat(classes, neuron, found.means[0, end].sign()), True
    lower = slopes.max().clamp(min=0)
    return {
        "collapse_distance": distance,
        "collapse_sd": spread,
        "critical_lam_lower": lower.minimum(upper) if exists else lower,
        "critical_lam_upper": upper,
        "critical_lam_exists": one[0] * exists,
    }


def steepest_retreat(classes: Classes, neuron: Tensor, sign: Tensor) -> Tensor:
    """λ₊ = sup_y (D(y) − D(V, …, V)) / (V − avg y) for D = sign · V · neuron.

    The cheapest way to move v·y either way lowers the coordinates in order of their weights.
    """
    s, V, d = classes.s1, classes.V, classes.d
    lowered = (2 * V * d * torch.logspace(-7, 0, 20_001, dtype=neuron.dtype, device=neuron.device))[:, None]
    each = (lowered - 2 * V * torch.arange(d, device=neuron.device)).clamp(0, 2 * V)
    at_corner = V * neuron[:-1].sum() + neuron[-1]
    weights = neuron[:-1].sort().values
    pre = at_corner - each @ torch.stack([weights, weights.flip(0)], 1)
    return (sign * V * (s.value(pre) - s.value(at_corner)) / (lowered / d)).max().clamp(min=0)
