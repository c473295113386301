"""A SLURM cluster as the profile describes it, asked what it will accept before any job is submitted."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gapsweep.errors import InputError
from gapsweep.study.sites.site import Site

COMMANDS = Path(__file__).with_name("slurm_commands")
SETTING_OF_REFUSAL = {
    "account": "slurm_account",
    "partition": "slurm_partition or gpu_partition",
    "gres|generic resource": "gres",
    "qos": "qos",
    "memory": "mem_mb",
    "time": "runtime",
}
OPTIONS = {"slurm_account": "--account", "qos": "--qos", "constraint": "--constraint"}


def minutes_of(limit: str) -> int | None:
    """From sinfo's [[days-]hours:]minutes:seconds, or a word for no limit."""
    parts = re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+", limit)
    return parts and sum(
        int(part or 0) * unit for part, unit in zip(parts.groups(), (1440, 60, 1), strict=True)
    )


@dataclass(frozen=True)
class Cluster:
    settings: Mapping[str, str]
    """The profile's `default-resources`."""

    def partition(self, gpu: bool) -> str:
        """The empty string stands for the cluster's default."""
        return self.settings.get("gpu_partition" if gpu else "") or self.settings.get("slurm_partition", "")

    def gpu_request(self, gpu: bool) -> dict[str, str | int]:
        """The executor's resources. Every site takes --gres, and only some take --gpus."""
        model = self.settings.get("gpu_model", "") * gpu
        gres = self.settings.get("gres", "")
        gres = (gres or "gpu:1" * (not model)) if gpu else gres * (not gres.startswith("gpu"))
        return {"gres": gres, "gpu": int(bool(model)), "gpu_model": model}

    @property
    def name(self) -> str:
        return next(filter(None, map(self.settings.get, ("cluster", "clusters", "slurm_cluster"))), "")

    def ask(self, command: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        where = [f"--clusters={self.name}"] * bool(self.name)
        try:
            return subprocess.run([command, *where, *arguments], capture_output=True, text=True)
        except FileNotFoundError:
            raise InputError(
                f"SLURM's {command} is not on this machine; start the run on a login node"
            ) from None

    @cached_property
    def partitions(self) -> list[list[str]]:
        """Rows of a name, which ends in * for the default, a time limit and the generic resources."""
        listing = self.ask("sinfo", "--all", "--noheader", "--format=%P|%l|%G").stdout
        return [line.split("|") for line in listing.splitlines() if "|" in line]

    def rows(self, gpu: bool) -> list[list[str]]:
        names = self.partition(gpu).split(",")
        return [
            row for row in self.partitions if row[0].rstrip("*") in names or (names == [""] and "*" in row[0])
        ]

    def site(self, workers: int, device: str) -> Site:
        gpus = device == "cuda" or (device == "auto" and any("gpu" in gres for *_, gres in self.rows(True)))
        limits = [minutes_of(limit) for _, limit, _ in self.rows(device == "cuda") + self.rows(gpus)]
        runtime, memory = (self.settings.get(key, "") for key in ("runtime", "mem_mb"))
        limits.append(int(runtime) if runtime.isdigit() else None)
        return Site(
            workers,
            workers * gpus,
            min(filter(None, limits), default=None),
            int(memory) if memory.isdigit() else None,
            queued=True,
        )

    def check(self, gpu: bool, minutes: int, memory_mb: int) -> None:
        """Refuse now what sbatch would refuse for every job of this kind."""
        request = self.gpu_request(gpu)
        options = {flag: self.settings.get(key, "").split(",")[0] for key, flag in OPTIONS.items()}
        options |= {"--partition": self.partition(gpu), "--gres": str(request["gres"])}
        options |= {"--gpus": f"{request['gpu_model']}:1" * bool(request["gpu"])}
        options |= {"--time": str(minutes), "--mem": str(memory_mb)}
        flags = [f"{flag}={value}" for flag, value in options.items() if value]
        answer = self.ask(
            "sbatch", "--test-only", *flags, *shlex.split(self.settings.get("slurm_extra", "")), "--wrap=true"
        )
        if answer.returncode and "MaxSubmit" not in answer.stderr:
            said = " ".join(answer.stderr.split())
            named = (key for sign, key in SETTING_OF_REFUSAL.items() if re.search(sign, said, re.IGNORECASE))
            setting = next(named, "gres or gpu_partition" if gpu else "slurm_partition or mem_mb")
            raise InputError(
                f"SLURM refuses a job with {' '.join(flags)} ({said}); change {setting} under "
                f"default-resources in the profile{', or set device: cpu in the study' * gpu}"
            )

    def wrap_commands(self) -> None:
        """The executor finds sbatch, squeue and srun on the path, where ours go first."""
        os.environ.update(
            GAPSWEEP_PATH=os.environ["PATH"],
            GAPSWEEP_SLURM_CONF=os.environ.get("SLURM_CONF", ""),
            GAPSWEEP_CLUSTERS=self.name,
            PATH=f"{COMMANDS}{os.pathsep}{os.environ['PATH']}",
        )


def slurm_logs(folder: Path, job: str, since: float) -> list[Path]:
    """SLURM's own output of each attempt in this run, the last at the end."""
    logs = [path for path in folder.glob(f"rule_*/{job}/*.log") if path.stat().st_mtime >= since]
    return sorted(logs, key=lambda path: path.stat().st_mtime)
