"""`gapsweep report`: a report from any sweep.nc, or from the finished part of a study."""

import re
import sys
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

import xarray as xr

from gapsweep.errors import InputError
from gapsweep.report.build import build_reports, draw_cell
from gapsweep.report.files import MEMBERS
from gapsweep.report.formats import as_reported, check_comparable
from gapsweep.study.config.models import safe_name
from gapsweep.study.dataset.publish import Members, audited_members, members_of, open_sweep, write_report
from gapsweep.study.earlier import keep_earlier_report
from gapsweep.study.jobs.runs import Run
from gapsweep.study.store.survey import survey
from gapsweep.study.store.work import SAMPLE_FIT_KINDS
from gapsweep.study.study import REPORTS, RESULTS, as_stored, load_study
from gapsweep.study.summary import known_failures

COMPARISON = "comparison"


def report_on(source: Path, selection: Mapping[str, str], folder: Path | None) -> Path:
    if (source := sweep_in(source)).suffix.lower() == ".nc":
        return draw_file(source, selection, folder)
    study = as_stored(load_study([source])[0])
    latest = Run.latest(study)
    if latest and latest.delivered(study):
        return draw_file(study.sweep, selection, folder) if selection or folder else write_report(latest)
    stored = survey(study)
    if not stored.count(*SAMPLE_FIT_KINDS)[0]:
        raise InputError(
            f"no fit of {study.config.name} is finished yet; start it with `gapsweep run {source}`"
        )
    members = audited_members(study, [] if stored.complete else known_failures(study))
    return draw(members, study.config.as_json(), selection, folder)


def sweep_in(source: Path) -> Path:
    return source / "sweep.nc" if source.is_dir() else source


def draw_file(path: Path, selection: Mapping[str, str], folder: Path | None) -> Path:
    root = open_sweep(path)
    return draw(members_of(root), root.attrs["config"], selection, folder)


def compare(sources: Sequence[Path], folder: Path | None) -> Path:
    """Finished studies, as the populations of one. A plain study gives its own name to its population."""
    members: Members = {}
    for source in map(sweep_in, sources):
        if source.suffix.lower() != ".nc":
            raise InputError(f"{source} is not a sweep.nc; only finished studies can be compared")
        for own, dataset in members_of(open_sweep(source)).items():
            stem = re.sub(r"[^\w.-]+", "-", own or dataset.attrs["name"]).strip(".-")[:70] or "study"
            names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
            members[next(name for name in names if name.casefold() not in map(str.casefold, members))] = (
                dataset
            )
    return published(members, "", folder or REPORTS / COMPARISON, RESULTS / COMPARISON)


def draw(members: Members, config: str, selection: Mapping[str, str], folder: Path | None) -> Path:
    typed = next(iter(members.values())).attrs["name"]
    try:
        name = safe_name(typed)
    except ValueError:
        if not folder:
            raise InputError(f"the study's name {typed!r} cannot name a folder; pass --output") from None
        name = "unnamed"
    folder = folder or REPORTS / name
    if not selection:
        return published(members, config, folder, RESULTS / name)
    try:
        return draw_cell(*chosen_member(members, selection, folder))
    except ValueError as error:
        raise InputError(f"--select: {error}") from None


def chosen_member(
    members: Members, selection: Mapping[str, str], folder: Path
) -> tuple[xr.Dataset, dict[str, str], Path]:
    rest = {key: value for key, value in selection.items() if key.strip().lower() != "population"}
    if "" in members:
        return members[""], dict(selection), folder
    name = next((selection[key].strip() for key in selection if key not in rest), next(iter(members)))
    if name not in members:
        raise ValueError(f"this study has no population={name}: use one of {', '.join(members)}")
    return members[name], rest, folder / MEMBERS / safe_name(name)


def published(members: Members, config: str, folder: Path, results: Path) -> Path:
    members = {name: as_reported(dataset) for name, dataset in members.items()}
    check_comparable(members)
    keys = [dataset.attrs.get("store_key", "") for dataset in members.values()]
    for line in keep_earlier_report(results, folder, keys):
        print(line, file=sys.stderr)
    return build_reports(members, folder, config)
