"""Outputs of a different study under the same name move to `earlier/`, so that nothing is lost."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import netCDF4

from gapsweep.report.files import FORMATS, is_of_another_study, report_files
from gapsweep.study.study import Study


def difference(stored: Mapping[str, Any], study: Study) -> str:
    """What a sweep.nc with these attributes holds that `study` would not give again, if anything."""
    if stored.get("numerics_version") != study.numerics_version:
        return "The numerics changed"
    if not set(stored.get("store_keys", stored.get("store_key", "?")).split()) <= {
        member.basis for member in study.members.values()
    }:
        return "The data, seed or noise changed"
    if not json.loads(stored["plugins"]).items() <= study.plugins.fingerprints.items():
        return "A plugin changed"
    before, now = type(study.config).model_validate_json(stored["config"]), study.config
    if (before.family, before.training) != (now.family, now.training):
        return "The networks or their training changed"
    if not set(before.populations or ()) <= set(now.populations or ()):
        return "The study no longer has all of its populations"
    axes = (
        {
            "replicate": c.replicate_indices,
            **c.grid.settings,
            "lam": c.grid.lam,
            "n": c.grid.n,
            "m": c.grid.m,
        }.values()
        for c in (before, now)
    )
    if any(set(old) - set(new) for old, new in zip(*axes, strict=True)):
        return "The study no longer has all of its cells or replicates"
    if before.trainer != "accurate" and (before.trainer, before.alternating) != (
        now.trainer,
        now.alternating,
    ):
        return "The trainer changed"
    return ""


def keep_earlier_outputs(study: Study) -> list[str]:
    """Make way for the study's outputs, and say what was moved."""
    try:
        with netCDF4.Dataset(study.sweep) as sweep:
            reason = difference(sweep.__dict__, study)
    except FileNotFoundError:
        reason = ""
    except OSError, KeyError, ValueError:
        reason = f"{study.sweep} cannot be read"
    if not reason:
        keys = [member.basis for member in study.members.values()]
        return keep_earlier_report(study.folder, study.page.parent, keys)
    kept = move_report(study.page.parent, new_folder(study.folder, study.sweep))
    shutil.move(study.sweep, kept)
    return [f"{reason}. The earlier results are kept in {kept}."]


def keep_earlier_report(results: Path, report: Path, store_keys: Sequence[str]) -> list[str]:
    if not is_of_another_study(report, store_keys):
        return []
    kept = move_report(report, new_folder(results, report_files(report)[0]))
    return [f"{report} held another study's report, which is kept in {kept}."]


def new_folder(results: Path, output: Path) -> Path:
    """Named for the time at which the output was written."""
    written = time.strftime("%Y%m%d-%H%M%S", time.localtime(output.stat().st_mtime))
    folders = (results / "earlier" / f"{written}{f'-{i}' if i else ''}" for i in count())
    folder = next(folder for folder in folders if not folder.exists())
    folder.mkdir(parents=True)
    return folder


def move_report(report: Path, kept: Path) -> Path:
    cells = [
        caption.with_suffix(f".{end}") for caption in report.glob("cells/*.rst") for end in FORMATS["figures"]
    ]
    # A page goes after the files beneath it, since it tells which are the report's.
    for path in sorted(
        filter(Path.is_file, [*cells, *report_files(report)]), key=lambda path: -len(path.parts)
    ):
        target = kept / path.relative_to(report)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
    return kept
