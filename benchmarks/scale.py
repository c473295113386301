"""How planning and aggregation grow with the number of fits, on a store of random numbers."""

import json
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.harness import Options, Usage, in_new_process, python
from benchmarks.page import Sections, duration, table

GRID = {
    "activation": ["sigmoid", "ramp"],
    "V": [1, 2],
    "lam": [0, 0.1, 0.3, 1, 3],
    "n": [2**power for power in range(4, 14)],
    "m": [64, 256, 1024, 4096],
}
FITS_PER_REPLICATE = 1000
PLAN = ("-m", "gapsweep", "run", "--dry-run", "--quiet", "--cores", "50")


def costs(fits: int) -> dict[str, Usage]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("study.yaml").write_text(json.dumps({"replicates": fits // FITS_PER_REPLICATE, "grid": GRID}))
        found = {"Plan, nothing stored": python(*PLAN)}
        run = in_new_process("benchmarks.random_store:fill", Path("study.yaml"))
        found["Plan, all stored"] = python(*PLAN)
        found["Aggregate and audit"] = python("-m", "gapsweep.study.jobs.step", run, "aggregate")
    return found


def measure(options: Options) -> Sections:
    sizes = (2000, 4000) if options.quick else (10**5, 10**6)
    small, large = map(costs, sizes)
    rows = [
        [
            step,
            *(f"{duration(usage.cpu_seconds)}, {usage.peak_mb:.0f} MB" for usage in (before, large[step])),
            f"{large[step].cpu_seconds / before.cpu_seconds:.1f}×",
            f"{large[step].peak_mb / before.peak_mb:.1f}×",
        ]
        for step, before in small.items()
    ]
    header = ("Step", *(f"{size:,} fits" for size in sizes), "Growth in time", "Growth in memory")
    return {"scale": table(header, rows)}
