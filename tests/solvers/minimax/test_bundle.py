"""Beyond the line, against values that are known without the solver."""

import numpy as np
import pytest

import gapsweep
from tests import reference


@pytest.mark.slow
@pytest.mark.parametrize("d", [4, 16, 64])
def test_fair_bits_have_their_closed_form_in_any_dimension(d):
    """For ramp at V = 1 the value is 1 − λ − the mean of the d / λ lowest coordinate means."""
    rng, lam = np.random.default_rng(d), 2
    x = rng.integers(2, size=(1024, d)).astype(float)
    found = gapsweep.fit(x, rng.random(16), 1, lam, "ramp", width=2)
    assert found.value == pytest.approx(1 - lam - np.sort(x.mean(0))[: d // lam].mean(), abs=1e-5)


def fit_to_a_generator_s_data(activation, d, V):
    """The optimum is 0."""
    rng = np.random.default_rng(d)
    z, hidden = rng.random((128, 2)), reference.into_ball(V * rng.normal(size=(4, 3)), V)
    x = reference.generate(hidden, rng.dirichlet(np.ones(5), d), z, activation)
    found = gapsweep.fit(x, z, V, 0, activation, width=4)
    assert reference.distance(x, found.sample(z), V, activation) < found.value + 1e-6
    return found


@pytest.mark.slow
def test_data_that_a_sigmoid_generator_made_are_matched_to_about_the_stated_error():
    found = fit_to_a_generator_s_data("sigmoid", 6, 4)
    assert found.value < min(2e-4, found.solver_error + 5e-5)


@pytest.mark.slow
def test_data_that_a_ramp_generator_made_are_matched_within_the_documented_miss():
    """Whether a search finds the exact generator turns on its seed, and on rounding."""
    assert fit_to_a_generator_s_data("ramp", 3, 2).value < 2e-3
