"""The solver for step against step on a line, whose method is in `stairs`."""

from gapsweep.core.activations import STEP
from gapsweep.core.game import Game
from gapsweep.core.setting import Setting, Task
from gapsweep.core.tuning.options import Cost
from gapsweep.solvers.interface import MinimaxSolver
lazy from gapsweep.core.networks import Network
lazy from gapsweep.solvers.problem import Attempt, Problem
lazy from gapsweep.solvers.rounds import Driver
lazy from gapsweep.solvers.stairs import StairSearch

COST = Cost(fit=0.018, point=2e-7, population_saving=1)
JOINED_POINTS = 4096
"""Samples up to this size share a batch, whose tables are all as long as the longest."""


class Staircase(MinimaxSolver):
    needs_starts = False

    def supports(self, game: Game) -> bool:
        return game.objective.linear and game.d == game.k == 1 and game.s1 is game.s2 is STEP

    def cost(self, setting: Setting, task: Task, count: int) -> float:
        return setting.effort * COST.of(task, count, setting.width)

    def shape(self, setting: Setting, task: Task) -> tuple:
        return tuple(size and max(size, JOINED_POINTS) for size in (task.n, task.m))

    def attempt(
        self, problem: Problem, starts: Network | None, effort: float, seed: int, drive: Driver
    ) -> Attempt:
        return drive(StairSearch(problem, effort, seed))
