"""The exact search for a ramp neuron on a line.

A ramp's mean is piecewise linear in (v, v0), so it peaks where a kink meets another or the budget's edge.
"""

import math

import torch
from torch import Tensor

from gapsweep.core.points import Points, both_ends, ordered, pick, prefix_sums


class Windows:
    """Rising ramps, each a window [a, b], on the sets and, for falling ramps, on their mirror images.

    With hinge(t) = Σ w (t − x)₊, a window's mean is Σ w − (hinge(b) − hinge(a)) / (b − a), and the budget
    reads b − a ≥ (1 + |a|) / V.
    """

    def __init__(self, points: Points, V: float) -> None:
        x, w = ordered(points)
        self.V, self.x, w = V, torch.cat([x, -x.flip(1)]), torch.cat([w, w.flip(1)])
        self.mass, self.moment = prefix_sums(w), prefix_sums(w * self.x)
        self.total = self.mass[:, -1:]
        self.at_points = self.x * self.mass[:, 1:] - self.moment[:, 1:]
        self.steepest_end = self.x + (1 + self.x.abs()) / V
        self.first_end = torch.searchsorted(self.x, self.steepest_end)

    def hinge(self, t: Tensor, index: Tensor | None = None) -> Tensor:
        index = torch.searchsorted(self.x, t) if index is None else index
        return t * self.mass.gather(1, index) - self.moment.gather(1, index)

    def on_edge(self) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Families (a, b, mean) that spend the whole budget, with a or else b at each point in turn."""
        x, V = self.x, self.V
        families = [(x, self.steepest_end, self.hinge(self.steepest_end, self.first_end) - self.at_points)]
        apex = torch.full_like(self.total, 1 / V)
        at_apex = self.hinge(apex)
        for side in (1, -1) if V < 1 else (torch.where(V * x >= 1, 1.0, -1.0).to(x.dtype),):
            a = (V * x - 1) / (V + side)
            possible = (side * a > 0) & a.isfinite()
            a = a.where(possible, 0.0)
            families.append(
                (a, x.where(possible, apex), self.at_points.where(possible, at_apex) - self.hinge(a))
            )
        zero = torch.zeros_like(apex)
        families.append((zero, apex, at_apex - self.hinge(zero)))
        return [(a, b, self.total - rise / (b - a)) for a, b, rise in families]

    def inside(self, to_beat: Tensor, sign: int) -> tuple[Tensor, Tensor, Tensor]:
        """For a at each point, the b at a point that best beats `to_beat` (B,): Dinkelbach's step."""
        x, size = self.x, self.x.shape[1]
        level = sign * (self.at_points - (self.total - to_beat.repeat(2)[:, None]) * x)
        lowest = level.flip(1).cummin(1).indices
        end = size - 1 - lowest.gather(1, (size - 1 - self.first_end).clamp(min=0))
        possible = self.first_end < size
        b = x.gather(1, end).where(possible, self.steepest_end)
        mean = self.total - (self.at_points.gather(1, end) - self.at_points) / (b - x)
        return x, b, mean.where(possible, -sign * math.inf)

    def neurons(self, a: Tensor, b: Tensor, mean: Tensor, index: Tensor) -> tuple[Tensor, Tensor]:
        """The chosen windows as neurons (B, 2A, 2) of the unmirrored sets, and their means."""
        a, b = a.gather(1, index), b.gather(1, index)
        rising, falling = torch.stack([1 / (b - a), -a / (b - a)], 2).chunk(2)
        falling[..., 0] *= -1
        return torch.cat([rising, falling], 1), torch.cat(mean.gather(1, index).chunk(2), 1)


def ramp_on_line(points: Points, V: float) -> tuple[Tensor, Tensor]:
    """The neurons (B, 2, 2) with the largest and the smallest mean, and those means."""
    windows = Windows(points, V)
    constants = points.x.new_tensor([[0, V], [0, -V]]).expand(len(points), -1, -1)
    found = [(constants, points.w.sum(1, keepdim=True) * constants[..., 1].clamp(0, 1))]
    for a, b, mean in windows.on_edge():
        found.append(windows.neurons(a, b, mean, torch.stack([mean.argmax(1), mean.argmin(1)], 1)))
    neurons, means = both_ends(*(torch.cat(parts, 1) for parts in zip(*found, strict=True)))
    for end, sign in enumerate((1, -1)):
        while True:
            a, b, mean = windows.inside(means[:, end], sign)
            trials, trial_means = both_ends(
                *windows.neurons(a, b, mean, (sign * mean).argmax(1, keepdim=True))
            )
            better = sign * (trial_means[:, end] - means[:, end]) > 1e-14
            if not better.any():
                break
            neurons[better, end], means[better, end] = trials[better, end], trial_means[better, end]
    return neurons, means


def ramp_peaks(points: Points, V: float, count: int) -> Tensor:
    """The neurons (B, count, 2) at the highest local peaks of |mean|, for sets whose weights sum to zero."""
    windows = Windows(points, V)
    families = windows.on_edge()[:-1]
    to_beat = torch.stack([mean.abs().amax(1) for _, _, mean in families]).view(-1, len(points)).amax(0)
    families += [windows.inside(sign * to_beat, sign) for sign in (1, -1)]
    a, b, mean = (torch.stack(parts, 1) for parts in zip(*families, strict=True))
    # The best of each short stretch of points competes with the stretches beside it.
    stretch = max(1, points.size // 128)
    height, index = torch.nn.functional.max_pool1d(
        mean.abs().nan_to_num(posinf=0), stretch, ceil_mode=True, return_indices=True
    )
    padded = torch.nn.functional.pad(height, (1, 1))
    is_peak = (height > padded[..., :-2]) & (height >= padded[..., 2:])
    height = (height + is_peak * to_beat.repeat(2)[:, None, None]).flatten(1)
    index = (index + points.size * torch.arange(len(families), device=a.device)[:, None]).flatten(1)
    top = height.topk(min(count, height.shape[1]))
    neurons, _ = windows.neurons(a.flatten(1), b.flatten(1), mean.flatten(1), index.gather(1, top.indices))
    order = torch.cat(top.values.chunk(2), 1).argsort(dim=1, descending=True, stable=True)
    return pick(neurons, order[:, torch.arange(count) % order.shape[1]])
