import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gapsweep
from gapsweep.errors import InputError
from tests import reference
from tests.reference_fit import slsqp
from tests.strategies import clouds


def shaped(shape, d, seed):
    rng = np.random.default_rng(seed)
    x = {
        "bimodal": np.where(rng.random((80, 1)) < 0.4, rng.beta(2, 12, (80, d)), rng.beta(12, 3, (80, d))),
        "skewed": rng.beta(0.6, 4, (80, d)),
        "tied": np.round(4 * rng.beta(2, 3, (80, d))) / 4,
    }[shape]
    return x, rng.random((60, min(d, 4)))


@pytest.mark.parametrize(
    "activation",
    ["sigmoid", "ramp", "step"]
    + [pytest.param(name, marks=pytest.mark.slow) for name in ["sine/tanh", "step/sigmoid", "sigmoid/step"]],
)
def test_the_value_is_the_objective_at_the_weights(activation):
    x, z = shaped("tied", 1, 0)
    found = gapsweep.fit(x[:, 0], z[:, 0], V=2, lam=0.1, activation=activation, width=5)
    expected = reference.objective(x, z, found.hidden, found.output, 2, 0.1, activation)
    assert found.value == pytest.approx(expected, abs=1e-6)
    assert found.lower <= found.value <= found.upper
    assert (found.hidden.shape, found.output.shape) == ((5, 2), (1, 6))
    assert max(np.abs(found.hidden).sum(1).max(), np.abs(found.output).sum()) <= 2
    assert found.sample(z) == pytest.approx(reference.generate(found.hidden, found.output, z, activation))


@settings(max_examples=25)
@given(clouds(most=60), st.integers(1, 40), st.sampled_from([1, 3, 8]))
def test_step_finds_the_exact_optimum(x, m, width):
    x, z = x.round(8), np.random.default_rng(m).random(m)
    found = gapsweep.fit(x, z, V=2, lam=0, activation="step", width=width)
    assert found.value == pytest.approx(2 * reference.best_staircase(x[:, 0], m, width), abs=1e-9)
    assert found.lower == pytest.approx(found.value, abs=1e-9)


@pytest.mark.parametrize("lam", [0.1, 0.7, 1, 1.6])
def test_step_with_a_penalty_matches_trying_every_staircase(lam):
    rng = np.random.default_rng(1)
    x, z = np.sort(rng.beta(2, 5, 9)), rng.random(7)
    heights = np.r_[x, 2]
    atoms = np.sort(np.stack(np.meshgrid(heights, heights, heights), -1).reshape(-1, 3))
    best = np.inf
    for first in range(8):
        for second in range(first, 8):
            y = np.repeat(atoms, [first, second - first, 7 - second], axis=1)
            gaps = (y[:, :, None] <= heights).mean(1) - (x[:, None] <= heights).mean(0)
            best = min(best, (2 * np.abs(gaps).max(1) - lam * y.mean(1)).min())
    found = gapsweep.fit(x, z, V=2, lam=lam, activation="step", width=2)
    assert found.value == pytest.approx(best, abs=1e-9)
    assert found.lower <= best + 1e-12


def test_a_million_points_lose_nothing_to_compression():
    rng = np.random.default_rng(0)
    x = rng.beta(2, 5, 10**6)
    found = gapsweep.fit(x, rng.random(10**6), V=1, lam=0.5)
    assert found.value == pytest.approx(np.mean(1 / (1 + np.exp(-1)) - 1 / (1 + np.exp(-x))) - 0.5, abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "d", "activation", "V", "lam"),
    [
        ("bimodal", 1, "sigmoid", 4, 0.1),
        ("skewed", 1, "sine", 2, 0),
        ("tied", 1, "tanh", 2, 0.5),
        ("bimodal", 1, "ramp", 2, 0.1),
        ("tied", 2, "sigmoid", 2, 0.1),
        ("skewed", 2, "ramp", 2, 0.1),
        ("bimodal", 5, "tanh", 2, 0.1),
    ],
)
def test_no_start_of_slsqp_does_better(shape, d, activation, V, lam):
    x, z = shaped(shape, d, 7)
    found = gapsweep.fit(x, z, V, lam, activation)
    rivals = []
    for seed in range(12):
        y = reference.generate(*slsqp(x, z, V, lam, activation, seed), z, activation)
        rivals.append(gapsweep.distance(x, y, V, activation).value - lam * y.mean())
    assert found.value <= min(rivals) + (5e-5 if d == 1 and activation != "ramp" else 5e-4)
    assert found.lower <= min(rivals)
    assert found.value >= reference.objective(x, z, found.hidden, found.output, V, lam, activation) - 1e-6


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"x": [3, 4]}, "scale each column"), ({"lam": -1}, "lam is -1"), ({"width": 0}, "width is 0")],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        gapsweep.fit(**{"x": [0.5], "z": [0.5]} | changes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("x", "activation"),
    [(np.full(20, 0.3), "step/sigmoid"), (np.array([[0.25, 0.25], [0.75, 0.75]] * 10), "step")],
)
def test_against_a_step_the_generator_lands_on_repeated_points(x, activation):
    found = gapsweep.fit(x, np.random.default_rng(0).random(20), 2, 0.1, activation, width=2)
    assert found.value == pytest.approx(-0.1 * x.mean(), abs=1e-9)
