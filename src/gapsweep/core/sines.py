"""The best sine neuron on a line. Its peaks lie on narrow ridges, along which gradient ascent crawls.

Σ w sin(vx + b) is a sinusoid in b, so each slope's best bias has a closed form, and only v is searched.
"""

import math

import torch
from torch import Tensor

from gapsweep.core.points import Points, chunks, pick, weighted_sum

PEAKS, ZOOMS = 6, 7


def best_biases(points: Points, V: float, slopes: Tensor) -> tuple[Tensor, Tensor]:
    """For slopes (B, J) in [0, V], the biases that make |Σ w sin(vx + b)| largest, and that sum."""
    sines, cosines = torch.zeros_like(slopes), torch.zeros_like(slopes)
    for part in chunks(points.size, slopes.shape[1], slopes.device):
        x, w = points.x[:, part].mT, points.w[:, part]
        for rows in chunks(len(points), slopes.shape[1] * w.shape[1], slopes.device):
            angles = slopes[rows, :, None] * x[rows]
            sines[rows] += weighted_sum(angles.sin(), w[rows])
            cosines[rows] += weighted_sum(angles.cos(), w[rows])
    biases = (cosines / sines).nan_to_num().atan().clamp(slopes - V, V - slopes)
    return biases, sines * biases.cos() + cosines * biases.sin()


def best_sine(points: Points, V: float) -> Tensor:
    """The neuron (B, 1, 2) with the largest mean. Its negative has the smallest."""
    # Slopes reach V, and so do a generator's outputs.
    cells = 16 * min(128, math.ceil(V * max(V, 2)))
    grid = torch.linspace(0, V, cells + 1, dtype=points.w.dtype, device=points.w.device).expand(
        len(points), -1
    )
    heights = best_biases(points, V, grid)[1].abs()
    is_peak = heights >= torch.nn.functional.max_pool1d(heights, 3, 1, 1)
    slopes = pick(grid, (heights * is_peak).topk(PEAKS).indices)
    offsets = slopes.new_tensor([0, -2, -1, 1, 2]) * (V / cells)
    for zoom in range(1, ZOOMS + 1):
        trials = (slopes[..., None] + offsets / 3**zoom).clamp(0, V)
        heights = best_biases(points, V, trials.flatten(1))[1].abs().view_as(trials)
        slopes = trials.gather(2, heights.argmax(2, keepdim=True))[..., 0]
    biases, sums = best_biases(points, V, slopes)
    neurons = torch.stack([slopes, biases], 2) * sums.sign()[..., None]
    return pick(neurons, sums.abs().argmax(1, keepdim=True))
