"""Successive halving over local minima: many starts train a little, and the leaders train on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.joining import concatenated, rows_of
from gapsweep.core.networks import Network
from gapsweep.core.tuning.options import ERROR, SEARCHES, Round, Schedule
from gapsweep.solvers.lockstep import Routine, finished, together
from gapsweep.solvers.minimax.candidates import Candidates
from gapsweep.solvers.minimax.coded_starts import starts_for
from gapsweep.solvers.minimax.descent import temperature_for
from gapsweep.solvers.minimax.reduced import ReducedProblem
from gapsweep.solvers.problem import Attempt, Problem
from gapsweep.solvers.rounds import Search


@dataclass
class State:
    """The independent searches train as one batch, in which each problem has a row for each search."""

    training: Candidates | None = None
    entered: int = 0
    """How many entered the halving that is under way."""
    leaders: Candidates | None = None
    """The best of the halvings that are over."""
    unfinished: Tensor | None = None
    """Each leader's distance from its local minimum, once the searches have ended."""

    def standing(self) -> tuple[Candidates, Tensor]:
        """Each search's best candidate so far, and what is known to be unfinished of it."""
        leaders = known(self.leaders or self.training).leaders(1)
        return leaders, torch.zeros_like(leaders.value[:, 0]) if self.unfinished is None else self.unfinished


Advance = Callable[[State], Routine[State]]
torch.serialization.add_safe_globals([State, Candidates, Network])


class GeneratorSearch(Search[State]):
    def __init__(
        self,
        reduced: ReducedProblem,
        warm: Network | None,
        ready_made: Network,
        schedule: Schedule,
        seed: int,
    ) -> None:
        """`warm` (B, S) are dealt to the searches in turn. No result is worse than the `ready_made`."""
        self.problem, self.reduced, self.schedule, self.state = reduced.problem, reduced, schedule, State()
        self.screening, self.fallback = reduced.for_screening(), reduced.enter(ready_made).leaders(1)
        dealt = warm and Network.cat([warm[:, number::SEARCHES] for number in range(SEARCHES)], 1)
        self.warm = [dealt.reshape(len(self.problem) * SEARCHES, -1)] if dealt else []
        self.streams = [np.random.default_rng([seed, number]) for number in range(SEARCHES)]
        self.starts = [
            starts_for(reduced.game)(reduced.game, reduced.start_data, reduced.start_noise, rng)
            for rng in self.streams
        ]
        self.streams += reduced.streams

    def rounds(self) -> list[Callable[[State], State]]:
        return [partial(lambda advance, state: finished(advance(state)), each) for each in self.routines()]

    def routines(self) -> list[Advance]:
        schedule = self.schedule
        rounds: list[Advance] = [partial(self.screen, index) for index in range(len(schedule.screening))]
        for generation in range(1 + schedule.generations):
            rounds += [partial(self.halve, generation, index) for index in range(len(schedule.halving))]
        return [*rounds, *(partial(self.finalists, stage) for stage in schedule.final[:-1]), self.last]

    def screen(self, index: int, state: State) -> Routine[State]:
        """The fresh starts and the warm ones take the same few steps, and most fresh ones are dropped."""
        count, keep = self.schedule.screened, self.schedule.fresh
        survivors = (max(keep, count // 3), keep)
        if index:
            count = min(count, survivors[0])
        else:
            each = yield from together(starts.fresh(count) for starts in self.starts)
            fresh = Network.cat(each, 1).reshape(-1, count)
            state = State(self.screening.enter(Network.cat([fresh, *self.warm], 1)))
        trained = yield from self.screening.train(known(state.training), self.schedule.screening[index])
        return State(Candidates.cat([trained[:count].leaders(survivors[index]), trained[count:]], 1))

    def entrants(self, generation: int, state: State) -> Routine[Network]:
        """The starts that passed the screening and, in later generations, variations on the leaders."""
        if not generation:
            return state.training.best if state.training else self.warm[0]
        parents, count = known(state.leaders).best, self.schedule.mutants
        each = yield from together(
            starts.mutants(parents[number::SEARCHES], count) for number, starts in enumerate(self.starts)
        )
        return Network.cat(each, 1).reshape(-1, count)

    def halve(self, generation: int, index: int, state: State) -> Routine[State]:
        """One of the rounds that fewer and fewer of the entrants take, whose best then join the leaders."""
        rounds, finalists = self.schedule.halving, self.schedule.finalists
        if not index:
            training = self.reduced.enter((yield from self.entrants(generation, state)))
            state = replace(state, training=training, entered=training.value.shape[1])
        survivors = known(state.training).leaders(
            max(finalists, math.ceil(rounds[index].share * state.entered))
        )
        trained = yield from self.reduced.train(survivors, rounds[index])
        if index < len(rounds) - 1:
            return replace(state, training=trained)
        leaders = Candidates.cat([*filter(None, [state.leaders]), trained.leaders(finalists)], 1)
        return replace(state, training=None, leaders=leaders.leaders(finalists))

    def finalists(self, stage: Round, state: State) -> Routine[State]:
        return State(leaders=(yield from self.reduced.train(known(state.leaders), stage)))

    def last(self, state: State) -> Routine[State]:
        """unfinished = a multiple of this round's gain + its last temperature."""
        before, stage = known(state.leaders), self.schedule.final[-1]
        trained = yield from self.reduced.train(before, stage)
        winners = self.reduced.examined(trained.leaders(1))
        gain = (before.value.amin(1, keepdim=True) - winners.value).abs()
        fallback = self.fallback.map(lambda part: part.repeat_interleave(SEARCHES, 0))
        leaders = Candidates.cat([winners, fallback], 1).leaders(1)
        blur = temperature_for(leaders.residuals[:, 0], stage.last, self.reduced.tuning.damping)
        still_gaining = (gain * (winners.value <= fallback.value))[:, 0]
        return State(leaders=leaders, unfinished=ERROR.last_gain * still_gaining + blur)

    def attempt(self) -> Attempt:
        return self.attempt_from(*self.state.standing())

    def attempt_from(self, leaders: Candidates, unfinished: Tensor) -> Attempt:
        found = leaders.map(lambda part: part[:, 0].unflatten(0, (-1, SEARCHES)))
        return Attempt(
            found.best,
            found.value + self.problem.game.objective.shift,
            unfinished.view(-1, SEARCHES).gather(1, found.value.argmin(1, keepdim=True))[:, 0],
            torch.full_like(found.value[:, 0], -torch.inf),
            self.reduced.hints(found),
        )


class JointSearch(Search[list[State]]):
    """Searches with the same rounds, each on some `rows` of a problem, which take their steps together."""

    def __init__(self, problem: Problem, rows: Sequence[Tensor], members: Sequence[GeneratorSearch]) -> None:
        self.problem, self.members = problem, members
        self.places = torch.cat(list(rows)).argsort().to(problem.lam.device)
        self.state = [member.state for member in members]
        self.streams = [stream for member in members for stream in member.streams]

    def rounds(self) -> list[Callable[[list[State]], list[State]]]:
        def advance(routines: Sequence[Advance], states: list[State]) -> list[State]:
            return finished(together(own(state) for own, state in zip(routines, states, strict=True)))

        rounds = zip(*(member.routines() for member in self.members), strict=True)
        return [partial(advance, routines) for routines in rounds]

    def attempt(self) -> Attempt:
        found = self.members[0].attempt_from(*concatenated([state.standing() for state in self.state]))
        return rows_of(found, self.places)


def known[Part](part: Part | None) -> Part:
    assert part is not None, "an earlier round sets it"
    return part
