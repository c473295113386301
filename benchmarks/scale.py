"""How planning and aggregation grow from 10^5 to 10^6 fits.

The store is filled with random numbers in files of 50 fits, so nothing is trained. Each step runs in a new
process, and its CPU time and peak memory include the imports.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

from gapsweep.study.runs import Run
from gapsweep.study.store import save_batch
from gapsweep.study.study import load_study
from gapsweep.study.variables import COMPLEXITIES, DEVIATIONS, LAW_KEYS
from gapsweep.study.work import KINDS, TaskGrid, series_of

GRID = {
    "activation": ["sigmoid", "ramp"],
    "V": [1, 2],
    "lam": [0, 0.1, 0.3, 1, 3],
    "n": [2**power for power in range(4, 14)],
    "m": [64, 256, 1024, 4096],
}
FITS_PER_REPLICATE, BATCH, DRAWS = 1000, 50, 64
FIT_KEYS = ("value", "lower", "upper", "error", "data_mean", "population_mean", "population_distance")
PLAN = ("gapsweep", "run", "--dry-run", "--quiet", "--cores", "50")


def row_shapes(kind: str) -> dict[str, tuple[int, ...]]:
    if kind in ("population", "fit"):
        return dict.fromkeys((*FIT_KEYS, "population_distance_upper"), ()) | {
            "hidden": (8, 2),
            "output": (1, 9),
        }
    if kind == "law":
        return dict.fromkeys(
            (*LAW_KEYS, "critical_lam_lower", "critical_lam_upper", "critical_lam_exists"), ()
        )
    stems = [stem for stem, owner in COMPLEXITIES.items() if owner == kind]
    draws = {stem + suffix: (DRAWS,) for stem in stems for suffix in ("", "_centred")}
    return dict.fromkeys(DEVIATIONS.get(kind, ()), ()) | draws


def fill_store() -> Run:
    study, _ = load_study([Path("study.yaml")])
    rng = np.random.default_rng(0)
    for kind in KINDS:
        grid = TaskGrid(study.config, kind)
        tasks = grid.tasks(np.ones(grid.shape, bool))
        for series in series_of(study.config, kind):
            for batch in np.split(tasks, range(BATCH, len(tasks), BATCH)):
                rows = {key: rng.random((len(batch), *shape)) / 9 for key, shape in row_shapes(kind).items()}
                save_batch(series.folder(study.store), "benchmark", batch, rows, seconds=1.0)
    return Run.create(study, [])


def measure(module: str, *arguments: str) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    process = subprocess.Popen([sys.executable, "-m", module, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{module} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def costs(fits: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("study.yaml").write_text(json.dumps({"replicates": fits // FITS_PER_REPLICATE, "grid": GRID}))
        found = {"plan, nothing stored": measure(*PLAN)}
        run = fill_store()
        found["plan, all stored"] = measure(*PLAN)
        found["aggregate and audit"] = measure("gapsweep.study.step", str(run.folder), "aggregate")
    return found


if __name__ == "__main__":
    small, large = costs(10**5), costs(10**6)
    print("| Step | 10⁵ fits | 10⁶ fits | Growth in time | Growth in memory |\n|---|---|---|---|---|")
    for step in small:
        sizes = " | ".join(f"{seconds:.1f} s, {mb:.0f} MB" for seconds, mb in (small[step], large[step]))
        growth = " | ".join(
            f"{after / before:.1f}×" for before, after in zip(small[step], large[step], strict=True)
        )
        print(f"| {step} | {sizes} | {growth} |")
