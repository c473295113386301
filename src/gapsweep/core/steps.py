"""The exact search for a step neuron, on a line and in the plane."""

import math

import torch
from torch import Tensor

from gapsweep.core.networks import onto_sphere
from gapsweep.core.points import Points, both_ends, chunks, ordered, prefix_sums

TIE = 1e-13
"""A step cannot separate points closer than this, which differ only by rounding."""
CLEARANCE = 4e-12
"""Nor can a turning line pass between points that are collinear to within this."""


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


def step_directions_in_plane(points: Points) -> Tensor:
    """The normals (B, 2, 2) of the best half-planes, by turning a line about each point of one sign.

    A best half-plane can grow, or shrink, until its edge meets a point of a chosen sign, so the sign with
    fewer distinct points supplies the pivots.
    """
    normals = points.x.new_zeros(len(points), 2, 2)
    for row in range(len(points)):
        x, same = points.x[row].unique(dim=0, return_inverse=True)
        w = x.new_zeros(len(x)).index_add_(0, same, points.w[row])
        pivots = torch.cat([x[:1], min(x[w > 0], x[w < 0], key=len)])
        parts = [turn_about(pivots[part], x, w) for part in chunks(len(pivots), len(x), x.device)]
        angles, _ = both_ends(*(torch.cat(part).flatten()[None] for part in zip(*parts, strict=True)))
        normals[row] = torch.stack([-angles[0].sin(), angles[0].cos()], 1)
    return normals


def turn_about(pivots: Tensor, x: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
    offset = x - pivots[:, None]
    radius = offset.norm(dim=2)
    on_pivot = radius < 64 * CLEARANCE
    angle = torch.atan2(offset[..., 1], offset[..., 0])
    upper = (angle >= 0) & (angle < math.pi)
    angle, order = angle.remainder(math.pi).sort(1)
    moving = w.where(~on_pivot, 0.0)
    left = (moving * upper).sum(1, keepdim=True) - moving.where(upper, -moving).gather(1, order).cumsum(1)
    # Each point blocks the angles at which the line would graze it, and so does its copy half a turn on.
    blur = (CLEARANCE / radius).where(~on_pivot, 0.0).gather(1, order)
    start, stop = (angle + blur).cummax(1).values, (angle - blur).flip(1).cummin(1).values.flip(1)
    start = start.maximum(start[:, -1:] - math.pi)
    stop = torch.cat([stop[:, 1:], stop[:, :1] + math.pi], 1).minimum(stop[:, :1] + math.pi)
    widest = (stop - start).argmax(1, keepdim=True)
    angle, left = both_ends(*(v.where(stop > start, v.gather(1, widest)) for v in ((start + stop) / 2, left)))
    held = (w * on_pivot).sum(1, keepdim=True)
    return both_ends(
        angle.repeat(1, 4), torch.cat([left, left + held, w.sum() - left, w.sum() - left - held], 1)
    )
