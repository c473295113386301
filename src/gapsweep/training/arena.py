"""Rounds of training, for any objective: find each generator's critics, then descend against them."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.aligned import whole_lanes
from gapsweep.core.classes import Classes
from gapsweep.core.compression import binned, centroids, chebyshev, clustered, interpolation_size, noise_cells
from gapsweep.core.dictionary import discriminating
from gapsweep.core.integration import SOBOL_POINTS, uniform_points
from gapsweep.core.networks import Generator, onto_sphere, shrink_l1
from gapsweep.core.points import Points, chunks
from gapsweep.core.stand_ins import generator_stand_in, stand_in
from gapsweep.training.descent import Descent, Pass, Slopes
from gapsweep.training.forward import Inputs
from gapsweep.training.problem import Problem
from gapsweep.training.runners import Runners


@dataclass(frozen=True)
class Sizes:
    fixed: int
    """Dictionary neurons that every step sees."""
    fresh: int
    """Critics added each round. As many again are kept from earlier rounds."""
    scanned: int
    """Dictionary neurons scored in the search for critics."""
    polish: int
    nodes: int
    """Noise points that every step sees."""


class Surrogate(ABC):
    """A `Model` of an arena's objective on its coarse points, for flat runners of the problems `owner`."""

    two_sided = True

    def __init__(self, arena: Arena, runners: Runners, owner: Tensor) -> None:
        self.classes, self.runners, dtype = arena.classes, runners, runners.value.dtype
        self.V, self.lam, noise = self.classes.V, arena.lam[owner].to(dtype), arena.coarse[owner]
        self.s1 = stand_in(self.classes.s1, self.V)
        s2 = generator_stand_in(self.classes.s2, self.V)
        self.inputs = Inputs(s2, noise.to(dtype))
        self.start = [runners.current.hidden, runners.current.output]

    @abstractmethod
    def evaluate(self, blocks: list[Tensor]) -> Pass: ...

    @abstractmethod
    def derivatives(self, work: Any) -> Slopes: ...


