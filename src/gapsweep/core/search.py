"""The one search: the neurons with the largest and the smallest mean on a signed point set.

The outer layer of a discriminator is an ℓ1 ball, so its supremum is V times that of a single neuron.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.activations import RAMP, SINE, STEP, Activation
from gapsweep.core.compression import for_neurons
from gapsweep.core.dictionary import Dictionary, covering
from gapsweep.core.networks import onto_sphere, project_l1
from gapsweep.core.points import Points, both_ends, chunks, preactivations, weighted_sum, with_ones
from gapsweep.core.ramps import ramp_on_line
from gapsweep.core.sines import best_sine
from gapsweep.core.stand_ins import stand_in
from gapsweep.core.steps import step_directions_in_plane, step_on_line

LINE_SEARCHES = {RAMP: ramp_on_line, STEP: step_on_line}


@dataclass(frozen=True)
class Extremes:
    neurons: Tensor
    """(B, 2, d+1): the neuron with the largest mean, then the one with the smallest."""
    means: Tensor
    """(B, 2), attained at those neurons."""
    proved: bool = False
    """Whether no neuron does better."""

    @property
    def largest(self) -> Tensor:
        """sup |Σ w f|."""
        return self.means.abs().amax(1)


def ascend(
    objective: Callable[[Tensor], tuple[Tensor, Tensor]],
    project: Callable[[Tensor], Tensor],
    start: Tensor,
    reach: float,
    steps: int,
) -> tuple[Tensor, Tensor]:
    """Projected gradient ascent with Barzilai-Borwein step sizes, on each vector along the last axis."""
    position = start
    value, gradient = objective(position)
    rate = reach / gradient.norm(dim=-1, keepdim=True).clamp(min=1e-30)
    for _ in range(steps):
        trial = project(position.addcmul(rate, gradient))
        trial_value, trial_gradient = objective(trial)
        move = trial - position
        bend = (move * (gradient - trial_gradient)).sum(-1, keepdim=True)
        secant = torch.where(bend > 0, move.square().sum(-1, keepdim=True) / bend, torch.inf)
        better = (trial_value > value)[..., None]
        rate = torch.where(better, secant.minimum(8 * rate), secant.clamp(0.1 * rate, 0.5 * rate))
        position, gradient = trial.where(better, position), trial_gradient.where(better, gradient)
        value = trial_value.maximum(value)
    return position, value


def search_dtype(points: Points) -> torch.dtype:
    """Beyond the plane nothing is proved, and single precision finds the same peaks."""
    return points.x.dtype if points.dim <= 2 else torch.float32


def scan(points: Points, s: Activation, dictionary: Dictionary) -> Tensor:
    """Every neuron's mean (B, J), accurately enough to tell where to look."""
    dtype = search_dtype(points)
    return points.to(dtype).means(s, dictionary.neurons.to(dtype)).to(points.x.dtype)


def polish(points: Points, s: Activation, V: float, neurons: Tensor, signs: Tensor, steps: int) -> Tensor:
    """Raise signs · mean from each of the neurons (B, A, d+1)."""
    guide, count = stand_in(s, V), neurons.shape[1]
    dtype = search_dtype(points)
    x, w = (points.x[:1] if points.reweighted else points.x).to(dtype), points.w.to(dtype)
    x = with_ones(x).mT.contiguous().expand(len(points), -1, -1)

    def objective(trial: Tensor) -> tuple[Tensor, Tensor]:
        value, gradient, low = trial.new_zeros(trial.shape[:2]), torch.zeros_like(trial), trial.to(dtype)
        for part in chunks(points.size, count, trial.device):
            for rows in chunks(len(points), count * w[0, part].numel(), trial.device):
                inputs, weights = x[rows, :, part], w[rows, part]
                pre = preactivations(low[rows], inputs[:, :1].mT) if points.dim == 1 else low[rows] @ inputs
                units = guide.value(pre)
                value[rows] += weighted_sum(units, weights)
                gradient[rows] += (guide.slope(pre, units) * weights[:, None]) @ inputs.mT
        return signs * value, signs[..., None] * gradient

    # A step ignores scale, so its stand-in must not gain by changing it.
    project = onto_sphere if s is STEP else project_l1
    return ascend(objective, lambda trial: project(trial, V), neurons, V / 32, steps)[0]


def peaks(scores: Tensor, dictionary: Dictionary, count: int) -> Tensor:
    """The indices (B, count) of the best scores that beat their neighbours, then of the best others."""
    is_peak = scores >= scores.T.contiguous()[dictionary.neighbours.T].amax(0).T
    spread = scores.amax(1, keepdim=True) - scores.amin(1, keepdim=True)
    return (scores + is_peak * spread).topk(count).indices


def best_neurons(
    points: Points, s: Activation, V: float, hints: Tensor | None = None, thorough: bool = True
) -> Extremes:
    """Search the ℓ1 ball of radius V. `hints` (B, A, d+1) are neurons worth polishing besides.

    `thorough` adds the slow last stage that kinked activations need for six digits in several dimensions.
    """
    if points.dim == 1 and s in LINE_SEARCHES:
        return Extremes(*on_line(points, s, V), proved=True)
    if points.dim == 2 and s is STEP and thorough:
        neurons, means = along(points, s, V, step_directions_in_plane(points))
        return Extremes(*both_ends(neurons.flatten(1, 2), means.flatten(1)), proved=True)

    points = for_neurons(points, s, V)
    if points.dim == 1 and s is SINE:
        highest = best_sine(points, V)
        neurons = torch.cat([highest, -highest], 1)
        return Extremes(neurons, points.means(s, neurons))
    neurons, means = polished_peaks(points, s, V, hints, thorough)
    if s is STEP or (s is RAMP and thorough):
        neurons, means = best_of_each_end(neurons, means, 2 if thorough else 1)
        if s is RAMP and points.dim == 2:
            neurons = torch.cat([neurons, compass(points, s, V)], 2)
        turns = (24 if points.dim == 2 else 4) if thorough else 0
        turned, turned_means = turn(points, s, V, neurons.flatten(1, 2), turns)
        neurons = torch.cat([neurons[:, :, : means.shape[2]].flatten(1, 2), turned], 1)
        return Extremes(*both_ends(neurons, torch.cat([means.flatten(1), turned_means], 1)))
    return Extremes(*both_ends(neurons.flatten(1, 2), means.flatten(1)))


def polished_peaks(
    points: Points, s: Activation, V: float, hints: Tensor | None, thorough: bool
) -> tuple[Tensor, Tensor]:
    """Local maxima then minima, (B, 2, A, d+1), from the dictionary and the hints, and their means."""
    dictionary = covering(s, V, points.dim, points.x.device)
    count, steps = (4, 24) if points.dim == 1 or not thorough else (16, 80)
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
    return neurons.unflatten(1, (2, -1)), points.means(s, neurons).unflatten(1, (2, -1))


def best_of_each_end(neurons: Tensor, means: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` highest of neurons[:, 0] and lowest of neurons[:, 1], by their means (B, 2, A)."""
    index = (means * means.new_tensor([[1], [-1]])).topk(count).indices
    return neurons.take_along_dim(index[..., None], 2), means.gather(2, index)


def compass(points: Points, s: Activation, V: float) -> Tensor:
    """The best peaks (B, 2, A, 3) of an exact search along each of many directions in the plane."""
    count, keep = (32, 1) if points.size > 1024 else (128, 3) if points.size > 256 else (512, 6)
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


def turn(points: Points, s: Activation, V: float, neurons: Tensor, turns: int) -> tuple[Tensor, Tensor]:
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
    return neurons, means
