"""Damped Gauss-Newton steps on the smoothed objective, accepted or rejected per generator.

The loss is τ ln Σ_j 2 cosh(r_j / τ) − λ Q avg(G), where r_j = target_j − V · Q f_j(G) over a working set
of neurons. Each row of weights is V (π⁺ − π⁻) with (π⁺, π⁻) on a simplex, and steps are taken in √π, so that
no projection is needed.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.aligned import LANES, product
from gapsweep.core.networks import Generator
from gapsweep.core.points import Points, preactivations, weighted_sum, with_ones

SHARE_FLOOR = 1e-9
"""A share of the budget never falls below this, so that a weight at zero can grow again."""


@dataclass(frozen=True)
class Surrogate:
    """The objective as the steps see it, for R generators."""

    s1: Activation
    s2: Activation
    V: float
    lam: Tensor
    """(R,)."""
    noise: Points
    neurons: Tensor
    """(R, J, d+1)."""
    residuals: Tensor
    """(R, J): the true r at the start. Matching it there cancels most of the coarse rule's error."""


def temperature_for(residuals: Tensor, sharpness: float) -> Tensor:
    """τ follows the largest residual. Near a collapse that cannot shrink, yet τ must still end small."""
    return residuals.abs().amax(1).clamp(1e-7, 0.3 / sharpness) / sharpness


class Pass(NamedTuple):
    """One evaluation of the surrogate."""

    hidden_pre: Tensor
    hidden_units: Tensor
    pre: Tensor
    units: Tensor
    residuals: Tensor
    mean: Tensor


class Descent:
    def __init__(self, model: Surrogate, generator: Generator) -> None:
        self.model = model
        self.shapes = generator.hidden.shape[1:], generator.output.shape[1:]
        self.sizes = [shape.numel() for shape in self.shapes]
        rows = [torch.arange(shape[0]).repeat_interleave(shape[1]) for shape in self.shapes]
        # Idle weights, in a row of their own, pad every matrix: see `core.aligned`.
        self.idle = -sum(self.sizes) % LANES
        row = torch.cat([rows[0], rows[1] + self.shapes[0][0], torch.full((self.idle,), -1)]).to(
            generator.hidden.device
        )
        self.same_row = (row[:, None] == row).to(generator.hidden.dtype)
        self.sides = generator.hidden.new_tensor([[1.0], [-1.0]])
        self.weighted_noise = (with_ones(model.noise.x) * model.noise.w[..., None]).mT.contiguous()
        weights = torch.cat([generator.hidden.flatten(1), generator.output.flatten(1)], 1)[:, None] / model.V
        weights = torch.nn.functional.pad(weights, (0, self.idle))
        slack = (1 - self.row_sums(weights.abs())).clamp(min=0) / (2 * self.same_row.sum(0))
        self.shares = self.normalised((self.sides * weights).clamp(min=0) + slack)
        self.targets = torch.zeros_like(model.residuals)
        self.targets = model.residuals - self.evaluate(generator).residuals

    def row_sums(self, values: Tensor) -> Tensor:
        """Sums of (R, S, P) over S and over each row of weights, repeated along the row: (R, 1, P)."""
        return values.sum(1, keepdim=True) @ self.same_row.expand(len(values), -1, -1)

    def normalised(self, shares: Tensor) -> Tensor:
        shares = shares.clamp(min=SHARE_FLOOR)
        return shares / self.row_sums(shares)

    def generator(self, shares: Tensor) -> Generator:
        parts = (self.model.V * (shares[:, 0] - shares[:, 1])).split([*self.sizes, self.idle], 1)[:2]
        return Generator(*(part.unflatten(1, shape) for part, shape in zip(parts, self.shapes, strict=True)))

    def evaluate(self, generator: Generator) -> Pass:
        model = self.model
        hidden_pre = preactivations(generator.hidden, model.noise.x)
        hidden_units = model.s2.value(hidden_pre)
        y = torch.baddbmm(generator.output[..., -1:], generator.output[..., :-1], hidden_units)
        pre = preactivations(model.neurons, y.mT)
        units = model.s1.value(pre)
        residuals = self.targets.sub(weighted_sum(units, model.noise.w), alpha=model.V)
        return Pass(hidden_pre, hidden_units, pre, units, residuals, (y.mean(1) * model.noise.w).sum(1))

    def smoothed(self, residuals: Tensor, mean: Tensor, temperature: Tensor) -> tuple[Tensor, Tensor]:
        """The loss (R,), and the softmax weights (R, 2, J) of +r and −r."""
        top = residuals.abs().amax(1)
        exponent = (self.sides * residuals[:, None] - top[:, None, None]) / temperature[:, None, None]
        mass = exponent.clamp_(min=-25).exp_()  # The clamp keeps clear of denormal numbers, which are slow.
        total = mass.sum((1, 2))
        return top + temperature * total.log() - self.model.lam * mean, mass / total[:, None, None]

    def derivatives(self, generator: Generator, at: Pass) -> tuple[Tensor, Tensor]:
        """∂r/∂weights (R, J, P) and ∂(Q avg G)/∂weights (R, P)."""
        model = self.model
        outer = generator.output[..., :-1]
        d, width = outer.shape[1:]
        hidden_slopes = model.s2.slope(at.hidden_pre, at.hidden_units)
        w = model.noise.w[:, None]
        if d == 1:
            hidden_slopes = hidden_slopes * outer.mT
        inner = (hidden_slopes[:, :, None] * self.weighted_noise[:, None]).flatten(1, 2)
        idle = torch.zeros_like(w).expand(-1, -(self.sizes[0] + width + 1) % LANES, -1)
        features = torch.cat([inner, at.hidden_units * w, w, idle], 1)
        moments = model.s1.slope(at.pre, at.units) @ features.mT
        slopes = -model.V * model.neurons[..., :-1]
        if d == 1:
            return moments.mul_(slopes), features.sum(2)

        def chain(moments: Tensor, slopes: Tensor) -> Tensor:
            inner, last, _ = moments.split([self.sizes[0], width + 1, idle.shape[1]], 2)
            inner = inner.unflatten(2, self.shapes[0]) * product(slopes, outer)[..., None]
            parts = [inner.flatten(2), (slopes[..., None] * last[:, :, None]).flatten(2)]
            return torch.cat([*parts, last.new_zeros(*last.shape[:2], self.idle)], 2)

        evenly = torch.full_like(slopes[:, :1], 1 / d)
        return chain(moments, slopes), chain(features.sum(2)[:, None], evenly)[:, 0]

    def run(self, sharpnesses: list[float], damping: Tensor) -> tuple[Generator, Tensor, Tensor]:
        """One step for each ratio max|r| / τ. Gives the generators, the damping and the neurons' weights."""
        lam, shares = self.model.lam[:, None], self.shares
        generator = self.generator(shares)
        at = self.evaluate(generator)
        residuals, mean = at.residuals, at.mean
        jacobian, mean_gradient = self.derivatives(generator, at)
        for sharpness in sharpnesses:
            temperature = temperature_for(residuals, sharpness)
            loss, mass = self.smoothed(residuals, mean, temperature)
            weights = mass[:, 0] - mass[:, 1]
            pull = weights[:, None] @ jacobian
            gradient = pull - (lam * mean_gradient)[:, None]
            weighted = jacobian * (mass.sum(1) / temperature[:, None])[..., None]
            curvature = (weighted.mT @ jacobian).addcmul_(pull.mT, pull / -temperature[:, None, None])
            step = Step(self, shares, gradient, curvature, damping)

            # The valleys are narrow and curved: a second solve cancels the first step's bend.
            trial, linear = step.against(gradient)
            bend = self.evaluate(self.generator(trial)).residuals - residuals - (linear @ jacobian.mT)[:, 0]
            along = (weights * bend).sum(1) / temperature
            trial, _ = step.against(gradient + bend[:, None] @ weighted - along[:, None, None] * pull)

            generator = self.generator(trial)
            at = self.evaluate(generator)
            gain = loss - self.smoothed(at.residuals, at.mean, temperature)[0]
            accept, good = gain > 0, gain > -0.25 * (gradient * linear).sum((1, 2))
            damping = damping * torch.where(good, 0.33, torch.where(accept, 1.0, 4.0))
            damping = damping.clamp(1e-9, 1e6)
            new_jacobian, new_gradient = self.derivatives(generator, at)
            keep = accept[:, None]
            shares = trial.where(keep[..., None], shares)
            jacobian = new_jacobian.where(keep[..., None], jacobian)
            mean_gradient = new_gradient.where(keep, mean_gradient)
            residuals, mean = at.residuals.where(keep, residuals), at.mean.where(accept, mean)
        mass = self.smoothed(residuals, mean, temperature)[1]
        return self.generator(shares), damping, mass[:, 0] - mass[:, 1]


