"""The exact search for a step neuron, on a line and in the plane."""

import math

import torch
from torch import Tensor
lazy from scipy.spatial import KDTree

from gapsweep.core.networks import onto_sphere
from gapsweep.core.points import Points, both_ends, chunks, ordered, prefix_sums

TIE = 1e-13
"""A step cannot separate points closer than this, which differ only by rounding."""
CLEARANCE = 4e-12
"""Nor can a turning line pass between points that are collinear to within this."""
SAME_POINT = 64 * CLEARANCE
"""In the plane, points this close to a pivot go with it."""


def step_on_line(points: Points, V: float) -> tuple[Tensor, Tensor]:
    """The neurons (B, 2, 2) with the largest and the smallest mean, and those means."""
    x, w = ordered(points)
    edges = torch.cat([x[:, :1] - 1, x, x[:, -1:] + 1], 1)
    separable = edges.diff(dim=1) > TIE
    below = prefix_sums(w).where(separable, 0.0)
    cuts = ((edges[:, 1:] + edges[:, :-1]) / 2).where(separable, edges[:, :1])
    cuts, below = both_ends(cuts, below)
    rising = onto_sphere(torch.stack([torch.ones_like(cuts), -cuts], 2), V)
    return both_ends(torch.cat([-rising, rising], 1), torch.cat([below, w.sum(1, keepdim=True) - below], 1))


def step_directions_in_plane(points: Points, most_pairs: int) -> tuple[Tensor, Tensor]:
    """The normals (B, 2, 2) of the best half-planes, by turning a line about each point of one sign.

    A best half-plane can grow, or shrink, until its edge meets a point of a chosen sign, so the sign with
    fewer distinct points supplies the pivots. Also gives the sets (B,) that were searched, which are those
    with at most `most_pairs` pairs of a pivot and a point.
    """
    normals = points.x.new_ones(len(points), 2, 2)
    searched = torch.zeros(len(points), dtype=torch.bool, device=normals.device)
    # Sets that differ only in their weights share the sorting, which is most of the work.
    for rows in chunks(len(points), points.size if points.reweighted else 2**60, normals.device):
        x, same = points.x[rows][0].unique(dim=0, return_inverse=True)
        w = x.new_zeros(len(points.w[rows]), len(x)).index_add_(1, same, points.w[rows])
        pivots = torch.cat([x[:1], min(x[(w > 0).any(0)], x[(w < 0).any(0)], key=len)])
        if len(pivots) * len(x) <= most_pairs:
            parts = [turn_about(pivots[part], x, w) for part in chunks(len(pivots), w.numel() // 4, x.device)]
            angles, _ = both_ends(*(torch.cat(part, 1) for part in zip(*parts, strict=True)))
            normals[rows], searched[rows] = torch.stack([-angles.sin(), angles.cos()], 2), True
    return normals, searched


def all_told_apart(points: Points) -> Tensor:
    """Whether no two distinct points of a set in the plane are close enough to be taken for one, (B,)."""
    sets = (x.unique(dim=0).cpu().numpy() for x in (points.x[:1] if points.reweighted else points.x))
    apart = [KDTree(x).query(x, [2])[0].min() >= SAME_POINT for x in sets]
    return torch.tensor(apart, device=points.x.device).expand(len(points))


def turn_about(pivots: Tensor, x: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
    """For weights (R, N), the angles (R, 2 · pivots) of the best lines through each pivot, and their sums."""
    offset = x - pivots[:, None]
    radius = offset.norm(dim=2)
    on_pivot = radius < SAME_POINT
    angle = torch.atan2(offset[..., 1], offset[..., 0])
    upper = (angle >= 0) & (angle < math.pi)
    angle, order = angle.remainder(math.pi).sort(1)
    # Each point blocks the angles at which the line would graze it, and so does its copy half a turn on.
    blur = (CLEARANCE / radius).where(~on_pivot, 0.0).gather(1, order)
    start, stop = (angle + blur).cummax(1).values, (angle - blur).flip(1).cummin(1).values.flip(1)
    start = start.maximum(start[:, -1:] - math.pi)
    stop = torch.cat([stop[:, 1:], stop[:, :1] + math.pi], 1).minimum(stop[:, :1] + math.pi)
    free = torch.arange(len(x), device=x.device).where(stop > start, (stop - start).argmax(1, keepdim=True))

    above = (upper & ~on_pivot).to(w.dtype)
    crossing = (2 * above - 1).where(~on_pivot, 0.0).gather(1, order)
    passed = w[:, order].mul_(crossing).cumsum_(2).gather(2, free.expand(len(w), -1, -1))
    ends = torch.stack([passed.argmin(2), passed.argmax(2)], 2)
    left, held = (w @ above.T)[..., None] - passed.gather(2, ends), (w @ on_pivot.to(w.dtype).T)[..., None]
    angle = ((start + stop) / 2).gather(1, free).expand(len(w), -1, -1).gather(2, ends)
    total = w.sum(1)[:, None, None]
    sums = torch.cat([left, left + held, total - left, total - left - held], 2)
    angle, sums = both_ends(angle.repeat(1, 1, 4).flatten(0, 1), sums.flatten(0, 1))
    return angle.view(len(w), -1), sums.view(len(w), -1)
