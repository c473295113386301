"""A whole solver in one file: it tries a few constant generators, and keeps the best."""

import torch

from gapsweep.solvers.interface import MinimaxSolver
from gapsweep.solvers.minimax.starts import collapsed
from gapsweep.solvers.problem import Attempt


class BestConstant(MinimaxSolver):
    needs_starts = False

    def supports(self, game):
        return game.V == 3

    def cost(self, setting, task, count):
        return 7.0

    def attempt(self, problem, starts, effort, seed, drive):
        def constant(levels):
            generator = collapsed(problem.game, problem.lam)
            generator.output[..., -1] = levels[:, None]
            return generator

        levels = torch.linspace(0, 1, 11).to(problem.lam)
        values = torch.stack([problem.score(constant(level[None])).value(problem.lam) for level in levels], 1)
        best, index = values.min(1)
        return Attempt(constant(levels[index])[:, None], best[:, None], best * 0 + 1, best - torch.inf)
