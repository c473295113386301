"""The hardware and the versions behind the other figures."""

import platform
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import CORES, Options
from benchmarks.page import Sections


def measure(options: Options) -> Sections:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in lines if "model name" in line), platform.machine())
    kind = "virtual machine" if any(" hypervisor" in line for line in lines) else "machine"
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("torch", "pytorch-lightning", "jax", "scipy")
    )
    python = f"Python {platform.python_version()}"
    return {"machine": f"Measured on a {len(CORES)}-core {model} {kind}, with {python}, {libraries}."}
