"""How often a far longer solve moves a fit by no more than its estimated error, over the default grid."""

import itertools
import time
from functools import partial

import numpy as np

from benchmarks.harness import CORES, ROOT, TIE, Options, new_processes
from benchmarks.page import Sections, table
from benchmarks.solving import exhausted, fitted, populations_of, setting_for, thorough
from gapsweep.core.setting import Setting, Task
from gapsweep.study.config.models import Grid
from gapsweep.study.config.reading import load_config

REPLICATES, EFFORT = 6, 10


def coverage(setting: Setting, seed: int, grid: Grid, effort: int) -> tuple[list[bool], float]:
    """Whether each fit is covered, and how many times as long the longer solves took."""
    rng, populations = np.random.default_rng(seed), populations_of(setting, tuple(grid.lam))
    covered, seconds = [], np.zeros(2)
    for lam in grid.lam:
        n, m = int(rng.choice(grid.n)), int(rng.choice(grid.m))
        tasks, results = [Task(lam, n, m, replicate) for replicate in range(REPLICATES)], []
        for index, (solve, variant) in enumerate(((fitted, setting), (exhausted, thorough(setting, effort)))):
            start = time.process_time()
            results.append(solve(variant, populations, tasks))
            seconds[index] += time.process_time() - start
        usual, long = results
        covered += list(np.abs(usual["value"] - long["value"]) <= np.maximum(usual["error"], TIE))
    return covered, seconds[1] / seconds[0]


def measure(options: Options) -> Sections:
    grid = load_config([ROOT / "config/config.yaml"]).grid
    settings = list(itertools.starmap(setting_for, itertools.product(grid.activation, grid.V)))
    settings, effort = ([setting_for(V=1)], 2) if options.quick else (settings, EFFORT)
    with new_processes(min(len(CORES), len(settings))) as pool:
        found = list(pool.map(partial(coverage, grid=grid, effort=effort), settings, range(len(settings))))
    rows = [
        [f"{setting.activation}, V = {setting.V:g}", f"{sum(covered)} of {len(covered)}", f"{longer:.0f}×"]
        for setting, (covered, longer) in zip(settings, found, strict=True)
    ]
    everything = np.concatenate([covered for covered, _ in found])
    rows.append(["All", f"{everything.sum()} of {len(everything)}, or {everything.mean():.0%}", ""])
    return {"coverage": table(("Setting", "Fits covered", "Time of the longer solve"), rows)}
