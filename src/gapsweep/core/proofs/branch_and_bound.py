"""Proved maxima of Σ_i w_i s(a_i·θ + b_i) + c·θ over a polytope of low dimension.

With θ a neuron this bounds a discriminator's advantage, and with θ a point, a discriminator's height.
"""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.points import Points, chunks, with_ones

ROUNDING = 1e-12


class Maximum(NamedTuple):
    value: Tensor
    """(B,): the best value met."""
    upper: Tensor
    """(B,): proved."""
    place: Tensor
    """(B, D): the best θ met, whether or not it beats the value already attained."""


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
    # Far from its transition a neuron is flat, however wide the interval.
    return error.minimum(s.value(high) - s.value(low)) if s.monotone else error.clamp_(max=1)


def largest_mean(points: Points, s: Activation, V: float, attained: Tensor, work: int) -> Maximum:
    """`maximum` for the absolute mean of a neuron, on sets in one or two dimensions."""
    ball, total = ball_simplices(points.dim + 1, V, attained), points.w.sum(1).abs()
    if s.odd and total.max() < ROUNDING / 4:  # Negating a neuron then only negates its mean.
        ball, work = ball[: len(ball) // 2], work // 2
    affine = torch.nn.functional.pad(with_ones(points.x), (0, 1))
    return maximum(s, affine, points.w, ball, attained, 2e-6 / V, work)


def highest_mean(points: Points, s: Activation, V: float, attained: Tensor, work: int) -> Maximum:
    """The same for the mean itself."""
    ball, affine = ball_simplices(points.dim + 1, V, attained), with_ones(points.x)
    level = affine.new_zeros(len(points), points.dim + 1)
    return maximum(
        s, torch.nn.functional.pad(affine, (0, 1)), points.w, ball, attained, 2e-6 / V, work, level
    )


def maximum(
    s: Activation,
    affine: Tensor,
    w: Tensor,
    simplices: Tensor,
    attained: Tensor,
    tolerance: float,
    work: int,
    linear: Tensor | None = None,
) -> Maximum:
    """The maximum over the simplices, for affine (B, N, D+1) and w (B, N).

    With no `linear` (B, D), the sum's absolute value is meant. The bound is within `tolerance` of the value
    unless a row would need more than `work` (cells × N).
    """
    rows, terms = w.shape
    dim = simplices.shape[2]
    *slopes, bias = affine.permute(2, 0, 1).contiguous()[:, :, None]
    # A cell is halved along the edge that most moves the terms behind its error, which far points decide.
    leverage = affine[..., :-1].square().clamp(min=1)
    edges = torch.combinations(torch.arange(dim + 1, device=w.device))
    cells = simplices.repeat(rows, 1, 1)
    owner = torch.arange(rows, device=w.device).repeat_interleave(len(simplices))
    attained, upper, spent = attained.clone(), attained.clone(), torch.zeros_like(attained)
    met, place = torch.full_like(attained, -torch.inf), cells.new_zeros(rows, dim)
    while len(cells):
        top, error = cells.new_empty(2, len(cells))
        best, scale = cells.new_empty(2, len(cells), dim)
        for part in chunks(len(cells), terms * (dim + 1), w.device):
            weights, corners = w.index_select(0, owner[part]), cells[part]
            pre = bias.index_select(0, owner[part])
            for slope, coordinate in zip(slopes, corners.split(1, 2), strict=True):
                pre = pre.addcmul(slope.index_select(0, owner[part]), coordinate)
            values = (s.value(pre) * weights[:, None]).sum(2)
            values = values.abs() if linear is None else values + (corners * linear[owner[part], None]).sum(2)
            top[part], corner = values.max(1)
            best[part] = corners.take_along_dim(corner[:, None, None], 1)[:, 0]
            errors = chord_error(s, pre.amin(1), pre.amax(1)) * weights.abs()
            error[part] = errors.sum(1)
            scale[part] = (errors[:, None] @ leverage.index_select(0, owner[part]))[:, 0]
        met.scatter_reduce_(0, owner, top, "amax")
        leads = top == met[owner]
        place[owner[leads]], attained = best[leads], attained.maximum(met)
        bound = top + error
        split = bound > attained[owner] + tolerance
        spent.index_add_(0, owner, split * 2.0 * max(terms, 16) + torch.zeros_like(top))
        split &= spent[owner] <= work
        upper.scatter_reduce_(0, owner[~split], bound[~split], "amax")
        cells, owner = cells[split], owner[split].repeat(2)
        lengths = (cells[:, edges[:, 0]] - cells[:, edges[:, 1]]).square() * scale[split, None]
        ends = edges[lengths.sum(2).argmax(1)]
        index = torch.arange(len(cells), device=w.device)
        middle = (cells[index, ends[:, 0]] + cells[index, ends[:, 1]]) / 2
        halves = cells.repeat(2, 1, 1, 1)
        halves[0, index, ends[:, 0]] = middle
        halves[1, index, ends[:, 1]] = middle
        cells = halves.flatten(0, 1)
    return Maximum(attained, upper.maximum(attained) + ROUNDING, place)
