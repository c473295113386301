"""Proved maxima of Σ_i w_i s(a_i·θ + b_i) + c·θ over a polytope of low dimension.

With θ a neuron this bounds a discriminator's advantage, and with θ a point, a discriminator's height.
"""

import itertools

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.points import Points, chunks, with_ones

ROUNDING = 1e-12


def ball_simplices(dim: int, V: float, like: Tensor) -> Tensor:
    """The ℓ1 ball as one simplex per orthant, (S, dim+1, dim)."""
    corners = torch.diag_embed(like.new_tensor(list(itertools.product((V, -V), repeat=dim))))
    return torch.nn.functional.pad(corners, (0, 0, 1, 0))


def cube_simplices(dim: int, V: float, like: Tensor) -> Tensor:
    """[−V, V]^dim as one simplex per order of the coordinates."""
    orders = like.new_tensor(list(itertools.permutations(range(dim))))
    return V * (2 * (orders[:, None] < torch.arange(dim + 1, device=like.device)[:, None]).to(like.dtype) - 1)


def chord_error(s: Activation, low: Tensor, high: Tensor) -> Tensor:
    """The most by which s at a mean of points in [low, high] differs from the mean of s at those points."""
    span = high - low
    error = span.square() * (s.curvature / 8)
    for kink in s.kinks:
        error += (
            s.lipschitz * (high - kink).clamp_(min=0) * (kink - low).clamp_(min=0) / span.clamp(min=1e-300)
        )
    return error


def largest_mean(
    points: Points, s: Activation, V: float, attained: Tensor, work: int
) -> tuple[Tensor, Tensor]:
    """`maximum` for the absolute mean of a neuron, on sets in one or two dimensions."""
    ball, total = ball_simplices(points.dim + 1, V, attained), points.w.sum(1).abs()
    if s.odd and total.max() < ROUNDING / 4:  # Negating a neuron then only negates its mean.
        ball, work = ball[: len(ball) // 2], work // 2
    affine = torch.nn.functional.pad(with_ones(points.x), (0, 1))
    return maximum(s, affine, points.w, ball, attained, 2e-6 / V, work)


def maximum(
    s: Activation,
    affine: Tensor,
    w: Tensor,
    simplices: Tensor,
    attained: Tensor,
    tolerance: float,
    work: int,
    linear: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The best value met and an upper bound, each (B,), for affine (B, N, D+1) and w (B, N).

    With no `linear` (B, D), the sum's absolute value is meant. The two are within `tolerance` of each other
    unless a row would need more than `work` (cells × N).
    """
    rows, terms = w.shape
    dim = simplices.shape[2]
    *slopes, bias = affine.permute(2, 0, 1).contiguous()[:, :, None]
    edges = torch.combinations(torch.arange(dim + 1, device=w.device))
    cells = simplices.repeat(rows, 1, 1)
    owner = torch.arange(rows, device=w.device).repeat_interleave(len(simplices))
    attained, upper, spent = attained.clone(), attained.clone(), torch.zeros_like(attained)
    while len(cells):
        top, error = cells.new_empty(2, len(cells))
        for part in chunks(len(cells), terms * (dim + 1), w.device):
            weights, corners = w.index_select(0, owner[part]), cells[part]
            pre = bias.index_select(0, owner[part])
            for slope, coordinate in zip(slopes, corners.split(1, 2), strict=True):
                pre = pre.addcmul(slope.index_select(0, owner[part]), coordinate)
            values = (s.value(pre) * weights[:, None]).sum(2)
            values = values.abs() if linear is None else values + (corners * linear[owner[part], None]).sum(2)
            top[part] = values.amax(1)
            error[part] = (chord_error(s, pre.amin(1), pre.amax(1)) * weights.abs()).sum(1)
        attained.scatter_reduce_(0, owner, top, "amax")
        bound = top + error
        split = bound > attained[owner] + tolerance
        spent.index_add_(0, owner, split * 2.0 * max(terms, 16) + torch.zeros_like(top))
        split &= spent[owner] <= work
        upper.scatter_reduce_(0, owner[~split], bound[~split], "amax")
        cells, owner = cells[split], owner[split].repeat(2)
        ends = edges[(cells[:, edges[:, 0]] - cells[:, edges[:, 1]]).square().sum(2).argmax(1)]
        index = torch.arange(len(cells), device=w.device)
        middle = (cells[index, ends[:, 0]] + cells[index, ends[:, 1]]) / 2
        halves = cells.repeat(2, 1, 1, 1)
        halves[0, index, ends[:, 0]] = middle
        halves[1, index, ends[:, 1]] = middle
        cells = halves.flatten(0, 1)
    return attained, upper.maximum(attained) + ROUNDING
