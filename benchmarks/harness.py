"""Clocks, and the problems that the benchmarks share. Needs no torch."""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gapsweep.core.laws import BetaMixture

ROOT = Path(__file__).parents[1]
CORES = sorted(os.sched_getaffinity(0))
TIE = 1e-7
"""Values closer than this count as equal."""


class Options(NamedTuple):
    study: Path
    quick: bool
    write: bool


class Usage(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float


def beta(d: int = 1) -> BetaMixture:
    """Beta(2, 5) in each coordinate."""
    return BetaMixture(np.ones(1), np.full((1, d), 2.0), np.full((1, d), 5.0))


def keep_to_one_core() -> None:
    """For this thread, and for the threads and processes that it starts from now on."""
    os.sched_setaffinity(0, CORES[-1:])


def cpu_seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


def new_processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def call(name: str, *arguments: object) -> Any:
    return pkgutil.resolve_name(name)(*arguments)


def in_new_process(name: str, *arguments: object) -> Any:
    """Call "module:function" without importing it here. A child's peak memory is never below its parent's."""
    with new_processes(1) as pool:
        return pool.submit(call, name, *arguments).result()


def python(*arguments: object, cwd: Path | None = None) -> Usage:
    """Run a new interpreter. The CPU time includes that of every process that it starts."""
    command, start = [sys.executable, *map(str, arguments)], time.monotonic()
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        output = process.stdout.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{output}\n{' '.join(command)} failed")
    return Usage(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)
