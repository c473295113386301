"""Successive halving over local minima: many starts train a little, and the leaders train on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from gapsweep.core.networks import Network
from gapsweep.core.tuning import ERROR, SEARCHES, Round, Schedule
from gapsweep.solvers.minimax.candidates import Candidates
from gapsweep.solvers.minimax.coded_starts import starts_for
from gapsweep.solvers.minimax.descent import temperature_for
from gapsweep.solvers.minimax.reduced import ReducedProblem
from gapsweep.solvers.problem import Attempt, disagreement
from gapsweep.solvers.rounds import Search


@dataclass
class State:
    """The independent searches train as one batch, in which each problem has a row for each search."""

    training: Candidates | None = None
    entered: int = 0
    """How many entered the halving that is under way."""
    leaders: Candidates | None = None
    """The best of the halvings that are over."""
    ranked: Candidates | None = None
    """(B, SEARCHES): each search's result, the best first, once they have ended."""
    error: Tensor | None = None


Part = TypeVar("Part")
Advance = Callable[[State], State]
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
        # The last stream is for the refinement.
        self.streams = [
            np.random.default_rng([seed, number]) for number in range(SEARCHES + reduced.tuning.refine)
        ]
        self.starts = [
            starts_for(reduced.game)(reduced.game, reduced.start_data, reduced.start_noise, rng)
            for rng in self.streams
        ]

    def rounds(self) -> list[Advance]:
        schedule = self.schedule
        rounds: list[Advance] = [partial(self.screen, index) for index in range(len(schedule.screening))]
        rounds += self.halving(lambda state: known(state.training).best)
        for _ in range(schedule.generations):
            rounds += self.halving(self.mutants)
        rounds += self.final(self.rank)
        if self.reduced.tuning.refine:
            variations = max(2, schedule.mutants + 1)
            rounds += self.halving(
                lambda state: self.starts[-1].mutants(known(state.ranked).best[:, :1], variations)
            )
            rounds += self.final(self.refined)
        return rounds

    def screen(self, index: int, state: State) -> State:
        """The fresh starts and the warm ones take the same few steps, and most fresh ones are dropped."""
        count, keep = self.schedule.screened, self.schedule.fresh
        survivors = (max(keep, count // 3), keep)
        if index:
            count = min(count, survivors[0])
        else:
            fresh = Network.cat([starts.fresh(count) for starts in self.starts[:SEARCHES]], 1).reshape(
                -1, count
            )
            state = State(self.screening.enter(Network.cat([fresh, *self.warm], 1)))
        trained = self.screening.train(known(state.training), self.schedule.screening[index])
        return State(Candidates.cat([trained[:count].leaders(survivors[index]), trained[count:]], 1))

    def mutants(self, state: State) -> Network:
        parents, count = known(state.leaders).best, self.schedule.mutants
        each = [
            starts.mutants(parents[number::SEARCHES], count)
            for number, starts in enumerate(self.starts[:SEARCHES])
        ]
        return Network.cat(each, 1).reshape(-1, count)

    def halving(self, entrants: Callable[[State], Network]) -> list[Advance]:
        """Rounds that fewer and fewer of the entrants take, whose best then join the leaders."""
        rounds, finalists = self.schedule.halving, self.schedule.finalists

        def advance(index: int, state: State) -> State:
            if not index:
                training = self.reduced.enter(entrants(state))
                state = replace(state, training=training, entered=training.value.shape[1])
            survivors = known(state.training).leaders(
                max(finalists, math.ceil(rounds[index].share * state.entered))
            )
            trained = self.reduced.train(survivors, rounds[index])
            if index < len(rounds) - 1:
                return replace(state, training=trained)
            leaders = Candidates.cat([*filter(None, [state.leaders]), trained.leaders(finalists)], 1)
            return replace(state, training=None, leaders=leaders.leaders(finalists))

        return [partial(advance, index) for index in range(len(rounds))]

    def final(self, conclude: Callable[[State, Candidates, Tensor], State]) -> list[Advance]:
        """The leaders' last rounds. `conclude` gets the winner, and what its last round gained."""

        def advance(stage: Round, last: bool, state: State) -> State:
            before = known(state.leaders)
            leaders = self.reduced.train(before, stage)
            if not last:
                return replace(state, leaders=leaders)
            winner = leaders.leaders(1)
            return conclude(state, winner, before.value.amin(1, keepdim=True) - winner.value)

        rounds = self.schedule.final
        return [partial(advance, stage, index == len(rounds)) for index, stage in enumerate(rounds, 1)]

    def rank(self, state: State, winners: Candidates, gains: Tensor) -> State:
        """error = the searches' disagreement + a multiple of the last gain + the last temperature."""
        winners = winners.map(lambda part: part[:, 0].unflatten(0, (-1, SEARCHES)))
        each = [
            Candidates.cat([winners[number : number + 1], self.fallback], 1).leaders(1)
            for number in range(SEARCHES)
        ]
        unranked = Candidates.cat(each, 1)
        gains = gains.view(-1, SEARCHES) * (winners.value <= self.fallback.value)
        ranked = unranked.leaders(SEARCHES)
        still_gaining = gains.gather(1, unranked.value.argmin(1, keepdim=True))[:, 0]
        blur = temperature_for(ranked.residuals[:, 0], self.schedule.final[-1].last)
        return State(ranked=ranked, error=disagreement(ranked.value) + ERROR.last_gain * still_gaining + blur)

    def refined(self, state: State, challenger: Candidates, gain: Tensor) -> State:
        ranked = known(state.ranked)
        best = Candidates.cat([ranked[:1], challenger], 1).leaders(1)
        error = known(state.error).maximum(ranked.value[:, 0] - best.value[:, 0])
        return State(ranked=Candidates.cat([best, ranked[1:]], 1), error=error)

    def attempt(self) -> Attempt:
        ranked, error = self.state.ranked, self.state.error
        if ranked is None or error is None:
            so_far = known(self.state.leaders or self.state.training).leaders(1)
            ranked = so_far.map(lambda part: part[:, 0].unflatten(0, (-1, SEARCHES))).leaders(SEARCHES)
            error = disagreement(ranked.value)
        values = ranked.value + self.problem.game.objective.shift
        return Attempt(ranked.best, values, error, torch.full_like(error, -torch.inf), ranked.critics[:, 0])


def known(part: Part | None) -> Part:
    assert part is not None, "an earlier round sets it"
    return part
