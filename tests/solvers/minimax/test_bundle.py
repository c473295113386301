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


@pytest.mark.slow
@pytest.mark.parametrize(("activation", "d", "V"), [("sigmoid", 6, 4), ("ramp", 3, 2)])
def test_data_that_a_generator_made_are_matched_to_about_the_stated_error(activation, d, V):
    rng = np.random.default_rng(d)
    z, hidden = rng.random((128, 2)), reference.into_ball(V * rng.normal(size=(4, 3)), V)
    x = reference.generate(hidden, rng.dirichlet(np.ones(5), d), z, activation)
    found = gapsweep.fit(x, z, V, 0, activation, width=4)
    assert found.value < min(2e-4, found.solver_error + 5e-5)
    assert reference.distance(x, found.sample(z), V, activation) < found.value + 1e-6
