from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

import gapsweep
from gapsweep.core.objectives import OBJECTIVES
from tests import reference, reference_games

slow = pytest.mark.slow
MATCHED = -2 * np.log(2)


def two_samples(d, size, seed=0):
    rng = np.random.default_rng(seed)
    return rng.beta(2, 5, (size, d)), rng.normal(0.4, 0.25, (size + 1, d))


@pytest.mark.parametrize(
    ("objective", "activation", "V", "d", "size"),
    [
        ("vanilla", "sigmoid", 2, 1, 20),
        ("vanilla", "tanh", 4, 2, 12),
        ("vanilla", "ramp", 3, 1, 4),
        ("vanilla", "step", 4, 1, 10),
        ("log", "sine", 3, 1, 20),
        ("infogan", "sigmoid", 8, 1, 20),
        ("phi", "sigmoid", 2, 1, 20),
        ("phi", "step", 2, 1, 6),
        ("phi6", "tanh", 3, 2, 12),
        ("phi/identity", "tanh", 4, 1, 20),
        ("phi/sqrt", "sine", 2, 3, 12),
    ],
)
def test_an_inner_maximum_matches_scipy(objective, activation, V, d, size):
    x, y = two_samples(d, size)
    found = gapsweep.distance(x, y, V, activation, objective)
    expected = reference_games.inner_maximum(x, y, V, activation, objective)
    assert found.value == pytest.approx(expected, abs=1e-5)
    assert expected <= found.upper
    if d == 1 and not objective.startswith("phi"):
        assert found.upper - found.value < 1e-5


@settings(max_examples=12)
@given(
    st.sampled_from(sorted(reference_games.GAMES)),
    st.sampled_from(sorted(reference.ACTIVATIONS)),
    st.floats(0.1, 8),
    st.integers(0, 10**6),
)
def test_no_network_beats_the_inner_maximum(objective, activation, V, seed):
    (x, y), rng = two_samples(1, 9, seed), np.random.default_rng(seed)
    alpha, beta, _ = reference_games.GAMES[objective]
    found = gapsweep.distance(x, y, V, activation, objective)
    assert found.value <= found.upper
    for _ in range(50):
        hidden, output = (reference.into_ball(V * rng.normal(size=shape), V) for shape in ((2, 2), (1, 3)))
        real, generated = (reference.generate(hidden, output, side, activation) for side in (x, y))
        assert alpha(real).mean() + beta(generated).mean() <= found.value + 1e-9


def test_vanilla_reaches_its_floor_only_where_the_generator_reproduces_the_data():
    z = np.random.default_rng(0).random(200)
    x = 0.9 * special.expit(2 * z) - 0.3
    fit = gapsweep.fit(x, z, objective="vanilla")
    assert fit.lower <= fit.value <= fit.upper
    assert fit.value + fit.frank_wolfe_gap == pytest.approx(MATCHED, abs=1e-6)
    assert gapsweep.distance(x, fit.sample(z) + 0.05, objective="vanilla").value > MATCHED + 1e-3


@cache
def fitted(objective, lam):
    rng = np.random.default_rng(1)
    x, z = rng.beta(2, 5, 30), rng.random(24)
    return x, z, gapsweep.fit(x, z, lam=lam, objective=objective)


@slow
@pytest.mark.parametrize("objective", ["vanilla", "log", "infogan", "phi", "phi/identity"])
def test_a_fit_s_value_is_the_objective_at_its_weights(objective):
    x, z, fit = fitted(objective, 0.1)
    expected = reference_games.objective(x, z, fit.hidden, fit.output, 2, 0.1, "sigmoid", objective)
    assert fit.value == pytest.approx(expected, abs=2e-6)
    assert fit.lower <= fit.value <= fit.upper
    assert max(np.abs(part).sum(1).max() for part in (fit.hidden, fit.output)) <= 2


@slow
@pytest.mark.parametrize("objective", ["log", "phi"])
def test_no_other_objective_s_generator_does_better(objective):
    x, z, fit = fitted(objective, 0.1)
    for other in {"linear", "vanilla", "log", "phi/identity", "phi"} - {objective}:
        y = fitted(other, 0.1)[2].sample(z)
        rival = gapsweep.distance(x, y, objective=objective).value - 0.1 * special.log_expit(y).mean()
        assert fit.value <= rival + 1e-6


@slow
def test_without_a_penalty_the_rewards_make_no_difference():
    values = [fitted(objective, 0)[2].value for objective in ("vanilla", "log", "infogan")]
    assert values == pytest.approx([values[0]] * 3, abs=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "wasserstein"}, "unknown objective"),
        ({"objective": OBJECTIVES["log"]}, "module:attribute"),
        ({"objective": "infogan", "categorical": 2}, "one-hot"),
        ({"objective": "infogan", "continuous": 4}, "from 0 to 3"),
    ],
)
def test_a_mistaken_objective_or_code_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        gapsweep.fit([0.2, 0.4], np.full((2, 3), 0.5), **options)
