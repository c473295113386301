"""Population solutions, solved once for all the tests that start from them."""

from functools import cache

import numpy as np
import torch

from gapsweep.core.batches import Batch
from gapsweep.core.laws import BetaMixture
from gapsweep.core.setting import Setting, Task
from gapsweep.solvers.minimax.attempt import search
from gapsweep.solvers.problem import Problem
from gapsweep.solvers.registry import solver_for

BETA = BetaMixture(np.ones(1), np.full((1, 1), 2.0), np.full((1, 1), 5.0))


def fitted(setting, populations, tasks, watch=None):
    batch = Batch(setting, tasks, populations, watch=watch)
    return solver_for(batch.game).fit(batch)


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
    return found.reduced, found.starts[0].fresh(count)
