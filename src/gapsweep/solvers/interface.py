"""What a solver is. Planning asks a solver for its cost, so its own file imports torch only when it fits."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np
lazy from torch import Tensor

from gapsweep.core.batches import CARD_SCALE, Batch, Computation
from gapsweep.core.game import Game
from gapsweep.core.setting import Rows, Setting, Task
from gapsweep.core.tuning.options import BATCH_NUMBERS
from gapsweep.core.tuning.regimes import tuning_for
from gapsweep.solvers.gaps import precision
lazy from gapsweep.core.networks import Network
lazy from gapsweep.solvers.gaps.passes import fit_populations, fit_samples
lazy from gapsweep.solvers.problem import Attempt, Problem
lazy from gapsweep.solvers.rounds import Driver

HOST_BYTES = 24
"""For each number on its way to a card, which is drawn, stacked and sorted in double precision."""


class Solver(Computation):
    trainer = "accurate"
    """The config's `trainer` that it serves."""

    @abstractmethod
    def supports(self, game: Game) -> bool: ...

    @abstractmethod
    def fit(self, batch: Batch) -> Rows:
        """Train a generator for each task. n = 0 stands for the data's law, and m = 0 for the noise's."""

    def __call__(self, batch: Batch) -> Rows:
        return self.fit(batch)


class MinimaxSolver(Solver):
    """Finds the generators. Drawing the samples, scoring, bracketing and storing are done for it."""

    needs_starts = True
    """Whether a fit without a population's generators should first solve a ladder of λ for some."""

    @abstractmethod
    def attempt(
        self, problem: Problem, starts: Network | None, effort: float, seed: int, drive: Driver
    ) -> Attempt:
        """`starts` (B, S) are generators to start from. `drive` runs a `Search` to its end."""

    def resume(self, problem: Problem, starts: Network, effort: float, seed: int, drive: Driver) -> Attempt:
        """A later pass, in which each search carries on from its own generator and ends no worse."""
        return self.attempt(problem, starts, effort, seed, drive).no_worse_than(starts, problem)

    def multipliers(self, problem: Problem, generator: Network, seed: int) -> tuple[Tensor, Tensor] | None:
        """The saddle point's discriminator, as neurons (B, J, d+1) and weights (B, J), if it has one."""
        return None

    def budget(self, setting: Setting, population: bool) -> int:
        """The most work that a fit may get, where its first pass counts as 1."""
        return setting.effort

    def wants_more(self, setting: Setting, tasks: np.ndarray, rows: Rows, populations: Rows) -> np.ndarray:
        budget = self.budget(setting, population=not populations)
        if not populations:
            target = precision.population_target(rows, setting.effort, setting.precision)
            return precision.population_wants_more(rows, budget, target)
        return precision.fit_wants_more(tasks, rows, populations, budget, setting.precision)

    def stage(self, row: Mapping[str, np.ndarray], population: Mapping[str, np.ndarray]) -> float:
        return float(precision.spent(dict(row), dict(population)) if population else row["work"])

    def reconsider(self, problem: Problem, found: Attempt) -> Attempt:
        """A last look at the generators that will be stored, on the exact problem."""
        return found

    def fit(self, batch: Batch) -> Rows:
        return (fit_samples if batch.tasks[0].n else fit_populations)(self, batch)

    def memory_mb(self, setting: Setting, gpu: bool) -> int:
        return gpu * CARD_SCALE * BATCH_NUMBERS * HOST_BYTES // 10**6

    def group(self, setting: Setting, task: Task) -> tuple:
        objective = Game.of(setting).objective
        return *self.shape(setting, task), task.lam == 0 and objective.without_reward() is not objective

    def shape(self, setting: Setting, task: Task) -> tuple:
        """Tasks that agree in this can be attempted together. If n or m differs, the problem is `Joined`."""
        return task.n, task.m

    def share(self, setting: Setting, task: Task) -> float:
        game = Game.of(setting)
        tuning = tuning_for(game)
        n, m = (min(size, tuning.most_points) for size in (task.n, task.m))
        return max(1 / tuning.batch_fits, (n * game.d + m * game.k) / BATCH_NUMBERS)
