"""The one search: the neurons with the largest and the smallest mean on a signed point set.

The outer layer of a discriminator is an ℓ1 ball, so its supremum is V times that of a single neuron.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gapsweep.core.activations import RAMP, STEP, Activation
from gapsweep.core.compression import for_neurons
from gapsweep.core.dictionary import Dictionary, covering
from gapsweep.core.networks import onto_sphere, project_l1
from gapsweep.core.points import Points, both_ends, chunks, pick, preactivations, weighted_sum, with_ones
from gapsweep.core.ramps import ramp_on_line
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


def polish(points: Points, s: Activation, V: float, neurons: Tensor, signs: Tensor, steps: int) -> Tensor:
    """Raise signs · mean from each of the neurons (B, A, d+1)."""
    guide, count = stand_in(s, V), neurons.shape[1]
    inputs = with_ones(points.x) * points.w[..., None]

    def objective(trial: Tensor) -> tuple[Tensor, Tensor]:
        value, gradient = trial.new_zeros(trial.shape[:2]), torch.zeros_like(trial)
        for part in chunks(points.size, count, trial.device):
            x, w = points.x[:, part], points.w[:, part]
            for rows in chunks(len(points), count * x.shape[1], trial.device):
                pre = preactivations(trial[rows], x[rows])
                units = guide.value(pre)
                value[rows] += weighted_sum(units, w[rows])
                gradient[rows] += guide.slope(pre, units) @ inputs[rows, part]
        return signs * value, signs[..., None] * gradient

    # A step ignores scale, so its stand-in must not gain by changing it.
    project = onto_sphere if s is STEP else project_l1
    return ascend(objective, lambda trial: project(trial, V), neurons, V / 32, steps)[0]


def peaks(scores: Tensor, dictionary: Dictionary, count: int) -> Tensor:
    """The indices (B, count) of the best scores that beat their neighbours, then of the best others."""
    is_peak = scores >= scores[:, dictionary.neighbours].amax(2)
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
    dictionary = covering(s, V, points.dim, points.x.device)
    starts = dictionary.neurons.expand(len(points), -1, -1)
    scores = points.means(s, starts)
    count = 4 if points.dim == 1 else 16 if thorough else 4
    best = [pick(starts, peaks(sign * scores, dictionary, count)) for sign in (1, -1)]
    if hints is not None:
        hinted = points.means(s, hints)
        best = [
            torch.cat([own, pick(hints, (sign * hinted).topk(min(count, hints.shape[1])).indices)], 1)
            for own, sign in zip(best, (1, -1), strict=True)
        ]
    half = best[0].shape[1]
    signs = scores.new_tensor([1, -1]).repeat_interleave(half)
    neurons = torch.cat(best, 1)
    polished = polish(points, s, V, neurons, signs, 14 if points.dim == 1 else 60 if thorough else 24)
    better = signs * points.means(s, polished) >= signs * points.means(s, neurons)
    neurons = polished.where(better[..., None], neurons)
    means = points.means(s, neurons)
    if s in LINE_SEARCHES and (thorough or s is STEP):
        leaders = (signs * means).view(len(points), 2, half).topk(2 if thorough else 1).indices
        leaders[:, 1] += half
        turns = (24 if points.dim == 2 else 4) if thorough else 0
        turned, turned_means = turn(points, s, V, pick(neurons, leaders.flatten(1)), turns)
        neurons, means = torch.cat([neurons, turned], 1), torch.cat([means, turned_means], 1)
    return Extremes(*both_ends(neurons, means))


def on_line(points: Points, s: Activation, V: float) -> tuple[Tensor, Tensor]:
    parts = [
        LINE_SEARCHES[s](points[rows], V) for rows in chunks(len(points), 4 * points.size, points.x.device)
    ]
    neurons, means = (torch.cat(part) for part in zip(*parts, strict=True))
    return neurons, means


def along(points: Points, s: Activation, V: float, directions: Tensor) -> tuple[Tensor, Tensor]:
    """The exact extremes (B, A, 2, d+1) and means (B, A, 2) among neurons parallel to directions (B, A, d)."""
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
