import numpy as np
import pytest

from gapsweep.core.laws import uniform
from gapsweep.study.dataset.showcase import Showcase
from tests import reference
from tests.solvers.populations import solved

LAMS = (0, 0.1, 0.5, 1)
# The lowest values of (7) for Beta(2, 5) at width 8 that other solvers have attained.
BEST_KNOWN = {
    ("sigmoid", 1): (0.000216, -0.028275, -0.339404, -0.839404),
    ("sigmoid", 2): (0.000052, -0.028503, -0.142730, -1.097834),
    ("sigmoid", 4): (0.000200, -0.028368, -0.142639, -0.573654),
    ("ramp", 1): (0.002272, -0.026300, -0.140586, -0.285714),
    ("ramp", 2): (0.001784, -0.026772, -0.140995, -0.283774),
    ("ramp", 4): (0.001707, -0.026860, -0.141131, -0.283969),
}


@pytest.mark.parametrize(
    ("activation", "V"),
    [pytest.param(*key, marks=[pytest.mark.slow] * (key[0] == "ramp")) for key in BEST_KNOWN],
)
def test_the_population_matches_the_best_known_values(activation, V):
    rows = solved(activation, V, LAMS)[1]
    for row, best in zip(rows.values(), BEST_KNOWN[activation, V], strict=True):
        assert (
            row["lower"]
            <= row["value"]
            <= min(row["upper"], best + (2e-5 if activation == "sigmoid" else 2e-4))
        )
    row = rows[0.1]
    expected = reference.objective(None, None, row["hidden"], row["output"], V, 0.1, activation)
    assert row["value"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("V", "lam", "expected"), [(1, 0.5, -0.339404), (1, 1, -0.839404), (2, 1, -1.097834), (4, 1, -0.573654)]
)
def test_a_collapse_is_found_and_proved(V, lam, expected):
    row = solved("sigmoid", V, LAMS)[1][lam]
    assert (row["value"], row["lower"]) == pytest.approx((expected, expected), abs=2e-6)


def test_nine_equal_steps_are_best_for_a_continuous_law():
    rows = solved("step", 2, (0, 1))[1]
    assert rows[0]["value"] == pytest.approx(2 / 18, abs=1e-6)
    expected = reference.objective(None, None, rows[1]["hidden"], rows[1]["output"], 2, 1, "step")
    assert rows[1]["value"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
def test_a_ramp_reproduces_uniform_data_until_it_collapses():
    setting, rows = solved("ramp", 1, (0.5, 1, 2), uniform(1))
    assert [row["value"] for row in rows.values()] == pytest.approx([-0.25, -0.5, -1.5], abs=1e-6)
    levels = (np.arange(200) + 0.5) / 200
    quantiles = Showcase(setting, rows[0.5]["hidden"], rows[0.5]["output"]).quantiles(levels)
    assert quantiles[:, 0] == pytest.approx(levels, abs=5e-3)
