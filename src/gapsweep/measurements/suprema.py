"""Suprema of signed sums over a class: the stuff of Rademacher complexities and uniform deviations."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.points import (
    Points,
    chunks,
)
from gapsweep.core.search.select import search_for


def signed(x: Tensor, draws: int, rng: np.random.Generator) -> Iterator[Points]:
    """The sample x (n, d) under `draws` sign vectors τ, a few at a time, as the weights 2τ/n of (22)."""
    if x.shape[1] == 1:
        x = x.sort(0).values  # The searches on a line sort far faster what is already in order.
    for part in chunks(draws, x.numel() // 8 + 16, x.device):
        signs = x.new_tensor(np.where(rng.random((len(range(draws)[part]), len(x))) < 0.5, 2, -2))
        yield Points(x.expand(len(signs), -1, -1), signs / len(x))


def neuron_extremes(points: Points, s: Activation, V: float) -> Tensor:
    """The largest and the smallest Σ w f over neurons f, (B, 2)."""
    return search_for(s, V, points.dim).extremes(points).means


def suprema(extremes: Tensor, points: Points, V: float) -> tuple[Tensor, Tensor, Tensor]:
    """Suprema over the outer ℓ1 ball: of the neurons as they are, less 1/2, and with a bias beside them."""
    total, plain = points.w.sum(1), extremes.abs().amax(1)
    return V * plain, V * (extremes - total[:, None] / 2).abs().amax(1), V * plain.maximum(total.abs())
