"""Damped Gauss-Newton steps on a smoothed objective, accepted or rejected per generator.

The loss is τ ln Σ_j 2 cosh(r_j / τ) plus a smooth term, both of which a `LocalModel` supplies. No step
waits for a value from the device.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from gapsweep.core.aligned import LANES
from gapsweep.core.tuning.options import Damping
from gapsweep.solvers.minimax.budgets import Budgets, Step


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
    basis: Tensor | None = None
    """If given, the others are by a few coordinates instead, whose derivatives by the weights these are."""

    def narrowed(self) -> Slopes:
        """The same slopes, with their own rows as the coordinates if those are far fewer than the weights."""
        parts = [part for part in self[:3] if part is not None]
        sizes, weights = [part.shape[1] for part in parts], self.jacobian.shape[2]
        if self.basis is not None or 1.5 * sum(sizes) > weights:
            return self
        idle = self.gradient.new_zeros(len(self.gradient), -sum(sizes) % LANES, weights)
        basis = torch.cat([*parts, idle], 1)
        identity = torch.eye(sum(sizes), basis.shape[1], dtype=basis.dtype, device=basis.device)
        jacobian, gradient, *root = identity.expand(len(basis), -1, -1).split(sizes, 1)
        return Slopes(jacobian, gradient, root[0] if root else None, basis)


class LocalModel(Protocol):
    """An objective as the steps see it, for R generators."""

    V: float
    two_sided: bool
    """Whether −r competes in the maximum as well as r."""
    start: list[Tensor]
    """Blocks (R, rows, columns) of weights, each row within the budget: hidden, output, then any others."""

    def evaluate(self, blocks: list[Tensor]) -> Pass: ...

    def derivatives(self, work: Any) -> Slopes: ...


def temperature_for(residuals: Tensor, sharpness: float, rule: Damping) -> Tensor:
    """τ follows the largest residual. Near a collapse that cannot shrink, yet τ must still end small."""
    return residuals.abs().amax(1).clamp(1e-7, rule.widest / sharpness) / sharpness


class Descent:
    def __init__(self, model: LocalModel, residuals: Tensor, rule: Damping) -> None:
        """`residuals` are the true ones at the start. Matching them cancels most of a coarse rule's error."""
        self.model, self.rule, self.budgets = model, rule, Budgets(model.start, model.V)
        self.lengths = residuals.new_tensor(rule.lengths)
        self.shares = self.budgets.shares(model.start)
        self.offsets = residuals - model.evaluate(model.start).residuals

    def evaluate(self, shares: Tensor) -> Pass:
        residuals, smooth, work = self.model.evaluate(self.budgets.blocks(shares))
        return Pass(self.offsets + residuals, smooth, work)

    def smoothed(
        self, residuals: Tensor, smooth: Tensor, temperature: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The loss (R,), and the softmax's masses (R, signs, J) and their total."""
        signed = torch.stack([residuals, -residuals], 1) if self.model.two_sided else residuals[:, None]
        top = signed.amax((1, 2))
        exponent = (signed - top[:, None, None]).div_(temperature[:, None, None])
        mass = exponent.clamp_(min=-25).exp_()  # The clamp keeps clear of denormal numbers, which are slow.
        total = mass.sum((1, 2))
        return (top + smooth).addcmul_(temperature, total.log()), mass, total

    def run(self, sharpnesses: Sequence[float], damping: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
        """One step for each ratio max|r| / τ. Gives the weights, the damping and each residual's weight.

        With p the softmax of ±r / τ and J (R, J, P) the residuals' Jacobian, a step solves (H + μ/M) δ = −g
        for g = Jᵀp + ∇smooth and H = Jᵀ (diag |p| − p pᵀ) J / τ, where μ (R,) is the damping and M the
        budgets' metric. This is Levenberg and Marquardt's method, with a line search and a second-order
        correction.
        """
        shares = self.shares
        residuals, smooth, work = self.evaluate(shares)
        slopes = self.model.derivatives(work).narrowed()
        for remaining, sharpness in zip(range(len(sharpnesses))[::-1], sharpnesses, strict=True):
            jacobian = slopes.jacobian
            temperature = temperature_for(residuals, sharpness, self.rule)
            loss, mass, total = self.smoothed(residuals, smooth, temperature)
            weights, share = self.softmax(mass, total)
            pull = torch.bmm(weights[:, None], jacobian)
            gradient = pull + slopes.gradient
            # The softmax's curvature is Jᵀ (diag(share) − weights weightsᵀ) J / τ, which is weightedᵀ J.
            weighted = jacobian * (share / temperature[:, None])[..., None]
            weighted.addcmul_((weights / temperature[:, None])[..., None], pull, value=-1)
            curvature = torch.bmm(weighted.mT, jacobian)
            if slopes.root is not None:
                curvature.baddbmm_(slopes.root.mT, slopes.root)
            step = Step(self.budgets, shares, gradient, curvature, slopes.basis, damping)

            # The valleys are narrow and curved: a second solve cancels the first step's bend.
            solved = step.solve(gradient)
            move = step.move(solved)
            length = self.best_length(residuals, move, slopes, temperature)
            solved, move = solved * length, move * length
            bend = (
                self.evaluate(step.taken(solved)).residuals - residuals - torch.bmm(move, jacobian.mT)[:, 0]
            )
            trial = step.taken(step.solve(torch.baddbmm(gradient * length, bend[:, None], weighted)))

            at = self.evaluate(trial)
            gain = loss - self.smoothed(at.residuals, at.smooth, temperature)[0]
            accept, good = gain > 0, gain > -self.rule.good_gain * (gradient * move).sum((1, 2))
            damping = damping * torch.where(
                good, self.rule.after_good, torch.where(accept, 1.0, self.rule.after_rejected)
            )
            damping = (damping * length[:, 0, 0].rsqrt()).clamp(*self.rule.limits)
            # A blend by 0 or 1 is exact, and faster than `where`.
            keep = accept[:, None, None].to(shares.dtype)
            shares = shares.lerp(trial, keep)
            residuals = at.residuals.where(accept[:, None], residuals)
            smooth = at.smooth.where(accept, smooth)
            if remaining:
                renewed = zip(slopes, self.model.derivatives(at.work).narrowed(), strict=True)
                slopes = Slopes(*(None if old is None else old.lerp(new, keep) for old, new in renewed))  # type: ignore[arg-type]
        weights, _ = self.softmax(*self.smoothed(residuals, smooth, temperature)[1:])
        return self.budgets.blocks(shares), damping, weights

    def best_length(self, residuals: Tensor, move: Tensor, slopes: Slopes, temperature: Tensor) -> Tensor:
        """The share (R, 1, 1) of a move that is best for the linearised residuals.

        A critic with no weight adds no curvature, so a Newton step runs past the point where it takes over.
        """
        lengths = self.lengths
        trials = residuals[:, None].addcmul(lengths[:, None], torch.bmm(move, slopes.jacobian.mT))
        smooth = (slopes.gradient * move).sum(2) * lengths
        losses = self.smoothed(
            trials.flatten(0, 1), smooth.flatten(), temperature.repeat_interleave(len(lengths))
        )[0]
        return lengths[losses.view_as(smooth).argmin(1)][:, None, None]

    def softmax(self, mass: Tensor, total: Tensor) -> tuple[Tensor, Tensor]:
        """Each residual's signed weight (R, J), and its share."""
        up, *down = (mass / total[:, None, None]).unbind(1)
        return (up - down[0], up + down[0]) if down else (up, up)
