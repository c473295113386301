"""`gapsweep report`: a report from any sweep.nc, or from the finished part of a study."""

import sys
from collections.abc import Mapping
from pathlib import Path

import xarray as xr

from gapsweep.errors import InputError
from gapsweep.report.build import build_report, draw_cell
from gapsweep.report.formats import as_reported
from gapsweep.study.config.models import safe_name
from gapsweep.study.dataset.publish import audited_dataset, open_sweep, write_report
from gapsweep.study.earlier import keep_earlier_report
from gapsweep.study.jobs.runs import Run
from gapsweep.study.store.survey import survey
from gapsweep.study.study import REPORTS, RESULTS, as_stored, load_study
from gapsweep.study.summary import known_failures


def report_on(source: Path, selection: Mapping[str, str], folder: Path | None) -> Path:
    if source.is_dir():
        source /= "sweep.nc"
    if source.suffix.lower() == ".nc":
        return draw(open_sweep(source), selection, folder)
    study, law = load_study([source])
    study, latest = as_stored(study), Run.latest(study)
    if latest and latest.delivered(study):
        return (
            draw(open_sweep(study.sweep), selection, folder) if selection or folder else write_report(latest)
        )
    stored = survey(study)
    if not stored.count("fit")[0]:
        raise InputError(
            f"no fit of {study.config.name} is finished yet; start it with `gapsweep run {source}`"
        )
    return draw(
        audited_dataset(study, law, [] if stored.complete else known_failures(study)), selection, folder
    )


def draw(dataset: xr.Dataset, selection: Mapping[str, str], folder: Path | None) -> Path:
    try:
        name = safe_name(dataset.attrs["name"])
    except ValueError:
        if not folder:
            raise InputError(
                f"the study's name {dataset.attrs['name']!r} cannot name a folder; pass --output"
            ) from None
        name = "unnamed"
    folder, dataset = folder or REPORTS / name, as_reported(dataset)
    if not selection:
        for line in keep_earlier_report(RESULTS / name, folder, dataset.attrs.get("store_key", "")):
            print(line, file=sys.stderr)
        return build_report(dataset, folder)
    try:
        return draw_cell(dataset, selection, folder)
    except ValueError as error:
        raise InputError(f"--select: {error}") from None
