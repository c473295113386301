"""A run's folder: the study frozen at its start, a manifest per job, and what the jobs leave."""

import json
import math
import os
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gapsweep.files import file_digest, write_whole
from gapsweep.report.files import report_files
from gapsweep.study.jobs.planner import Job, Piece, plan
from gapsweep.study.sites.site import Site
from gapsweep.study.store.work import Series
from gapsweep.study.study import Study


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def new(cls, study: Study) -> Run:
        """Names a run, and writes nothing."""
        return cls(study.folder / "runs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}")

    def freeze(self, study: Study, missing: Mapping[Series, np.ndarray], site: Site) -> None:
        """Keep all that the plan depends on, so that the config and the store may change meanwhile."""
        masks = [(series, mask.shape, np.packbits(mask).tobytes().hex()) for series, mask in missing.items()]
        write_whole(self.folder / "wanted.json", json.dumps({"site": asdict(site), "missing": masks}))
        write_whole(self.study_file, study.as_json())

    def write_plan(self) -> None:
        """A manifest of tasks for each job, then the list of jobs."""
        wanted = json.loads((self.folder / "wanted.json").read_text())
        missing = {
            Series(*series): np.unpackbits(
                np.frombuffer(bytes.fromhex(bits), np.uint8), count=math.prod(shape)
            ).reshape(shape)
            for series, shape, bits in wanted["missing"]
        }
        planned = plan(self.study, missing, self.site)
        for job, pieces in planned:
            manifest = [{"series": p.series, "seconds": p.seconds, "tasks": p.tasks.tolist()} for p in pieces]
            write_whole(self.manifest(job.name), json.dumps(manifest, separators=(",", ":")))
        write_whole(self.jobs_file, json.dumps([asdict(job) for job, _ in planned]))
        write_whole(self.done("plan"), "")

    @classmethod
    def latest(cls, study: Study) -> Run | None:
        """The last run of this name that started, whatever its config was."""
        try:
            run = cls(study.folder / "runs" / (study.folder / "runs" / "latest").read_text().strip())
            return run if run.study and run.jobs is not None else None
        except OSError, ValueError, KeyError, TypeError:  # runs/ may have been deleted
            return None

    def mark_latest(self) -> None:
        write_whole(self.folder.with_name("latest"), self.folder.name)

    @property
    def study_file(self) -> Path:
        return self.folder / "study.json"

    @property
    def jobs_file(self) -> Path:
        return self.folder / "jobs.json"

    @cached_property
    def study(self) -> Study:
        return Study.from_json(self.study_file.read_text())

    @cached_property
    def site(self) -> Site:
        return Site(**json.loads((self.folder / "wanted.json").read_text())["site"])

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return {job["name"]: Job(**job) for job in json.loads(self.jobs_file.read_text())}

    @property
    def links(self) -> Path:
        return self.folder / "report"

    def manifest(self, job: str) -> Path:
        return self.folder / "manifests" / f"{job}.json"

    def done(self, job: str) -> Path:
        return self.folder / "done" / job

    def log(self, job: str) -> Path:
        return self.folder / "logs" / f"{job}.log"

    def benchmark(self, job: str) -> Path:
        return self.folder / "benchmarks" / f"{job}.tsv"

    def progress(self, job: str) -> Path:
        return self.folder / "progress" / job

    def pieces(self, job: str) -> list[Piece]:
        manifest = json.loads(self.manifest(job).read_text())
        return [Piece(Series(*p["series"]), np.array(p["tasks"]), p["seconds"]) for p in manifest]

    def record_failures(self, job: str, sentences: Sequence[str]) -> None:
        write_whole(self.folder / "failures" / f"{job}.json", json.dumps(sentences))

    def forget_failures(self, job: str) -> None:
        (self.folder / "failures" / f"{job}.json").unlink(missing_ok=True)

    def failures(self) -> list[str]:
        files = sorted(self.folder.glob("failures/*.json"))
        return [sentence for file in files for sentence in json.loads(file.read_text())]

    def outputs_digest(self) -> str:
        paths = [self.study.sweep, *report_files(self.study.page.parent)]
        return " ".join(file_digest(path) for path in paths if path.is_file())

    def record_outputs(self) -> None:
        """The receipt, and links through which `snakemake --report` finds the page and its figures."""
        for path in report_files(self.study.page.parent):
            if path.suffix in (".html", ".pdf"):
                place = path.relative_to(self.study.page.parent)
                link = self.links / "-".join([*place.parts[1:2] * (len(place.parts) > 2), path.name])
                link.parent.mkdir(exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(os.path.relpath(path.resolve(), link.parent.resolve()))
        write_whole(self.folder / "outputs", self.outputs_digest())

    def forget_outputs(self) -> None:
        (self.folder / "outputs").unlink(missing_ok=True)

    def delivered(self, study: Study) -> bool:
        """Whether sweep.nc and the report are as this run left them, and are those of `study`."""
        receipt = self.folder / "outputs"
        return (
            self.study_file.read_text() == study.as_json()
            and all(self.done(job).exists() for job in self.jobs)
            and not self.failures()
            and receipt.exists()
            and receipt.read_text() == self.outputs_digest()
        )
