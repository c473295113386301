"""Deep networks on digits: training against one plain Trainer a fit, and how far fresh critics get."""

from dataclasses import replace

from sklearn.datasets import load_digits

from benchmarks.harness import Options, cpu_seconds, keep_to_one_core
from benchmarks.page import Sections, duration, number, paragraphs, table
from benchmarks.peers import gan_lightning
from gapsweep.core.batches import Batch
from gapsweep.core.deep import Networks, Training
from gapsweep.core.laws import FiniteLaw
from gapsweep.core.setting import Setting, Task
from gapsweep.solvers.deep import kinds
from gapsweep.solvers.deep.training import GAN
from gapsweep.solvers.lightning import run_trainer

CASES = (("mlp", 32, 32), ("mlp", 64, 32), ("conv", 32, 5), ("conv", 64, 1))
"""The family, the width and the replicates."""
LONGER = 5


def train(setting: Setting, tasks: list[Task]) -> None:
    for members in kinds.FIT.batches(setting, tasks):
        run_trainer(GAN(batch := Batch(setting, members)), batch, "gan")


def measure(options: Options) -> Sections:
    keep_to_one_core()
    law, rows = FiniteLaw(load_digits().data / 16), []

    def setting_for(family: str, width: int, training: Training) -> Setting:
        return Setting(
            law, 8, 0, "leaky_relu", 2, width, networks=Networks(family, 3, (8, 8), training=training)
        )

    brief = Training(steps=5, critic_steps=5)
    usual = brief if options.quick else Training()
    for family, width, count in CASES:
        setting, tasks = setting_for(family, width, usual), [Task(0.1, 512, 512, r) for r in range(count)]
        for warm_up in (gan_lightning.fit, lambda setting, task: train(setting, [task])):
            warm_up(setting_for(family, width, brief), tasks[0])
        ours, plain = (
            cpu_seconds(train, setting, tasks) / count,
            cpu_seconds(gan_lightning.fit, setting, tasks[0]),
        )
        rows.append(
            (f"{family}, width {width}", count, duration(ours), duration(plain), number(plain / ours))
        )
    shares = []
    for family, width, _ in CASES[1:3]:
        longer = replace(usual, critic_steps=LONGER * usual.critic_steps)
        found, best = (
            kinds.DATA(Batch(setting_for(family, width, training), [Task(0, 512, 0, 0)]))
            for training in (usual, longer)
        )
        shares.append(
            (family, *(number((found[name] / best[name]).item()) for name in ("deviation_x", "rademacher_d")))
        )
    return {
        "deep": paragraphs(
            table(("Networks", "Replicates", "Training, per fit", "One Trainer a fit", "Ratio"), rows),
            table((f"A critic's value, to that with {LONGER} times the steps", "Δ_x", "R_n(𝒟)"), shares),
        )
    }
