"""The one search: the neurons with the largest and the smallest mean on a signed point set.

The outer layer of a discriminator is an ℓ1 ball, so its supremum is V times that of a single neuron.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.activations import RAMP, SINE, STEP, Activation
from gapsweep.core.ascent import peaks, polish, scan
from gapsweep.core.branch_and_bound import highest_mean
from gapsweep.core.compression import for_neurons
from gapsweep.core.dictionary import covering
from gapsweep.core.multistart import multistart
from gapsweep.core.networks import onto_sphere
from gapsweep.core.points import Points, both_ends, chunks
from gapsweep.core.ramps import ramp_on_line
from gapsweep.core.sines import best_sine
from gapsweep.core.steps import all_told_apart, step_directions_in_plane, step_on_line

LINE_SEARCHES = {RAMP: ramp_on_line, STEP: step_on_line}
NARROW = 4.0
"""Outside the cube and past this V · Lipschitz constant · |x|, a dictionary can pass over a peak."""
NARROW_WORK = 2**22
KINKED_POINTS = 4096
"""Over more points than this, a ramp's mean is smooth enough for ascent alone."""
PLANE_PAIRS = 2**26
"""The exact search for a step in the plane takes seconds at this many pairs of points."""


@dataclass(frozen=True)
class Extremes:
    neurons: Tensor
    """(B, 2, d+1): the neuron with the largest mean, then the one with the smallest."""
    means: Tensor
    """(B, 2), attained at those neurons."""
    proved: Tensor
    """(B,): whether no neuron does better."""

    @staticmethod
    def among(neurons: Tensor, means: Tensor, proved: bool = False) -> "Extremes":
        return Extremes(*both_ends(neurons, means), means.new_full((len(means),), proved, dtype=torch.bool))

    @property
    def largest(self) -> Tensor:
        """sup |Σ w f|."""
        return self.means.abs().amax(1)


def best_neurons(
    points: Points,
    s: Activation,
    V: float,
    hints: Tensor | None = None,
    thorough: bool = True,
    most_pairs: int = PLANE_PAIRS,
) -> Extremes:
    """Search the ℓ1 ball of radius V. `hints` (B, A, d+1) are neurons worth polishing besides.

    Without `thorough`, a search in several dimensions polishes only a few starts, and can miss.
    """
    if points.dim == 1 and s in LINE_SEARCHES:
        return Extremes.among(*on_line(points, s, V), proved=True)
    if points.dim == 2 and s is STEP and thorough:
        return step_in_plane(points, V, hints, most_pairs)

    points = for_neurons(points, s, V)
    if points.dim == 1 and s is SINE:
        highest = best_sine(points, V)
        neurons = torch.cat([highest, -highest], 1)
    elif points.dim == 1:
        neurons = with_narrow_peaks(points, s, V, polished_peaks(points, s, V, hints))
    else:
        neurons = polished_peaks(points, s, V, hints)
        if thorough:
            known = torch.cat([neurons.flatten(1, 2), *([] if hints is None else [hints])], 1)
            neurons = multistart(points, s, V, known)
        if s is STEP or (s is RAMP and thorough and points.size <= KINKED_POINTS):
            neurons = sharpened(points, s, V, neurons, thorough)
    neurons = neurons.reshape(len(points), -1, points.dim + 1)
    return Extremes.among(neurons, points.means(s, neurons))


def step_in_plane(points: Points, V: float, hints: Tensor | None, most_pairs: int) -> Extremes:
    directions, searched = step_directions_in_plane(points, most_pairs)
    if not searched.all():
        rest = points[~searched]
        starts = polished_peaks(rest, STEP, V, None if hints is None else hints[~searched])
        found = sharpened(rest, STEP, V, starts, True).flatten(1, 2)
        directions[~searched] = both_ends(found, rest.means(STEP, found))[0][..., :-1] + 1e-300
    neurons, means = along(points, STEP, V, directions)
    return Extremes(*both_ends(neurons.flatten(1, 2), means.flatten(1)), searched & all_told_apart(points))


def polished_peaks(points: Points, s: Activation, V: float, hints: Tensor | None) -> Tensor:
    """Local maxima then minima, (B, 2, A, d+1), from the dictionary and the hints."""
    dictionary = covering(s, V, points.dim, points.x.device)
    count, steps = 4, 24
    if points.dim == 1 and hints is None and V * s.lipschitz <= 0.5:
        count = 2  # Such flat neurons have few peaks, and only a fitted generator makes them equally high.
    scores = scan(points, s, dictionary)
    # An odd activation's minima mirror its maxima, and on a line so does the dictionary.
    ends = (1,) if s.odd and points.dim == 1 else (1, -1)
    starts = torch.stack([dictionary.neurons[peaks(sign * scores, dictionary, count)] for sign in ends], 1)
    if hints is not None:
        hints = hints if len(ends) == 2 else torch.cat([hints, -hints], 1)
        means = points.means(s, hints)[:, None].expand(-1, 2, -1)
        chosen, _ = best_of_each_end(hints[:, None], means, min(count, hints.shape[1]))
        starts = torch.cat([starts, chosen[:, : len(ends)]], 2)
    signs = scores.new_tensor(ends).repeat_interleave(starts.shape[2])
    starts = starts.flatten(1, 2)
    neurons = polish(points, s, V, starts, signs, steps)
    if s is STEP:  # Its stand-in can mislead.
        neurons = neurons.where(
            (signs * (points.means(s, neurons) - points.means(s, starts)) > 0)[..., None], starts
        )
    neurons = neurons if len(ends) == 2 else torch.cat([neurons, -neurons], 1)
    return neurons.unflatten(1, (2, -1))


