"""Fresh critics: new networks trained only to tell two sets apart. What one attains is below the supremum."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gapsweep.core.objectives import Objective
from gapsweep.core.setting import Setting
from gapsweep.solvers.deep.architectures import architecture_of
from gapsweep.solvers.deep.players import cosine, minibatches, new_stack, payoff
from gapsweep.solvers.deep.sources import in_turn

BETAS = (0.9, 0.99)
MINIBATCH_WORK, MINIBATCHES = 2**20, (128, 4096)
"""A small distance drowns in a small minibatch, so a critic's is as large as its weights make cheap."""


def fresh_critics(
    setting: Setting,
    objective: Objective,
    sides: tuple[Sequence[np.ndarray], Sequence[np.ndarray]],
    streams: Sequence[np.random.Generator],
    device: str,
    roles: Sequence[str] = ("discriminator",),
) -> Iterator[list[nn.Module]]:
    """For each learning rate, a critic for each fit: the networks of these `roles` in a row, then a mean."""
    assert setting.networks
    options = setting.networks.training
    draws = [list(map(in_turn, sets)) for sets in sides]
    for rate in architecture_of(setting).critic_rates:
        stacks = [new_stack(setting, role, streams, device) for role in roles]
        critic, weights = nn.Sequential(*stacks, Mean()), [stack.weights for stack in stacks]
        work = max(sum(each.shape[1] for each in weights), 2 * setting.law.dim**2)
        size = int(np.clip(MINIBATCH_WORK // work // 64 * 64, *MINIBATCHES))
        optimizer = torch.optim.Adam(weights, betas=BETAS, maximize=True, fused=True)
        torch.manual_seed([rng.integers(2**62) for rng in streams][0])  # noqa: RUF015  (every stream must advance)
        for step in range(options.critic_steps):
            points = torch.cat([minibatches(side, streams, size, weights[0]) for side in draws], 1)
            optimizer.param_groups[0]["lr"] = cosine(rate, step / options.critic_steps)
            optimizer.zero_grad()
            payoff(objective, *critic(points).chunk(2, 1)).sum().backward(inputs=weights)
            optimizer.step()
        yield [
            nn.Sequential(*(stack.network(row) for stack in stacks), Mean()) for row in range(len(streams))
        ]


class Mean(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mean(-1, keepdim=True)


def best_critics(
    found: Iterator[list[nn.Module]], value: Callable[[int, nn.Module], Tensor]
) -> list[tuple[float, nn.Module]]:
    """For each fit, the largest `value` of its row and a critic, and that critic. One that diverged loses."""
    scored = [[(value(row, critic).item(), critic) for row, critic in enumerate(each)] for each in found]
    return [
        max(rivals, key=lambda pair: np.nan_to_num(pair[0], nan=-np.inf))
        for rivals in zip(*scored, strict=True)
    ]
