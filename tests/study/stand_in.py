"""A stand-in for the solver, whose every number is a known function of its task.

The pipeline's tests use it to check that each number lands in the right place, in milliseconds.
"""

import numpy as np

from gapsweep.core.objectives import OBJECTIVES
from gapsweep.study.config.models import Config
from gapsweep.study.dataset import variables
from gapsweep.study.dataset.aggregate import aggregate
from gapsweep.study.jobs.runs import Run
from gapsweep.study.jobs.worker import run_job
from gapsweep.study.sites.site import Site
from gapsweep.study.store.population import save_law
from gapsweep.study.store.survey import survey
from gapsweep.study.study import resolve

SMALL = {"replicates": 3, "device": "cpu", "grid": {"lam": [0, 0.5], "n": [8, 32], "m": [4]}}
BATCH = 4


def small(**changes):
    """The small study, with keys of the top level or of the grid replaced."""
    grid = {key: changes.pop(key) for key in list(changes) if key not in Config.model_fields}
    return resolve(Config.model_validate(SMALL | changes | {"grid": SMALL["grid"] | grid}))


def value_of(V, lam, n, m, replicate, seed=0):
    return V - lam / 4 + n / 1e3 + m / 1e5 + replicate / 1e7 + seed


def offset_of(objective):
    """What an objective adds to every value."""
    return 10 * [*OBJECTIVES, objective].index(objective)


def rows_of(kind, setting, tasks):
    lam, n, m, replicate = np.array(tasks, float).T
    value = value_of(setting.V, lam, n, m, replicate, setting.seed) + offset_of(setting.objective)

    def filled(*shape):
        return value.reshape(-1, *[1] * len(shape)) * np.ones(shape)

    if kind in ("population", "fit", "alternating"):
        distance = value + lam / 4
        rows = {"value": value, "lower": value - 1e-3, "upper": value + 1e-3, "error": 1e-6 + 0 * value}
        rows |= {"population_distance": distance, "population_distance_upper": distance + 1e-3}
        rows |= {"population_mean": 0.25 + 0 * value, "data_mean": n + replicate / 10}
        gap = value / 1e9 * (setting.objective != "linear")
        rows |= {"mean": value / 2, "frank_wolfe_gap": gap, "population_gap": gap}
        if kind == "alternating":
            excess = 1 / setting.alternation.steps
            rows |= {
                "value": value + excess,
                "population_distance": distance + 3 * excess,
                "last_loss": -value,
            }
        width, d, k = setting.width, setting.law.dim, setting.noise_dim
        return rows | {"hidden": filled(width, k + 1), "output": filled(d, width + 1)}
    if kind == "law":
        keys = [*variables.LAW_KEYS, "critical_lam_lower", "critical_lam_upper"]
        return dict.fromkeys(keys, value) | {"critical_lam_exists": (value > 1.5) * 1.0}
    draws = filled(4) + np.arange(4) + replicate[:, None] ** 2
    complexities = {name: draws for name, owner in variables.COMPLEXITIES.items() if owner == kind}
    return dict.fromkeys(variables.DEVIATIONS.get(kind, ()), value) | complexities


class Solver:
    def __init__(self):
        self.solved = []
        self.tamper = lambda kind, tasks, rows: None

    def __call__(self, kind, setting, populations, tasks, earlier, device, on_batch, watch):
        for start in range(0, len(tasks), BATCH):
            batch = tasks[start : start + BATCH]
            rows = {key: values.copy() for key, values in rows_of(kind, setting, batch).items()}
            self.tamper(kind, batch, rows)
            self.solved += [
                (kind, setting.activation, setting.V, setting.width, setting.objective, *task)
                for task in batch
            ]
            on_batch(batch, rows, np.ones(len(batch), bool))

    def take(self, kind=None):
        """What was solved since the last call."""
        solved, self.solved = self.solved, []
        return [entry for entry in solved if kind in (None, entry[0])]


def planned_run(study, law, workers=2):
    save_law(study.store, law)
    run = Run.new(study)
    run.freeze(study, survey(study).missing, Site(workers))
    run.write_plan()
    run.mark_latest()
    return run


def run_all(study, law):
    """Plan and run every job in this process. Returns the measured dataset."""
    run = planned_run(study, law)
    for job in run.jobs:
        run_job(run, job)
    return aggregate(study, law, run.failures())