def with_narrow_peaks(points: Points, s: Activation, V: float, neurons: Tensor) -> Tensor:
    """On a line, put the peaks of branch and bound in place of the lowest of `neurons` (B, 2, A, 2)."""
    reach = points.x.abs().amax((1, 2))
    (rows,) = torch.where((reach > 1) & (V * s.lipschitz * reach > NARROW))
    for end, sign in enumerate((1, -1) if len(rows) else ()):
        sets = Points(points.x[rows], sign * points.w[rows])
        heights = sets.means(s, neurons[rows, end])
        if s.odd and end:
            neurons[rows, end] = -neurons[rows, 0]
            break
        place = highest_mean(sets, s, V, heights.amax(1), NARROW_WORK).place[:, None]
        neurons[rows, end, heights.argmin(1)] = polish(sets, s, V, place, place.new_ones(1), 24)[:, 0]
    return neurons


def sharpened(points: Points, s: Activation, V: float, neurons: Tensor, thorough: bool) -> Tensor:
    """Kinked neurons (B, 2, A, d+1), and more: the best of them with scale and bias made exact."""
    means = points.means(s, neurons.flatten(1, 2)).unflatten(1, (2, -1))
    starts = neurons = best_of_each_end(neurons, means, 2 if thorough else 1)[0]
    if thorough and points.dim == 2:
        starts = torch.cat([neurons, compass(points, s, V)], 2)
    turns = (24 if points.dim == 2 else 4) if thorough else 0
    return torch.cat([neurons, turn(points, s, V, starts.flatten(1, 2), turns).unflatten(1, (2, -1))], 2)


def best_of_each_end(neurons: Tensor, means: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` highest of neurons[:, 0] and lowest of neurons[:, 1], by their means (B, 2, A)."""
    index = (means * means.new_tensor([[1], [-1]])).topk(count).indices
    return neurons.take_along_dim(index[..., None], 2), means.gather(2, index)


def compass(points: Points, s: Activation, V: float) -> Tensor:
    """The best peaks (B, 2, A, 3) of an exact search along each of many directions in the plane."""
    count, keep = (32, 1) if points.size > 1024 else (128, 3) if points.size > 256 else (512, 6)
    if s is STEP:  # Its peaks are rough at every scale.
        count, keep = 256, 6
    angles = torch.arange(count, dtype=points.x.dtype, device=points.x.device) * (torch.pi / count)
    neurons, means = along(
        points, s, V, torch.stack([angles.cos(), angles.sin()], 1).expand(len(points), -1, -1)
    )
    signs = means.new_tensor([1, -1])
    height = means * signs
    is_peak = (height >= height.roll(1, 1)) & (height >= height.roll(-1, 1))
    return best_of_each_end(neurons.transpose(1, 2), (height.where(is_peak, -torch.inf) * signs).mT, keep)[0]


def on_line(points: Points, s: Activation, V: float) -> tuple[Tensor, Tensor]:
    parts = [
        LINE_SEARCHES[s](points[rows], V) for rows in chunks(len(points), 4 * points.size, points.x.device)
    ]
    neurons, means = (torch.cat(part) for part in zip(*parts, strict=True))
    return neurons, means


def along(points: Points, s: Activation, V: float, directions: Tensor) -> tuple[Tensor, Tensor]:
    """The exact extremes (B, A, 2, d+1) and means (B, A, 2) of neurons along directions (B, A, d)."""
    directions = onto_sphere(directions, 1)
    shadows = Points(
        (directions @ points.x.mT).flatten(0, 1)[..., None],
        points.w.repeat_interleave(directions.shape[1], 0),
    )
    neurons, means = (part.unflatten(0, directions.shape[:2]) for part in on_line(shadows, s, V))
    return torch.cat([neurons[..., :1] * directions[:, :, None], neurons[..., 1:]], 3), means


def turn(points: Points, s: Activation, V: float, neurons: Tensor, turns: int) -> Tensor:
    """Pattern search over direction, with scale and bias exact. The first half rises and the second falls."""
    count = neurons.shape[1]
    rising = torch.arange(count, device=neurons.device) < count // 2
    signs = torch.where(rising, 1, -1)

    def solve(directions: Tensor) -> tuple[Tensor, Tensor]:
        found, means = along(points, s, V, directions)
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
