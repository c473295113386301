"""A GPU at a full batch, against one CPU core."""

import time
import warnings
from pathlib import Path

import torch

from benchmarks.harness import Options, keep_to_one_core
from benchmarks.page import Sections, paragraphs, ratios
from benchmarks.solving import fitted, populations_of, setting_for
from gapsweep.core.batches import batch_scale
from gapsweep.core.setting import Task
from gapsweep.solvers.gauss_newton import GaussNewton
from gapsweep.solvers.minimax import descent

LAM, SIZE = 0.1, 1024


def solve_batch(device: str, tasks: int) -> int:
    """Solve the first batch of this many tasks, and give its size."""
    setting = setting_for()
    batch = GaussNewton().batches(
        setting, [Task(LAM, SIZE, SIZE, replicate) for replicate in range(tasks)], batch_scale(device)
    )[0]
    fitted(setting, populations_of(setting, (LAM,)), batch, device)
    return len(batch)


def fits_per_second(device: str, tasks: int) -> float:
    solve_batch(device, 2)
    start = time.monotonic()
    return solve_batch(device, tasks) / (time.monotonic() - start)


def waits_in_descent() -> int:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        solve_batch("cuda", 2)
        torch.cuda.set_sync_debug_mode("default")
    return sum(Path(warning.filename) == Path(descent.__file__) for warning in caught)


def measure(options: Options) -> Sections:
    if not torch.cuda.is_available():
        return {"gpu": "**Unmeasured:** this machine has no GPU."}
    keep_to_one_core()
    tasks = 8 if options.quick else 2**16
    ratio = fits_per_second("cuda", tasks) / fits_per_second("cpu", tasks)
    return {
        "gpu": paragraphs(
            ratios((f"Fits per second on {torch.cuda.get_device_name()}, to one core's", ratio)),
            f"The descent's own code waited for the GPU {waits_in_descent()} times in a batch.",
        )
    }
