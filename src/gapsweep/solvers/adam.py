"""Ordinary GAN training, for comparison. Its Lightning module is in `alternating`."""

from gapsweep.core.batches import Batch
from gapsweep.core.game import Game
from gapsweep.core.setting import Rows, Setting, Task
from gapsweep.core.tuning.options import BATCH_NUMBERS
from gapsweep.core.tuning.regimes import tuning_for
from gapsweep.solvers.interface import Solver
lazy from gapsweep.solvers.alternating import train


class Adam(Solver):
    trainer = "alternating"

    def supports(self, game: Game) -> bool:
        return True

    def cost(self, setting: Setting, task: Task, count: int) -> float:
        """The fits share the overhead of each step, and each is then scored by the accurate search."""
        game, adam = Game.of(setting), setting.alternation
        step = 4e-3 / min(count, 200) + 5e-9 * adam.batch_size * game.width * (game.d + game.k + 16)
        return adam.steps * step + tuning_for(game).cost.of(task, count, game.width) / 5

    def group(self, setting: Setting, task: Task) -> tuple:
        return ()  # Minibatches all have one size.

    def share(self, setting: Setting, task: Task) -> float:
        d, k = setting.law.dim, setting.noise_dim
        scratch = 16 * setting.alternation.batch_size * (d + k + 4 * setting.width)
        return (task.n * d + task.m * k + scratch) / (2 * BATCH_NUMBERS)

    def fit(self, batch: Batch) -> Rows:
        return train(batch)
