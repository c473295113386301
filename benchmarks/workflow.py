"""Where a finished study's time went, from the records of its run; and how quickly commands start."""

import math
import random
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import CORES, Options, cpu_seconds, in_new_process, new_processes, python
from benchmarks.page import Sections, duration, paragraphs, ratios, table
from benchmarks.solving import unwatched
from gapsweep.audit.options import Constants
from gapsweep.audit.run import audit
from gapsweep.core.laws import Law
from gapsweep.core.setting import Task
from gapsweep.errors import InputError
from gapsweep.study.dataset.aggregate import aggregate
from gapsweep.study.jobs.runs import Run
from gapsweep.study.jobs.worker import Attempts, Worker
from gapsweep.study.store.batches import open_batches, passes_of
from gapsweep.study.store.work import KINDS, Series, as_tasks, series_of
from gapsweep.study.study import Study, load_study

REPLAY_SECONDS = 30
STAGES = {
    "population": "Population fits",
    "train": "Fits on samples",
    "measure": "Complexities and deviations",
}


class Batch(NamedTuple):
    series: Series
    tasks: list[Task]
    cpu_seconds: float
    first_pass: bool


def batches_of(run: Run, study: Study) -> list[Batch]:
    """Those that this run computed, with the CPU time that each recorded."""
    return [
        Batch(series, as_tasks(batch["task"][:]), float(batch.cpu_seconds), passes_of(batch)[0] == 1)
        for kind in KINDS
        for series in series_of(study.config, kind)
        for batch in open_batches(series.folder(study), [], lambda job: job.startswith(run.folder.name[-6:]))
    ]


def longest_run(study: Study) -> tuple[Run, list[Batch]]:
    """Of the runs that reached their report, the one that computed most."""
    runs = [Run(receipt.parent) for receipt in study.folder.glob("runs/*/outputs")]
    found = [(run, batches) for run in runs if (batches := batches_of(run, study))]
    if not found:
        raise InputError(f"no finished run computed {study.folder}: remove it, if any, and run the study")
    return max(found, key=lambda pair: sum(batch.cpu_seconds for batch in pair[1]))


def import_lightning() -> float:
    """As a job does it, after torch. Gives the CPU seconds."""
    import_module("torch")
    return cpu_seconds(import_module, "gapsweep.solvers.lightning")


def replay(run: Run, batches: list[Batch], limit: float, seed: int) -> float:
    """Solve random batches again with no workflow. Gives their recorded seconds per second of the clock."""
    import_lightning()
    run.study.load_plugins()
    worker, done, start = Worker(run, "replay", "cpu", Attempts()), 0.0, time.monotonic()
    for series, tasks, recorded, _ in random.Random(seed).sample(batches, len(batches)):
        setting, populations = series.setting(run.study, run.study.law), worker.read_populations(series)
        unwatched(series.kind, replace(setting, precision=math.inf), populations, tasks)
        done += recorded
        if time.monotonic() - start > limit:
            break
    return done / (time.monotonic() - start)


def independent_rate(run: Run, batches: list[Batch], limit: float) -> float:
    fits = [batch for batch in batches if KINDS[batch.series.kind].rule == "train" and batch.first_pass]
    with new_processes(len(CORES)) as pool:
        return sum(pool.map(partial(replay, run, fits, limit), range(len(CORES))))


def last_steps(study: Study, law: Law) -> tuple[float, float]:
    """The CPU seconds of aggregation and of the audit, without imports."""
    start = time.process_time()
    measured, config = aggregate(study, law), study.config
    return time.process_time() - start, cpu_seconds(
        audit, measured, config.delta, Constants(), config.user_bounds
    )


def least_wall_seconds(*arguments: object) -> float:
    return min(python(*arguments).wall_seconds for _ in range(3))


def start_up(config: Path) -> tuple[str, float]:
    """The table, and the seconds that Snakemake takes to start and plan."""
    commands = ["--help"], ["check", config], ["run", config], ["run", config, "--dry-run"]
    torch = least_wall_seconds("-c", "import torch")
    seconds = [least_wall_seconds("-m", "gapsweep", *command) for command in commands]
    names = "`gapsweep --help`", "`gapsweep check`", "`gapsweep run`, with nothing to do", "A dry run"
    rows = zip(("`import torch`", *names), map(duration, (torch, *seconds)), strict=True)
    verdict = ratios(("`--help` to `import torch`", seconds[0] / torch))
    return paragraphs(table(("Command", "Time"), rows), verdict), seconds[-1]


def computed(run: Run, batches: list[Batch]) -> Counter:
    """CPU seconds by stage."""
    work = Counter(dict.fromkeys(STAGES.values(), 0.0))
    for batch in batches:
        work[STAGES[KINDS[batch.series.kind].rule]] += batch.cpu_seconds
    # A job imports Lightning while the clock of its first batch runs.
    importing = in_new_process(f"{__name__}:import_lightning")
    for job in run.jobs.values():
        work[STAGES[job.rule]] -= importing * (job.rule != "measure")
    return work


def measure(options: Options) -> Sections:
    study, law = load_study([options.study])
    run, batches = longest_run(study)
    commands, planning = start_up(options.study)
    planned, reporting, finished = (
        path.stat().st_mtime for path in (run.study_file, run.log("report"), run.benchmark("report"))
    )
    wall, work, cores = planning + finished - planned, computed(run, batches), len(CORES)
    computing, measuring, (aggregating, judging) = (
        work.total(),
        work[STAGES["measure"]],
        last_steps(study, law),
    )
    work.update({"Aggregation": aggregating, "Verdicts and rates": judging, "Report": finished - reporting})
    work["Imports, orchestration and idle cores"] = wall * cores - work.total()
    bare = independent_rate(run, batches, 0 if options.quick else REPLAY_SECONDS)
    shares = ([stage, duration(seconds), f"{seconds / wall / cores:.1%}"] for stage, seconds in work.items())
    training = computing - measuring
    stages = paragraphs(
        f"`{options.study}`: {study.config.fits:,} fits in {wall / 60:.1f} minutes on {cores} cores.",
        table(("Stage", "Core time", "Share"), shares),
        f"The audit adds {measuring / training:.0%} to the time of training for its measurements, and "
        f"{judging / training:.1%} for its verdicts and rates.",
        ratios(
            ("Share of the time outside fits and measurements", 1 - computing / wall / cores),
            (f"Work per second, to that of {cores} bare processes", computing / wall / bare),
        ),
    )
    return {"workflow": stages, "start-up": commands}
