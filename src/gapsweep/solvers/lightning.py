"""Training under Lightning: its loggers show a batch converge, and its checkpoints let long work resume."""

import io
import json
import logging
import os
import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import CSVLogger, TensorBoardLogger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException

from gapsweep.core.batches import Batch, Watch
from gapsweep.files import replacing
from gapsweep.solvers.problem import Attempt
from gapsweep.solvers.rounds import Driver, Search

REPORT_SECONDS, CHECKPOINT_SECONDS = 1, 60
HARMLESS = (
    "The `srun` command",
    "`LightningModule.configure_optimizers` returned",
    "GPU available",
    "LeafSpec",
    "Experiment logs directory",
    "resuming from a checkpoint that ended before the epoch ended",
)


class Resumable(pl.LightningModule):
    """Takes `steps` steps by hand, with random numbers that a checkpoint restores."""

    def __init__(self, steps: int, streams: Sequence[np.random.Generator]) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.steps, self.streams, self.done = steps, streams, 0

    def train_dataloader(self) -> Iterator[int]:
        """Lightning reads one ahead, so the last step that it asks for is spare."""
        while self.done < self.steps:
            yield self.done

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        streams = json.dumps([stream.bit_generator.state for stream in self.streams])
        checkpoint["progress"] = {"done": self.done, "streams": streams}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.done = checkpoint["progress"]["done"]
        for stream, state in zip(self.streams, json.loads(checkpoint["progress"]["streams"]), strict=True):
            stream.bit_generator.state = state


class Rounds(Resumable):
    """A training step is one round of a search. The parameters are each fit's best generator so far."""

    def __init__(self, search: Search) -> None:
        self.rounds = search.rounds()
        super().__init__(len(self.rounds), search.streams)
        self.search, game, fits = search, search.problem.game, len(search.problem)
        shapes = (fits, game.width, game.k + 1), (fits, game.d, game.width + 1)
        self.hidden, self.output = (
            torch.nn.Parameter(torch.zeros(shape, dtype=torch.float64), False) for shape in shapes
        )

    def configure_optimizers(self) -> None:
        """Each generator has its own damping, so a round makes its own steps."""

    @torch.inference_mode()
    def training_step(self, _: int) -> None:
        if self.done == self.steps:
            return
        self.search.state = self.rounds[self.done](self.search.state)
        self.done += 1
        found = self.search.attempt()
        best, error = found.best, found.error
        self.hidden.copy_(best.hidden)
        self.output.copy_(best.output)
        metrics = {"value": found.values.amin(1).mean(), "error": error.mean(), "largest_error": error.max()}
        for logger in self.loggers:
            logger.log_metrics({name: value.item() for name, value in metrics.items()}, self.done)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        # Saved apart, since Lightning cannot move the state's frozen containers to a device.
        torch.save(self.search.state, buffer := io.BytesIO())
        checkpoint["search"] = buffer.getvalue()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self.search.state = torch.load(io.BytesIO(checkpoint["search"]), self.search.problem.lam.device)


class Follow(pl.Callback):
    """Reports each step, and now and then flushes the logs and writes a checkpoint, whole."""

    def __init__(self, watch: Watch, checkpoint: Path) -> None:
        self.watch, self.checkpoint = watch, checkpoint
        self.flushed = self.saved = time.monotonic()

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        now = time.monotonic()
        if now > self.flushed + REPORT_SECONDS:
            self.flushed = now
            self.watch.on_round(module.done / module.steps)
            trainer.loggers[0].save()
        # Another search may follow a long one, and should not have to repeat its end.
        ended = module.done == module.steps and self.checkpoint.exists()
        if now >= self.saved + CHECKPOINT_SECONDS or ended or trainer.received_sigterm:
            with replacing(self.checkpoint) as scratch:
                trainer.save_checkpoint(scratch, weights_only=False)
            self.saved = time.monotonic()


@contextmanager
def without_slurm() -> Iterator[None]:
    """Under SLURM's variables Lightning would resume from any stray checkpoint, and requeue on its own."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("SLURM_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


def run_trainer(module: Resumable, batch: Batch, name: str) -> None:
    """`name` tells the batch's searches apart."""
    for library in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(library).setLevel(logging.WARNING)
    options: dict[str, Any] = {"logger": False}
    resume = None
    if watch := batch.watch:
        checkpoint = watch.checkpoints / f"{name}.ckpt"
        resume = checkpoint if checkpoint.exists() else None
        table = CSVLogger(watch.logs, name)
        options["logger"] = [
            table,
            TensorBoardLogger(watch.logs, name, table.version, default_hp_metric=False),
        ]
        options["callbacks"] = [Follow(watch, checkpoint)]
    with without_slurm(), warnings.catch_warnings():
        for harmless in HARMLESS:
            warnings.filterwarnings("ignore", f".*{harmless}")
        trainer = pl.Trainer(
            accelerator=batch.device,
            devices=1,
            plugins=[LightningEnvironment()],
            max_epochs=1,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            **options,
        )
        try:
            trainer.fit(module, ckpt_path=resume, weights_only=True)
        except SIGTERMException:
            sys.exit(143)  # Lightning would exit with 0, which Snakemake reads as success.


def under_lightning(batch: Batch) -> Driver:
    numbers = count(1)

    def drive(search: Search) -> Attempt:
        run_trainer(Rounds(search), batch, f"search-{next(numbers)}")
        return search.attempt()

    return drive
