"""The planner: wanted tasks less stored ones, cut into jobs of equal estimated cost. It touches no file."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from gapsweep.core.batches import Computation
from gapsweep.core.laws import uniform
from gapsweep.core.setting import Setting, Task
from gapsweep.study.sites import placement
from gapsweep.study.sites.site import Site
from gapsweep.study.store.work import KINDS, Series, TaskGrid
from gapsweep.study.study import Study

START_SECONDS = {"population": 5, "train": 5, "measure": 3}
"""What each rule's job spends on imports."""
SHORTEST_JOB, LONGEST_JOB = 20, 30 * 60
SHORTEST_ON_A_SPARE_CORE = 4
"""Below `SHORTEST_JOB` imports weigh heavily, which costs nothing on a core that would otherwise idle."""
TRAINING_JOB, MOST_TRAINING_ROUNDS = 45, 4
"""A worker's training is cut into a few jobs, as it is not known which fits will need more passes."""
LAST_JOB, MOST_LAST_ROUNDS = 30, 6
"""Measuring jobs run last, and are short so that no worker waits long for the final one."""
TIME_MARGIN, SPARE_MINUTES = 3, 5
"""A job asks for so many times its estimate, and these minutes more."""
BASE_MB = 2000
"""For a batch of small samples, and for the imports, which take 850 MB with torch's CUDA build."""
LONGEST_NAME = 120
MOST_JOBS = 5_000
HUGE_SAMPLE = 5 * 10**6


@dataclass(frozen=True, eq=False)
class Piece:
    series: Series
    tasks: np.ndarray
    """(B, 4): lam, n, m, replicate."""
    seconds: float


@dataclass(frozen=True)
class Job:
    rule: str
    name: str
    seconds: float
    memory_mb: int
    needs: list[str]
    """The population jobs that it waits for."""
    gpu: bool = False

    @property
    def total_seconds(self) -> float:
        return self.seconds + START_SECONDS[self.rule]


Work = list[tuple[Series, np.ndarray, np.ndarray]]
"""Tasks, and the seconds of each."""


def method_of(study: Study, series: Series) -> tuple[Computation, Setting]:
    """With a stand-in for the data, since a cost depends on their dimension alone."""
    setting = series.setting(study, uniform(series.member(study).data.dim))
    return KINDS[series.kind].computation(setting), setting


def task_seconds(study: Study, series: Series, tasks: np.ndarray) -> np.ndarray:
    """Estimated CPU time per task, for tasks ordered by n and m."""
    computation, setting = method_of(study, series)
    starts = np.flatnonzero(np.diff(tasks[:, 1:3], axis=0, prepend=-1).any(1))
    each = [
        computation.cost(setting, Task(0, n, m, 0), len(tasks))
        for n, m in tasks[starts, 1:3].astype(int).tolist()
    ]
    return np.repeat(each, np.diff(starts, append=len(tasks)))


def memory_mb(study: Study, n: int, m: int) -> int:
    """The peak of a job whose largest samples have these sizes, imports included.

    The search for each head of an auxiliary network has its own copy of the generated points.
    """
    d, k = study.data.dim, study.noise_dim
    samples = (n * (2 * d + 7) + m * (k + study.heads * (d + 8))) // 40_000
    return BASE_MB + d + samples + study.data.rows * d * 32 // 10**6


