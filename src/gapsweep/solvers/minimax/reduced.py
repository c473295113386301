"""Rounds of training, for any objective: find each generator's critics, then descend against them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.aligned import whole_lanes
from gapsweep.core.game import Game
from gapsweep.core.joining import in_chunks, once_each
from gapsweep.core.networks import Network, shrink_l1
from gapsweep.core.points import Points
from gapsweep.core.search.dictionary import discriminating
from gapsweep.core.search.smoothing import smoothing
from gapsweep.core.tuning.options import Round, Tuning, WorkingSet
from gapsweep.solvers.lockstep import Call, Routine
from gapsweep.solvers.minimax.candidates import Candidates
from gapsweep.solvers.minimax.descent import Descent, Pass, Slopes
from gapsweep.solvers.minimax.forward import Inputs
from gapsweep.solvers.problem import Problem


class Surrogate(ABC):
    """A `LocalModel` of the objective on the coarse `noise`, for flat candidates of the problems `owner`."""

    two_sided = True

    def __init__(self, game: Game, owner: Tensor, candidates: Candidates, lam: Tensor, noise: Points) -> None:
        self.game, self.candidates, dtype = game, candidates, candidates.value.dtype
        self.V, self.lam = game.V, lam.to(dtype)
        self.s1 = smoothing(game.s1, game.V).guide()
        self.inputs = Inputs(smoothing(game.s2, game.V).for_generator(), noise.to(dtype))
        self.start = [candidates.current.hidden, candidates.current.output]

    @abstractmethod
    def evaluate(self, blocks: list[Tensor]) -> Pass: ...

    @abstractmethod
    def derivatives(self, work: Any) -> Slopes: ...


def descended(
    model: Callable[..., Surrogate],
    game: Game,
    tuning: Tuning,
    sharpnesses: tuple[float, ...],
    owner: Tensor,
    candidates: Candidates,
    lam: Tensor,
    noise: Points,
) -> Candidates:
    """Flat candidates, after a step of descent at each sharpness."""
    dtype = torch.float32 if sharpnesses[-1] <= tuning.single_precision_until else torch.float64

    def descend(
        owner: Tensor, flat: Candidates, lam: Tensor, noise: Points
    ) -> tuple[Network, Tensor, Tensor]:
        low = flat.map(lambda part: part.to(dtype))
        descent = Descent(model(game, owner, low, lam, noise), low.residuals, tuning.damping)
        (hidden, output, *more), damping, weights = descent.run(
            sharpnesses, low.damping.clamp(*tuning.damping.start)
        )
        hidden = smoothing(game.s2, game.V).confine(hidden.double())
        # A discriminator whose weights are trained beside the generator comes as a third block.
        weights = more[0][:, 0] if more else weights
        return Network(hidden, shrink_l1(output.double(), game.V)), damping.double(), weights.double()

    elements = step_elements(candidates, noise) // 4
    current, damping, weights = in_chunks(descend, elements, owner, candidates, lam, noise)
    return replace(candidates, current=current, damping=damping, weights=weights)


def step_elements(flat: Candidates, noise: Points) -> int:
    """The size of a candidate's largest table in a step."""
    weights = flat.current.hidden[0].numel() + flat.current.output[0].numel()
    return flat.critics.shape[1] * max(noise.size, weights)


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

    model: Callable[..., Surrogate]

    def __init__(self, problem: Problem, sizes: WorkingSet, sets: tuple[Points, ...] | None = None) -> None:
        """`sets` are the problem's `working_points`, if they are known."""
        self.problem, self.game, self.lam, self.sizes = problem, problem.game, problem.lam, sizes
        strategy, game, device = problem.strategy, problem.game, problem.lam.device
        self.search, self.tuning = strategy.search, strategy.tuning
        self.sets = sets or problem.by_part(lambda _, part: working_points(part, sizes.nodes))
        self.data, self.start_data, self.noise, self.coarse, self.start_noise = self.sets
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
        if sizes is None:
            return self
        return type(self)(self.problem, sizes, self.sets if sizes.nodes == self.sizes.nodes else None)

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

    def train(self, candidates: Candidates, stage: Round) -> Routine[Candidates]:
        """One round: steps of descent on a sharpening maximum, then a new working set."""
        sharpnesses = np.geomspace(stage.first, stage.last, stage.steps).tolist()
        moved = yield self.descent(*self.flattened(candidates), sharpnesses)
        moved = moved.map(lambda part: part.unflatten(0, candidates.value.shape))
        return self.each(moved, self.update_working_set)

    def flattened(self, candidates: Candidates) -> tuple[Candidates, Tensor]:
        """With each one's problem index. A problem may have a row of candidates for each search."""
        count = candidates.value.numel()
        owner = torch.arange(count, device=self.lam.device) // (count // len(self.lam))
        return candidates.map(lambda part: part.flatten(0, 1)), owner

    def each(self, candidates: Candidates, action: Callable[[Candidates, Tensor], Candidates]) -> Candidates:
        """Apply `action` to flat groups of candidates that fit the cache."""
        flat, owner = self.flattened(candidates)
        elements = max(step_elements(flat, self.coarse), self.data.x[0].numel()) // 4
        done = in_chunks(lambda owners, group: action(group, owners), elements, owner, flat)
        return done.map(lambda part: part.unflatten(0, candidates.value.shape))

    def descent(self, flat: Candidates, owner: Tensor, sharpnesses: list[float]) -> Call:
        options = self.model, self.game, self.tuning, tuple(sharpnesses)
        return Call(descended, options, (owner, flat, self.lam[owner], self.coarse[owner]))

    def descend(self, flat: Candidates, owner: Tensor, sharpnesses: list[float]) -> Candidates:
        return self.descent(flat, owner, sharpnesses).result()
