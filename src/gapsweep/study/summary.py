"""What `gapsweep check` and `gapsweep status` print."""

import shutil

import numpy as np
lazy import xarray as xr

from gapsweep.solvers.deep.kinds import weight_count
from gapsweep.study.data.columns import listed
from gapsweep.study.jobs.lock import is_running
from gapsweep.study.jobs.planner import method_of, plan
from gapsweep.study.jobs.progress import duration, stage, work_done
from gapsweep.study.jobs.runs import Run
from gapsweep.study.sites.site import Site
from gapsweep.study.store.standing import Limit
from gapsweep.study.store.survey import Survey, survey
from gapsweep.study.store.work import KINDS, TRAINED
from gapsweep.study.study import Study, as_stored
lazy from gapsweep.study.dataset.publish import members_of, open_sweep

FAILURES_SHOWN, CELLS_SHOWN = 30, 20
REMEDIES = {
    Limit.TINY: "the gap is under 1e-05, which no setting resolves",
    Limit.QUADRATURE: "limited by quadrature; only a smaller n or m would be resolved",
    Limit.PRECISION: "the fits stopped at their precision; halve it ({cost})",
    Limit.POPULATION: "limited by the population's fit; try effort: {effort:.0f} ({cost})",
    Limit.FITS: "limited by the fits; try effort: {effort:.0f} ({cost})",
}


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{max(count / 1e6, 1):.0f} MB"


def data_lines(study: Study) -> list[str]:
    if study.populations:
        return [line for member in study.members.values() for line in data_lines(member)]
    data = study.data
    lines = [f"{f'Population {study.population}' if study.population else 'Data'}: {data.description}"]
    if data.rows:
        lines += [
            f"  rows: {data.rows} used, {data.rows_dropped} dropped",
            f"  columns used: {listed(data.columns)}",
        ]
    if study.config.data.sampler and 10 * max(study.config.grid.n) > data.rows:
        lines.append(
            f"  n = {max(study.config.grid.n)} is over a tenth of the rows, so samples repeat points and the "
            "results describe this table more than the sampler; raise data.rows"
        )
    for reason in dict.fromkeys(data.columns_dropped.values()):
        names = [name for name, why in data.columns_dropped.items() if why == reason]
        lines.append(f"  columns dropped ({reason}): {listed(names)}")
    return lines


def stored_lines(stored: Survey) -> list[str]:
    counts = [(kind.noun, *stored.count(name)) for name, kind in KINDS.items()]
    return [f"  {noun}: {done} of {wanted} stored" for noun, done, wanted in counts if wanted] + [
        f"  {path} is damaged; the next run computes what it held again" for path in stored.damaged
    ]


def check_lines(study: Study, workers: int) -> list[str]:
    stored = survey(study)
    jobs = [job for job, _ in plan(study, stored.missing, Site(workers))]
    (done, wanted), to_do = stored.count(*TRAINED), stored.to_do(*TRAINED)
    more = f", and up to {to_do - wanted + done} get more work" * (to_do > wanted - done)
    seconds = [job.total_seconds for job in jobs] or [0.0]
    wall = max(sum(seconds) / workers, *seconds)
    job_memory = f"up to {size(1e6 * max(job.memory_mb for job in jobs))} a job, and " if jobs else ""
    sweep_bytes = 8 * study.stored_values
    trained = [series for series in stored.found if series.kind in TRAINED] * study.config.deep
    networks = sum(
        12 * weight_count(method_of(study, series)[1]) * stored.found[series].size for series in trained
    )
    # The store also keeps each search's weights, and the report takes a few megabytes.
    return [
        f"{study.config.name}: the config is valid.",
        *data_lines(study),
        f"Fits: {wanted}, of which {wanted - done} are still to train{more}",
        *stored_lines(stored),
        f"Jobs: {len(jobs)}",
        f"Time: about {duration(sum(seconds))} of CPU, or {duration(wall)} with {workers} at once",
        f"Memory: {job_memory}{size(5e8 + 2 * sweep_bytes)} to aggregate",
        f"Disk: about {size(4.2 * sweep_bytes + networks + 1e7)}, with {size(shutil.disk_usage('.').free)} "
        "free",
    ]


def known_failures(study: Study) -> list[str]:
    latest = Run.latest(study)
    return latest.failures() if latest and latest.study.basis == study.basis else []


def unresolved_lines(dataset: xr.Dataset) -> list[str]:
    """The cells that the solver's error still hides, with what limits each, the cheapest to resolve first."""
    if "held_out_gap" in dataset:
        diverged, resolved = int(dataset.diverged.sum() + dataset.diverged_n.sum()), dataset.resolved
        line = (
            f"The held-out gap stands clear of its placebo in {int(resolved.sum())} of {resolved.size} cells."
        )
        return [line] + [f"Diverged: {diverged} fits; try a lower training.learning_rate."] * bool(diverged)
    found, cells = [], 0
    for suffix, gap in (("", "(10)"), ("_n", "(11)")):
        names = [name + suffix for name in ("limited_by", "effort_to_resolve", "seconds_to_resolve")]
        frame = dataset[names].reset_coords(drop=True).to_dataframe(list(dataset[names[0]].dims))
        cells += len(frame)
        for place, limit, effort, seconds in frame[frame[names[0]] != Limit.NONE].itertuples():
            cell = ", ".join(f"{axis}={value}" for axis, value in zip(frame.index.names, place, strict=True))
            remedy = REMEDIES[limit].format(effort=effort, cost=f"about {duration(seconds)} of CPU")
            found.append((np.nan_to_num(seconds, nan=np.inf), f"  gap {gap} at {cell}: {remedy}"))
    if not found:
        return [f"Every gap is resolved, in {cells} cells."]
    shown = [line for _, line in sorted(found, key=lambda pair: pair[0])[:CELLS_SHOWN]]
    rest = [f"  … and {len(found) - CELLS_SHOWN} more; the report lists them all."] * (
        len(found) > CELLS_SHOWN
    )
    return [f"Unresolved: {len(found)} of {cells} cells", *shown, *rest]


def status_lines(study: Study) -> list[str]:
    running, numerics = is_running(study), study.numerics_version
    study = study if running else as_stored(study)
    stored, latest = survey(study), Run.latest(study)
    unresolved: list[str] = []
    if latest and running:
        state = f"running, {work_done(latest, latest.jobs)[0]:.0%} done, {stage(latest)}"
    elif running:
        state = "running, planning"
    elif study.numerics_version < numerics:
        state = (
            f"stored under numerics {study.numerics_version}, which `gapsweep report` draws; "
            f"`gapsweep run` keeps these results and trains again under numerics {numerics}"
        )
    elif stored.complete and latest and latest.delivered(study):
        state = f"finished; the report is {study.page}"
        for name, dataset in members_of(open_sweep(study.sweep)).items():
            first, *rest = unresolved_lines(dataset)
            unresolved += [f"{name}: " * bool(name) + first, *rest]
    else:
        state = "not finished; `gapsweep run` continues it" if latest else "not started"
    failures = [] if stored.complete else known_failures(study)
    if len(failures) > FAILURES_SHOWN:
        failures[FAILURES_SHOWN:] = [f"… and {len(failures) - FAILURES_SHOWN} more failures."]
    logs = [f"Logs: {latest.folder / 'logs'}"] if latest and not stored.complete else []
    return [
        f"{study.config.name}: {state}",
        *stored_lines(stored),
        *unresolved,
        *failures,
        *logs,
    ]
