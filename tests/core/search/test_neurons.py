import itertools

import numpy as np
import pytest
import torch
from hypothesis import given, settings

from gapsweep.core.activations import ACTIVATIONS, RAMP
from gapsweep.core.points import Points
from gapsweep.core.search.ramps import ramp_peaks
from tests import reference
from tests.strategies import activations, as_set, best_neurons, budgets, clouds


def check_against_reference(x, name, V):
    w = np.random.default_rng(len(x)).normal(size=len(x)) / len(x)
    found = best_neurons(as_set(x, w), ACTIVATIONS[name], V)
    neurons = found.neurons[0].numpy()
    assert found.largest.item() == pytest.approx(reference.supremum(x, w, V, name), abs=2e-7)
    assert np.abs(neurons).sum(1).max() <= V * (1 + 1e-9)
    assert reference.neuron_means(neurons, x, w, name) == pytest.approx(found.means[0].numpy(), abs=1e-9)


@settings(max_examples=60)
@given(clouds(outside=True), activations, budgets)
def test_the_best_neuron_on_a_line_is_the_reference_s(x, name, V):
    check_against_reference(x, name, V)


@settings(max_examples=25)
@given(clouds(d=2, most=12), activations, budgets)
def test_the_best_neuron_in_the_plane_is_the_reference_s(x, name, V):
    check_against_reference(x, name, V)


@pytest.mark.parametrize(
    ("name", "n"),
    [("ramp", 10), ("step", 10), ("sigmoid", 4)]
    + [
        pytest.param(name, n, marks=pytest.mark.slow)
        for name, n in [("sigmoid", 10), ("tanh", 7), ("sine", 7)]
    ],
)
def test_every_sign_vector_matches_the_reference(name, n):
    x = np.random.default_rng(n).beta(2, 5, (n, 1))
    weights = np.array(list(itertools.product((2 / n, -2 / n), repeat=n)))
    points = Points(torch.tensor(x).expand(len(weights), -1, -1), torch.tensor(weights))
    # Flipping every sign leaves the supremum as it is, and reverses this list.
    half = [4 * reference.supremum(x, w, 4, name) for w in weights[: len(weights) // 2]]
    found = 4 * best_neurons(points, ACTIVATIONS[name], 4.0).largest.numpy()
    assert found == pytest.approx(half + half[::-1], abs=1e-6)


@pytest.mark.parametrize("V", [1.7, 2, 3, 8])
def test_a_sine_s_peaks_on_narrow_ridges_are_reached(V):
    rng = np.random.default_rng(0)
    x, w = rng.beta(2, 5, (40, 8, 1)), rng.choice([-0.25, 0.25], (40, 8))
    found = best_neurons(Points(torch.tensor(x), torch.tensor(w)), ACTIVATIONS["sine"], V)
    expected = [V * reference.supremum(*pair, V, "sine") for pair in zip(x, w, strict=True)]
    assert V * found.largest.numpy() == pytest.approx(expected, abs=1e-6)
    assert found.neurons.abs().sum(2).max() <= V + 1e-12


@settings(max_examples=30)
@given(clouds(most=200), clouds(most=200, outside=True), budgets)
def test_a_ramp_s_peaks_are_in_budget_and_near_the_best(x, y, V):
    difference = as_set(x) - as_set(y)
    neurons = ramp_peaks(difference, V, 20)
    best = best_neurons(difference, RAMP, V).largest.item()
    assert neurons.abs().sum(2).max() <= V * (1 + 1e-9)
    assert 0.9 * best - 1e-12 <= difference.means(RAMP, neurons).abs().max() <= best + 1e-12


def test_the_search_sees_every_one_of_many_coordinates():
    x = np.zeros((2, 800))
    x[1, -1] = 0.25
    found = best_neurons(as_set(x, np.array([-1.0, 1.0])), RAMP, 2.0, thorough=False)
    assert found.largest.item() == pytest.approx(0.5)
