"""What a network is paid on a set of points: Σ_i w_i ℓ_i(u(x_i))."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.aligned import product
from gapsweep.core.networks import Network, project_l1
from gapsweep.core.objectives import Curve, Objective
from gapsweep.core.points import Points, chunks, preactivations


@dataclass(frozen=True)
class Payoff(ABC):
    """Each method takes the heads' values u, (B, H, N)."""

    points: Points

    @abstractmethod
    def terms(self, u: Tensor) -> Tensor:
        """ℓ, as (B, any, N)."""

    @abstractmethod
    def slopes(self, u: Tensor) -> Tensor:
        """∂ℓ/∂u, as (B, H, N)."""

    @abstractmethod
    def stiffness(self, u: Tensor) -> Tensor:
        """−∂²ℓ/∂u², as (B, H, H, N)."""

    def __getitem__(self, rows: slice | Tensor) -> Self:
        return replace(self, points=self.points[rows])

    def heads(self, s: Activation, network: Network) -> Tensor:
        return network.push(s, self.points).x.mT

    def value(self, u: Tensor) -> Tensor:
        return (self.terms(u).sum(1) * self.points.w).sum(1)

    def gradient(self, u: Tensor) -> Tensor:
        """The signed weights (B, H, N) under which a neuron's mean is the payoff's slope towards it."""
        return self.slopes(u) * self.points.w[:, None]

    def signed_sets(self, by_point: Tensor) -> Points:
        """One set for each problem and head."""
        return Points(self.points.x.repeat_interleave(by_point.shape[1], 0), by_point.flatten(0, 1))

    def moments(self, s: Activation, neurons: Tensor, by_point: Tensor) -> Tensor:
        """The gradient-weighted means (B, H, J+1) of the neurons (B, J, d+1), then of the constant 1."""
        x, count = self.points.x, neurons.shape[1]
        total = by_point.new_zeros(*by_point.shape[:2], count)
        for part in chunks(self.points.size, count, x.device):
            for rows in chunks(len(x), count * x[:, part].shape[1], x.device):
                units = s.value(preactivations(neurons[rows], x[rows, part]))
                total[rows] += by_point[rows, :, part] @ units.mT
        return torch.cat([total, by_point.sum(2, keepdim=True)], 2)


@dataclass(frozen=True)
class DiscriminatorPayoff(Payoff):
    """P α(u) + P' β(u), with P's `real` points first. Several heads are separate discriminators."""

    objective: Objective
    real: int

    @staticmethod
    def between(objective: Objective, data: Points, law: Points) -> DiscriminatorPayoff:
        data = data.expand(len(law))
        return DiscriminatorPayoff(
            Points(torch.cat([data.x, law.x], 1), torch.cat([data.w, law.w], 1)), objective, data.size
        )

    @property
    def generated(self) -> Points:
        return Points(self.points.x[:, self.real :], self.points.w[:, self.real :])

    def by_side(self, u: Tensor, function: Callable[[Curve], Callable[[Tensor], Tensor]]) -> Tensor:
        real, generated = function(self.objective.real), function(self.objective.generated)
        return torch.cat([real(u[..., : self.real]), generated(u[..., self.real :])], -1)

    def terms(self, u: Tensor) -> Tensor:
        return self.by_side(u, lambda curve: curve.value)

    def slopes(self, u: Tensor) -> Tensor:
        return self.by_side(u, lambda curve: curve.slope)

    def stiffness(self, u: Tensor) -> Tensor:
        return -self.by_side(u, lambda curve: curve.bend)[:, None]


def mirrored(s: Activation, V: float, neurons: Tensor) -> Tensor:
    """The neurons 1 − f, or the nearest within the budget. A bias is not free, so these are worth having."""
    images = -neurons
    images[..., -1] += sum(s.kinks)
    return project_l1(images, V)


def features(s: Activation, neurons: Tensor, x: Tensor) -> Tensor:
    """The neurons' values and then the constant 1, as (B, J+1, N)."""
    return torch.nn.functional.pad(s.value(preactivations(neurons, x)), (0, 0, 0, 1), value=1.0)


def curvature(payoff: Payoff, u: Tensor, units: Tensor) -> Tensor:
    """−∂²payoff/∂output², as (B, H·J, H·J), for each head's own units (B, H, J, N)."""
    weighted = (payoff.stiffness(u) * payoff.points.w[:, None, None])[:, :, :, None] * units[:, None]
    return product(weighted.flatten(2, 3), units.mT).mT.flatten(1, 2)
