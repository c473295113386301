"""What each job asks of Snakemake's executor. The rules call these with a job's wildcards."""

import math
import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gapsweep.errors import InputError
from gapsweep.study.jobs.planner import SPARE_MINUTES, TIME_MARGIN, Job
from gapsweep.study.sites.site import Site, local_gpus
from gapsweep.study.sites.slurm import Cluster


def cluster_of(workflow: Any) -> Cluster | None:
    """The executor is not yet known when jobs are planned, but only a remote one has a limit on nodes."""
    if not (workflow.resource_settings.nodes and shutil.which("sinfo")):
        return None
    resources = workflow.resource_settings._parsed_default_resources
    settings = {name: str(resource.raw).strip("'\"") for name, resource in resources.items()}
    memory = resources.get("mem") if "mem" in settings else resources.get("mem_mb")
    settings["mem_mb"] = "" if memory.is_evaluable() else str(memory.standardize_size().value or "")
    return Cluster(settings)


def site_of(workflow: Any, cluster: Cluster | None, device: str) -> Site:
    slots = (workflow.resource_settings.nodes, workflow.resource_settings.cores)
    workers = next((count for count in slots if count and count < sys.maxsize), None) or os.cpu_count() or 1
    return cluster.site(workers, device) if cluster else Site(workers, local_gpus() if device != "cpu" else 0)


@dataclass(frozen=True)
class Requests:
    jobs: Mapping[str, Job]
    site: Site
    cluster: Cluster | None

    def of(self, job: Job, attempt: int) -> dict[str, str | int]:
        site, cluster = self.site, self.cluster
        minutes = (SPARE_MINUTES + math.ceil(TIME_MARGIN * job.total_seconds / 60)) * attempt
        memory = job.memory_mb * 2 ** (attempt - 1)
        return {
            "runtime": min(minutes, site.most_minutes or minutes),
            "mem_mb": min(memory, site.most_memory_mb or memory),
            "slurm_partition": cluster.partition(job.gpu) if cluster else "",
            **(
                cluster.gpu_request(job.gpu)
                if cluster
                else {"gpu": int(job.gpu), "gres": "", "gpu_model": ""}
            ),
        }

    def __getitem__(self, resource: str) -> Callable[[Any, int], str | int]:
        return lambda wildcards, attempt: self.of(self.jobs[wildcards.job], attempt)[resource]

    def check(self) -> None:
        """Stop before the first job if the site cannot run the largest."""
        for gpu in {job.gpu for job in self.jobs.values()} if self.cluster else ():
            alike = [job for job in self.jobs.values() if job.gpu == gpu]
            memory = max(job.memory_mb for job in alike)
            if memory > (self.site.most_memory_mb or memory):
                raise InputError(f"a job needs {memory} MB; raise mem_mb in the profile, or lower n and m")
            assert self.cluster
            self.cluster.check(gpu, max(int(self.of(job, 1)["runtime"]) for job in alike), memory)
