"""Rounds of training, for any objective: find each generator's critics, then descend against them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.aligned import whole_lanes
from gapsweep.core.joining import once_each
from gapsweep.core.networks import Network, shrink_l1
from gapsweep.core.points import Points, chunks
from gapsweep.core.search.dictionary import discriminating
from gapsweep.core.search.smoothing import smoothing
from gapsweep.core.tuning.options import Round, WorkingSet
from gapsweep.solvers.minimax.candidates import Candidates
from gapsweep.solvers.minimax.descent import Descent, Pass, Slopes
from gapsweep.solvers.minimax.forward import Inputs
from gapsweep.solvers.problem import Problem


class Surrogate(ABC):
    """A `LocalModel` of the objective on the coarse points, for flat candidates of the problems `owner`."""

    two_sided = True

    def __init__(self, reduced: ReducedProblem, candidates: Candidates, owner: Tensor) -> None:
        self.game, self.candidates, dtype = reduced.game, candidates, candidates.value.dtype
        self.V, self.lam, noise = self.game.V, reduced.lam[owner].to(dtype), reduced.coarse[owner]
        self.s1 = smoothing(self.game.s1, self.V).guide()
        s2 = smoothing(self.game.s2, self.V).for_generator()
        self.inputs = Inputs(s2, noise.to(dtype))
        self.start = [candidates.current.hidden, candidates.current.output]

    @abstractmethod
    def evaluate(self, blocks: list[Tensor]) -> Pass: ...

    @abstractmethod
    def derivatives(self, work: Any) -> Slopes: ...


def working_points(problem: Problem, nodes: int) -> tuple[Points, ...]:
    """The data for ranking and for starts, then the noise for ranking, for the steps and for starts."""
    strategy, data = problem.strategy, problem.data.points
    noise = (
        problem.noise.points
        if problem.noise
        else strategy.noise.even(problem.lam.device, strategy.tuning.training_noise)
    )
    sets = (
        *once_each(lambda own: (strategy.data.working(own), strategy.data.for_starts(own)), data),
        *once_each(lambda own: (*strategy.noise.working(own, nodes), strategy.noise.for_starts(own)), noise),
    )
    return tuple(whole_lanes(points).expand(len(problem)) for points in sets)


class ReducedProblem(ABC):
    """A problem cut down to the working sets on which generators are trained and ranked."""

    model: type[Surrogate]

    def __init__(self, problem: Problem, sizes: WorkingSet) -> None:
        self.problem, self.game, self.lam, self.sizes = problem, problem.game, problem.lam, sizes
        strategy, game, device = problem.strategy, problem.game, problem.lam.device
        self.search, self.tuning = strategy.search, strategy.tuning
        sets = problem.by_part(lambda _, part: working_points(part, sizes.nodes))
        self.data, self.start_data, self.noise, self.coarse, self.start_noise = sets
        self.dictionary = discriminating(game.s1, game.V, game.d, sizes.scanned, device)
        self.streams: list[np.random.Generator] = []
        """The random numbers that its rounds use."""
        self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Whatever the objective computes once from the working sets."""

    @abstractmethod
    def update_working_set(self, candidates: Candidates, owner: Tensor) -> Candidates:
        """Score the current generators, and swap the least used critics for the strongest new ones."""

    def kept_critics(self, candidates: Candidates) -> tuple[Tensor, Tensor]:
        """The indices of the most used moving critics, and the next set's weights: fixed, fresh, kept."""
        fixed, weights = self.sizes.fixed, candidates.weights
        used = weights[:, fixed:].abs().topk(self.sizes.fresh).indices + fixed
        kept = weights.gather(1, used)
        return used, torch.cat([weights[:, :fixed], torch.zeros_like(kept), kept], 1)

    def examined(self, candidates: Candidates) -> Candidates:
        """A last look for critics of finished generators."""
        return candidates

    def hints(self, candidates: Candidates) -> Tensor:
        """Neurons (B, J, d+1) from which to look for the best discriminator against these generators."""
        return candidates.leaders(1).critics[:, 0]

    def for_screening(self) -> ReducedProblem:
        sizes = self.tuning.screening_set
        return type(self)(self.problem, sizes) if sizes else self

    def unseen(self, starts: Network) -> Candidates:
        """Candidates from generators (B, S), before any critic has looked at them."""
        shape, sizes = starts.hidden.shape[:2], self.sizes
        critics = self.dictionary.neurons[torch.arange(sizes.fixed + 2 * sizes.fresh) % sizes.scanned]
        critics = critics.expand(*shape, -1, -1)
        zeros = critics.new_zeros(critics.shape[:3])
        ones = critics.new_ones(shape)
        return Candidates(starts, critics, zeros, zeros, ones, starts, ones * torch.inf)

    def enter(self, starts: Network) -> Candidates:
        return self.each(self.unseen(starts), self.update_working_set)

    def train(self, candidates: Candidates, stage: Round) -> Candidates:
        """One round: steps of descent on a sharpening maximum, then a new working set."""
        sharpnesses = np.geomspace(stage.first, stage.last, stage.steps).tolist()
        return self.each(
            candidates,
            lambda flat, owner: self.update_working_set(self.descend(flat, owner, sharpnesses), owner),
        )

    def each(self, candidates: Candidates, action: Callable[[Candidates, Tensor], Candidates]) -> Candidates:
        """Apply `action` to flat groups of candidates that fit the cache, with each one's problem index.

        A problem may have several consecutive rows of candidates, one for each search.
        """
        rows, count = candidates.value.shape
        flat = candidates.map(lambda part: part.flatten(0, 1))
        owner = torch.arange(rows * count, device=self.lam.device) // (rows * count // len(self.lam))
        weights = flat.current.hidden[0].numel() + flat.current.output[0].numel()
        elements = max(flat.critics.shape[1] * max(self.coarse.size, weights), self.data.x[0].numel()) // 4
        parts = [
            action(flat.map(lambda part, group=group: part[group]), owner[group])
            for group in chunks(len(owner), elements, owner.device)
        ]
        return Candidates.cat(parts, 0).map(lambda part: part.unflatten(0, (rows, count)))

    def descend(self, candidates: Candidates, owner: Tensor, sharpnesses: list[float]) -> Candidates:
        V = self.game.V
        dtype = torch.float32 if sharpnesses[-1] <= self.tuning.single_precision_until else torch.float64
        low = candidates.map(lambda part: part.to(dtype))
        descent = Descent(self.model(self, low, owner), low.residuals, self.tuning.damping)
        (hidden, output, *more), damping, weights = descent.run(
            sharpnesses, low.damping.clamp(*self.tuning.damping.start)
        )
        hidden = smoothing(self.game.s2, V).confine(hidden.double())
        return replace(
            candidates,
            current=Network(hidden, shrink_l1(output.double(), V)),
            damping=damping.double(),
            # A discriminator whose weights are trained beside the generator comes as a third block.
            weights=(more[0][:, 0] if more else weights).double(),
        )
