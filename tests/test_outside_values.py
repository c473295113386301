"""The Python functions against values that come from elsewhere: formulas, brute force, named neurons."""

import itertools

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sklearn.datasets import load_iris

import gapsweep
from gapsweep.core.activations import ACTIVATIONS
from gapsweep.core.points import Points
from gapsweep.core.search import neurons
from gapsweep.errors import InputError
from gapsweep.solvers import lower_bounds
from tests import reference
from tests.strategies import best_neurons, clouds

NEAR, OTHER = [0.1, 0.2, 0.3], [0.7, 0.8, 0.9]


def signs(draws, n):
    """The weights that `rademacher` gives a sample with seed 0."""
    return np.where(np.random.default_rng(0).random((draws, n)) < 0.5, 2, -2) / n


@pytest.mark.parametrize("outlier", [-10, -1e3, -1e6])
@pytest.mark.parametrize(("name", "expected"), [("ramp", 65 / 36), ("sigmoid", 0.764478)])
def test_an_outlier_leaves_the_distance_inside_its_bracket(outlier, name, expected):
    found = gapsweep.distance([*NEAR, outlier], OTHER, 2, name)
    assert found.value == pytest.approx(expected, abs=1e-6)
    assert expected <= found.upper <= expected + 1e-5


@pytest.mark.parametrize("outlier", [-1e16, 1e18, -1e20, 1e308])
@pytest.mark.parametrize("name", ["ramp", "sigmoid", "sine"])
def test_a_coordinate_past_the_limit_is_refused(outlier, name):
    with pytest.raises(InputError, match="past the limit"):
        gapsweep.distance([*NEAR, outlier], OTHER, 2, name)
    with pytest.raises(InputError, match="past the limit"):
        gapsweep.rademacher([*NEAR, outlier], 2, name)


@pytest.mark.parametrize("size", [1e-300, 1e-14, 1e-10, 1, 1e20, 1e300])
def test_a_step_ignores_scale(size):
    in_plane = gapsweep.distance([[0, 0], [0, size]], [[size, 0], [size, size]], 1, "step")
    on_line = gapsweep.distance([0, size, -1e308], [2 * size, 1e308], 1, "step")
    assert (in_plane.value, in_plane.upper, on_line.value, on_line.upper) == pytest.approx([1] * 4)


def test_points_too_close_to_part_leave_the_upper_limit_open():
    found = gapsweep.distance([[0, 0], [0, 1e-11], [-1, -1]], [[1e-11, 0], [1e-11, 1e-11], [1, 1]], 1, "step")
    assert found.upper >= 1


@settings(max_examples=15)
@given(clouds(d=2, most=8), clouds(d=2, most=8), st.integers(-40, 40), st.integers(-40, 40))
def test_a_step_in_the_plane_is_the_same_in_any_units(x, y, first, second):
    units = 2.0 ** np.array([first, second])
    expected = reference.distance(x, y, 1, "step")
    found = gapsweep.distance(x * units, y * units, 1, "step")
    assert found.value == pytest.approx(expected)
    assert found.upper >= expected


def test_a_step_is_not_fitted_to_data_that_its_search_cannot_part():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="too close"):
        gapsweep.fit(rng.beta(0.05, 0.05, 500), rng.random(100), 1, 0, "step")


def best_step_payoff(x, y, V):
    """`phi/identity` over every pair of step neurons, with weights on a grid of the budget's surface."""
    along = np.random.default_rng(0).normal(size=(200, x.shape[1])) @ np.vstack([x, y]).T
    above = (along[:, None] >= along[..., None]).reshape(-1, along.shape[1])
    units = np.unique(np.vstack([above, ~above]), axis=0)
    first, second = np.array(list(itertools.product(np.linspace(-V, V, 25), repeat=2))).T
    fits = abs(first) + abs(second) <= V
    first, second, best = first[fits, None], second[fits, None], 0
    for (f, g), side in itertools.product(itertools.combinations(units, 2), (1, -1)):
        paid = special.expit(first * f + second * g + side * (V - abs(first) - abs(second)))
        best = max(best, 1 + (paid[:, : len(x)].mean(1) - paid[:, len(x) :].mean(1)).max())
    return best


def test_a_step_network_needs_two_jumps_at_once():
    found = gapsweep.distance([0.25, 1, 0, 0.5, 0], [0.5, 0.75, 0.25, 0.5], 8, "step", "phi/identity")
    assert found.value == pytest.approx(1.46182, abs=1e-5)


@settings(max_examples=15)
@given(clouds(most=5), clouds(most=5), st.sampled_from([1, 4, 8, 16]))
def test_no_pair_of_steps_beats_the_best_step_network(x, y, V):
    found = gapsweep.distance(x, y, V, "step", "phi/identity")
    assert best_step_payoff(x, y, V) - 1e-9 <= found.value <= found.upper


@pytest.mark.parametrize("seed", range(4))
def test_no_pair_of_half_planes_beats_the_best_network_found(seed):
    x, y = np.random.default_rng(seed).random((2, 5, 2))
    assert gapsweep.distance(x, y, 8, "step", "phi/identity").value >= best_step_payoff(x, y, 8) - 1e-6


