"""Beyond the line: which cells the defaults resolve, at what cost, and how far the error of `fit` holds."""

import time
from typing import NamedTuple

import numpy as np
from sklearn import datasets

import gapsweep
from benchmarks.harness import CORES, Options, beta, new_processes
from benchmarks.page import Sections, duration, table
from benchmarks.solving import fitted, populations_of
from gapsweep.core.batches import stacked
from gapsweep.core.laws import FiniteLaw, Law, ring
from gapsweep.core.setting import Setting, Task
from gapsweep.solvers.gaps.precision import gap_error, predicted_rms
from gapsweep.study.data.columns import scaled
from tests import reference, reference_fit

LAM, M = 0.1, 1024


class Cells(NamedTuple):
    data: str | int
    """A bundled dataset, the ring, or the dimension of Beta(2, 5) coordinates."""
    activation: str
    V: float
    sizes: tuple[int, ...]
    replicates: int = 16


CELLS = (
    Cells(8, "sigmoid", 2, (64, 256)),
    Cells("iris", "sigmoid", 3, (128, 512)),
    Cells(4, "sigmoid", 2, (64, 256, 1024)),
    Cells(3, "sigmoid", 2, (1024,)),
    Cells("ring", "sigmoid", 4, (32, 128, 512)),
    Cells(2, "ramp", 2, (256,)),
    Cells(2, "sigmoid", 2, (64, 1024)),
    Cells(16, "sigmoid", 2, (64,), 4),
    Cells("wine", "sigmoid", 4, (64,), 4),
)


class Table(NamedTuple):
    name: str
    columns: slice
    activation: str
    V: float


TABLES = (
    Table("breast_cancer", slice(30), "sigmoid", 2),
    Table("diabetes", slice(10), "sigmoid", 3),
    Table("digits", slice(33, 39), "sigmoid", 8),
    Table("breast_cancer", slice(10, 18), "ramp", 2),
    Table("wine", slice(5, 10), "sigmoid", 6),
    Table("diabetes", slice(4, 8), "ramp", 3),
    Table("iris", slice(4), "ramp", 2),
    Table("linnerud", slice(3), "sigmoid", 4),
    Table("breast_cancer", slice(2), "sigmoid", 8),
    Table("wine", slice(11, 13), "ramp", 4),
)


def rows_of(name: str, columns: slice = slice(None)) -> np.ndarray:
    return scaled(getattr(datasets, f"load_{name}")().data[:, columns], False)


def law_of(data: str | int) -> Law:
    return beta(data) if isinstance(data, int) else ring() if data == "ring" else FiniteLaw(rows_of(data))


def cell_rows(cells: Cells) -> list[list[str]]:
    law, start = law_of(cells.data), time.process_time()
    setting = Setting(law, min(law.dim, 4), 0, cells.activation, cells.V)
    populations, rows = populations_of(setting, (LAM,)), []
    name = f"Beta, d = {law.dim}" if isinstance(cells.data, int) else f"{cells.data}, d = {law.dim}"
    lead = [f"{name}, {cells.activation}, V = {cells.V:g}", duration(time.process_time() - start)]
    for n in cells.sizes:
        tasks, start = [Task(LAM, n, M, r) for r in range(cells.replicates)], time.process_time()
        fits, population = fitted(setting, populations, tasks), stacked([populations[LAM]])
        seconds = (time.process_time() - start) / len(tasks)
        rms = np.sqrt(np.mean((fits["value"] - population["value"]) ** 2))
        ratio = rms / np.median(gap_error(fits, population).total)
        predicted = predicted_rms(population, np.array(n), np.array(M))[0]
        rows.append(
            [*lead, f"{n:,}", duration(seconds), f"{rms:.1e}", f"{rms / predicted:.2f}", f"{ratio:.1f}"]
        )
        print(*rows[-1], sep=" | ", flush=True)
        lead = ["", ""]
    return rows


def table_row(case: Table) -> list[str]:
    """The rivals are a fit from another seed, and SLSQP where it is affordable, scored by the reference."""
    rng, points = np.random.default_rng(0), rows_of(case.name, case.columns)
    x, z = points[rng.integers(len(points), size=256)], rng.random((256, min(points.shape[1], 4)))
    start = time.process_time()
    ours = gapsweep.fit(x, z, case.V, LAM, case.activation)
    seconds, other = time.process_time() - start, gapsweep.fit(x, z, case.V, LAM, case.activation, seed=100)
    outside = np.inf
    for seed in range(2 * (x.shape[1] <= 6)):
        weights = reference_fit.slsqp(x, z, case.V, LAM, case.activation, seed)
        y = reference.generate(*weights, z, case.activation)
        outside = min(outside, gapsweep.distance(x, y, case.V, case.activation).value - LAM * y.mean())
    miss = max(0, ours.value - min(other.value, outside))
    name = f"{case.name}, d = {x.shape[1]}, {case.activation}, V = {case.V:g}"
    rivals = [f"{value - ours.value:+.1e}" if np.isfinite(value) else "" for value in (other.value, outside)]
    row = [
        name,
        duration(seconds),
        f"{ours.solver_error:.1e}",
        *rivals,
        "yes" if miss <= ours.solver_error else "no",
    ]
    print(*row, ours.value, sep=" | ", flush=True)
    return row


def measure(options: Options) -> Sections:
    cells, tables = (
        ([Cells(2, "sigmoid", 1, (64,), 2)], [TABLES[-2]._replace(V=1)]) if options.quick else (CELLS, TABLES)
    )
    with new_processes(len(CORES)) as pool:
        found, covered = pool.map(cell_rows, cells), pool.map(table_row, tables)
        header = ("Setting", "Population", "n", "Each fit", "rms gap", "To the limit law", "To its error")
        return {
            "cells": table(header, [row for rows in found for row in rows]),
            "tables": table(
                ("Table", "Time", "`solver_error`", "Another seed", "SLSQP", "Covered"), list(covered)
            ),
        }
