"""Small stand-ins for large point sets, which make the cost of a step independent of n and m."""

import math

import torch

from gapsweep.core.activations import Activation
from gapsweep.core.points import Points, pick

INTERPOLATION_ERROR = 1e-11


def chebyshev(points: Points, size: int) -> Points:
    """Chebyshev nodes on each one-dimensional set's range, with the set's moments of degree below `size`."""
    x = points.x[..., 0]
    low, high = x.amin(1, keepdim=True), x.amax(1, keepdim=True)
    middle, half = (high + low) / 2, (high - low) / 2
    doubled = 2 * ((x - middle) / half.clamp(min=1e-300)).clamp(-1, 1)
    # Carrying the weights through the recurrence turns each moment into a plain sum.
    previous, current = points.w, points.w * doubled / 2
    moments = [previous.sum(1) / 2]
    for _ in range(1, size):
        moments.append(current.sum(1))
        previous, current = current, (doubled * current).sub_(previous)
    degrees = torch.arange(size, dtype=x.dtype, device=x.device)
    angles = (degrees + 0.5) * (math.pi / size)
    weights = (torch.stack(moments, 1)[:, None, :] * (angles[:, None] * degrees).cos()).sum(2) * (2 / size)
    return Points((middle + half * angles.cos())[..., None], weights)


def interpolation_size(s: Activation, V: float, span: float, error: float = INTERPOLATION_ERROR) -> int:
    """Nodes enough to interpolate every neuron within `error` on an interval of this length.

    A function bounded by M on the Bernstein ellipse ρ is within 4 M ρ^(1−K) / (ρ − 1) of its K-node
    interpolant (Trefethen, Approximation Theory and Approximation Practice, Theorem 8.2). Here M = 2.
    """
    height = s.strip / max(V * span / 2, 1e-3)
    rho = height + math.hypot(1, height)
    return 4 * math.ceil((1 + math.log(8 / ((rho - 1) * error)) / math.log(rho)) / 4)


def for_neurons(points: Points, s: Activation, V: float) -> Points:
    """A set on which every neuron's mean is within INTERPOLATION_ERROR · Σ|w| of its mean on `points`."""
    if points.dim > 1 or not s.smooth:
        return points
    size = interpolation_size(s, V, float((points.x.amax(1) - points.x.amin(1)).max()))
    return chebyshev(points, size) if size < points.size else points


def centroids(points: Points, cell: torch.Tensor, cells: int) -> Points:
    """Merge the points that share a cell number (B, N). Weights are positive; empty cells get none."""
    mass = points.x.new_zeros(len(points), cells).scatter_add_(1, cell, points.w)
    moment = points.x.new_zeros(len(points), cells, points.dim)
    moment.scatter_add_(1, cell[..., None].expand_as(points.x), points.w[..., None] * points.x)
    return Points(torch.where(mass[..., None] > 0, moment / mass[..., None], points.x[:, :1]), mass)


def binned(points: Points, cells: int) -> Points:
    """Centroids of equal cells of [0, 1], for one-dimensional sets with positive weights."""
    if points.size <= cells:
        return points
    return centroids(points, (points.x[..., 0] * cells).long().clamp_(0, cells - 1), cells)


def clustered(points: Points, cells: int) -> Points:
    """Merge into `cells` (a power of two) groups of equal count, cut by medians of the widest coordinate.

    A group sits at the centroid of its absolute weights, so signed sets work too.
    """
    if points.size <= cells:
        return points
    rank = torch.arange(points.size, device=points.x.device).expand(len(points), -1)
    for level in range(int(math.log2(cells)) if points.dim > 1 else 1):
        group, plain = rank * 2**level // points.size, Points.uniform(points.x)
        offsets = points.x - pick(centroids(plain, group, 2**level).x, group)
        spread = centroids(Points.uniform(offsets**2), group, 2**level).x
        along = points.x.gather(2, spread.argmax(2).gather(1, group)[..., None])[..., 0]
        order = (2 * group + along).argsort(dim=1, stable=True)
        points = Points(pick(points.x, order), pick(points.w, order))
    group = rank * cells // points.size
    merged = centroids(Points(points.x, points.w.abs()), group, cells)
    return Points(merged.x, torch.zeros_like(merged.w).scatter_add_(1, group, points.w))
