"""Rounds of training: find each generator's strongest critics, then descend against them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.activations import RAMP, STEP
from gapsweep.core.aligned import whole_lanes
from gapsweep.core.classes import Classes
from gapsweep.core.compression import binned, chebyshev, clustered, interpolation_size
from gapsweep.core.dictionary import discriminating
from gapsweep.core.integration import SOBOL_POINTS, uniform_points
from gapsweep.core.networks import Generator, onto_sphere, shrink_l1
from gapsweep.core.points import Points, chunks, pick
from gapsweep.core.ramps import ramp_peaks
from gapsweep.core.search import peaks, polish
from gapsweep.core.stand_ins import generator_stand_in, stand_in
from gapsweep.training.descent import Descent, Surrogate
from gapsweep.training.problem import Problem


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

    @staticmethod
    def of(classes: Classes) -> Sizes:
        if classes.d > 1:
            return Sizes(64, 24, min(2048, 256 + 64 * classes.d), 6, 64 if classes.k == 1 else 128)
        if classes.smooth:
            return Sizes(
                20, 6, 64, 4, min(64, 8 + 4 * math.ceil(2 * classes.steepness)) if classes.k == 1 else 128
            )
        if classes.s1 is RAMP:  # Its critics come from an exact search, with no need of a scan.
            return Sizes(32, 20, 32, 0, 64 if classes.k == 1 else 128)
        return Sizes(32, 20, 384, 5, 128)

    def for_scouting(self, classes: Classes) -> Sizes:
        """On a line a few fixed critics are enough to tell a good start from a bad one."""
        if classes.d > 1:
            return self
        fixed = self.fixed if classes.smooth else 40
        return Sizes(fixed, 0, fixed, 0, self.nodes if classes.smooth else self.nodes // 2)


@dataclass(frozen=True)
class Runners:
    """S generators in training for each of B problems. Every field starts with (B, S)."""

    current: Generator
    critics: Tensor
    """The working set of neurons: the fixed ones, the fresh ones, then the kept ones."""
    residuals: Tensor
    weights: Tensor
    """The smoothed discriminator's weight on each critic."""
    damping: Tensor
    best: Generator
    value: Tensor
    """The objective at `best`."""

    def map(self, change: Callable[..., Tensor], *others: Runners) -> Runners:
        def apply(name: str) -> Tensor | Generator:
            parts = [getattr(runners, name) for runners in (self, *others)]
            if isinstance(parts[0], Tensor):
                return change(*parts)
            return Generator(change(*(g.hidden for g in parts)), change(*(g.output for g in parts)))

        return Runners(**{name: apply(name) for name in self.__dataclass_fields__})  # type: ignore[arg-type]

    def __getitem__(self, members: slice) -> Runners:
        return self.map(lambda part: part[:, members])

    def leaders(self, count: int) -> Runners:
        order = self.value.argsort(dim=1, stable=True)[:, :count]
        return self.map(lambda part: pick(part, order))

    @staticmethod
    def cat(groups: Sequence[Runners], axis: int) -> Runners:
        return groups[0].map(lambda *parts: torch.cat(parts, axis), *groups[1:])


