"""Ramps and steps in several dimensions: along any one direction, the best scale and bias are exact."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.arrays import distinct_values
from gapsweep.core.networks import onto_sphere
from gapsweep.core.points import Points, both_ends
from gapsweep.core.search.line import ExactLine, RampLine, StepLine
from gapsweep.core.search.multistart import Multistart
from gapsweep.core.search.neurons import Extremes, Provable, best_of_each_end
from gapsweep.core.search.steps import SAME_POINT, all_told_apart, step_directions_in_plane

KINKED_POINTS = 4096
"""Over more points than this, a ramp's mean is smooth enough for ascent alone."""


class AlongDirections(Multistart):
    line: ClassVar[type[ExactLine]]
    turns: ClassVar[int] = 4
    """Steps of pattern search over the direction."""

    def compass(self, points: Points) -> list[Tensor]:
        """Further starts (B, 2, A, d+1), where the directions are few enough to try them all round."""
        return []

    def sharpened(self, points: Points, neurons: Tensor, thorough: bool) -> Tensor:
        means = points.means(self.s, neurons.flatten(1, 2)).unflatten(1, (2, -1))
        neurons = best_of_each_end(neurons, means, 1 + thorough)[0]
        starts = torch.cat([neurons, *(self.compass(points) if thorough else [])], 2)
        turned = turn(self.line(self.s, self.V, 1), points, starts.flatten(1, 2), self.turns * thorough)
        return torch.cat([neurons, turned.unflatten(1, (2, -1))], 2)


class RampSpace(AlongDirections):
    line = RampLine

    def sharpened(self, points: Points, neurons: Tensor, thorough: bool) -> Tensor:
        return (
            super().sharpened(points, neurons, True) if thorough and points.size <= KINKED_POINTS else neurons
        )


class RampPlane(Provable, RampSpace):
    turns = 24

    def compass(self, points: Points) -> list[Tensor]:
        count, keep = (32, 1) if points.size > 1024 else (128, 3) if points.size > 256 else (512, 6)
        return [all_round(RampLine(self.s, self.V, 1), points, count, keep)]


class StepSpace(AlongDirections):
    line, resolution = StepLine, SAME_POINT

    def admitted(self, x: np.ndarray) -> np.ndarray:
        """A step sees nothing that a column's scale changes. Halving keeps a difference from overflowing."""
        x = np.stack([values[index] for values, index in map(distinct_values, x.T / 2)], 1)
        # Stretching a column that barely varies would stretch its rounding errors too.
        extent = np.maximum(np.ptp(x, axis=0), np.abs(x).max(0) / 1000)
        return (x - x.min(0)) / np.where(extent > 0, extent, 1)

    @property
    def generations(self) -> int:
        return super().generations + 2

    @property
    def mirror_level(self) -> float:
        return 0.5

    def is_rough(self, points: Points) -> bool:
        return True


class StepPlane(StepSpace):
    turns = 24

    def compass(self, points: Points) -> list[Tensor]:
        return [all_round(StepLine(self.s, self.V, 1), points, 256, 6)]  # Its peaks are rough at every scale.

    def extremes(self, points: Points, hints: Tensor | None = None, thorough: bool = True) -> Extremes:
        if not thorough:
            return super().extremes(points, hints, False)
        directions, searched = step_directions_in_plane(points, self.most_pairs)
        if not searched.all():
            rest = points[~searched]
            starts = self.polished_peaks(rest, None if hints is None else hints[~searched])
            directions[~searched] = (
                self.best_of(rest, self.sharpened(rest, starts, True)).neurons[..., :-1] + 1e-300
            )
        neurons, means = along(StepLine(self.s, self.V, 1), points, directions)
        return Extremes(
            *both_ends(neurons.flatten(1, 2), means.flatten(1)), searched & all_told_apart(points)
        )


def all_round(line: ExactLine, points: Points, count: int, keep: int) -> Tensor:
    """The best peaks (B, 2, keep, 3) along `count` directions in the plane."""
    angles = torch.arange(count, dtype=points.x.dtype, device=points.x.device) * (torch.pi / count)
    neurons, means = along(
        line, points, torch.stack([angles.cos(), angles.sin()], 1).expand(len(points), -1, -1)
    )
    signs = means.new_tensor([1, -1])
    height = means * signs
    is_peak = (height >= height.roll(1, 1)) & (height >= height.roll(-1, 1))
    return best_of_each_end(neurons.transpose(1, 2), (height.where(is_peak, -torch.inf) * signs).mT, keep)[0]


def along(line: ExactLine, points: Points, directions: Tensor) -> tuple[Tensor, Tensor]:
    """The exact extremes (B, A, 2, d+1) and means (B, A, 2) of neurons along directions (B, A, d)."""
    directions = onto_sphere(directions, 1)
    shadows = Points(
        (directions @ points.x.mT).flatten(0, 1)[..., None],
        points.w.repeat_interleave(directions.shape[1], 0),
    )
    found = line.extremes(shadows)
    neurons, means = (part.unflatten(0, directions.shape[:2]) for part in (found.neurons, found.means))
    return torch.cat([neurons[..., :1] * directions[:, :, None], neurons[..., 1:]], 3), means


def turn(line: ExactLine, points: Points, neurons: Tensor, turns: int) -> Tensor:
    """Pattern search over direction, with scale and bias exact. The first half rises and the second falls."""
    count = neurons.shape[1]
    rising = torch.arange(count, device=neurons.device) < count // 2
    signs = torch.where(rising, 1, -1)

    def solve(directions: Tensor) -> tuple[Tensor, Tensor]:
        found, means = along(line, points, directions)
        return found[:, :, 0].where(rising[:, None], found[:, :, 1]), means[..., 0].where(
            rising, means[..., 1]
        )

    directions = onto_sphere(neurons[..., :-1] + 1e-12, 1)
    neurons, means = solve(directions)
    reach = torch.full_like(means, 0.02)
    for index in range(turns):
        across = directions.roll(1 + index % (points.dim - 1), -1)
        across[..., ::2] *= -1
        moved = torch.zeros_like(means, dtype=torch.bool)
        for side in (1, -1):
            trial = directions + side * reach[..., None] * across
            trial_neurons, trial_means = solve(trial)
            better = signs * (trial_means - means) > 0
            directions = trial.where(better[..., None], directions)
            neurons, means = trial_neurons.where(better[..., None], neurons), trial_means.where(better, means)
            moved |= better
        reach = reach * torch.where(moved, 0.8, 0.35)
    return neurons
