"""A deep game's networks: stacked for training, and one fit's as plain modules for measuring."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from gapsweep.core.games.information import log_likelihood
from gapsweep.core.names import objective_named
from gapsweep.core.objectives import Objective
from gapsweep.core.setting import Setting
from gapsweep.solvers.deep.architectures import architecture_of
from gapsweep.solvers.deep.sources import Draw
from gapsweep.solvers.deep.stack import Stack
from gapsweep.solvers.deep.weights import Weights

CHUNK_NUMBERS = 2**15
"""The inputs or outputs that a finished network takes at once."""
Function = Callable[[Tensor], Tensor]


def new_stack(setting: Setting, role: str, streams: Sequence[np.random.Generator], device: str) -> Stack:
    modules = [architecture_of(setting).build(role, int(rng.integers(2**62))) for rng in streams]
    return Stack(modules, setting.V if role == "discriminator" else None).to(device)


def restored(module: nn.Module, weights: Weights) -> nn.Module:
    module.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})
    return module.eval().requires_grad_(False)


def minibatches(
    draws: Sequence[Draw], streams: Sequence[np.random.Generator], size: int, like: Tensor
) -> Tensor:
    """(B, size, columns)."""
    points = np.stack([draw(size, rng) for draw, rng in zip(draws, streams, strict=True)], dtype=np.float32)
    return torch.from_numpy(points).to(like.device)


def cosine(rate: float, share_done: float) -> float:
    return rate * (1 + math.cos(math.pi * share_done)) / 2


def payoff(objective: Objective, real: Tensor, generated: Tensor) -> Tensor:
    """From scores (..., N, 1). Single precision would take the logarithm of a sigmoid that underflowed."""
    sides = (objective.real.value(real.double()), objective.generated.value(generated.double()))
    return sides[0].mean((-2, -1)) + sides[1].mean((-2, -1)) + objective.shift


@torch.no_grad()
def applied(function: Function, points: np.ndarray | Tensor, d: int, device: str) -> Tensor:
    step = max(64, CHUNK_NUMBERS // d) * (1 if device == "cpu" else 16)
    parts = (points[start : start + step] for start in range(0, len(points), step))
    # By default a GPU's convolutions keep three digits, which is too few for a gap.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        return torch.cat([function(torch.as_tensor(part).to(device, torch.float32)) for part in parts])


@dataclass(frozen=True)
class Trained:
    setting: Setting
    lam: float
    device: str
    generator: nn.Module
    discriminator: nn.Module
    auxiliary: nn.Module | None = None

    @property
    def objective(self) -> Objective:
        return objective_named(self.setting.objective)

    @property
    def modules(self) -> dict[str, nn.Module]:
        return {role: module for role, module in vars(self).items() if isinstance(module, nn.Module)}

    def apply(self, function: Function, points: np.ndarray | Tensor) -> Tensor:
        return applied(function, points, self.setting.law.dim, self.device)

    def rewards(self, z: np.ndarray, y: Tensor) -> Tensor:
        """At each input z and its output y."""
        if self.auxiliary is None:
            return self.objective.reward.value(y).mean(1, dtype=torch.float64)
        heads = self.apply(self.auxiliary, y).double()
        return log_likelihood(self.setting.codes, heads.T[None], heads.new_tensor(z)[None])[0]

    def data_terms(self, x: np.ndarray) -> Tensor:
        """The objective is the mean of these plus the mean of the `noise_terms`."""
        return (
            self.objective.real.value(self.apply(self.discriminator, x)[:, 0].double()) + self.objective.shift
        )

    def noise_terms(self, z: np.ndarray, y: Tensor) -> Tensor:
        scores = self.apply(self.discriminator, y)[:, 0].double()
        return self.objective.generated.value(scores) - self.lam * self.rewards(z, y)

    def value(self, x: np.ndarray, z: np.ndarray) -> Tensor:
        return self.data_terms(x).mean() + self.noise_terms(z, self.apply(self.generator, z)).mean()