class Arena:
    """A problem cut down to the working sets on which generators are trained and ranked."""

    def __init__(self, problem: Problem, sizes: Sizes) -> None:
        self.classes = classes = problem.classes
        self.lam, self.sizes = problem.lam, sizes
        rows, device = len(problem), problem.lam.device
        data = working_data(problem.data.points, classes)
        noise = (
            problem.noise.points
            if problem.noise
            else uniform_points(classes, device, SOBOL_POINTS if classes.k == 2 else 4096)
        )
        # Starts are fitted by least squares, which needs positive weights.
        start_data = clustered(
            binned(problem.data.points, 4096) if classes.d == 1 else problem.data.points, 256
        )
        start_noise = clustered(noise, 64 if classes.k == 1 else 128)
        if classes.k == 1 and classes.smooth:
            noise = chebyshev(noise, 2 * sizes.nodes) if noise.size > 2 * sizes.nodes else noise
            coarse = chebyshev(noise, sizes.nodes)
        elif classes.k == 2 and classes.smooth:
            side = 4 * math.ceil(1.5 + classes.steepness / 2)
            noise = chebyshev(noise, side + 4) if noise.size > (side + 4) ** 2 else noise
            coarse = chebyshev(noise, side) if noise.size > side**2 else noise
        else:
            noise = clustered(noise, 512 if classes.k == 1 else 4096)
            coarse = clustered(noise, sizes.nodes)
        self.data, self.noise, self.coarse, self.start_data, self.start_noise = (
            whole_lanes(points).expand(rows) for points in (data, noise, coarse, start_data, start_noise)
        )
        self.dictionary = discriminating(classes.s1, classes.V, classes.d, self.sizes.scanned, device)
        self.data_means = self.data.means(classes.s1, self.dictionary.neurons)

    def enter(self, starts: Generator) -> Runners:
        """Runners from generators (B, S), not yet trained."""
        shape, sizes = starts.hidden.shape[:2], self.sizes
        critics = self.dictionary.neurons[torch.arange(sizes.fixed + 2 * sizes.fresh) % sizes.scanned]
        critics = critics.expand(*shape, -1, -1)
        zeros = critics.new_zeros(critics.shape[:3])
        ones = critics.new_ones(shape)
        return self.each(
            Runners(starts, critics, zeros, zeros, ones, starts, ones * torch.inf), self.criticise
        )

    def train(self, runners: Runners, first: float, last: float, steps: int) -> Runners:
        """One round, with the smoothed maximum's sharpness rising from `first` to `last`."""
        sharpnesses = np.geomspace(first, last, steps).tolist()
        return self.each(
            runners, lambda flat, owner: self.criticise(self.descend(flat, owner, sharpnesses), owner)
        )

    def each(self, runners: Runners, action: Callable[[Runners, Tensor], Runners]) -> Runners:
        """Apply `action` to flat groups of runners that fit the cache, with each one's problem index."""
        rows, count = runners.value.shape
        flat = runners.map(lambda part: part.flatten(0, 1))
        owner = torch.arange(rows, device=self.lam.device).repeat_interleave(count)
        weights = flat.current.hidden[0].numel() + flat.current.output[0].numel()
        elements = max(flat.critics.shape[1] * self.coarse.size, weights**2, self.data.x[0].numel()) // 4
        parts = [
            action(flat.map(lambda part, group=group: part[group]), owner[group])
            for group in chunks(len(owner), elements, owner.device)
        ]
        return Runners.cat(parts, 0).map(lambda part: part.unflatten(0, (rows, count)))

    def descend(self, runners: Runners, owner: Tensor, sharpnesses: list[float]) -> Runners:
        s1, s2, V = self.classes.s1, self.classes.s2, self.classes.V
        # Early steps only sort the starts, and are twice as fast in single precision. Scores never use it.
        dtype = torch.float32 if sharpnesses[-1] <= 16 else torch.float64
        noise, start = self.coarse[owner], runners.current
        lam, z, w, critics, residuals, hidden, output, damping = (
            part.to(dtype)
            for part in (
                self.lam[owner],
                noise.x,
                noise.w,
                runners.critics,
                runners.residuals,
                start.hidden,
                start.output,
                runners.damping,
            )
        )
        model = Surrogate(
            stand_in(s1, V), generator_stand_in(s2, V), V, lam, Points(z, w), critics, residuals
        )
        end, damping, weights = Descent(model, Generator(hidden, output)).run(sharpnesses, damping)
        hidden = (onto_sphere if s2 is STEP else shrink_l1)(end.hidden.double(), V)
        current = Generator(hidden, shrink_l1(end.output.double(), V))
        return replace(
            runners, current=current, damping=damping.double().clamp(max=100), weights=weights.double()
        )

    def criticise(self, runners: Runners, owner: Tensor) -> Runners:
        """Score the current generators, and swap the least used critics for the strongest new ones."""
        s1, V, sizes = self.classes.s1, self.classes.V, self.sizes
        law = runners.current.push(self.classes.s2, self.noise[owner])
        difference = self.data[owner] - law
        scores = self.data_means[owner] - law.means(s1, self.dictionary.neurons)
        if not sizes.fresh:
            fresh = runners.critics[:, :0]
        elif s1 is RAMP and self.classes.d == 1:
            fresh = ramp_peaks(difference, V, sizes.fresh)
        else:
            index = peaks(scores.abs(), self.dictionary, sizes.fresh)
            signs = scores.gather(1, index).sign()
            fresh = polish(difference, s1, V, self.dictionary.neurons[index], signs, sizes.polish)
        used = runners.weights[:, sizes.fixed :].abs().topk(sizes.fresh).indices + sizes.fixed
        moving = torch.cat([fresh, pick(runners.critics, used)], 1)
        means = difference.means(s1, moving)
        value = V * torch.cat([scores, means], 1).abs().amax(1) - self.lam[owner] * law.centre().mean(1)
        kept = runners.weights.gather(1, used)
        return replace(
            runners,
            critics=torch.cat([runners.critics[:, : sizes.fixed], moving], 1),
            residuals=V * torch.cat([scores[:, : sizes.fixed], means], 1),
            weights=torch.cat([runners.weights[:, : sizes.fixed], torch.zeros_like(kept), kept], 1),
            best=runners.current.where(value < runners.value, runners.best),
            value=value.fmin(runners.value),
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
