"""`gapsweep merge`: add another run's stored results to a study.

Each series gains one file, written whole, with the rows that it lacks or that are better than its own. So a
merge that is killed has lost nothing, and running it again finishes it.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np

from gapsweep.core.batches import stacked
from gapsweep.core.setting import Rows, Task
from gapsweep.errors import InputError
from gapsweep.files import write_whole
from gapsweep.solvers.deep.weights import checked_bytes, weights_path
from gapsweep.study.config.models import Config
from gapsweep.study.dataset.publish import write_report, write_sweep
from gapsweep.study.earlier import keep_earlier_outputs
from gapsweep.study.jobs import lock
from gapsweep.study.jobs.runs import Run
from gapsweep.study.sites.site import Site
from gapsweep.study.store.batches import every_result, save_batch
from gapsweep.study.store.survey import survey
from gapsweep.study.store.work import KINDS, WEIGHTS
from gapsweep.study.study import Study

ROWS_IN_A_FILE = 10_000


@dataclass(frozen=True)
class Origin:
    """One population of the other run."""

    config: Config
    data_hash: str
    numerics_version: int
    basis: str
    name: str = ""


def origins(folder: Path) -> list[Origin]:
    """From its last run or, if only its products were sent, from its sweep.nc. Neither runs any code."""
    try:
        study = Run(folder / "runs" / Path((folder / "runs/latest").read_text().strip()).name).study
        return [
            Origin(m.config, m.data.hash, m.numerics_version, m.basis, name)
            for name, m in study.members.items()
        ]
    except OSError, ValueError, KeyError, TypeError:
        pass
    try:
        with netCDF4.Dataset(folder / "sweep.nc") as sweep:
            root = sweep.__dict__
        members = json.loads(root["population_attributes"]) if "population_attributes" in root else {"": root}
        return [
            Origin(
                Config.model_validate_json(a["config"]),
                a["data_hash"],
                a["numerics_version"],
                a["store_key"],
                name,
            )
            for name, a in members.items()
        ]
    except OSError, ValueError, KeyError:
        raise InputError(
            f"{folder} is not a study's results; name the other run's results/NAME folder, which holds "
            "store/, and runs/ or sweep.nc"
        ) from None


def differences(mine: Study, theirs: Origin) -> list[str]:
    pairs = {
        "the seed": (theirs.config.seed, mine.config.seed),
        "the data's hash": (theirs.data_hash, mine.data.hash),
        "the numerics' version": (theirs.numerics_version, mine.numerics_version),
        "noise_dim": (theirs.config.noise_dim, mine.config.noise_dim),
        "codes": (theirs.config.codes.model_dump(), mine.config.codes.model_dump()),
    }
    return [
        f"{what} is {there} there and {here} here" for what, (there, here) in pairs.items() if there != here
    ]


def rank(row: Rows) -> tuple:
    """Least for the better result. The last part settles a tie alike in either order of merging.

    It alone decides between sound deep fits, since choosing by an estimate would bias their gaps.
    """
    value = row.get("value", row.get("generator_value", 0)) + row.get("frank_wolfe_gap", 0)
    content = b"".join(np.asarray(row[name]).tobytes() for name in sorted(row) if name != "passes")
    return float(row.get("diverged", 0)), float(value), -float(row.get("work", 0)), -len(content), content


@dataclass
class Tally:
    added: int = 0
    replaced: int = 0
    held: int = 0


def is_whole(folder: Path, row: Rows) -> bool:
    return "weights_key" not in row or weights_path(folder / WEIGHTS, float(row["weights_key"])).exists()


def merge_series(mine: Path, theirs: Path, tally: Tally) -> Iterator[str]:
    damaged: list[Path] = []
    (own, _), (offered, seconds) = every_result(mine, []), every_result(theirs, damaged)
    yield from (f"{path} is damaged, and was left out." for path in damaged)
    taken: dict[tuple, dict[Task, Rows]] = {}
    for task, row in offered.items():
        if task in own and rank(own[task]) <= rank(row) and is_whole(mine, own[task]):
            tally.held += 1
            continue
        if "weights_key" in row:
            try:
                content = checked_bytes(theirs / WEIGHTS, float(row["weights_key"]))
            except InputError:
                yield f"A fit in {theirs} has lost its weights, and was left out."
                continue
            write_whole(weights_path(mine / WEIGHTS, float(row["weights_key"])), content)
        # The store's rule is that the later pass counts.
        passes = np.maximum(row["passes"], own[task]["passes"] + 1) if task in own else row["passes"]
        tally.replaced, tally.added = tally.replaced + (task in own), tally.added + (task not in own)
        taken.setdefault(tuple(row), {})[task] = row | {"passes": passes}
    for rows in taken.values():
        tasks = list(rows)
        for part in (tasks[start : start + ROWS_IN_A_FILE] for start in range(0, len(tasks), ROWS_IN_A_FILE)):
            columns = stacked([rows[task] for task in part])
            save_batch(mine, "merge", np.array(part, float), columns, sum(seconds[task] for task in part))


def config_changes(mine: Config, theirs: Config) -> list[str]:
    """What the config needs for the other run's results to appear."""
    if mine.family != theirs.family or mine.training != theirs.training:
        return ["networks and training as in the other config, in a config of its own with the same name"]
    changes = []
    here, there = (
        {**c.grid.settings, "lam": c.grid.lam, "n": c.grid.n, "m": c.grid.m} for c in (mine, theirs)
    )
    for axis, values in there.items():
        if absent := [value for value in values if value not in here[axis]]:
            changes.append(f"grid.{axis}: {json.dumps(here[axis] + absent)}")
    first = min(mine.first_replicate, theirs.first_replicate)
    count = max(mine.replicate_indices.stop, theirs.replicate_indices.stop) - first
    changes += [f"first_replicate: {first}"] * (first != mine.first_replicate)
    lacking = count - mine.replicates - theirs.replicates
    hole = f"  # neither run has {lacking} of these, which would be trained" * (lacking > 0)
    changes += [f"replicates: {count}{hole}"] * (count != mine.replicates)
    if theirs.trainer != "accurate" and (mine.trainer, mine.alternating) != (
        theirs.trainer,
        theirs.alternating,
    ):
        changes.append(f"trainer: alternating, with alternating: {theirs.alternating.model_dump_json()}")
    return changes


