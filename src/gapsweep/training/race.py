"""The search over local minima: many starts train a little, and the leaders train on."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from torch import Tensor

from gapsweep.core.classes import Classes
from gapsweep.core.networks import Generator
from gapsweep.training.arena import Arena
from gapsweep.training.coded_starts import CodedStarts
from gapsweep.training.runners import Runners
from gapsweep.training.starts import Starts

TEAMS = 3
"""Searches that share no start, so that their disagreement measures the error."""


class Round(NamedTuple):
    first: float
    last: float
    """The sharpness max|r| / τ of the smoothed maximum, at the first step and the last."""
    steps: int
    share: float = 1.0
    """The share of a heat's entrants that runs this round."""


@dataclass(frozen=True)
class Plan:
    """One team's work."""

    scouts: int
    """Fresh starts that get a few cheap steps."""
    fresh: int
    """The best scouts, which join the warm starts in the first heat."""
    generations: int
    mutants: int
    """Entrants of each later heat, which are variations on the leaders."""
    heat: tuple[Round, ...]
    final: tuple[Round, ...]
    finalists: int = 1
    scouting: tuple[Round, Round] = (Round(2, 4, 12), Round(4, 8, 10))
    patient: bool = False
    """Whether more effort is better spent on a longer descent than on more starts."""

    def scaled(self, effort: float) -> Plan:
        """At least `effort` times the work, in more starts, more heats and a longer final."""
        if effort == 1:
            return self
        if self.patient:
            final = tuple(stage for stage in self.final for _ in range(math.ceil(effort)))
            return replace(self, scouts=math.ceil(self.scouts * effort**0.5), final=final)
        return replace(
            self,
            scouts=math.ceil(self.scouts * effort),
            fresh=math.ceil((self.fresh + 1) * effort),
            generations=math.ceil(max(self.generations, 0.5) * effort**0.5),
            mutants=math.ceil(self.mutants * effort**0.5),
            final=self.final * math.ceil(effort ** (1 / 3)),
            finalists=math.ceil(effort ** (2 / 3)),
        )


SMOOTH_HEAT = (Round(4, 16, 14), Round(16, 40, 8, 0.5))
SMOOTH_FINAL = (Round(40, 200, 12), Round(200, 600, 10))
ROUGH_HEAT = (Round(4, 10, 12), Round(10, 16, 10, 0.75), Round(16, 16, 8, 0.5))
ROUGH_FINAL = (Round(16, 30, 10), Round(30, 60, 10), Round(60, 120, 8), Round(120, 300, 6))
WIDE_HEAT = (Round(3, 3, 3), Round(4, 4, 3))
WIDE_FINAL = tuple(Round(sharpness, sharpness, 3) for sharpness in np.geomspace(5, 12, 16))


def plan_for(classes: Classes, size: int) -> Plan:
    """The work for one fit that has warm starts. The smaller its samples' `size`, the more local minima."""
    roughness = 3 if size <= 128 else 2 if size <= 512 else 1
    if classes.wide:
        return Plan(
            1, 1, 0, 0, WIDE_HEAT, WIDE_FINAL, scouting=(Round(2, 2, 3), Round(3, 3, 3)), patient=True
        )
    if classes.d > 1:
        return Plan(2, 1, 1, 2, ROUGH_HEAT, ROUGH_FINAL)
    if classes.smooth:
        if classes.gentle and classes.objective.linear and (roughness < 3 or classes.steepness <= 0.25):
            roughness = 1
        return Plan(
            2 * roughness, 1, (roughness > 1) + (classes.steepness > 0.5), 3, SMOOTH_HEAT, SMOOTH_FINAL
        )
    return Plan((6, 12, 32)[roughness - 1], 1 + (roughness > 2), 1, 2 + roughness, ROUGH_HEAT, ROUGH_FINAL)


class Teams:
    """Each team's own starts. The teams train as one batch, in which a problem has a row for each."""

    def __init__(self, arena: Arena, seed: int, numbers: range) -> None:
        coded = arena.classes.codes.columns or arena.classes.objective.informative
        kind = CodedStarts if coded else Starts
        self.starts = [
            kind(arena.classes, arena.start_data, arena.start_noise, np.random.default_rng([seed, team]))
            for team in numbers
        ]

    def fresh(self, count: int) -> Generator:
        return Generator.cat([starts.fresh(count) for starts in self.starts], 1).reshape(-1, count)

    def mutants(self, parents: Generator, count: int) -> Generator:
        teams = len(self.starts)
        each = [starts.mutants(parents[team::teams], count) for team, starts in enumerate(self.starts)]
        return Generator.cat(each, 1).reshape(-1, count)


def run_teams(arena: Arena, warm: Generator | None, plan: Plan, seed: int) -> tuple[Runners, Tensor]:
    """Each team's best runner, and how much its last round gained, (B, TEAMS). `warm` is dealt in turn."""
    teams = Teams(arena, seed, range(TEAMS))
    if warm is not None:
        warm = Generator.cat([warm[:, team::TEAMS] for team in range(TEAMS)], 1).reshape(
            len(warm) * TEAMS, -1
        )
    leaders = run_heat(arena, scout(arena.for_scouting(), teams.fresh(plan.scouts), warm, plan), plan)
    for _ in range(plan.generations):
        challengers = run_heat(arena, teams.mutants(leaders.best, plan.mutants), plan)
        leaders = Runners.cat([leaders, challengers], 1).leaders(plan.finalists)
    winners, gains = run_final(arena, leaders, plan)
    return winners.map(lambda part: part[:, 0].unflatten(0, (-1, TEAMS))), gains.view(-1, TEAMS)


def run_final(arena: Arena, leaders: Runners, plan: Plan) -> tuple[Runners, Tensor]:
    for stage in plan.final:
        before = leaders.value.amin(1, keepdim=True)
        leaders = arena.train(leaders, stage.first, stage.last, stage.steps)
    winner = leaders.leaders(1)
    return winner, before - winner.value


def play_off(arena: Arena, champion: Runners, plan: Plan, seed: int) -> Runners:
    """More variations on the best of all teams. Kinks leave many shallow minima near a good generator."""
    mutants = Teams(arena, seed, range(TEAMS, TEAMS + 1)).mutants(champion.best, max(2, plan.mutants + 1))
    return Runners.cat([champion, run_final(arena, run_heat(arena, mutants, plan), plan)[0]], 1).leaders(1)


def scout(scouting: Arena, fresh: Generator, warm: Generator | None, plan: Plan) -> Generator:
    """The best of the fresh starts and all the warm ones, each after the same few steps."""
    count, keep = fresh.hidden.shape[1], plan.fresh
    runners = scouting.enter(fresh if warm is None else Generator.cat([fresh, warm], 1))
    for stage, survivors in zip(plan.scouting, (max(keep, count // 3), keep), strict=True):
        runners = scouting.train(runners, stage.first, stage.last, stage.steps)
        runners = Runners.cat([runners[:count].leaders(survivors), runners[count:]], 1)
        count = min(count, survivors)
    return runners.best


def run_heat(arena: Arena, entrants: Generator, plan: Plan) -> Runners:
    runners, count = arena.enter(entrants), entrants.hidden.shape[1]
    for stage in plan.heat:
        survivors = runners.leaders(max(plan.finalists, math.ceil(stage.share * count)))
        runners = arena.train(survivors, stage.first, stage.last, stage.steps)
    return runners.leaders(plan.finalists)
