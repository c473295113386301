"""The Lightning job: each training step solves one batch of fits and hands it over to be saved."""

import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import pytorch_lightning as pl
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException

from gapsweep.core.setting import Populations, Rows, Setting, Task
from gapsweep.training.batches import fit_batch, split


class Fits(pl.LightningModule):
    """Trains every generator of a batch at once, each with its own damping, so it steps by hand."""

    def __init__(
        self,
        setting: Setting,
        populations: Populations,
        batches: list[list[Task]],
        on_batch: Callable[[list[Task], Rows], None],
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.setting, self.populations, self.batches, self.on_batch = setting, populations, batches, on_batch

    def train_dataloader(self) -> range:
        return range(len(self.batches))

    def training_step(self, index: int) -> None:
        tasks = self.batches[index]
        self.on_batch(tasks, fit_batch(self.setting, self.populations, tasks, self.device))

    def configure_optimizers(self) -> None:
        return None


@contextmanager
def without_slurm() -> Iterator[None]:
    """Under SLURM's variables Lightning would resume from any stray checkpoint, and requeue on its own."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("SLURM_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


def run_trainer(module: pl.LightningModule, device: str) -> None:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    with without_slurm(), warnings.catch_warnings():
        for harmless in (
            "The `srun` command",
            "`LightningModule.configure_optimizers` returned",
            "GPU available",
            "LeafSpec",
        ):
            warnings.filterwarnings("ignore", f".*{harmless}")
        trainer = pl.Trainer(
            accelerator=device, devices=1, plugins=[LightningEnvironment()], max_epochs=1, barebones=True
        )
        try:
            trainer.fit(module)
        except SIGTERMException:
            sys.exit(143)  # Lightning would exit with 0, which Snakemake reads as success.


def train_fits(
    setting: Setting,
    populations: Populations,
    tasks: Sequence[Task],
    device: str,
    on_batch: Callable[[list[Task], Rows], None],
) -> None:
    """Solve the tasks, calling `on_batch` with each finished batch and its results."""
    if tasks:
        run_trainer(Fits(setting, populations, split(setting, tasks, device), on_batch), device)