class Step:
    """The damped Newton system in √π, solved in the space of the weights, which is half as large."""

    def __init__(
        self, descent: Descent, shares: Tensor, gradient: Tensor, curvature: Tensor, damping: Tensor
    ) -> None:
        self.descent, self.shares, self.V = descent, shares, descent.model.V
        # The map from √π has curvature of its own, which holds at zero a weight that wants to be there.
        signed = descent.sides * gradient
        own = (signed - descent.row_sums(shares * signed)).abs_()
        self.stiffness = own.mul_(3 * self.V).add_(damping[:, None, None])
        freedom = shares / self.stiffness
        self.lean, self.total = freedom[:, :1] - freedom[:, 1:], descent.row_sums(freedom)
        metric = (self.lean.mT * (self.lean / -self.total)).mul_(descent.same_row)
        metric.diagonal(dim1=1, dim2=2).add_(freedom.sum(1))
        system = (curvature @ metric).mul_(4 * self.V**2)
        system.diagonal(dim1=1, dim2=2).add_(1)
        self.factors, self.pivots, _ = torch.linalg.lu_factor_ex(system)

    def against(self, gradient: Tensor) -> tuple[Tensor, Tensor]:
        """The new shares, and the weights' move to first order."""
        descent = self.descent
        solved = torch.linalg.lu_solve(self.factors, self.pivots, gradient.mT).mT
        level = descent.row_sums(self.lean * solved) / self.total
        change = (level - descent.sides * solved) * (2 * self.V) / self.stiffness
        linear = 2 * self.V * (descent.sides * self.shares * change).sum(1, keepdim=True)
        return descent.normalised(self.shares * (1 + change).square_()), linear
