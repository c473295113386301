"""The general solver, whose parts are in `minimax`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gapsweep.core.activations import STEP
from gapsweep.core.game import Game
from gapsweep.core.setting import Setting, Task
from gapsweep.core.tuning import tuning_for
from gapsweep.solvers.interface import MinimaxSolver

if TYPE_CHECKING:
    from gapsweep.core.networks import Network
    from gapsweep.solvers.problem import Attempt, Problem
    from gapsweep.solvers.rounds import Driver


class GaussNewton(MinimaxSolver):
    def supports(self, game: Game) -> bool:
        return True

    def cost(self, setting: Setting, task: Task, count: int) -> float:
        return setting.effort * tuning_for(Game.of(setting)).cost.of(task, count, setting.width)

    def attempt(
        self, problem: Problem, starts: Network | None, effort: float, seed: int, drive: Driver
    ) -> Attempt:
        from gapsweep.solvers.minimax.attempt import attempt

        return attempt(problem, starts, effort, seed, drive)

    def reconsider(self, problem: Problem, found: Attempt) -> Attempt:
        from gapsweep.solvers.minimax.attempt import rerank

        return rerank(problem, found) if problem.game.s1 is STEP else found
