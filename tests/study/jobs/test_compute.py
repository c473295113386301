from collections import defaultdict

import numpy as np

from gapsweep.core.setting import Setting, Task
from gapsweep.solvers.gauss_newton import GaussNewton
from tests.solvers.populations import BETA, fitted


def test_a_pass_with_more_starts_for_each_fit_takes_fewer_fits_at_once(monkeypatch):
    sizes = defaultdict(list)

    def fit(_, batch):
        spent = batch.earlier["work"][0] if batch.earlier else 0
        sizes[spent].append(len(batch.tasks))
        return {"work": np.full(len(batch.tasks), max(1, 2 * spent))}

    monkeypatch.setattr(GaussNewton, "fit", fit)
    monkeypatch.setattr(GaussNewton, "wants_more", lambda _, setting, tasks, rows, __: rows["work"] < 8)
    fitted(Setting(BETA, 1, 0, "ramp", 2), {}, [Task(0.1, 64, 64, r) for r in range(256)])
    assert sizes == {0: [256], 1: [256], 2: [128] * 2, 4: [64] * 4}
