"""[L7], [L11] and [L12], whose values are known exactly for every sample."""

import numpy as np
import pytest
from scipy.special import expit

from gapsweep.core.laws import draw_data
from gapsweep.core.setting import Setting, Task
from gapsweep.study.data.sources import load_coin
from tests.solvers.populations import fitted, populations_of


def gaps_and_means(activation, d, lam, n, replicates):
    setting = Setting(load_coin(d)[0], 1, 0, activation, 1)
    populations = populations_of(setting, (lam,))
    values = fitted(setting, populations, [Task(lam, n, 16, r) for r in range(replicates)])["value"]
    means = np.array([draw_data(setting.law, 0, n, r).mean(0) for r in range(replicates)])
    return values - populations[lam]["value"], means


@pytest.mark.parametrize(("activation", "lam", "rise"), [("ramp", 1.0, 1), ("sigmoid", 0.3, expit(1) - 0.5)])
def test_the_coin_s_gap_is_the_error_of_its_mean(activation, lam, rise):
    gaps, means = gaps_and_means(activation, 1, lam, 64, 6)
    assert gaps == pytest.approx(rise * (0.5 - means[:, 0]), abs=1e-7)


@pytest.mark.slow
def test_fair_bits_follow_their_lowest_means():
    gaps, means = gaps_and_means("ramp", 4, 2.0, 1024, 2)
    assert gaps == pytest.approx(0.5 - np.sort(means)[:, :2].mean(1), abs=1e-6)
