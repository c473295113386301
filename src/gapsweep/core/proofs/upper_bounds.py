"""Closed-form limits on how well any discriminator can tell two point sets apart."""

import math

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.points import Points


def by_expansion(p: Points, q: Points, s: Activation, V: float) -> Tensor:
    """A bound (B,) on any neuron's difference in mean, by expanding s about each set's centre."""
    bound = s.lipschitz * V * (p.centre() - q.centre()).abs().amax(1)
    curvature = s.curvature if s.smooth else math.inf
    for points in (p, q):
        variance = Points((points.x - points.centre()[:, None]) ** 2, points.w).centre().amax(1)
        spread = s.lipschitz * V * variance.sqrt() / (1 + s.monotone)
        bound = bound + spread.fmin(curvature * V * V * variance / 2)
    return bound.fmin(torch.ones_like(bound))  # An infinite constant can leave NaN.
