"""Proved lower bounds on a min-max value: [L4] from any discriminator, and the closed form [L8]."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.branch_and_bound import ROUNDING, cube_simplices, maximum
from gapsweep.core.classes import Classes
from gapsweep.core.compression import INTERPOLATION_ERROR, for_neurons
from gapsweep.core.dictionary import candidates
from gapsweep.core.integration import Rule
from gapsweep.core.points import Points, preactivations

HEIGHT_WORK = 2**13
WITNESS_NEURONS = 16


@dataclass(frozen=True)
class Witness:
    """Discriminators of avg(y) for [L4]: `neurons` (B, J, 2) and `weights` (B, J)."""

    neurons: Tensor
    weights: Tensor

    def lower(self, classes: Classes, data: Rule, lam: Tensor) -> Tensor:
        return from_discriminator(replace(classes, d=1), averaged(data), lam, self.neurons, self.weights)


def averaged(data: Rule) -> Rule:
    return replace(data, points=Points(data.points.x.mean(2, keepdim=True), data.points.w))


def best_witness(classes: Classes, data: Rule, lam: Tensor) -> Witness:
    """Maximise [L4] for one data set by a linear programme on grids. Samples near it can reuse the result."""
    from scipy.optimize import linprog  # slow to import

    s, V = classes.s1, classes.V
    if s is STEP:
        return Witness(lam.new_zeros(len(lam), 1, 2), lam.new_zeros(len(lam), 1))
    neurons = torch.cat([candidates(s, V, 1, 128), candidates(s, V, 1, 64) / 2]).to(lam.device)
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
    return Witness(neurons[used], dense.gather(1, used))


def from_discriminator(classes: Classes, data: Rule, lam: Tensor, neurons: Tensor, weights: Tensor) -> Tensor:
    """P D − max_y (D(y) + λ avg y) for D = V Σ weights · neurons, with weights (B, J) in the unit ℓ1 ball."""
    s, V, d = classes.s1, classes.V, classes.d
    if s is STEP:
        return torch.full_like(lam, -torch.inf)
    weights = V * weights / weights.abs().sum(1, keepdim=True).clamp(min=1)
    on_data = (for_neurons(data.points, s, V).expand(len(lam)).means(s, neurons) * weights).sum(1)
    at_corner = (corner(classes, lam).means(s, neurons) * weights).sum(1) + lam * V
    # Away from the corner, a coordinate helps only by as much as D can outrun the penalty along it.
    steepness = s.lipschitz * (weights[..., None] * neurons[..., :-1]).abs().sum(1)
    height = at_corner + 2 * V * (steepness - lam[:, None] / d).clamp(min=0).sum(1)
    if d <= 2:
        linear = (lam / d)[:, None].expand(-1, d)
        cube = cube_simplices(d, V, lam)
        height = height.minimum(
            maximum(s, neurons, weights, cube, at_corner, 1e-9, HEIGHT_WORK * d**2, linear).upper
        )
    return on_data - height - data.slack - V * INTERPOLATION_ERROR - ROUNDING


def corner(classes: Classes, like: Tensor) -> Points:
    """The point mass at (V, …, V), once for each row of `like`."""
    return Points.uniform(like.new_full((len(like), 1, classes.d), classes.V))


def from_mean(classes: Classes, mean: Tensor, lam: Tensor) -> Tensor:
    """[L8] where it applies, given the data's mean; elsewhere what D = 0 gives."""
    s, V = classes.s1, classes.V
    applies = lam <= s.lipschitz * V * V if s.smooth else (lam <= 1) & (V >= 1)
    return (-lam * V).maximum((-lam * mean - s.cubic * V * lam**3).where(applies, -torch.inf)) - ROUNDING
