"""What the Snakefile calls: planning a run, sizing its jobs, and its start and end."""

import json
import logging
import os
import re
import signal
import sys
import time
from pathlib import Path
from typing import Any

from gapsweep.errors import reported
from gapsweep.files import PARTIAL_PATTERN
from gapsweep.study.config.reading import parse_overrides
from gapsweep.study.earlier import keep_earlier_outputs
from gapsweep.study.jobs import lock
from gapsweep.study.jobs.planner import plan
from gapsweep.study.jobs.progress import Progress
from gapsweep.study.jobs.requests import Requests, cluster_of, site_of
from gapsweep.study.jobs.runs import Run
from gapsweep.study.sites.devices import FALLBACK
from gapsweep.study.sites.site import Site
from gapsweep.study.sites.slurm import slurm_logs
from gapsweep.study.store.batches import set_aside
from gapsweep.study.store.survey import Survey, survey
from gapsweep.study.store.work import SAMPLE_FIT_KINDS, TRAINED
from gapsweep.study.study import Study, load_study
from gapsweep.study.summary import data_lines
lazy from gapsweep.study.dataset.publish import write_report, write_sweep

DEFAULT_CONFIG = Path("config/config.yaml")
CONFIG_VARIABLE = "GAPSWEEP_CONFIG"
"""How `gapsweep run` names the config, which Snakemake's own YAML reader then never sees."""
OVERRIDES_VARIABLE = "GAPSWEEP_OVERRIDES"
"""The same for what follows `--config`, as JSON."""
RUN_VARIABLE = "GAPSWEEP_RUN"
"""How a cluster job finds its run, so that it never plans or reads the config again."""
SLURM_LOGS = ".snakemake/slurm_logs"
ABANDONED_SECONDS = 24 * 3600
KEEP_FREED_MEMORY = (f"MALLOC_MMAP_THRESHOLD_={2**25}", f"MALLOC_TRIM_THRESHOLD_={2**27}")
"""Otherwise glibc returns scratch tensors to the system at each step, which costs a tenth of a job's time."""


def say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr, flush=True)


def finished_run(study: Study) -> Run | None:
    """The last run, if it left nothing to do."""
    latest = Run.latest(study)
    if not (latest and latest.delivered(study) and survey(study).complete):
        return None
    say(f"{study.config.name} is up to date: {study.page}")
    return latest


