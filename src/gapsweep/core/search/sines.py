"""The best sine neuron on a line. Its peaks lie on narrow ridges, along which gradient ascent crawls.

Σ w sin(vx + b) is a sinusoid in b, so each slope's best bias has a closed form, and only v is searched.
"""

import math

import torch
from torch import Tensor

from gapsweep.core.points import Points, chunks, pick, weighted_sum

PEAKS, ZOOMS = 6, 8
CELLS_PER_RADIAN = 16
"""In the phase of the furthest point. On such a grid of slopes a peak shows all but 0.05% of its height."""


def best_biases(points: Points, V: float, slopes: Tensor) -> tuple[Tensor, Tensor]:
    """For slopes (B or 1, J) in [0, V], the biases that make |Σ w sin(vx + b)| largest, and that sum."""
    sines, cosines = points.w.new_zeros(2, len(points), slopes.shape[1])
    shared, slopes = points.reweighted and len(slopes) == 1, slopes.expand(len(points), -1)
    for part in chunks(points.size, slopes.shape[1], slopes.device):
        x, w = points.x[:, part].mT, points.w[:, part]
        for rows in chunks(len(points), 1 if shared else slopes.shape[1] * w.shape[1], slopes.device):
            angles = slopes[:1, :, None] * x[:1] if shared else slopes[rows, :, None] * x[rows]
            for total, wave in ((sines, angles.sin()), (cosines, angles.cos())):
                total[rows] += w[rows] @ wave[0].T if shared else weighted_sum(wave, w[rows])
    biases = (cosines / sines).nan_to_num().atan().clamp(slopes - V, V - slopes)
    return biases, sines * biases.cos() + cosines * biases.sin()


def best_sine(points: Points, V: float) -> Tensor:
    """The neuron (B, 1, 2) with the largest mean. Its negative has the smallest."""
    # A generator's outputs reach V. Rounding up keeps a set's grid the same in any batch.
    reach = points.x.abs().amax((1, 2)).div(max(V, 2)).log2().ceil().clamp(min=0).exp2() * max(V, 2)
    neurons = points.x.new_empty(len(points), 1, 2)
    for size in reach.unique().tolist():
        cells = CELLS_PER_RADIAN * math.ceil(V * size)
        for part in chunks(int((reach == size).sum()), cells // 16, neurons.device):
            rows = torch.where(reach == size)[0][part]
            sets = Points(points.x[: len(rows)], points.w[rows]) if points.reweighted else points[rows]
            neurons[rows] = best_on_grid(sets, V, cells)
    return neurons


def best_on_grid(points: Points, V: float, cells: int) -> Tensor:
    grid = torch.linspace(0, V, cells + 1, dtype=points.w.dtype, device=points.w.device)[None]
    heights = best_biases(points, V, grid)[1].abs()
    is_peak = heights >= torch.nn.functional.max_pool1d(heights, 3, 1, 1)
    slopes = grid[0, (heights * is_peak).topk(PEAKS).indices]
    offsets = slopes.new_tensor([0, -2, -1, 1, 2]) * (V / cells)
    for zoom in range(1, ZOOMS + 1):
        trials = (slopes[..., None] + offsets / 3**zoom).clamp(0, V)
        heights = best_biases(points, V, trials.flatten(1))[1].abs().view_as(trials)
        slopes = trials.gather(2, heights.argmax(2, keepdim=True))[..., 0]
    biases, sums = best_biases(points, V, slopes)
    neurons = torch.stack([slopes, biases], 2) * sums.sign()[..., None]
    return pick(neurons, sums.abs().argmax(1, keepdim=True))
