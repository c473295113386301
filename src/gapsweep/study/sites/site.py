"""What the machine or the cluster offers a run: slots, GPUs, and limits on a job's time and memory."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Site:
    workers: int
    """The jobs that can run at once."""
    gpus: int = 0
    """How many of them can have a GPU."""
    most_minutes: int | None = None
    most_memory_mb: int | None = None
    queued: bool = False
    """Whether each job waits in a scheduler's queue."""


def local_gpus() -> int:
    """Asks the driver's tool, since importing torch would take longer than the rest of planning."""
    if not shutil.which("nvidia-smi"):
        return 0
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True).stdout
    count, visible = len(re.findall("^GPU ", listing, re.MULTILINE)), os.environ.get("CUDA_VISIBLE_DEVICES")
    return count if visible is None else min(count, len(re.findall(r"(?<![-\w])\w[^,]*", visible)))
