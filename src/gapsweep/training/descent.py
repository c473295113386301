"""Damped Gauss-Newton steps on a smoothed objective, accepted or rejected per generator.

The loss is τ ln Σ_j 2 cosh(r_j / τ) plus a smooth term, both of which a `Model` supplies. Each row of weights
is V (π⁺ − π⁻) with (π⁺, π⁻) on a simplex, and steps are taken in √π, so that no projection is needed.
"""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from gapsweep.core.aligned import LANES

SHARE_FLOOR = 1e-9
"""A share of the budget never falls below this, so that a weight at zero can grow again."""


class Pass(NamedTuple):
    """One evaluation of a model."""

    residuals: Tensor
    """(R, J)."""
    smooth: Tensor
    """(R,)."""
    work: Any
    """Whatever the model wants back for its derivatives."""


class Slopes(NamedTuple):
    """Derivatives by the P weights, which are padded to whole lanes."""

    jacobian: Tensor
    """Of the residuals, (R, J, P)."""
    gradient: Tensor
    """Of the smooth term, (R, 1, P)."""
    root: Tensor | None = None
    """(R, E, P): the smooth term's curvature is taken to be rootᵀ root."""


class Model(Protocol):
    """An objective as the steps see it, for R generators."""

    V: float
    two_sided: bool
    """Whether −r competes in the maximum as well as r."""
    start: list[Tensor]
    """Blocks (R, rows, columns) of weights, each row within the budget: hidden, output, then any others."""

    def evaluate(self, blocks: list[Tensor]) -> Pass: ...

    def derivatives(self, work: Any) -> Slopes: ...


def temperature_for(residuals: Tensor, sharpness: float) -> Tensor:
    """τ follows the largest residual. Near a collapse that cannot shrink, yet τ must still end small."""
    return residuals.abs().amax(1).clamp(1e-7, 0.3 / sharpness) / sharpness


class Descent:
    def __init__(self, model: Model, residuals: Tensor) -> None:
        """`residuals` are the true ones at the start. Matching them cancels most of a coarse rule's error."""
        self.model = model
        self.shapes = [block.shape[1:] for block in model.start]
        self.sizes = [shape.numel() for shape in self.shapes]
        # Idle weights, in a row of their own, pad every matrix: see `core.aligned`.
        self.idle = -sum(self.sizes) % LANES
        lengths = torch.tensor([columns for rows, columns in self.shapes for _ in range(rows)] + [self.idle])
        row = torch.repeat_interleave(lengths).to(residuals.device)
        self.same_row = (row[:, None] == row).to(residuals.dtype)
        self.sides = residuals.new_tensor([[1.0], [-1.0]])
        self.signs = self.sides if model.two_sided else self.sides[:1]
        weights = torch.cat([block.flatten(1) for block in model.start], 1)[:, None] / model.V
        weights = torch.nn.functional.pad(weights, (0, self.idle))
        slack = (1 - self.row_sums(weights.abs())).clamp(min=0) / (2 * self.same_row.sum(0))
        self.shares = self.normalised((self.sides * weights).clamp(min=0) + slack)
        self.offsets = residuals - model.evaluate(model.start).residuals

    def row_sums(self, values: Tensor) -> Tensor:
        """Sums of (R, S, P) over S and over each row of weights, repeated along the row: (R, 1, P)."""
        return values.sum(1, keepdim=True) @ self.same_row.expand(len(values), -1, -1)

    def normalised(self, shares: Tensor) -> Tensor:
        shares = shares.clamp(min=SHARE_FLOOR)
        return shares / self.row_sums(shares)

    def blocks(self, shares: Tensor) -> list[Tensor]:
        parts = (self.model.V * (shares[:, 0] - shares[:, 1])).split([*self.sizes, self.idle], 1)
        return [part.unflatten(1, shape) for part, shape in zip(parts, self.shapes, strict=False)]

    def evaluate(self, shares: Tensor) -> Pass:
        residuals, smooth, work = self.model.evaluate(self.blocks(shares))
        return Pass(self.offsets + residuals, smooth, work)

    def smoothed(self, residuals: Tensor, smooth: Tensor, temperature: Tensor) -> tuple[Tensor, Tensor]:
        """The loss (R,), and the softmax weights (R, signs, J)."""
        signed = self.signs * residuals[:, None]
        top = signed.amax((1, 2))
        exponent = (signed - top[:, None, None]) / temperature[:, None, None]
        mass = exponent.clamp_(min=-25).exp_()  # The clamp keeps clear of denormal numbers, which are slow.
        total = mass.sum((1, 2))
        return top + temperature * total.log() + smooth, mass / total[:, None, None]

    def run(self, sharpnesses: list[float], damping: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        """One step for each ratio max|r| / τ. Gives the weights, the damping and each residual's weight."""
        shares = self.shares
        residuals, smooth, work = self.evaluate(shares)
        slopes = self.model.derivatives(work)
        for sharpness in sharpnesses:
            jacobian = slopes.jacobian
            temperature = temperature_for(residuals, sharpness)
            loss, mass = self.smoothed(residuals, smooth, temperature)
            weights = (self.signs * mass).sum(1)
            pull = weights[:, None] @ jacobian
            gradient = pull + slopes.gradient
            weighted = jacobian * (mass.sum(1) / temperature[:, None])[..., None]
            curvature = (weighted.mT @ jacobian).addcmul_(pull.mT, pull / -temperature[:, None, None])
            if slopes.root is not None:
                curvature.baddbmm_(slopes.root.mT, slopes.root)
            step = Step(self, shares, gradient, curvature, damping)

            # The valleys are narrow and curved: a second solve cancels the first step's bend.
            trial, linear = step.against(gradient)
            bend = self.evaluate(trial).residuals - residuals - (linear @ jacobian.mT)[:, 0]
            along = (weights * bend).sum(1) / temperature
            trial, _ = step.against(gradient + bend[:, None] @ weighted - along[:, None, None] * pull)

            at = self.evaluate(trial)
            gain = loss - self.smoothed(at.residuals, at.smooth, temperature)[0]
            accept, good = gain > 0, gain > -0.25 * (gradient * linear).sum((1, 2))
            damping = damping * torch.where(good, 0.33, torch.where(accept, 1.0, 4.0))
            damping = damping.clamp(1e-9, 1e6)
            keep = accept[:, None, None]
            shares = trial.where(keep, shares)
            renewed = zip(self.model.derivatives(at.work), slopes, strict=True)
            slopes = Slopes(*(None if new is None else new.where(keep, old) for new, old in renewed))  # type: ignore[arg-type]
            residuals, smooth = at.residuals.where(keep[:, 0], residuals), at.smooth.where(accept, smooth)
        mass = self.smoothed(residuals, smooth, temperature)[1]
        return self.blocks(shares), damping, (self.signs * mass).sum(1)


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
