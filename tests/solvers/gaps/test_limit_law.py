import numpy as np
import pytest
from scipy import special, stats

from gapsweep.core.batches import stacked
from gapsweep.core.laws import FiniteLaw
from gapsweep.core.setting import Task
from gapsweep.solvers.gaps.precision import predicted_rms
from tests import reference
from tests.solvers.populations import fitted, solved
from tests.solvers.test_population import LAMS

COIN = FiniteLaw(np.array([[0.0], [1.0]]))


@pytest.mark.parametrize(("activation", "sd"), [("sigmoid", (special.expit(1) - 0.5) / 2), ("ramp", 0.5)])
def test_a_fair_coin_under_collapse_has_its_closed_form(activation, sd):
    row = solved(activation, 1, (2,), COIN)[1][2]
    assert np.sqrt([row["data_variance"], row["noise_variance"]]) == pytest.approx([sd, 0], abs=2e-4)


def test_a_small_reward_is_cancelled_by_a_linear_discriminator():
    row = solved("sigmoid", 2, LAMS)[1][0.1]
    assert np.sqrt(row["data_variance"]) == pytest.approx(0.1 * reference.BETA.std(), rel=0.02)


def test_a_step_has_no_limit_law():
    assert "data_variance" not in solved("step", 2, (0, 1))[1][1]


@pytest.mark.parametrize(
    ("activation", "V", "lam", "n", "m"),
    [
        ("sigmoid", 2, 0.1, 4096, 0),
        ("sigmoid", 2, 0.5, 4096, 1024),
        ("sigmoid", 2, 1, 256, 64),
        pytest.param("ramp", 1, 0.1, 2**16, 2**12, marks=pytest.mark.slow, id="the noise sample dominates"),
    ],
)
def test_the_measured_rms_is_within_sampling_error_of_the_law(activation, V, lam, n, m):
    (setting, populations), count = solved(activation, V, LAMS), 150
    gaps = (
        fitted(setting, populations, [Task(lam, n, m, r) for r in range(count)])["value"]
        - populations[lam]["value"]
    )
    predicted = predicted_rms(stacked([populations[lam]]), np.array(n), np.array(m))[0]
    low, high = stats.chi2.interval(0.999, count)
    assert low < np.sum((gaps / predicted) ** 2) < high