def job_count(study: Study, rule: str, seconds: float, workers: int, site: Site) -> int:
    if study.config.job_minutes:
        count = math.ceil(seconds / (60 * study.config.job_minutes))
    else:
        share = seconds / workers
        evening = {
            "train": min(MOST_TRAINING_ROUNDS, share // TRAINING_JOB),
            "measure": min(MOST_LAST_ROUNDS, share // LAST_JOB),
        }
        rounds = int(max(evening.get(rule, 1), math.ceil(share / LONGEST_JOB)))
        spare = 0 if site.queued else min(workers, math.ceil(seconds / SHORTEST_ON_A_SPARE_CORE))
        count = max(spare, min(rounds * workers, math.ceil(seconds / SHORTEST_JOB)))
        count -= count % workers if count > workers else 0
    if site.most_minutes:
        count = max(
            count, math.ceil(TIME_MARGIN * seconds / (60 * max(site.most_minutes - SPARE_MINUTES, 1)))
        )
    return min(count, MOST_JOBS)


def cut(study: Study, work: Work, count: int) -> Iterator[list[Piece]]:
    """At most `count` runs of consecutive tasks, of about equal cost."""
    share = sum(seconds.sum() for _, _, seconds in work) / count
    jobs: list[list[Piece]] = [[] for _ in range(count)]
    elapsed = 0.0
    for series, tasks, seconds in work:
        middles = elapsed + np.cumsum(seconds) - seconds / 2
        # Values of λ share much of their work, so they part only if each is long or there are jobs to spare.
        if series.kind == "population" and seconds.max() < SHORTEST_JOB and count <= len(work):
            middles[:] = middles.mean()
        computation, setting = method_of(study, series)
        if (block := computation.block(setting)) > 1:
            blocks = np.c_[tasks[:, :3], tasks[:, 3] // block]
            firsts = np.flatnonzero(np.diff(blocks, axis=0, prepend=-1).any(1))
            sizes = np.diff(firsts, append=len(tasks))
            middles = np.repeat(np.add.reduceat(middles, firsts) / sizes, sizes)
        owners = np.minimum(middles // share, count - 1).astype(int)
        indices, starts = np.unique(owners, return_index=True)
        for owner, start, stop in zip(indices, starts, [*starts[1:], len(tasks)], strict=True):
            jobs[owner].append(Piece(series, tasks[start:stop], float(seconds[start:stop].sum())))
        elapsed += seconds.sum()
    return filter(None, jobs)


def wanted_tasks(study: Study, missing: Mapping[Series, np.ndarray], rule: str) -> dict[Series, np.ndarray]:
    grids = {name: TaskGrid(study.config, name) for name, kind in KINDS.items() if kind.rule == rule}
    return {
        series: grids[series.kind].tasks(mask) for series, mask in missing.items() if series.kind in grids
    }


def huge_last(study: Study, wanted: Mapping[Series, np.ndarray]) -> Iterator[tuple[Series, np.ndarray]]:
    """A sample that outgrows memory kills its job, so no ordinary task is placed behind one."""
    for huge in (False, True):
        for series, tasks in wanted.items():
            part = tasks[(tasks[:, 1:3].max(1) * series.member(study).data.dim >= HUGE_SAMPLE) == huge]
            if len(part):
                yield series, part


def seconds_on_card(study: Study, series: Series, tasks: np.ndarray, seconds: np.ndarray) -> float:
    computation, setting = method_of(study, series)
    return placement.card_seconds(tasks, seconds, computation.launch_seconds(setting, tasks))


def job_memory_mb(study: Study, pieces: list[Piece], gpu: bool) -> int:
    _, n, m, _ = np.max([piece.tasks.max(0) for piece in pieces], axis=0).astype(int).tolist()
    members = {piece.series.source: piece.series.member(study) for piece in pieces}.values()
    methods = (method_of(study, piece.series) for piece in pieces)
    batch = max(computation.memory_mb(setting, gpu) for computation, setting in methods)
    return max(memory_mb(member, n, m) for member in members) + batch + gpu * placement.CONTEXT_MB


def placed(study: Study, rule: str, work: Work, site: Site) -> Iterator[tuple[bool, list[Piece]]]:
    """Each job's pieces, and whether it is to have a GPU."""
    by_cost = study.config.device == "auto" and site.gpus and (rule == "train" or study.config.deep)
    on_card = [seconds_on_card(study, *part) for part in work] if by_cost else []
    if by_cost:
        cards = placement.on_cards([float(seconds.sum()) for *_, seconds in work], on_card, site)
        work = [
            (series, tasks, seconds * (own / seconds.sum()) if card else seconds)
            for (series, tasks, seconds), own, card in zip(work, on_card, cards, strict=True)
        ]
    else:
        cards = [study.config.device == "cuda"] * len(work)
    for gpu in (True, False):
        if not (own := [part for part, card in zip(work, cards, strict=True) if card == gpu]):
            continue
        workers = max(site.gpus, 1) if gpu else site.workers
        count = job_count(study, rule, sum(seconds.sum() for _, _, seconds in own), workers, site)
        yield from ((gpu, pieces) for pieces in cut(study, own, count))


def plan(study: Study, missing: Mapping[Series, np.ndarray], site: Site) -> list[tuple[Job, list[Piece]]]:
    """Jobs for the tasks marked in `missing`."""
    solvers_of: dict[Series, list[str]] = defaultdict(list)
    planned = []
    for rule in START_SECONDS:
        work = [
            (series, part, task_seconds(study, series, part))
            for series, part in huge_last(study, wanted_tasks(study, missing, rule))
        ]
        for number, (gpu, pieces) in enumerate(placed(study, rule, work, site), 1):
            ends = dict.fromkeys((pieces[0].series.slug, pieces[-1].series.slug))
            name = f"{rule}-{number:04d}-{'..'.join(ends)}"[:LONGEST_NAME]
            populations = {p.series.population for p in pieces if KINDS[p.series.kind].needs_population}
            job = Job(
                rule,
                name,
                seconds=sum(piece.seconds for piece in pieces),
                memory_mb=job_memory_mb(study, pieces, gpu),
                needs=sorted({job for series in populations for job in solvers_of[series]}),
                gpu=gpu,
            )
            planned.append((job, pieces))
            if rule == "population":
                for piece in pieces:
                    solvers_of[piece.series].append(name)
    return planned