def test_a_sine_s_complexity_on_large_numbers():
    x = np.sort(np.random.default_rng(1).normal(4200, 800, 30))
    w, best = signs(30, 30), np.zeros(30)
    for slopes in np.array_split(np.linspace(0, 2, 200_001), 40):
        sums = w @ np.exp(1j * x[:, None] * slopes)
        bias = np.arctan(sums.real / (sums.imag + 1e-300)).clip(slopes - 2, 2 - slopes)
        best = np.maximum(best, abs((sums * np.exp(1j * bias)).imag).max(1))
    expected = (abs(w.sum(1)) + best).mean()
    assert expected <= gapsweep.rademacher(x, 2, "sine", 30).value <= expected + 1e-3


def test_a_step_s_complexity_on_many_points_in_the_plane():
    found = gapsweep.rademacher(np.random.default_rng(1).random((200, 2)), 1, "step", 40)
    assert found.value == pytest.approx(0.2475)


def test_sets_that_share_their_points_get_the_exact_half_plane():
    x, w = np.random.default_rng(0).random((70, 2)).round(1), signs(6, 70)
    sets = Points(torch.tensor(x).expand(6, -1, -1), torch.tensor(w))
    expected = [reference.step_supremum(x, row) for row in w]
    assert best_neurons(sets, ACTIVATIONS["step"], 1.0).largest.numpy() == pytest.approx(expected)


@pytest.mark.parametrize(("name", "V"), [("sigmoid", 8), ("tanh", 16)])
def test_narrow_peaks_among_spread_points_are_found(name, V):
    rng = np.random.default_rng(0)
    x, w = rng.uniform(-V, V, (60, 10, 1)), rng.choice([-0.2, 0.2], (60, 10))
    slopes = np.linspace(-V, V, 4001)
    edge = np.vstack([np.c_[slopes, side * (V - abs(slopes))] for side in (1, -1)])
    attained = [abs(reference.neuron_means(edge, *pair, name)).max() for pair in zip(x, w, strict=True)]
    found = best_neurons(Points(torch.tensor(x), torch.tensor(w)), ACTIVATIONS[name], float(V))
    assert (found.largest.numpy() >= np.array(attained) - 1e-7).all()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_a_fit_to_iris_reports_its_generator_s_true_objective(seed):
    rng, table = np.random.default_rng(seed), load_iris().data
    x = ((table - table.min(0)) / np.ptp(table, axis=0))[rng.integers(150, size=512)]
    z = rng.random((512, 2))
    found = gapsweep.fit(x, z, 2, 0.1, "ramp")
    y = found.sample(z)
    w = np.r_[reference.even(x), -reference.even(y)]
    assert found.value >= reference.widely_searched(np.vstack([x, y]), w, 2, "ramp") - 0.1 * y.mean() - 2e-4


def test_a_complexity_in_several_dimensions_is_not_beaten_by_a_wide_search():
    x, w = np.random.default_rng(3).random((100, 6)), signs(4, 100)
    expected = [reference.widely_searched(x, row, 4, "ramp") for row in w]
    assert gapsweep.rademacher(x, 4, "ramp", 4).value >= np.mean(expected) - 1e-4


def test_masked_and_missing_values_are_never_used():
    hidden = np.ma.masked_greater([0.1, 0.5, 99], 1)
    for x in (hidden, pd.array([0.1, 0.5, None], "Float64"), pd.DataFrame({"a": pd.array([0, 1, None])})):
        with pytest.raises(InputError, match="masked or infinite value in row 2"):
            gapsweep.distance(x, OTHER)


def test_nullable_columns_are_numbers():
    frame = pd.DataFrame({"a": pd.array([0, 1, 1], "Int64"), "b": pd.array([0.2, 0.4, 0.9], "Float64")})
    plain, other = [[0, 0.2], [1, 0.4], [1, 0.9]], [[0.5, 0.5]]
    assert gapsweep.distance(frame, other) == gapsweep.distance(plain, other)
    assert gapsweep.distance(np.ma.array(NEAR), frame.b) == gapsweep.distance(NEAR, [0.2, 0.4, 0.9])
    with pytest.raises(InputError, match="real numbers"):
        gapsweep.distance(frame.assign(b=["1", "2", "3"]), other)


def test_a_lower_limit_above_the_value_is_an_error(monkeypatch):
    monkeypatch.setattr(
        lower_bounds, "from_mean", lambda *given, real=lower_bounds.from_mean: real(*given) + 100
    )
    with pytest.raises(ArithmeticError, match="crossed"):
        gapsweep.fit(NEAR, OTHER, 1, 1)


def test_an_upper_limit_below_the_value_is_an_error(monkeypatch):
    monkeypatch.setattr(neurons, "by_expansion", lambda *given, real=neurons.by_expansion: real(*given) / 100)
    with pytest.raises(ArithmeticError, match="crossed"):
        gapsweep.distance(np.eye(3), -np.eye(3))


@pytest.mark.parametrize(
    ("name", "lam", "expected"),
    [
        ("ramp", 1.5, lambda x: 1 - x.mean() - 1.5),
        ("sigmoid", 0.5, lambda x: (special.expit(1) - special.expit(x)).mean() - 0.5),
        ("step", 0, lambda x: reference.best_staircase(x, 30, 8)),
    ],
)
def test_a_fit_s_bracket_closes_on_the_known_value(name, lam, expected):
    rng = np.random.default_rng(0)
    x = rng.beta(2, 5, 40)
    found = gapsweep.fit(x, rng.random(30), 1, lam, name)
    assert expected(x) - 1e-5 <= found.lower <= expected(x) + 1e-12
    assert expected(x) - 1e-12 <= found.upper <= expected(x) + 1e-5
