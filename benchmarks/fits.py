"""A whole sigmoid study, and the ramp and step solvers, against the three peers that fit a generator."""

import itertools
import json
import math
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from benchmarks.harness import CORES, ROOT, TIE, Options, keep_to_one_core, python
from benchmarks.page import Sections, duration, paragraphs, ratios, table
from benchmarks.peers import adam_jax, adam_lightning, slsqp
from benchmarks.peers.cases import Case, Weights
from benchmarks.plot import error_against_time
from benchmarks.solving import fitted, populations_of, seconds_per_fit, setting_for, thorough
from gapsweep.core.setting import Task
from gapsweep.study.config.models import Config, Grid
from gapsweep.study.config.reading import load_config

FITS, LONG_EFFORT, JAX_COPIES, TUNING_SIZE = 10_000, 20, 8, 256
COLLAPSED_FROM = 1
"""The default grid's λ at which a sigmoid fit needs no training."""
RATES = (0.001, 0.003, 0.01, 0.03, 0.1)
Fit = Callable[[list[Case], list[float]], tuple[list[Weights], float]]


class Results(NamedTuple):
    """Of one method, for each case."""

    values: np.ndarray
    seconds: np.ndarray


def chosen_cases(grid: Grid) -> list[list[Case]]:
    """Two for each n and m, with V and λ dealt so that each pair of them meets small and large samples."""
    settings, sizes = (list(itertools.product(*axes)) for axes in ((grid.V, grid.lam), (grid.n, grid.m)))
    count = len(settings)
    return [
        [Case(*settings[(i + i // count + j * count // 2) % count], n, m, 2 * i + j) for j in range(2)]
        for i, (n, m) in enumerate(sizes)
    ]


def whole_study(grid: Grid, fits: int, cases: list[Case]) -> tuple[int, float, list[float]]:
    """Run it from nothing to its report. Gives its number of fits, each one's time, and the cases' values."""
    study = {"device": "cpu", "grid": grid.model_dump(exclude_none=True) | {"activation": ["sigmoid"]}}
    per_replicate = Config.model_validate(study | {"replicates": 1}).fits
    study["replicates"] = math.ceil(fits / per_replicate)
    fits = study["replicates"] * per_replicate
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.yaml").write_text(json.dumps(study))
        flags = "--snakefile", ROOT / "Snakefile", "--cores", len(CORES), "--configfile", "study.yaml"
        usage = python("-m", "snakemake", *flags, cwd=folder)
        sweep = xr.load_dataset(folder / "results/study/sweep.nc").sel(activation="sigmoid")
    stored = (sweep.sel(case._asdict()) for case in cases)
    values = [case.score((f.hidden.values, f.output.values)) for case, f in zip(cases, stored, strict=True)]
    return fits, usage.cpu_seconds / fits, values


def best_rates(fit: Fit, grid: Grid, rates: tuple[float, ...]) -> dict[tuple[float, float], float]:
    best = {}
    for V, lam in itertools.product(grid.V, grid.lam):
        case = Case(V, lam, TUNING_SIZE, TUNING_SIZE, 0)
        generators, _ = fit([case] * len(rates), list(rates))
        best[V, lam] = rates[np.argmin([case.score(generator) for generator in generators])]
    return best


def results_of(fit: Callable[[list[Case]], tuple[list[Weights], float]], groups: list[list[Case]]) -> Results:
    rows = []
    for group in groups:
        generators, seconds = fit(group)
        rows += [(case.score(generators[i]), seconds) for i, case in enumerate(group)]
    return Results(*np.transpose(rows))


def adam_results(fit: Fit, rates: dict[tuple[float, float], float], groups: list[list[Case]]) -> Results:
    return results_of(lambda group: fit(group, [rates[c.V, c.lam] for c in group]), groups)


def long_solve(case: Case, grid: Grid, effort: int) -> float:
    setting, task = setting_for(V=case.V), Task(case.lam, case.n, case.m, case.replicate)
    populations = populations_of(setting, tuple(grid.lam))
    rows = fitted(thorough(setting, effort), populations, [task])
    return case.score((rows["hidden"][0], rows["output"][0]))


def solver_seconds(activation: str, grid: Grid, replicates: int) -> float:
    """Per fit of (8), over the whole grid."""
    tasks = list(itertools.starmap(Task, itertools.product(grid.lam, grid.n, grid.m, range(replicates))))
    settings = [setting_for(activation, V) for V in grid.V]
    return np.mean([seconds_per_fit(s, populations_of(s, tuple(grid.lam)), tasks) for s in settings])


def against_peers(seconds: dict[str, float], errors: dict[str, np.ndarray]) -> str:
    def speed(peer: str) -> tuple[str, float]:
        return f"Fits per CPU-second, to {peer}'s", seconds[peer] / seconds["gapsweep"]

    def accuracy(peer: str, average: Callable = np.median) -> tuple[str, float]:
        ours, theirs = (max(average(errors[name]), TIE) for name in ("gapsweep", peer))
        return f"{average.__name__.title()} error, to {peer}'s", ours / theirs

    peers = ("JAX", "Lightning", "SLSQP")
    return ratios(*map(speed, peers), *map(accuracy, peers), accuracy("SLSQP", np.mean))


def measure(options: Options) -> Sections:
    default = load_config([ROOT / "config/config.yaml"])
    grid, fits, rates, effort, replicates = default.grid, FITS, RATES, LONG_EFFORT, default.replicates
    if options.quick:
        grid = grid.model_copy(update={"V": [1.0], "lam": [0.1], "n": [64], "m": [64]})
        fits, rates, effort, replicates = 8, (0.01,), 2, 2
    groups = chosen_cases(grid)
    cases = list(itertools.chain(*groups))
    uncollapsed = grid.model_copy(update={"lam": [lam for lam in grid.lam if lam < COLLAPSED_FROM]})
    _, trained, _ = whole_study(uncollapsed, fits, [])
    fits, each, values = whole_study(grid, fits, cases)
    ours = Results(np.array(values), np.full(len(cases), each))
    keep_to_one_core()
    results, tuned = {"gapsweep": ours}, {}
    batched = partial(adam_jax.fit, copies=JAX_COPIES)  # A peer that can batch is timed with a full one.
    for name, fit, timed in (
        ("JAX", adam_jax.fit, batched),
        ("Lightning", adam_lightning.fit, adam_lightning.fit),
    ):
        tuned[name] = best_rates(fit, grid, rates)
        results[name] = adam_results(timed, tuned[name], groups)
    results["SLSQP"] = results_of(slsqp.fit, [[case] for case in cases])
    best = np.min(
        [[long_solve(case, grid, effort) for case in cases], *(r.values for r in results.values())], 0
    )
    errors = {name: result.values - best for name, result in results.items()}
    seconds = {name: result.seconds.mean() for name, result in results.items()}
    if options.write:
        points = {name: (results[name].seconds, errors[name]) for name in results}
        error_against_time(points, ROOT / "docs/error-against-time.png")

    rows = [
        [
            f"gapsweep, a study of {fits:,} fits" if name == "gapsweep" else name,
            duration(seconds[name]),
            *(
                f"{e:.1e}" if e > TIE else f"< {TIE:.0e}"
                for e in (np.median(error), error.mean(), error.max())
            ),
            ", ".join(map(str, tuned.get(name, {}).values())),
        ]
        for name, error in errors.items()
    ]
    header = ("Method", "CPU time per fit", "Median error", "Mean", "Largest", "Best learning rates")
    others = {f"the sigmoid study without λ = {COLLAPSED_FROM}": trained}
    others |= {name: solver_seconds(name, grid, replicates) for name in ("ramp", "step")}
    speeds = [
        (f"Fits per CPU-second of {name} ({duration(own)} each), to JAX's", seconds["JAX"] / own)
        for name, own in others.items()
    ]
    return {
        "fits": paragraphs(
            table(header, rows),
            against_peers(seconds, errors),
            "![Each method's error against its CPU time per fit](error-against-time.png)",
        ),
        "kinks": ratios(*speeds),
    }
