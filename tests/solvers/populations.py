"""Population solutions, solved once for all the tests that start from them."""

from functools import cache

import numpy as np
import torch
from gapsweep.solvers.batches import fit_batch
from gapsweep.solvers.population import solve_populations

from gapsweep.core.laws import BetaMixture
from gapsweep.core.setting import Setting

BETA = BetaMixture(np.ones(1), np.full((1, 1), 2.0), np.full((1, 1), 5.0))


@cache
def solved(activation, V, lams, law=BETA):
    setting = Setting(law, law.dim, 0, activation, V)
    rows = solve_populations(setting, lams, "cpu")
    return setting, {lam: {name: column[i] for name, column in rows.items()} for i, lam in enumerate(lams)}


def fitted(setting, populations, tasks):
    return fit_batch(setting, populations, tasks, torch.device("cpu"))
