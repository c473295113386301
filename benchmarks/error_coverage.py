"""How often a far longer solve moves a fit by no more than its estimated error, over the default grid."""

import itertools
import time
from dataclasses import replace

import numpy as np
import torch

from gapsweep.core.laws import BetaMixture
from gapsweep.core.setting import Setting, Task
from gapsweep.training.batches import fit_batch
from gapsweep.training.population import solve_populations

BETA = BetaMixture(np.ones(1), np.full((1, 1), 2.0), np.full((1, 1), 5.0))
LAMS, REPLICATES, EFFORT = (0, 0.1, 1), 6, 40


def main() -> None:
    torch.set_num_threads(1)
    rng, everything = np.random.default_rng(0), []
    for activation, V in itertools.product(("sigmoid", "step", "ramp"), (1, 2)):
        setting = Setting(BETA, 1, 0, activation, V)
        rows = solve_populations(setting, LAMS, "cpu")
        populations = {lam: {name: column[i] for name, column in rows.items()} for i, lam in enumerate(LAMS)}
        covered, seconds = [], np.zeros(2)
        for lam in LAMS:
            n, m = int(rng.choice([64, 256, 1024, 4096])), int(rng.choice([64, 256, 1024]))
            tasks, results = [Task(lam, n, m, replicate) for replicate in range(REPLICATES)], []
            for index, effort in enumerate((1, EFFORT)):
                start = time.process_time()
                results.append(
                    fit_batch(replace(setting, effort=effort), populations, tasks, torch.device("cpu"))
                )
                seconds[index] += time.process_time() - start
            usual, long = results
            covered += list(np.abs(usual["value"] - long["value"]) <= np.maximum(usual["error"], 1e-7))
        print(f"{activation}, V = {V}: {sum(covered)} of {len(covered)}, time ×{seconds[1] / seconds[0]:.0f}")
        everything += covered
    print(f"all: {sum(everything)} of {len(everything)}")


if __name__ == "__main__":
    main()
