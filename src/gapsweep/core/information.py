"""InfoGAN's lower bound L_I on the information that an output carries about its codes."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from gapsweep.core.games.payoffs import Payoff
from gapsweep.core.setting import Codes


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

    def root(self, u: Tensor) -> Tensor:
        """(B, H, H, N): for each point, a matrix whose Gram matrix is the stiffness."""
        count = self.codes.categorical
        odds = u[:, :count].softmax(1)
        root = torch.eye(u.shape[1]).to(u)[..., None].repeat(len(u), 1, 1, u.shape[2])
        root[:, :count, :count] = odds.sqrt()[:, :, None] * (root[:, :count, :count] - odds[:, None])
        root[:, count:] /= self.codes.sd
        return root

    def stiffness(self, u: Tensor) -> Tensor:
        root = self.root(u)
        return (root[:, :, :, None] * root[:, :, None]).sum(1)
