"""The general solver, whose parts are in `minimax`."""

import math

lazy from torch import Tensor

from gapsweep.core.activations import STEP
from gapsweep.core.game import Game
from gapsweep.core.setting import Setting, Task
from gapsweep.core.tuning.regimes import tuning_for
from gapsweep.solvers.interface import MinimaxSolver
lazy from gapsweep.core.networks import Network
lazy from gapsweep.solvers.minimax.attempt import attempt, multipliers, rerank, resume
lazy from gapsweep.solvers.problem import Attempt, Problem
lazy from gapsweep.solvers.rounds import Driver


class GaussNewton(MinimaxSolver):
    def supports(self, game: Game) -> bool:
        return True

    def cost(self, setting: Setting, task: Task, count: int) -> float:
        return setting.effort * tuning_for(Game.of(setting)).cost.of(task, count, setting.width)

    def shape(self, setting: Setting, task: Task) -> tuple:
        tuning = tuning_for(Game.of(setting))
        if not (tuning.compressed_from and task.n):
            return task.n, task.m
        return tuning.schedule(min(task.n, task.m or math.inf)).rounds

    def attempt(
        self, problem: Problem, starts: Network | None, effort: float, seed: int, drive: Driver
    ) -> Attempt:
        return attempt(problem, starts, effort, seed, drive)

    def resume(self, problem: Problem, starts: Network, effort: float, seed: int, drive: Driver) -> Attempt:
        return resume(problem, starts, effort, seed, drive)

    def multipliers(self, problem: Problem, generator: Network, seed: int) -> tuple[Tensor, Tensor] | None:
        game = problem.game
        return (
            multipliers(problem, generator, seed)
            if game.objective.linear and STEP not in (game.s1, game.s2)
            else None
        )

    def budget(self, setting: Setting, population: bool) -> int:
        tuning = tuning_for(Game.of(setting))
        return setting.effort * (tuning.population_allowance if population else tuning.allowance)

    def reconsider(self, problem: Problem, found: Attempt) -> Attempt:
        return rerank(problem, found) if problem.game.s1 is STEP else found