class Arena(ABC):
    """A problem cut down to the working sets on which generators are trained and ranked."""

    model: type[Surrogate]
    dampings = (0.0, 100.0)
    """The range within which a round starts."""
    rough_dtype = torch.float64
    """For the early steps, which only sort the starts. Scores are always in double precision."""
    rough_until = 16
    """The sharpness up to which steps count as early."""

    def __init__(self, problem: Problem, sizes: Sizes | None = None) -> None:
        self.classes = classes = problem.classes
        self.problem, self.lam = problem, problem.lam
        self.sizes = sizes = sizes or self.sizes_for(classes)
        rows, device = len(problem), problem.lam.device
        data = working_data(problem.data.points, classes)
        noise = (
            problem.noise.points
            if problem.noise
            else uniform_points(
                classes, device, SOBOL_POINTS if classes.k == 2 else 4096 if classes.d < 16 else 1024
            )
        )
        # Starts are fitted by least squares, which needs positive weights.
        start_data = clustered(
            binned(problem.data.points, 4096) if classes.d == 1 else problem.data.points, 256
        )
        start_noise = self.cluster(noise, 64 if classes.k == 1 else 128)
        if classes.k == 1 and classes.smooth:
            fine = max(24, 2 * sizes.nodes)
            noise = chebyshev(noise, fine) if noise.size > fine else noise
            coarse = chebyshev(noise, sizes.nodes)
        elif classes.k == 2 and classes.smooth:
            side = 4 * math.ceil(1.5 + classes.steepness / 2)
            noise = chebyshev(noise, side + 4) if noise.size > (side + 4) ** 2 else noise
            coarse = chebyshev(noise, side) if noise.size > side**2 else noise
        else:
            noise = self.cluster(noise, 512 if classes.k == 1 else 4096)
            coarse = self.cluster(noise, sizes.nodes)
        self.data, self.noise, self.coarse, self.start_data, self.start_noise = (
            whole_lanes(points).expand(rows) for points in (data, noise, coarse, start_data, start_noise)
        )
        self.dictionary = discriminating(classes.s1, classes.V, classes.d, self.sizes.scanned, device)
        self.prepare()

    @staticmethod
    @abstractmethod
    def sizes_for(classes: Classes) -> Sizes: ...

    @abstractmethod
    def prepare(self) -> None:
        """Whatever the objective computes once from the working sets."""

    @abstractmethod
    def criticise(self, runners: Runners, owner: Tensor) -> Runners:
        """Score the current generators, and swap the least used critics for the strongest new ones."""

    def kept_critics(self, runners: Runners) -> tuple[Tensor, Tensor]:
        """The indices of the most used moving critics, and the next set's weights: fixed, fresh, kept."""
        fixed, weights = self.sizes.fixed, runners.weights
        used = weights[:, fixed:].abs().topk(self.sizes.fresh).indices + fixed
        kept = weights.gather(1, used)
        return used, torch.cat([weights[:, :fixed], torch.zeros_like(kept), kept], 1)

    def for_scouting(self) -> Arena:
        return self

    def cluster(self, noise: Points, cells: int) -> Points:
        categories = self.classes.codes.categorical
        if categories and noise.size > cells:
            return centroids(noise, *noise_cells(noise.x, categories, cells))
        return clustered(noise, cells)

    def unseen(self, starts: Generator) -> Runners:
        """Runners from generators (B, S), before any critic has looked at them."""
        shape, sizes = starts.hidden.shape[:2], self.sizes
        critics = self.dictionary.neurons[torch.arange(sizes.fixed + 2 * sizes.fresh) % sizes.scanned]
        critics = critics.expand(*shape, -1, -1)
        zeros = critics.new_zeros(critics.shape[:3])
        ones = critics.new_ones(shape)
        return Runners(starts, critics, zeros, zeros, ones, starts, ones * torch.inf)

    def enter(self, starts: Generator) -> Runners:
        return self.each(self.unseen(starts), self.criticise)

    def train(self, runners: Runners, first: float, last: float, steps: int) -> Runners:
        """One round, with the smoothed maximum's sharpness rising from `first` to `last`."""
        sharpnesses = np.geomspace(first, last, steps).tolist()
        return self.each(
            runners, lambda flat, owner: self.criticise(self.descend(flat, owner, sharpnesses), owner)
        )

    def each(self, runners: Runners, action: Callable[[Runners, Tensor], Runners]) -> Runners:
        """Apply `action` to flat groups of runners that fit the cache, with each one's problem index.

        A problem may have several consecutive rows of runners, one for each team.
        """
        rows, count = runners.value.shape
        flat = runners.map(lambda part: part.flatten(0, 1))
        owner = torch.arange(rows * count, device=self.lam.device) // (rows * count // len(self.lam))
        weights = flat.current.hidden[0].numel() + flat.current.output[0].numel()
        elements = max(flat.critics.shape[1] * max(self.coarse.size, weights), self.data.x[0].numel()) // 4
        parts = [
            action(flat.map(lambda part, group=group: part[group]), owner[group])
            for group in chunks(len(owner), elements, owner.device)
        ]
        return Runners.cat(parts, 0).map(lambda part: part.unflatten(0, (rows, count)))

    def descend(self, runners: Runners, owner: Tensor, sharpnesses: list[float]) -> Runners:
        V, dtype = self.classes.V, self.rough_dtype if sharpnesses[-1] <= self.rough_until else torch.float64
        low = runners.map(lambda part: part.to(dtype))
        descent = Descent(self.model(self, low, owner), low.residuals)
        (hidden, output, *more), damping, weights = descent.run(
            sharpnesses, low.damping.clamp(*self.dampings)
        )
        hidden = (onto_sphere if self.classes.s2 is STEP else shrink_l1)(hidden.double(), V)
        return replace(
            runners,
            current=Generator(hidden, shrink_l1(output.double(), V)),
            damping=damping.double(),
            # A discriminator whose weights are trained beside the generator comes as a third block.
            weights=(more[0][:, 0] if more else weights).double(),
        )


def working_data(data: Points, classes: Classes) -> Points:
    if classes.d > 2:
        return data
    if classes.d == 2:
        side = interpolation_size(classes.s1, classes.V, span=1, error=1e-6) if classes.s1.smooth else 64
        return chebyshev(data, side) if side**2 < min(data.size, 4096) else clustered(data, 4096)
    if classes.s1.smooth:
        return chebyshev(data, interpolation_size(classes.s1, classes.V, span=1))
    return clustered(binned(data, 2**14), 1024) if classes.s1 is STEP else binned(data, 512)
