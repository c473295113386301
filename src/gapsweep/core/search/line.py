"""Searches for a neuron on a line, which are exact or within a few parts in a million."""

from collections.abc import Callable, Iterable
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.arrays import distinct_values
from gapsweep.core.joining import concatenated
from gapsweep.core.networks import Network, onto_sphere
from gapsweep.core.points import Points, chunks, ordered, prefix_sums
from gapsweep.core.proofs.branch_and_bound import ROUNDING, highest_mean
from gapsweep.core.proofs.crossing import upper_limit
from gapsweep.core.quadrature.rules import Quadrature
from gapsweep.core.search.ascent import polish
from gapsweep.core.search.neurons import POLISH_STEPS, Distances, Extremes, NeuronSearch, Pair, Provable
from gapsweep.core.search.ramps import ramp_on_line, ramp_peaks
from gapsweep.core.search.sines import best_sine
from gapsweep.core.search.steps import TIE, step_on_line

NARROW = 4.0
"""Outside the cube and past this V · Lipschitz constant · |x|, a dictionary can pass over a peak."""
NARROW_WORK = 2**22


class DictionaryLine(Provable):
    """Gradient ascent from a dictionary's peaks, for any Lipschitz activation."""

    @property
    def slope_scale(self) -> float:
        return 2 * self.s.lipschitz if self.s.smooth else 0.5

    def extremes(self, points: Points, hints: Tensor | None = None, thorough: bool = True) -> Extremes:
        s, V, points = self.s, self.V, self.compress(points)
        # Flat neurons have few peaks, and only a fitted generator makes them equally high.
        count = 2 if hints is None and V * s.lipschitz <= 0.5 else 4
        ends = (1,) if s.odd else (1, -1)
        neurons = self.polished_peaks(points, hints, count, ends)
        reach = points.x.abs().amax((1, 2))
        (rows,) = torch.where((reach > 1) & (V * s.lipschitz * reach > NARROW))
        for end, sign in enumerate(ends if len(rows) else ()):
            sets = Points(points.x[rows], sign * points.w[rows])
            heights = sets.means(s, neurons[rows, end])
            place = highest_mean(sets, s, V, heights.amax(1), NARROW_WORK).place[:, None]
            neurons[rows, end, heights.argmin(1)] = polish(
                sets, s, V, place, place.new_ones(1), POLISH_STEPS
            )[:, 0]
        neurons[:, len(ends) :] = -neurons[:, :1]
        return self.best_of(points, neurons)


class SineLine(DictionaryLine):
    radians = 1e5

    def extremes(self, points: Points, hints: Tensor | None = None, thorough: bool = True) -> Extremes:
        points = self.compress(points)
        highest = best_sine(points, self.V)
        return self.best_of(points, torch.cat([highest, -highest], 1))


class ExactLine(NeuronSearch):
    exact = True
    solve: ClassVar[Callable[[Points, float], tuple[Tensor, Tensor]]]
    """Gives the neurons (B, 2, 2) with the largest and the smallest mean, and those means."""

    def extremes(self, points: Points, hints: Tensor | None = None, thorough: bool = True) -> Extremes:
        groups = chunks(len(points), 4 * points.size, points.x.device)
        parts = [type(self).solve(points[rows], self.V) for rows in groups]
        neurons, means = (torch.cat(part) for part in zip(*parts, strict=True))
        return Extremes.among(neurons, means, proved=True)

    def exact_neurons(self, points: Points) -> list[Tensor]:
        return [self.extremes(points).neurons]


class RampLine(ExactLine):
    solve = ramp_on_line

    def many_peaks(self, points: Points, count: int) -> Tensor:
        return ramp_peaks(points, self.V, count)


class StepLine(ExactLine):
    solve, resolution = step_on_line, TIE

    def admitted(self, x: np.ndarray) -> np.ndarray:
        """A step sees only the points' order."""
        rank = distinct_values(x[:, 0])[1]
        return rank[:, None] / max(1, rank.max())

    def all_distances(self, pairs: Iterable[Pair], thorough: bool, work: int) -> Distances:
        return concatenated([self.between(first, second) for first, second, _ in pairs])

    def between(self, first: Quadrature, second: Quadrature) -> Distances:
        """V times the Kolmogorov distance. `first` must be sorted and evenly weighted."""
        gap, cut, sign = kolmogorov(first.points.x[..., 0], second.points)
        value, neuron = self.V * gap, onto_sphere(torch.stack([torch.ones_like(cut), -cut], 2), self.V)
        upper = (value + (first.slack + second.slack + ROUNDING)).clamp(max=self.V)
        return Distances(
            value,
            upper_limit(upper, value, "a distance"),
            neuron[:, :0],
            Network.of_one(neuron, self.V * sign),
        )


def kolmogorov(sorted_x: Tensor, other: Points) -> tuple[Tensor, Tensor, Tensor]:
    """The largest gap (B,) between the distribution functions of `other` and of even rows (B or 1, n).

    Also gives its place (B, 1), and there the sign of the first function less the second.
    """
    y, w = ordered(other)
    cumulative = prefix_sums(w)

    def share_below(levels: Tensor, right: bool = False) -> Tensor:
        counts = torch.searchsorted(sorted_x.contiguous(), levels.reshape(len(sorted_x), -1), right=right)
        return counts.view_as(y).to(y.dtype) / sorted_x.shape[1]

    after, before = (
        cumulative[:, 1:] - share_below(y + TIE, right=True),
        share_below(y - TIE) - cumulative[:, :-1],
    )
    gap, place = after.maximum(before).max(1, keepdim=True)
    sign = (after.gather(1, place) == gap).to(y.dtype) * 2 - 1
    return gap[:, 0].clamp(min=0), y.gather(1, place) + sign * TIE, sign
