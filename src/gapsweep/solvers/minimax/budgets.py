"""Steps that keep every row of weights within its budget.

Each row is V (π⁺ − π⁻) with (π⁺, π⁻) on a simplex. Steps are taken in √π, so that no projection is needed.
"""

import torch
from torch import Tensor

from gapsweep.core.aligned import LANES

SHARE_FLOOR = 1e-9
"""A share of the budget never falls below this, so that a weight at zero can grow again."""
FEW_WEIGHTS = 64
"""Up to this many, one product sums the rows faster than a pass over each block."""


class Budgets:
    """The layout of P weights in blocks of rows. Shares π are (R, 2, P)."""

    def __init__(self, blocks: list[Tensor], V: float) -> None:
        self.V, self.count = V, len(blocks)
        self.shapes = [(block.shape[1], block.shape[2]) for block in blocks]
        # Idle weights, in a row of their own, pad every matrix: see `core.aligned`.
        self.idle = -sum(rows * columns for rows, columns in self.shapes) % LANES
        self.shapes += [(1, self.idle)] * (self.idle > 0)
        self.sizes = [rows * columns for rows, columns in self.shapes]
        self.sides = blocks[0].new_tensor([[1.0], [-1.0]])
        self.same_row: Tensor | None = None
        if sum(self.sizes) <= FEW_WEIGHTS:
            self.same_row = self.row_sums(self.sides.new_ones(1, sum(self.sizes)).diag_embed())

    def split(self, values: Tensor) -> list[Tensor]:
        parts = zip(values.split(self.sizes, -1), self.shapes, strict=True)
        return [part.unflatten(-1, shape) for part, shape in parts]

    def row_sums(self, values: Tensor) -> Tensor:
        """Sums of (R, S, P) over each row of weights, repeated along the row."""
        if self.same_row is not None:
            return torch.bmm(values, self.same_row.expand(len(values), -1, -1))
        sums = values.new_empty(values.shape)
        for block, target in zip(self.split(values), self.split(sums), strict=True):
            target.copy_(block.sum(3, keepdim=True))
        return sums

    def totals(self, values: Tensor) -> Tensor:
        """Row sums of (R, 2, P) over both signs, as (R, 1, P)."""
        return self.row_sums(values[:, :1] + values[:, 1:])

    def normalised(self, shares: Tensor) -> Tensor:
        # A singular system must give a step that is merely bad, since a NaN would outlive its rejection.
        shares = shares.nan_to_num_(1.0).clamp_(SHARE_FLOOR, 1e20)
        return shares.div_(self.totals(shares))

    def shares(self, blocks: list[Tensor]) -> Tensor:
        weights = torch.cat([block.flatten(1) for block in blocks], 1)[:, None] / self.V
        weights = torch.nn.functional.pad(weights, (0, self.idle))
        slack = (1 - self.row_sums(weights.abs())).clamp(min=0) / self.row_sums(torch.ones_like(weights))
        return self.normalised((self.sides * weights).clamp(min=0) + slack / 2)

    def blocks(self, shares: Tensor) -> list[Tensor]:
        return self.split((shares[:, 0] - shares[:, 1]).mul_(self.V))[: self.count]


class Step:
    """The damped Newton system in √π, for a gradient and a curvature by E coordinates.

    These are the weights, unless a `basis` (R, E, P) gives their derivatives by the weights. Either way the
    system is E × E: with M the damped metric, (I + Bᵀ H B M) Bᵀ = Bᵀ (I + H B M Bᵀ).
    """

    def __init__(
        self,
        budgets: Budgets,
        shares: Tensor,
        gradient: Tensor,
        curvature: Tensor,
        basis: Tensor | None,
        damping: Tensor,
    ) -> None:
        self.budgets, self.shares, self.basis = budgets, shares, basis
        # The map from √π has curvature of its own, which holds at zero a weight that wants to be there.
        signed = budgets.sides * self.by_weights(gradient)
        own = signed.sub_(budgets.totals(shares * signed)).abs_()
        stiffness = own.add_(damping[:, None, None] / (3 * budgets.V))
        self.give = stiffness.reciprocal_().mul_(2 / 3)
        up, down = (shares * self.give).mul_(2 * budgets.V).split(1, 1)
        self.freedom, self.lean = up + down, up - down
        self.tilt = self.lean / budgets.row_sums(self.freedom)
        if basis is None:
            system = self.metric(curvature)
        else:
            self.gram = torch.bmm(self.metric(basis), basis.mT)
            system = torch.bmm(curvature, self.gram)
        system.diagonal(dim1=1, dim2=2).add_(1)
        self.factors, self.pivots, _ = torch.linalg.lu_factor_ex(system)

    def by_weights(self, slopes: Tensor) -> Tensor:
        return slopes if self.basis is None else torch.bmm(slopes, self.basis)

    def metric(self, rows: Tensor) -> Tensor:
        """rows · M, for rows (R, S, P). Within a row of weights M is a diagonal less an outer product."""
        return self.budgets.row_sums(rows * self.tilt).mul_(-self.lean).addcmul_(rows, self.freedom)

    def solve(self, gradient: Tensor) -> Tensor:
        return torch.linalg.lu_solve(self.factors, self.pivots, gradient.mT).mT

    def move(self, solved: Tensor) -> Tensor:
        """The coordinates' change to first order, (R, 1, E)."""
        return -(self.metric(solved) if self.basis is None else torch.bmm(solved, self.gram))

    def taken(self, solved: Tensor) -> Tensor:
        """The new shares."""
        solved = self.by_weights(solved)
        change = (self.budgets.row_sums(self.tilt * solved) - self.budgets.sides * solved).mul_(self.give)
        return self.budgets.normalised(change.add_(1).square_().mul_(self.shares))
