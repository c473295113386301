"""The CPU time of each activation, objective, dimension, sample size and Python function."""

import itertools
import re
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

import gapsweep
from benchmarks.harness import Options, beta, cpu_seconds, in_new_process, keep_to_one_core
from benchmarks.page import Sections, duration, paragraphs, ratios, table
from benchmarks.solving import populations_of, seconds_per_fit, setting_for, unwatched
from gapsweep.core.activations import ACTIVATIONS
from gapsweep.core.laws import draw_data, draw_noise
from gapsweep.core.objectives import OBJECTIVES
from gapsweep.core.setting import Setting, Task
from gapsweep.study.config.models import Config
from gapsweep.study.jobs.planner import memory_mb
from gapsweep.study.study import resolve

LAM, SIZE = 0.1, 1024
GROWTH = (
    # activation, d, the fits timed at each size, and the largest size's power of ten
    ("sigmoid", 1, 16, 6),
    ("ramp", 1, 4, 6),
    ("step", 1, 4, 6),
    ("sigmoid", 2, 2, 6),
    ("sigmoid", 64, 1, 4),
)
POWERS = range(2, 7)
SLOW_IMPORT = "gapsweep.solvers.lightning"
"""It is imported beforehand, or the first fit would pay for it."""


def replicates(count: int, size: int = SIZE) -> list[Task]:
    return [Task(LAM, size, size, replicate) for replicate in range(count)]


def seconds_per_task(kind: str, setting: Setting, tasks: list[Task]) -> float:
    populations = populations_of(setting, (LAM,))
    return cpu_seconds(unwatched, kind, setting, populations, tasks) / len(tasks)


def population_seconds(setting: Setting) -> float:
    """Only the first call for a setting solves anything."""
    return cpu_seconds(populations_of, setting, (LAM,))


def activations(names: list[str], count: int) -> str:
    def row(name: str) -> list[str]:
        setting, fits = setting_for(name), replicates(count)
        kinds = (
            ("fit", fits),
            ("fit", [task._replace(m=0) for task in fits]),
            ("alternating", fits),
            ("data", [task._replace(lam=0, m=0) for task in fits]),
            ("noise", [task._replace(lam=0, n=0) for task in fits]),
            ("generator", [task._replace(n=0) for task in fits]),
        )
        seconds = [population_seconds(setting), *(seconds_per_task(k, setting, tasks) for k, tasks in kinds)]
        return [name, *map(duration, seconds)]

    header = ("Population", "Fit of (8)", "Fit of (9)", "Adam's fit", "R_n and Δ_x", "R_m", "Δ_z")
    return table(("Activation", *header), map(row, names))


def objectives(names: list[str], count: int) -> str:
    def row(name: str) -> list[str]:
        setting = setting_for(objective=name)
        seconds = population_seconds(setting), seconds_per_task("fit", setting, replicates(count))
        return [name, *map(duration, seconds)]

    return table(("Objective", "Population", "Fit of (8)"), map(row, names))


def peak_mb() -> float:
    """This process's peak resident memory since the last call."""
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    Path("/proc/self/clear_refs").write_text("5")
    return int(kilobytes) / 1024


def growth_row(activation: str, d: int, count: int, largest: int) -> tuple[list, float, float, float]:
    """With the worst ratios for ten times the samples and the replicates, and of memory to the request."""
    import_module(SLOW_IMPORT)
    setting, sizes = setting_for(activation, d=d), [10**power for power in POWERS if power <= largest]
    study, _ = resolve(Config.model_validate({"data": {"distribution": "uniform", "dim": d}}))
    population = duration(population_seconds(setting)) if d > 1 else ""
    per_fit = partial(seconds_per_fit, setting, populations_of(setting, (LAM,)))
    many, seconds, peaks = per_fit(replicates(10 * count, sizes[0])), [], []
    for size in sizes:
        seconds.append(per_fit(replicates(count, size)))
        peaks.append((peak_mb(), memory_mb(study, size, size)))
    by_samples = max(after / before for before, after in itertools.pairwise(seconds))
    by_replicates = 10 * many / seconds[0]
    peak, request = max(peaks, key=lambda pair: pair[0] / pair[1])
    times = [*map(duration, seconds), *[""] * (len(POWERS) - len(sizes))]
    last = f"{by_replicates:.1f}×", f"{peak:,.0f} of {request:,} MB"
    return (
        [f"{activation}, d = {d}", population, count, *times, *last],
        by_samples,
        by_replicates,
        peak / request,
    )


def growth(series: tuple[tuple[str, int, int, int], ...]) -> str:
    found = [in_new_process("benchmarks.features:growth_row", *row) for row in series]
    rows, by_samples, by_replicates, memory = zip(*found, strict=True)
    powers = (f"10{'⁰¹²³⁴⁵⁶'[power]}" for power in POWERS)
    return paragraphs(
        table(("Setting", "Population", "Fits", *powers, "Ten times the fits", "Memory"), rows),
        ratios(
            ("Time for ten times the samples, at worst", max(by_samples)),
            ("Time for ten times the replicates, at worst", max(by_replicates)),
            ("Peak memory to the job's request, at worst", max(memory)),
        ),
    )


def functions(sizes: tuple[int, ...]) -> str:
    def timings(size: int) -> Iterator[float]:
        x, z = draw_data(beta(), 0, size, 0), draw_noise(1, 0, size, 0)
        yield cpu_seconds(gapsweep.distance, x, z)
        yield cpu_seconds(gapsweep.fit, x, z)
        yield cpu_seconds(gapsweep.rademacher, x)

    rows = ([f"{size:,}", *map(duration, timings(size))] for size in sizes)
    return table(("Points", "`distance`", "`fit`", "`rademacher`, 1,000 draws"), rows)


def measure(options: Options) -> Sections:
    keep_to_one_core()
    import_module(SLOW_IMPORT)
    # (6) is (5) less a constant, and costs the same.
    games = [name for name, o in OBJECTIVES.items() if not (o.linear or name.startswith("phi6"))]
    if options.quick:
        return {
            "activations": activations(["step"], 2),
            "objectives": objectives(games[:1], 2),
            "growth": growth((("step", 1, 1, 3),)),
            "functions": functions((100,)),
        }
    return {
        "activations": activations(list(ACTIVATIONS), 32),
        "objectives": objectives(games, 8),
        "growth": growth(GROWTH),
        "functions": functions((100, 100_000)),
    }
