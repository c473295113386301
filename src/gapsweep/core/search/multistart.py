"""The search for the best neuron in several dimensions, by successive halving over many starts.

A fitted generator leaves dozens of peaks of nearly equal height, and a small sample narrow ones, so the
starts must be many and must not all climb the same peak.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import Activation
from gapsweep.core.networks import onto_sphere
from gapsweep.core.points import Points, chunks, pick
from gapsweep.core.search.ascent import polish, search_dtype
from gapsweep.core.search.dictionary import covering
from gapsweep.core.search.neurons import Extremes, NeuronSearch, Provable
from gapsweep.core.search.smoothing import smoothing


class Stage(NamedTuple):
    starts: int
    apart: float
    """A start is passed over if a better one lies within this share of V."""
    steps: int
    blur: float
    """How far a kink or a jump is smoothed. Ascent stalls on a sharp ridge, and follows a rounded one."""


SCREENING = (Stage(320, 0.2, 8, 0.03), Stage(80, 0.1, 14, 0.03), Stage(16, 0.03, 24, 0.01))
MUTATION = (Stage(64, 0.1, 12, 0.03), Stage(16, 0.03, 24, 0.01))
REFINEMENT = (Stage(4, 0.003, 40, 0.002), Stage(2, 0.0, 40, 0.0002))
MUTANTS = 512
SHORTLIST = 4
"""A stage chooses its starts from this many times as many of the highest."""
ANCHORED = 4096
"""Starts that switch at one of the points, so that the search looks wherever the points are."""
JITTER_ROUNDS, JITTER_TRIALS = 24, 16


@lru_cache(maxsize=8)
def random_draws(d: int, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """For `ANCHORED` starts: sparse directions, and uniform and normal numbers."""
    rng = np.random.default_rng([d, ANCHORED])
    used = rng.random((ANCHORED, d)).argsort(1) <= rng.integers(min(d, 8), size=(ANCHORED, 1))
    parts = rng.normal(size=(ANCHORED, d)) * used, rng.random((3, ANCHORED)), rng.normal(size=ANCHORED)
    directions, uniform, normal = (torch.tensor(part, device=device) for part in parts)
    return onto_sphere(directions, 1), uniform, normal


@lru_cache(maxsize=2)
def sparse_neurons(V: float, d: int, count: int) -> Tensor:
    """Neurons on a few coordinates, whose steep part passes through the cube or near it."""
    rng = np.random.default_rng([d, count])
    used = rng.random((count, d)).argsort(1) <= rng.integers(min(d, 5), size=(count, 1))
    slopes = rng.normal(size=(count, d)) * used
    bias = -(slopes * rng.uniform(-0.3, 1.3, (count, d))).sum(1, keepdims=True)
    return onto_sphere(torch.from_numpy(np.hstack([slopes, bias])), V)


def anchored(points: Points, V: float) -> Tensor:
    """Neurons (B or 1, ANCHORED, d+1) whose steep part passes near a random point of each set."""
    x = points.x[:1] if points.reweighted else points.x
    directions, (which, spare, kind), offset = random_draws(points.dim, x.device)
    reach = x.abs().amax((1, 2)).clamp(min=1)[:, None]
    threshold = (x[:, (which * points.size).long()] * directions).sum(2) + 0.15 * offset
    threshold = threshold * (kind > 0.1)
    # Most spend the whole budget. Far points saturate those, so the rest are gentler.
    slope = V / (1 + threshold.abs()) * (2 * reach) ** -(spare * (kind > 0.75))
    return torch.cat([directions.expand(len(x), -1, -1), -threshold[..., None]], 2) * slope[..., None]


def scores(points: Points, s: Activation, neurons: Tensor) -> Tensor:
    dtype = search_dtype(points)
    means = points.to(dtype).means(s, (neurons[0] if len(neurons) == 1 else neurons).to(dtype))
    return means.to(neurons.dtype)


def best_apart(neurons: Tensor, heights: Tensor, count: int, radius: float) -> Tensor:
    """The `count` highest of the neurons (B, A, d+1), taking first those with no higher one nearby."""
    order = heights.topk(min(SHORTLIST * count, heights.shape[1])).indices
    ranked = pick(neurons, order)
    groups = (ranked[rows].float() for rows in chunks(len(ranked), order.shape[1] ** 2, order.device))
    crowded = torch.cat([(torch.cdist(group, group) < radius).tril(-1).any(2) for group in groups])
    return pick(ranked, crowded.argsort(dim=1, stable=True)[:, :count])


def mutants(parents: Tensor, V: float, seed: int) -> Tensor:
    """(B, MUTANTS, d+1): each parent with a weight dropped, a few added, and a share of another parent."""
    rng, (count, size) = np.random.default_rng(seed), parents.shape[1:]
    shape = (MUTANTS, size)
    kept = rng.random(shape) > 0.15
    added = V * rng.normal(0, 0.2, shape) * (rng.random(shape) < 2 / size)
    share = rng.random((MUTANTS, 1)) * (rng.random((MUTANTS, 1)) < 0.3)
    first, second = (parents[:, torch.from_numpy(rng.integers(count, size=MUTANTS))] for _ in range(2))
    mixed = first.lerp(second, parents.new_tensor(share))
    return onto_sphere(mixed * parents.new_tensor(kept) + parents.new_tensor(added), V)


class Multistart(NeuronSearch):
    def extremes(self, points: Points, hints: Tensor | None = None, thorough: bool = True) -> Extremes:
        points = self.compress(points)
        neurons = self.polished_peaks(points, hints)
        if thorough:
            known = torch.cat([neurons.flatten(1, 2), *([] if hints is None else [hints])], 1)
            groups = chunks(len(points), ANCHORED * (self.dim + 1) // 32, points.x.device)
            neurons = torch.cat([self.both_ends(points[rows], known[rows]) for rows in groups])
        return self.best_of(points, self.sharpened(points, neurons, thorough))

    @property
    def generations(self) -> int:
        """Rounds of mutation. Peaks multiply with the dimension, and most of all with kinks."""
        many = self.dim > 4
        return many + (not self.s.smooth) * (1 + many)

    @property
    def mirror_level(self) -> float | None:
        """The level c for which negating a neuron f gives 2c − f, if there is one."""
        return self.s.at_zero if self.s.odd else None

    def is_rough(self, points: Points) -> bool:
        """To points further out than any generator reaches, every activation looks like a step."""
        return bool(points.x.abs().max() > 2 * max(self.V, 1))

    def sharpened(self, points: Points, neurons: Tensor, thorough: bool) -> Tensor:
        """The neurons (B, 2, A, d+1), and any that an exact last stage adds."""
        return neurons

    def both_ends(self, points: Points, hints: Tensor) -> Tensor:
        """Local maxima then minima of the mean, (B, 2, A, d+1)."""
        s, V, mirrored = self.s, self.V, self.mirror_level is not None
        pools = [covering(s, V, self.dim, points.x.device).neurons[None], anchored(points, V), hints]
        scored = [(pool.expand(len(points), -1, -1), scores(points, s, pool)) for pool in pools]
        middle = (self.mirror_level or 0) * points.w.sum(1, keepdim=True)

        def towards(sign: int) -> Tensor:
            starts, heights = [], []
            for pool, means in scored:
                height = middle + (means - middle).abs() if mirrored else sign * means
                top = height.topk(min(SHORTLIST * SCREENING[0].starts, height.shape[1]))
                negate = mirrored & (means < middle).gather(1, top.indices)
                starts.append(pick(pool, top.indices) * (1 - 2 * negate[..., None]))
                heights.append(top.values)
            return self.highest_peaks(points, sign, torch.cat(starts, 1), torch.cat(heights, 1))

        highest = towards(1)
        return torch.stack([highest, -highest if mirrored else towards(-1)], 1)

    def highest_peaks(self, points: Points, sign: int, starts: Tensor, first: Tensor) -> Tensor:
        """Neurons (B, A, d+1) at the highest peaks of sign · mean, from starts of heights `first`."""
        s, V, rough = self.s, self.V, self.is_rough(points)

        def climb(neurons: Tensor, heights: Tensor, stages: tuple[Stage, ...]) -> tuple[Tensor, Tensor]:
            for stage in stages:
                neurons = best_apart(neurons, heights, stage.starts, stage.apart * V)
                heights, guide = sign * scores(points, s, neurons), smoothing(s, V).blurred(stage.blur)
                climbed = polish(points, s, V, neurons, starts.new_tensor(sign), stage.steps, guide)
                reached = sign * scores(points, s, climbed)
                # A blurred activation can mislead.
                neurons = climbed.where((reached >= heights)[..., None], neurons)
                heights = reached.maximum(heights)
            return self.jittered(points, sign, neurons, heights) if rough else (neurons, heights)

        neurons, heights = climb(starts, first, SCREENING)
        for generation in range(self.generations):
            trials = mutants(best_apart(neurons, heights, 12, 0.03 * V), V, generation)
            found, reached = climb(trials, sign * scores(points, s, trials), MUTATION)
            neurons, heights = torch.cat([neurons, found], 1), torch.cat([heights, reached], 1)
        return climb(neurons, heights, REFINEMENT)[0]

    def jittered(self, points: Points, sign: int, neurons: Tensor, heights: Tensor) -> tuple[Tensor, Tensor]:
        """Random search at many scales, which needs no slope. It also moves along a plateau."""
        s, V, (count, size) = self.s, self.V, neurons.shape[1:]
        rng, trials = np.random.default_rng(count), max(1, 3 * JITTER_TRIALS // count)
        for _ in range(JITTER_ROUNDS):
            shares = 10 ** rng.uniform(-3, -0.4, (count, trials, 1)) * rng.normal(size=(count, trials, size))
            scale = neurons[..., :-1].abs().sum(2, keepdim=True).expand(-1, -1, size - 1)
            moves = (
                neurons.new_tensor(shares) * torch.nn.functional.pad(scale, (0, 1), value=V / 2)[:, :, None]
            )
            moved = smoothing(s, V).project(neurons[:, :, None] + moves)
            reached, best = (sign * scores(points, s, moved.flatten(1, 2))).unflatten(1, (count, -1)).max(2)
            moved = moved.take_along_dim(best[..., None, None], 2)[:, :, 0]
            neurons, heights = moved.where((reached >= heights)[..., None], neurons), reached.maximum(heights)
        return neurons, heights


class PlaneMultistart(Provable, Multistart):
    pass
