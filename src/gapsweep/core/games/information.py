"""InfoGAN's lower bound L_I on the information that an output carries about its codes."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from gapsweep.core.games.payoffs import Payoff
from gapsweep.definitions import Codes


def labels(codes: Codes, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """The one-hot code (B, K, N) and the continuous codes (B, C, N), from a generator's inputs (B, N, k)."""
    continuous, one_hot = inputs.mT[:, -codes.heads :].split([codes.guessed, codes.categorical], 1)
    return one_hot, continuous


def log_likelihood(codes: Codes, heads: Tensor, inputs: Tensor) -> Tensor:
    """(B, N) from heads (B, H, N), with the codes' entropy added, so that its mean is L_I."""
    (one_hot, continuous), (logits, guesses) = (
        labels(codes, inputs),
        heads.tensor_split([codes.categorical], 1),
    )
    misses = (continuous - guesses).square().sum(1) / (2 * codes.sd**2)
    return codes.ceiling + (one_hot * logits.log_softmax(1)).sum(1) - misses


@dataclass(frozen=True)
class Information(Payoff):
    """The auxiliary network's payoff on generated points, given the inputs (B, N, k) that made them."""

    codes: Codes
    inputs: Tensor

    def __getitem__(self, rows: slice | Tensor) -> Self:
        return replace(self, points=self.points[rows], inputs=self.inputs[rows])

    def terms(self, u: Tensor) -> Tensor:
        return log_likelihood(self.codes, u, self.inputs)[:, None]

    def slopes(self, u: Tensor) -> Tensor:
        (one_hot, continuous), count = labels(self.codes, self.inputs), self.codes.categorical
        return torch.cat(
            [one_hot - u[:, :count].softmax(1), (continuous - u[:, count:]) / self.codes.sd**2], 1
        )

    def stiffness(self, u: Tensor) -> Tensor:
        count = self.codes.categorical
        odds = u[:, :count].softmax(1)
        diagonal = torch.cat([odds, torch.full_like(u[:, count:], self.codes.sd**-2)], 1)
        stiffness = torch.diag_embed(diagonal.mT, dim1=1, dim2=2)
        stiffness[:, :count, :count] -= odds[:, :, None] * odds[:, None]
        return stiffness

    def stiffest(self, u: Tensor) -> Tensor:
        """(B, codes, H, N): one direction for each code, whose outer product is most of its stiffness.

        For the classes it is the margin between the true one and the rest.
        """
        count, heads = self.codes.categorical, u.shape[1]
        rows = (torch.eye(heads).to(u)[count:, :, None] / self.codes.sd).expand(len(u), -1, -1, u.shape[2])
        if not count:
            return rows
        one_hot, odds = labels(self.codes, self.inputs)[0], u[:, :count].softmax(1)
        right = (one_hot * odds).sum(1, keepdim=True)
        margin = (one_hot - odds) * (right / (1 - right).clamp(min=1e-12)).sqrt()
        return torch.cat([torch.nn.functional.pad(margin, (0, 0, 0, heads - count))[:, None], rows], 1)