class Launch:
    """One invocation of Snakemake."""

    def __init__(self, workflow: Any) -> None:
        """Lists the jobs, and writes nothing."""
        self.workflow, self.interrupted = workflow, False
        self.stored: Survey | None = None
        with reported():
            self.cluster = cluster_of(workflow)
            if workflow.is_main_process:
                self.plan()
            else:
                self.run = Run(Path(os.environ[RUN_VARIABLE]))
                self.study, self.jobs, self.site = self.run.study, self.run.jobs, self.run.site
        self.requests = Requests(self.jobs, self.site, self.cluster)
        os.environ[RUN_VARIABLE] = str(self.run.folder)

    def plan(self) -> None:
        workflow = self.workflow
        named = [Path(os.environ[CONFIG_VARIABLE])] if CONFIG_VARIABLE in os.environ else []
        files = [*named, *workflow.overwrite_configfiles] or [DEFAULT_CONFIG]
        typed = workflow.config_settings.config_args if workflow.config_settings.config else []
        overrides = parse_overrides([*json.loads(os.environ.get(OVERRIDES_VARIABLE, "[]")), *typed])
        self.study = load_study(files, overrides)[0]
        if finished := finished_run(self.study):
            self.run, self.jobs, self.site = finished, finished.jobs, Site(1)
            return
        self.site = site_of(workflow, self.cluster, self.study.config.device)
        self.run, self.stored = Run.new(self.study), survey(self.study)
        self.jobs = {job.name: job for job, _ in plan(self.study, self.stored.missing, self.site)}
        if not self.cluster and "gpu" not in list(workflow.global_resources):
            workflow.register_resource("gpu", max(self.site.gpus, 1))

    def outputs_of(self, *jobs: str) -> list[str]:
        return [str(self.run.done(job)) for job in jobs]

    def command(self, wildcards: Any) -> list[str]:
        # -P keeps the working folder off the module path, where a user's random.py would shadow Python's.
        python = [sys.executable, "-P", "-m", "gapsweep.study.jobs.step"]
        return ["env", *KEEP_FREED_MEMORY, *python, str(self.run.folder)]

    def needs(self, wildcards: Any) -> list[str]:
        return self.outputs_of(*self.jobs[wildcards.job].needs)

    def start(self) -> None:
        study, stored = self.study, self.stored
        with reported():
            if "slurm" in type(self.workflow.executor_settings).__module__:
                self.requests.check()
            self.lock, self.started = lock.acquire(study), time.time()
            say(*keep_earlier_outputs(study))
            study.prepare_store()
            if stored:
                self.run.freeze(study, stored.missing, self.site)
            self.run.mark_latest()
            for path in stored.damaged if stored else ():
                say(f"{path} is damaged; what it held will be computed again.")
                set_aside(path)
            remove_litter(study)
        say(*data_lines(study))
        if self.cluster:
            self.cluster.wrap_commands()
            if study.config.device == "auto" and not self.site.gpus:
                say(
                    "Every job runs on a CPU. If the cluster has GPUs, name their gpu_partition in the "
                    "profile."
                )
        dag = self.workflow.dag_settings
        if dag.forceall or dag.forcerun or dag.forcetargets:
            say(f"Forcing retrains nothing that is stored. To retrain, move {study.store} away.")
        fits = stored.to_do(*TRAINED) if stored else 0
        self.progress = Progress(self.run, self.jobs, study.config.name, fits)
        self.progress.start()
        logging.getLogger("snakemake.logging").addFilter(clear_line)
        signal.signal(signal.SIGINT, self.interrupt)

    def interrupt(self, *_: object) -> None:
        self.interrupted = True
        raise KeyboardInterrupt

    def succeed(self) -> None:
        self.progress.stop()
        logs = (self.run.log(name) for name, job in self.jobs.items() if job.gpu)
        lines = (
            line for log in logs if log.exists() for line in log.read_text(errors="replace").splitlines()
        )
        say(*dict.fromkeys(line for line in lines if line.startswith(FALLBACK)))
        if failures := self.run.failures():
            say(
                *failures,
                f"The report of the rest is {self.study.page}; the logs are in {self.run.folder / 'logs'}.",
            )
            sys.exit(1)
        if self.study.page.exists():
            print(f"Report: {self.study.page}", flush=True)

    def fail(self) -> None:
        """Some job failed for good, so Snakemake will not aggregate. Report on the rest here."""
        self.progress.stop()
        if self.interrupted:
            say("Stopped. Finished work is kept, and the same command resumes from it.")
            return
        unfinished = (job for job in self.jobs if not self.run.done(job).exists())
        stopped = {job: self.why_stopped(job, logs) for job in unfinished if (logs := self.logs_of(job))}
        for step in ("sbatch", "plan", "aggregate", "report"):
            if self.run.log(step).exists() and (line := last_line(self.run.log(step))):
                say(f"{self.run.log(step)} ends with: {line}")
        say(
            *self.run.failures(),
            *stopped.values(),
            "Finished work is kept, and the same command resumes from it.",
        )
        with reported():
            for job, sentence in stopped.items():
                self.run.record_failures(f"{job}-stopped", [sentence])
            if stopped and survey(self.study).count(*SAMPLE_FIT_KINDS)[0]:
                write_sweep(self.run)
                say(f"The report of the rest is {write_report(self.run)}.")

    def logs_of(self, job: str) -> list[Path]:
        """Its own, and SLURM's of its last attempt."""
        folder = getattr(self.workflow.executor_settings, "logdir", None) or SLURM_LOGS
        outer = slurm_logs(Path(folder), job, self.started)[-1:] if self.cluster else []
        return [log for log in (self.run.log(job), *outer) if log.exists()]

    def why_stopped(self, job: str, logs: list[Path]) -> str:
        quoted = " ".join(f"{log} ends with: {last_line(log)}" for log in logs)
        held = [piece.series.describe() for piece in self.run.pieces(job)]
        more = f" and {len(held) - 3} more" if len(held) > 3 else ""
        return f"Job {job} ({'; '.join(held[:3])}{more}) stopped. {quoted}"


def clear_line(record: logging.LogRecord) -> bool:
    """Keep Snakemake's messages from running into the progress bar."""
    if sys.stderr.isatty():
        sys.stderr.write("\r\x1b[K")
    return True


def last_line(log: Path) -> str:
    """Or the last that is SLURM's own, which Snakemake follows with lines that name no cause."""
    lines = log.read_text(errors="replace").strip().splitlines() or [""]
    causes = [line for line in lines if re.match(r"(srun|slurmstepd)\S*: (error|fatal)(?!.*: task \d)", line)]
    return (causes or lines)[-1][:300]


def remove_litter(study: Study) -> None:
    """What killed writers left, once it is too old to belong to a live one."""
    cutoff = time.time() - ABANDONED_SECONDS
    for path in [*study.folder.glob(PARTIAL_PATTERN), *study.page.parent.rglob(PARTIAL_PATTERN)]:
        if path.stat().st_mtime < cutoff:
            path.unlink(missing_ok=True)
