"""The best output layer for given neurons, when the payoff is concave.

Neurons are nearly collinear, so first-order methods stall. Each head's weights are V (π⁺ − π⁻) with π on a
simplex, and a primal-dual interior-point method needs the same few steps whatever the conditioning.
"""

import torch
from torch import Tensor

from gapsweep.core.aligned import solve
from gapsweep.core.games.payoffs import Payoff, curvature

SMALLEST_GAP = 1e-11


def best_output(payoff: Payoff, units: Tensor, offset: Tensor, V: float, steps: int) -> Tensor:
    """The weights (B, H, J) of highest payoff(weights · units) + offset · weights; units (B, H, J, N)."""
    rows, heads, count = offset.shape
    sides, own_head = offset.new_tensor([1, -1])[:, None, None, None], torch.eye(heads).to(offset)

    def weights(shares: Tensor) -> Tensor:
        return V * (shares[0] - shares[1])

    shares = offset.new_full((2, rows, heads, count), 1 / (2 * count))
    centring = offset.new_full((rows, 1, 1), 0.2)
    for step in range(steps):
        u = (weights(shares)[..., None] * units).sum(2)
        gradient = V * ((payoff.gradient(u)[:, :, None] * units).sum(3) + offset)
        if step == 0:
            level = 2 * gradient.abs().amax(2, keepdim=True) + 1e-6
            slack = level - sides * gradient
        barrier = (centring * (shares * slack).mean((0, 2, 3))[:, None, None]).clamp(min=SMALLEST_GAP / count)
        freedom = shares / slack
        drift = barrier / slack + freedom * (sides * gradient - level)
        total, net_drift = freedom.sum(0), drift[0] - drift[1]
        lean = (freedom[0] - freedom[1]) / total

        # The unknowns are the moves of π⁺ − π⁻ and of each head's level.
        inner = V * V * curvature(payoff, u, units) + torch.diag_embed(1 / total.flatten(1))
        border = (lean[..., None] * own_head[:, None]).flatten(1, 2)
        corner = torch.diag_embed(-4 * (freedom.prod(0) / total).sum(2))
        system = torch.cat([torch.cat([inner, border], 2), torch.cat([border.mT, corner], 2)], 1)
        wanted = torch.cat([(net_drift / total).flatten(1), (lean * net_drift - drift.sum(0)).sum(2)], 1)
        solved = solve(system, wanted[..., None])
        move, rise = solved[:, :-heads].view_as(total), solved[:, -heads:]

        change = sides * ((move - net_drift) / total + lean * rise) - rise
        shares_move, slack_move = drift + freedom * change, level - sides * gradient - slack - change
        room = 0.99 / (-(shares_move / shares).minimum(slack_move / slack)).amax((0, 2, 3)).clamp(min=0.99)
        length = room[:, None, None]
        shares = shares + length * shares_move
        slack = slack + length * slack_move
        level = level + length * rise
        centring = (1 - length).square().clamp(0.03, 0.5)
    return weights(shares / shares.sum((0, 3), keepdim=True)).nan_to_num(0, 0, 0)
