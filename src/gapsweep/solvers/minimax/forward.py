"""A generator's output on a set of noise points, and its derivatives by the generator's weights."""

from functools import cached_property

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.aligned import LANES, product
from gapsweep.core.networks import hidden_layer
from gapsweep.core.points import Points, with_ones


class Inputs:
    """What stays the same from step to step."""

    def __init__(self, s2: Activation, noise: Points) -> None:
        self.s2, self.z, self.w = s2, noise.x, noise.w
        self.weighted = (with_ones(noise.x) * noise.w[..., None]).mT.contiguous()


class Forward:
    """Derivatives are by the P hidden and output weights, padded to whole lanes."""

    def __init__(self, inputs: Inputs, hidden: Tensor, output: Tensor) -> None:
        self.inputs, self.hidden, self.output = inputs, hidden, output
        self.pre, self.units = hidden_layer(inputs.s2, hidden, inputs.z)
        self.y = torch.baddbmm(output[..., -1:], output[..., :-1], self.units)
        """(R, d, N)."""

    @property
    def size(self) -> int:
        """P, before padding."""
        return self.hidden[0].numel() + self.output[0].numel()

    @cached_property
    def features(self) -> Tensor:
        """(R, F, N): the factors of ∂y/∂weights that vary from point to point."""
        slopes, w = self.inputs.s2.slope(self.pre, self.units), self.inputs.w[:, None]
        if self.output.shape[1] == 1:
            slopes = slopes * self.output[..., :-1].mT
        inner = (slopes[:, :, None] * self.inputs.weighted[:, None]).flatten(1, 2)
        idle = torch.zeros_like(w).expand(-1, -(inner.shape[1] + self.output.shape[2]) % LANES, -1)
        return torch.cat([inner, self.units * w, w, idle], 1)

    def along(self, rates: Tensor, directions: Tensor) -> Tensor:
        """∂ Σ_i w_i rates[j, i] directions[j]·y_i as (R, J, P), for rates (R, J, N), directions (R, J, d)."""
        if rates.is_contiguous():
            return self.chain(rates @ self.features.mT, directions)
        return self.chain((self.features @ rates.mT).mT, directions)  # Two transposed factors are slow.

    def at_points(self, directions: Tensor) -> Tensor:
        """∂ w_i directions[i]·y_i as (R, N, P), for directions (R, N, d)."""
        return self.chain(self.features.mT, directions)

    def of_mean(self, factor: Tensor) -> Tensor:
        """∂ factor · Σ_i w_i avg(y_i) as (R, 1, P)."""
        d = self.output.shape[1]
        return self.chain(self.features.sum(2)[:, None], (factor / d)[:, None, None].expand(-1, 1, d))

    def chain(self, moments: Tensor, directions: Tensor) -> Tensor:
        if self.output.shape[1] == 1:
            return moments * directions
        count = self.hidden[0].numel()
        inner, last = moments[..., :count], moments[..., count : count + self.output.shape[2]]
        inner = (
            inner.unflatten(2, self.hidden.shape[1:]) * product(directions, self.output[..., :-1])[..., None]
        )
        parts = [inner.flatten(2), (directions[..., None] * last[:, :, None]).flatten(2)]
        return torch.cat([*parts, last.new_zeros(*last.shape[:2], -self.size % LANES)], 2)
