"""The solvers. The first that serves the trainer and supports the game is used."""

from gapsweep.core.game import Game
from gapsweep.solvers.adam import Adam
from gapsweep.solvers.gauss_newton import GaussNewton
from gapsweep.solvers.interface import Solver
from gapsweep.solvers.staircase import Staircase

SOLVERS: list[Solver] = [Staircase(), GaussNewton(), Adam()]


def solver_for(game: Game, trainer: str = "accurate") -> Solver:
    return next(solver for solver in SOLVERS if solver.trainer == trainer and solver.supports(game))
