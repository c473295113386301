"""One job: compute what its manifest lists, saving each batch as it ends."""

import itertools
import shutil
import signal
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
lazy import torch

from gapsweep.core.batches import Watch
from gapsweep.core.setting import NUMERICS_VERSION, Rows, Task
from gapsweep.errors import InputError
from gapsweep.files import digest, write_whole
from gapsweep.study.jobs import compute
from gapsweep.study.jobs.planner import Piece
from gapsweep.study.jobs.runs import Run
from gapsweep.study.sites.devices import claim_device
from gapsweep.study.store.batches import every_result, gather, save_batch
from gapsweep.study.store.survey import to_do_of
from gapsweep.study.store.work import KINDS, WEIGHTS, Series, TaskGrid, as_tasks
from gapsweep.study.study import RESULTS

RETRIES_ALONE = 8
"""After this many single tasks of a cell fail in a row, its other tasks are taken to fail too."""


def is_machine_fault(error: Exception) -> bool:
    """Whether no other task would fare better here, though another attempt at the job could."""
    return isinstance(error, OSError | ImportError) or "cuda error" in str(error).lower()


@dataclass(frozen=True)
class Attempts:
    """What a job and its supervisor tell each other."""

    deaths: Mapping[str, int] = field(default_factory=dict)
    """The exit status of each attempt that killed its process."""
    announce: Callable[[str], None] = lambda attempt: None
    """Called with an attempt's name as it starts, and with "" as it ends."""


