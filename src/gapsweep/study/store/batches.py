"""The store: one immutable netCDF file per finished batch.

A file's name holds the time it was written, the job that wrote it and a digest of its bytes. Files are only
ever added, so jobs need no locks. Of two results for a task, the later pass counts, or else the older file.
"""

import math
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import netCDF4
import numpy as np

from gapsweep.core.setting import Rows, Task
from gapsweep.files import digest, write_whole
from gapsweep.study.store.work import TaskGrid, as_tasks

BATCH_NAME = re.compile(r"\d+-(?P<job>.+)-(?P<digest>[0-9a-f]{16})\.nc")


def save_batch(
    folder: Path, job: str, tasks: np.ndarray, rows: Mapping[str, np.ndarray], seconds: float
) -> Path:
    # netCDF-3 opens ten times faster than HDF5, which is what lets a million fits be planned in seconds.
    batch = netCDF4.Dataset("batch", "w", memory=1, format="NETCDF3_64BIT_OFFSET")
    batch.cpu_seconds = seconds
    batch.createDimension("row", len(tasks))
    arrays = {"task": tasks, **rows}
    for name, values in arrays.items():
        inner = [batch.createDimension(f"{name}_{i}", size).name for i, size in enumerate(values.shape[1:])]
        batch.createVariable(name, "f8", ("row", *inner), fill_value=False)
    for name, values in arrays.items():
        batch[name][:] = values
    content = bytes(batch.close())
    path = folder / f"{time.time_ns():020d}-{job}-{digest(content)}.nc"
    write_whole(path, content)
    return path


def seen_by(job: str) -> Callable[[str], bool]:
    """A job, named RUN.JOB, need not read the other jobs of its run, which hold none of its tasks."""
    return lambda writer: writer == job or writer.partition(".")[0] != job.partition(".")[0]


def open_batches(folder: Path, damaged: list[Path], by: Callable[[str], bool]) -> Iterator[netCDF4.Dataset]:
    """The sound files of the jobs that `by` picks, oldest first. The others go to `damaged`."""
    for path in sorted(folder.glob("*.nc")):
        if not ((name := BATCH_NAME.fullmatch(path.name)) and by(name["job"])):
            continue
        try:
            content = path.read_bytes()
        except FileNotFoundError:  # just set aside by another run
            continue
        if digest(content) != name["digest"]:
            damaged.append(path)
            continue
        # Padded because the library reads ahead.
        with netCDF4.Dataset("batch", memory=content + bytes(4096)) as batch:
            batch.set_auto_maskandscale(False)
            yield batch


@dataclass
class Gathered:
    """What one folder holds of a grid. Arrays have the grid's shape first, and NaN for what is missing."""

    found: np.ndarray
    rows: Rows = field(default_factory=dict)
    cpu_seconds: float = 0.0
    damaged: list[Path] = field(default_factory=list)


def passes_of(batch: netCDF4.Dataset) -> np.ndarray:
    return batch["passes"][:] if "passes" in batch.variables else np.ones(batch.dimensions["row"].size)


def gather(folder: Path, grid: TaskGrid, wanted: Callable[[str], bool] = bool, job: str = "") -> Gathered:
    """`wanted` picks the columns to read, by name."""
    result, passes = Gathered(np.zeros(grid.shape, bool)), np.zeros(math.prod(grid.shape))
    for batch in open_batches(folder, result.damaged, seen_by(job)):
        on_grid, places = grid.locate(batch["task"][:])
        own = passes_of(batch)[on_grid]
        new = own > passes[places]
        passes[places[new]] = own[new]
        result.cpu_seconds += float(batch.cpu_seconds) * int(new.sum()) / len(on_grid)
        for name, variable in batch.variables.items():
            if name != "task" and new.any() and wanted(name):
                inner = variable.shape[1:]
                if name not in result.rows:
                    result.rows[name] = np.full(grid.shape + inner, np.nan)
                result.rows[name].reshape(-1, *inner)[places[new]] = variable[:][on_grid][new]
    result.found = passes.reshape(grid.shape) > 0
    return result


def every_result(
    folder: Path, damaged: list[Path], wanted: Callable[[Task], bool] = bool, job: str = ""
) -> tuple[dict[Task, Rows], dict[Task, float]]:
    """The whole stored result of each wanted task, and the CPU seconds of its last pass."""
    found: dict[Task, Rows] = {}
    seconds = {}
    for batch in open_batches(folder, damaged, seen_by(job)):
        tasks, passes = as_tasks(batch["task"][:]), passes_of(batch)
        later = [
            i for i, t in enumerate(tasks) if wanted(t) and passes[i] > found.get(t, {"passes": 0})["passes"]
        ]
        columns = {name: column[:] for name, column in batch.variables.items() if later and name != "task"}
        for index in later:
            found[tasks[index]] = {
                name: column[index] for name, column in (columns | {"passes": passes}).items()
            }
            seconds[tasks[index]] = float(batch.cpu_seconds) / len(tasks)
    return found, seconds


def set_aside(path: Path) -> None:
    if path.exists():
        path.replace(path.with_suffix(".damaged"))
