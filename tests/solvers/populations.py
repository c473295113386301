"""Population solutions, solved once for all the tests that start from them."""

from functools import cache

import numpy as np
import torch

from gapsweep.core.batches import stacked
from gapsweep.core.laws import BetaMixture
from gapsweep.core.setting import Setting, Task
from gapsweep.solvers.lockstep import finished
from gapsweep.solvers.minimax.attempt import search
from gapsweep.solvers.problem import Problem
from gapsweep.study.jobs.compute import solve

BETA = BetaMixture(np.ones(1), np.full((1, 1), 2.0), np.full((1, 1), 5.0))


def results_of(setting, populations, tasks, earlier=None, device="cpu"):
    """Each task's result after all of its passes."""
    found = {}

    def keep(batch, rows, _):
        found.update({task: {name: rows[name][i] for name in rows} for i, task in enumerate(batch)})

    kind = "fit" if tasks[0].n else "population"
    solve(kind, setting, populations, tasks, dict(earlier or {}), device, keep, lambda *_: None)
    return found


def fitted(setting, populations, tasks, device="cpu"):
    found = results_of(setting, populations, tasks, device=device)
    return stacked([found[task] for task in tasks])


def populations_of(setting, lams):
    rows = fitted(setting, {}, [Task(lam, 0, 0, 0) for lam in lams])
    return {lam: {name: column[i] for name, column in rows.items()} for i, lam in enumerate(lams)}


@cache
def solved(activation, V, lams, law=BETA):
    setting = Setting(law, law.dim, 0, activation, V)
    return setting, populations_of(setting, lams)


def first_candidates(setting, task, count=1):
    """A search's reduced problem, and the fresh starts that it would try first."""
    found = search(Problem.on_samples(setting, [task], torch.device("cpu")), None, 1, 0)
    return found.reduced, finished(found.starts[0].fresh(count))