class Worker:
    def __init__(self, run: Run, name: str, device: str, attempts: Attempts) -> None:
        self.run, self.name, self.device, self.attempts = run, name, device, attempts
        self.short_of_memory = self.wants_memory = False
        self.study = run.study
        self.tag = f"{run.folder.name[-6:]}.{'-'.join(name.split('-')[:2])}"
        self.failed: dict[tuple[str, str], list[int]] = defaultdict(list)
        self.seconds_done = self.seconds_shown = 0.0
        self.fits_done = 0
        self.clock = 0.0
        self.checkpoints: Path | None = None

    def work(self, number: int, piece: Piece) -> None:
        series = piece.series
        self.study = series.member(self.run.study)
        grid = TaskGrid(self.study.config, series.kind)
        (stored, to_do), places = to_do_of(self.study, series, self.tag), grid.locate(piece.tasks)[1]
        tasks, begun = (as_tasks(piece.tasks[mask.ravel()[places]]) for mask in (to_do, to_do & stored.found))
        folder = series.folder(self.study)
        self.earlier = every_result(folder, [], set(begun).__contains__, self.tag)[0] if begun else {}
        print(
            f"{series.describe()}: {len(tasks)} to do, of which {len(begun)} are begun; "
            f"{len(piece.tasks) - len(tasks)} finished earlier",
            flush=True,
        )
        self.number, self.piece, self.pending = number, piece, set(tasks)
        self.advance(len(piece.tasks) - len(tasks))
        self.populations = self.read_populations(series) if KINDS[series.kind].needs_population else {}
        if KINDS[series.kind].needs_population:
            self.fail(
                [task for task in tasks if task.lam not in self.populations], "their population fit failed"
            )
        if self.attempt(tasks, ()) is None:
            return
        # Narrow the fault down, so that it costs only the tasks that cause it.
        for place, group in itertools.groupby(tasks, key=lambda task: task[:3]):
            cell = list(group)
            if (reason := self.attempt(cell, place)) is not None:
                self.attempt_each(cell, reason)

    def attempt_each(self, cell: list[Task], reason: str) -> None:
        streak = 0
        for task in cell:
            own = reason if streak >= RETRIES_ALONE or len(cell) == 1 else self.attempt([task], task)
            streak = 0 if own is None else streak + 1
            self.wants_memory |= task in self.pending and self.short_of_memory
            self.fail([task], own or reason)

    def attempt(self, tasks: list[Task], place: tuple[float, ...]) -> str | None:
        """Solve those of the tasks at this place that are pending. Returns the reason if that fails."""
        if not (pending := [task for task in tasks if task in self.pending]):
            return None
        series = self.piece.series
        name = repr((self.number, *place))
        if (status := self.attempts.deaths.get(name)) is not None:
            self.short_of_memory = status == -signal.SIGKILL
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return f"the process died ({cause}){', perhaps for lack of memory' * self.short_of_memory}"
        self.clock = time.process_time()
        self.attempts.announce(name)
        try:
            setting = series.setting(self.study, self.study.law)
            compute.solve(
                series.kind,
                setting,
                self.populations,
                pending,
                self.earlier,
                self.device,
                self.save,
                self.watch,
            )
        except Exception as error:
            self.short_of_memory = compute.lacks_memory(error)
            if is_machine_fault(error):
                raise
            traceback.print_exc()
            return f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
        finally:
            self.attempts.announce("")
        if self.pending.intersection(pending):
            raise SystemExit("the solver stopped early")
        return None

    def watch(self, tasks: list[Task], passes: int) -> Watch:
        """A checkpoint is named for its work, so that any later run that has the same batch finds it."""
        series, key = self.piece.series, digest(repr((tasks, passes, self.study.config.effort)))
        self.checkpoints = series.folder(self.study) / "checkpoints" / key
        ends = {axis: dict.fromkeys(getattr(tasks[end], axis) for end in (0, -1)) for axis in "nm"}
        sizes = [axis + "..".join(map(str, sizes)) for axis, sizes in ends.items() if any(sizes)]
        later = [f"pass{passes + 1}"] * (passes > 0)
        logs = self.run.folder / "training" / series.slug / "-".join([series.kind, *sizes, *later, key[:6]])
        weights = series.folder(self.study) / WEIGHTS
        return Watch(logs, self.checkpoints, lambda share: self.show_progress(share * len(tasks)), weights)

    def read_populations(self, series: Series) -> dict[float, Rows]:
        config = self.study.config
        stored = gather(series.population.folder(self.study), TaskGrid(config, "population"))
        return {
            lam: {name: values[i, 0, 0, 0] for name, values in stored.rows.items()}
            for i, lam in enumerate(config.grid.lam)
            if stored.found[i].all()
        }

    def save(self, tasks: list[Task], rows: Rows, finished: np.ndarray) -> None:
        finite, now = compute.is_finite(rows), time.process_time()
        if finite.any():
            kept = {name: values[finite] for name, values in rows.items()}
            folder = self.piece.series.folder(self.study)
            save_batch(folder, self.tag, np.array(tasks, float)[finite], kept, now - self.clock)
        self.clock = now
        if self.checkpoints:
            shutil.rmtree(self.checkpoints, ignore_errors=True)
        self.fail(list(itertools.compress(tasks, ~finite)), "the result was not finite")
        self.pending.difference_update(itertools.compress(tasks, finished))
        self.advance(int((finite & finished).sum()))

    def fail(self, tasks: list[Task], reason: str) -> None:
        if not (tasks := [task for task in tasks if task in self.pending]):
            return
        series = self.piece.series
        for task in tasks:
            place = {axis: getattr(task, axis) for axis in KINDS[series.kind].axes if axis != "replicate"}
            if place.get("m") == 0:
                del place["m"]
            self.failed[series.describe(**place), reason].append(task.replicate)
        self.pending.difference_update(tasks)
        sentences = [f"{len(reps)} of the {cell} failed: {why}." for (cell, why), reps in self.failed.items()]
        self.run.record_failures(self.name, sentences)
        self.advance(len(tasks))

    def advance(self, tasks: int) -> None:
        if tasks:
            self.seconds_done += self.piece.seconds * tasks / len(self.piece.tasks)
            self.fits_done += tasks * (KINDS[self.piece.series.kind].rule == "train")
            self.show_progress(0)

    def show_progress(self, under_way: float) -> None:
        """The estimated seconds done, with so many tasks' worth of the current batch, and the fits done."""
        self.seconds_shown = max(
            self.seconds_shown, self.seconds_done + self.piece.seconds * under_way / len(self.piece.tasks)
        )
        write_whole(self.run.progress(self.name), f"{self.seconds_shown} {self.fits_done}")


def run_job(run: Run, name: str, attempts: Attempts | None = None) -> None:
    """A failing task is recorded and passed over. The job itself fails only if another attempt could help."""
    if run.study.numerics_version != NUMERICS_VERSION:
        raise InputError("gapsweep's numerics changed after this job was planned; run the study again")
    run.forget_failures(name)
    with claim_device(run.study.config.device if run.jobs[name].gpu else "cpu", RESULTS / ".gpus") as device:
        torch.set_num_threads(1)
        run.study.load_plugins()
        print(f"{name} on {device}", flush=True)
        worker = Worker(run, name, device, attempts or Attempts())
        for number, piece in enumerate(run.pieces(name)):
            worker.work(number, piece)
    if worker.wants_memory:
        raise MemoryError("some tasks ran out of memory; the others are saved")
    write_whole(run.done(name), "")
