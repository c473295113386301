import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gapsweep.core.activations import ACTIVATIONS
from gapsweep.core.networks import project_l1
from gapsweep.core.quadrature.compression import INTERPOLATION_ERROR, binned, clustered, for_neurons
from tests import reference
from tests.strategies import as_set, budgets, clouds


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("name", ["sigmoid", "tanh", "sine"])
@pytest.mark.parametrize("V", [0.5, 4.0])
def test_compression_keeps_every_neuron_s_mean(name, V, d):
    rng = np.random.default_rng(0)
    x, w = rng.beta(2, 5, (5000, d)), rng.choice([-1, 1], 5000) / 5000
    neurons = reference.into_ball(10 * V * rng.normal(size=(50, d + 1)), V)
    small = for_neurons(as_set(x, w), ACTIVATIONS[name], V)
    means = small.means(ACTIVATIONS[name], torch.tensor(neurons))[0].numpy()
    assert small.size < 2500
    assert means == pytest.approx(reference.neuron_means(neurons, x, w, name), abs=INTERPOLATION_ERROR)


@settings(max_examples=25)
@given(clouds(most=300), clouds(d=3, most=300))
def test_merging_points_keeps_mass_and_mean(line, cube):
    for x, merged in [
        (line, binned(as_set(line), 16)),
        *((x, clustered(as_set(x), 16)) for x in (line, cube)),
    ]:
        assert merged.size <= 16
        assert merged.w.sum().item() == pytest.approx(1)
        assert merged.centre()[0].numpy() == pytest.approx(x.mean(0))


@settings(max_examples=40)
@given(st.integers(2, 6), st.integers(0, 1000), budgets)
def test_projection_gives_the_nearest_point_of_the_ball(size, seed, V):
    row = 2 * np.random.default_rng(seed).normal(size=size)
    nearest = project_l1(torch.tensor(row), V).numpy()
    assert np.abs(nearest).sum() <= V + 1e-12
    # No vertex of the ball lies on the far side of the plane through the nearest point.
    assert V * np.abs(row - nearest).max() <= (row - nearest) @ nearest + 1e-12


def test_a_set_too_wide_to_interpolate_is_left_alone():
    wide = as_set(np.linspace(0, 2000, 40_000)[:, None])
    assert for_neurons(wide, ACTIVATIONS["sigmoid"], 2.0) is wide
