"""What a solver is. Planning asks a solver for its cost, so its own file imports torch only when it fits."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from gapsweep.core.batches import Batch, Computation
from gapsweep.core.game import Game
from gapsweep.core.setting import Rows, Setting, Task
from gapsweep.core.tuning import BATCH_NUMBERS, tuning_for

if TYPE_CHECKING:
    from gapsweep.core.networks import Network
    from gapsweep.solvers.problem import Attempt, Problem
    from gapsweep.solvers.rounds import Driver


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

    def reconsider(self, problem: Problem, found: Attempt) -> Attempt:
        """A last look at the generators that will be stored, on the exact problem."""
        return found

    def fit(self, batch: Batch) -> Rows:
        from gapsweep.solvers.fitting import fit_populations, fit_samples

        return (fit_samples if batch.tasks[0].n else fit_populations)(self, batch)

    def group(self, setting: Setting, task: Task) -> tuple:
        objective = Game.of(setting).objective
        return task.n, task.m, task.lam == 0 and objective.without_reward() is not objective

    def share(self, setting: Setting, task: Task) -> float:
        game = Game.of(setting)
        tuning = tuning_for(game)
        n, m = (min(size, tuning.most_points) for size in (task.n, task.m))
        return max(1 / tuning.batch_fits, (n * game.d + m * game.k) / BATCH_NUMBERS)
