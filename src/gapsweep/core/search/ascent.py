"""Local search: projected gradient ascent, and the choice of the neurons that it starts from."""

from collections.abc import Callable

import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.points import Points, affine, chunks, weighted_sum, with_ones
from gapsweep.core.search.dictionary import Dictionary
from gapsweep.core.search.smoothing import smoothing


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


def polish(
    points: Points,
    s: Activation,
    V: float,
    neurons: Tensor,
    signs: Tensor,
    steps: int,
    guide: Activation | None = None,
) -> Tensor:
    """Raise signs · mean from each of the neurons (B, A, d+1), along the slope of `guide` if given."""
    guide, count = guide or smoothing(s, V).guide(), neurons.shape[1]
    dtype = search_dtype(points)
    x, w = (points.x[:1] if points.reweighted else points.x).to(dtype), points.w.to(dtype)
    x = with_ones(x).mT.contiguous().expand(len(points), -1, -1)

    def objective(trial: Tensor) -> tuple[Tensor, Tensor]:
        value, gradient, low = trial.new_zeros(trial.shape[:2]), torch.zeros_like(trial), trial.to(dtype)
        for part in chunks(points.size, count, trial.device):
            for rows in chunks(len(points), count * w[0, part].numel(), trial.device):
                inputs, weights = x[rows, :, part], w[rows, part]
                pre = affine(low[rows], inputs)
                units = guide.value(pre)
                value[rows] += weighted_sum(units, weights)
                gradient[rows] += (guide.slope(pre, units) * weights[:, None]) @ inputs.mT
        return signs * value, signs[..., None] * gradient

    return ascend(objective, smoothing(s, V).project, neurons, V / 32, steps)[0]


def peaks(scores: Tensor, dictionary: Dictionary, count: int) -> Tensor:
    """The indices (B, count) of the best scores that beat their neighbours, then of the best others."""
    is_peak = scores >= scores.T.contiguous()[dictionary.neighbours.T].amax(0).T
    spread = scores.amax(1, keepdim=True) - scores.amin(1, keepdim=True)
    return (scores + is_peak * spread).topk(count).indices
