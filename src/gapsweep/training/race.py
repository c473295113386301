"""The search over local minima: many starts train a little, and the leaders train on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from torch import Tensor

from gapsweep.core.classes import Classes
from gapsweep.core.networks import Generator
from gapsweep.training.arena import Arena, Runners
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
    fresh: int
    """Random starts in a team's first heat, besides its warm ones."""
    generations: int
    mutants: int
    """Entrants of each later heat, which are variations on the leaders."""
    heat: tuple[Round, ...]
    final: tuple[Round, ...]
    finalists: int = 1

    def scaled(self, effort: float) -> Plan:
        """About `effort` times the work, shared between more starts, more heats and a longer final."""
        if effort == 1:
            return self
        breadth = effort**0.5
        return replace(
            self,
            fresh=round((self.fresh + 1) * effort / 2 + self.fresh / 2),
            generations=round(max(self.generations, 0.5) * breadth + 0.01),
            mutants=round(self.mutants * breadth),
            final=self.final * round(effort**0.25),
            finalists=round(self.finalists * effort**0.25),
        )


SMOOTH_HEAT = (Round(2, 6, 18), Round(6, 30, 14, 0.5))
SMOOTH_FINAL = (Round(30, 200, 14), Round(200, 600, 10))
ROUGH_HEAT = (Round(2, 4, 14), Round(4, 8, 12, 0.6), Round(8, 16, 10, 0.4))
ROUGH_FINAL = (Round(16, 24, 10), Round(24, 40, 8), Round(40, 70, 8), Round(70, 120, 6), Round(120, 300, 6))


def plan_for(classes: Classes) -> Plan:
    """The work spent on one sample's fit, which starts from the population's generators."""
    if classes.smooth and classes.d == 1:
        return Plan(2, 0, 4, SMOOTH_HEAT, SMOOTH_FINAL)
    if classes.d == 1:
        return Plan(2, 1, 4, ROUGH_HEAT, ROUGH_FINAL)
    return Plan(1, 0, 2, ROUGH_HEAT, ROUGH_FINAL)


def run_team(
    arena: Arena, warm: Generator | None, plan: Plan, rng: np.random.Generator
) -> tuple[Runners, Tensor]:
    """One team's best runner, and how much its last round gained (B, 1)."""
    starts = Starts(arena.classes, arena.start_data, arena.start_noise, rng)
    entrants = starts.fresh(plan.fresh)
    leaders = run_heat(arena, entrants if warm is None else Generator.cat([warm, entrants], 1), plan)
    for _ in range(plan.generations):
        challengers = run_heat(arena, starts.mutants(leaders.best, plan.mutants), plan)
        leaders = Runners.cat([leaders, challengers], 1).leaders(plan.finalists)
    for stage in plan.final:
        before = leaders.value.amin(1, keepdim=True)
        leaders = arena.train(leaders, stage.first, stage.last, stage.steps)
    winner = leaders.leaders(1)
    return winner, before - winner.value


def run_heat(arena: Arena, entrants: Generator, plan: Plan) -> Runners:
    runners, count = arena.enter(entrants), entrants.hidden.shape[1]
    for stage in plan.heat:
        survivors = runners.leaders(max(plan.finalists, round(stage.share * count)))
        runners = arena.train(survivors, stage.first, stage.last, stage.steps)
    return runners.leaders(plan.finalists)
