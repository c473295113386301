"""Small substitutes for large point sets, which make the cost of a step independent of n and m."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor
lazy from scipy.stats import qmc

from gapsweep.core.activations import Activation
from gapsweep.core.aligned import product
from gapsweep.core.points import Points, chunks, pick

INTERPOLATION_ERROR = 1e-11
MOST_NODES = 2500
NEVER_ENOUGH = 2**40
"""Nodes for an activation that no polynomial follows."""


def chebyshev(points: Points, size: int) -> Points:
    """A Chebyshev grid on each set's range (d ≤ 2) that keeps its moments of degree below `size`."""
    x = points.x[:1] if points.reweighted else points.x
    low, high = x.amin(1, keepdim=True), x.amax(1, keepdim=True)
    middle, half = (high + low) / 2, (high - low) / 2
    scaled = (x - middle).div_(half.clamp(min=1e-300)).clamp_(-1, 1)
    degrees = torch.arange(size, dtype=low.dtype, device=low.device)
    angles = (degrees + 0.5) * (math.pi / size)
    to_nodes = (angles[:, None] * degrees).cos() * (2 / size)
    to_nodes[:, 0] /= 2
    to_nodes, nodes = to_nodes.expand(len(points), -1, -1), angles.cos()
    if points.dim == 1:
        weights = product(line_moments(scaled[..., 0], points.w, size)[:, None], to_nodes.mT)
        nodes = nodes[:, None]
    else:
        weights = product(product(to_nodes, plane_moments(scaled, points.w, size)), to_nodes.mT)
        nodes = torch.cartesian_prod(nodes, nodes)
    return Points((middle + half * nodes).expand(len(points), -1, -1), weights.flatten(1))


def line_moments(x: Tensor, w: Tensor, size: int) -> Tensor:
    """Σ w T_j(x) as (B, size), where x has B rows or one."""
    moments = w.new_zeros(len(w), size)
    if len(x) < len(w):
        for part in chunks(x.shape[1], size // 4, x.device):
            table = torch.cat(list(polynomials(x[:, part], torch.ones_like(x[:, part]), size)))
            moments.addmm_(w[:, part], table.T)
        return moments
    for part in chunks(x.shape[1], 4, x.device):
        for rows in chunks(len(w), 4 * x[0, part].numel(), x.device):
            moments[rows] += torch.stack(
                [term.sum(1) for term in polynomials(x[rows, part], w[rows, part], size)], 1
            )
    return moments


def plane_moments(x: Tensor, w: Tensor, size: int) -> Tensor:
    """Σ w T_i(x₁) T_j(x₂) as (B, size, size), likewise."""
    moments = w.new_zeros(len(w), size, size)
    for part in chunks(x.shape[1], size, x.device):
        for sets in chunks(len(x), size * x[0, part, 0].numel(), x.device):
            both = x[sets, part].mT.contiguous()
            first, second = torch.stack(list(polynomials(both, torch.ones_like(both), size)), 2).unbind(1)
            for rows in [sets] if len(x) == len(w) else chunks(len(w), first.numel(), x.device):
                moments[rows] += product(first * w[rows, None, part], second.mT)
    return moments


def polynomials(x: Tensor, w: Tensor, count: int) -> Iterator[Tensor]:
    """w · T_j(x) for each Chebyshev polynomial of degree below `count`."""
    doubled, previous, current = 2 * x, w, w * x
    yield previous
    for _ in range(1, count):
        yield current
        previous, current = current, (doubled * current).sub_(previous)


def interpolation_size(s: Activation, V: float, span: float, error: float = INTERPOLATION_ERROR) -> int:
    """Nodes enough to interpolate every neuron within `error` on an interval of this length.

    A function bounded by M on the Bernstein ellipse ρ is within 4 M ρ^(1−K) / (ρ − 1) of its K-node
    interpolant (Trefethen, Approximation Theory and Approximation Practice, Theorem 8.2). Here M = 2.
    """
    if not s.smooth:
        return NEVER_ENOUGH
    height = s.strip / max(V * span / 2, 1e-3)
    rho = height + math.hypot(1, height)
    return 4 * math.ceil((1 + math.log(8 / ((rho - 1) * error)) / math.log(rho)) / 4)


def for_neurons(points: Points, s: Activation, V: float) -> Points:
    """For d ≤ 2, a set on which every neuron's mean is off by at most INTERPOLATION_ERROR · Σ|w|."""
    # In the plane, interpolating twice costs a Lebesgue constant, which is under 7.
    error = INTERPOLATION_ERROR / 8 ** (points.dim - 1)
    size = interpolation_size(s, V, float((points.x.amax(1) - points.x.amin(1)).max()), error)
    return chebyshev(points, size) if size**points.dim < min(points.size, MOST_NODES) else points


def centroids(points: Points, cell: Tensor, cells: int) -> Points:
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
        along = along / along.abs().amax(1, keepdim=True).clamp(min=1)
        order = (4 * group + along).argsort(dim=1, stable=True)
        points = Points(pick(points.x, order), pick(points.w, order))
    group = rank * cells // points.size
    merged = centroids(Points(points.x, points.w.abs()), group, cells)
    return Points(merged.x, torch.zeros_like(merged.w).scatter_add_(1, group, points.w))


def noise_cells(z: Tensor, categories: int, most: int) -> tuple[Tensor, int]:
    """Cell numbers (B, N) that never mix the classes of a one-hot code, and the number of cells."""
    uniform, count = z.shape[2] - categories, max(1, most // max(1, categories))
    if uniform == 1:
        cell = (z[..., 0] * count).long().clamp(0, count - 1)
    else:
        sites = z.new_tensor(qmc.Halton(uniform, rng=0).random(count))
        parts = (z[:, part, :uniform] for part in chunks(z.shape[1], len(z) * count, z.device))
        cell = torch.cat([torch.cdist(part, sites).argmin(2) for part in parts], 1)
    return (cell + count * z[..., uniform:].argmax(2), count * categories) if categories else (cell, count)
