import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

import gapsweep
from gapsweep.errors import InputError
from tests import reference
from tests.strategies import activations, budgets, clouds

X, Y = [0.1, 0.5, 0.9], [0.4, 0.6]


@pytest.mark.parametrize("V", [0.1, 1, 3])
def test_step_gives_the_kolmogorov_distance(V):
    x, y = np.random.default_rng(0).beta(2, 5, (2, 500))
    assert gapsweep.distance(X, Y, V, "step").value == pytest.approx(V / 3)
    assert gapsweep.distance(x, y[:77], V, "step").value == pytest.approx(
        V * stats.ks_2samp(x, y[:77]).statistic
    )


@pytest.mark.parametrize("V", [0.3, 1])
def test_a_small_ramp_has_a_closed_form(V):
    assert gapsweep.distance(X, Y, V, "ramp").value == pytest.approx(V**2 / 14)
    assert gapsweep.distance([0.2], [0.9], V, "ramp").value == pytest.approx(V**2 * 0.7)


@pytest.mark.parametrize(("V", "expected"), [(0.5, 0.052537), (0.1, 0.053529), (0.01, 0.053571)])
def test_a_small_sigmoid_compares_means(V, expected):
    levels = (np.arange(200_000) + 0.5) / 200_000
    assert gapsweep.distance(reference.BETA.ppf(levels), levels, V).value / V**2 == pytest.approx(
        expected, abs=1e-6
    )


@settings(max_examples=40)
@given(clouds(), clouds(outside=True), activations, budgets)
def test_on_a_line_the_bracket_is_tight_and_holds_the_reference(x, y, name, V):
    found, expected = gapsweep.distance(x[:, 0], y, V, name), reference.distance(x, y, V, name)
    assert found.value == pytest.approx(expected, abs=1e-6)
    assert expected <= found.upper <= found.value + 1e-5


@pytest.mark.parametrize(("d", "name"), [(2, "tanh"), (2, "ramp"), (2, "step"), (5, "sigmoid"), (5, "ramp")])
def test_in_more_dimensions_the_bracket_holds_the_reference(d, name):
    rng = np.random.default_rng(d)
    x, y = rng.beta(2, 5, (14, d)), rng.beta(2, 3, (9, d))
    found, expected = gapsweep.distance(x, y, 2, name), reference.distance(x, y, 2, name)
    assert expected - 1e-6 <= found.value <= found.upper
    assert expected <= found.upper


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], Y), "at least one point"),
        (([0.1, np.nan], Y), "row 1"),
        ((["a"], Y), "real numbers"),
        ((np.zeros((3, 2)), Y), "2 columns"),
        ((X, Y, 0), "V is 0"),
        ((X, Y, 2, "relu"), "unknown activation 'relu'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        gapsweep.distance(*arguments)


@pytest.mark.parametrize("scale", [1, 1e-3])
def test_collinear_columns_are_as_far_apart_as_one_of_them(scale):
    t = np.random.default_rng(0).lognormal(0, 2.5, 600)
    t = scale * t / t.max()
    both = np.c_[t, 0.3 * t + 0.1]
    expected = 2 * stats.ks_2samp(t[:300], t[300:]).statistic
    assert gapsweep.distance(both[:300], both[300:], 2, "step").value == pytest.approx(expected)


@pytest.mark.parametrize("name", ["step", "ramp"])
def test_a_sample_of_large_numbers_is_at_no_distance_from_itself(name):
    years = np.arange(2000.0, 2007)
    assert gapsweep.distance(years, years, 2, name).value == pytest.approx(0, abs=1e-9)