def matched(study: Study, folder: Path) -> tuple[list[tuple[Study, Origin]], list[str]]:
    """The populations that the two runs share, and why each other one is left out."""
    members, pairs, refusals = list(study.members.values()), [], []
    for origin in origins(folder):
        if member := next((member for member in members if member.basis == origin.basis), None):
            pairs.append((member, origin))
        else:
            nearest = min((differences(member, origin) for member in members), key=len)
            refusals.append(f"for {origin.name}, " * bool(origin.name) + ", and ".join(nearest))
    if not pairs:
        raise InputError(f"{folder} cannot be merged: {'; '.join(refusals)}. Nothing was changed")
    if not (folder / "store").is_dir():
        raise InputError(
            f"{folder} has no store/ folder, which holds the fits; ask for the whole of results/NAME"
        )
    return pairs, [f"Left out: {reason}." for reason in refusals]


def merge_into(study: Study, folder: Path) -> Iterator[str]:
    """Gives what it does, a line at a time."""
    folder = folder.parent if folder.name in ("sweep.nc", "store") else folder
    pairs, left_out = matched(study, folder)
    with lock.acquire(study):
        study.prepare_store()
        if latest := Run.latest(study):
            latest.forget_outputs()  # Or a kill would leave an old sweep.nc that counts as up to date.
        tallies: dict[str, Tally] = {}
        for member, _ in pairs:
            for series in sorted(filter(Path.is_dir, (folder / "store" / member.basis).glob("*/*"))):
                if kind := KINDS.get(series.name.partition("-")[0]):
                    tally = tallies.setdefault(kind.noun, Tally())
                    yield from merge_series(member.store.joinpath(*series.parts[-2:]), series, tally)
        yield f"From {folder}:"
        for noun, tally in tallies.items():
            yield f"  {noun}: {tally.added} added, {tally.replaced} replaced, {tally.held} already here"
        yield from left_out
        changes = dict.fromkeys(
            line for member, origin in pairs for line in config_changes(member.config, origin.config)
        )
        if changes:
            yield "To see them all, set these in the config and run it:"
            yield from (f"  {line}" for line in changes)
        yield from audited_again(study)


def audited_again(study: Study) -> Iterator[str]:
    stored = survey(study)
    if not stored.complete:
        yield f"{stored.to_do(*KINDS):,} results are still to do; `gapsweep run` computes them and audits."
        return
    yield from keep_earlier_outputs(study)
    run = Run.new(study)
    run.freeze(study, {}, Site(1))
    run.write_plan()
    run.mark_latest()
    write_sweep(run)
    yield f"Audited again. Report: {write_report(run)}"
