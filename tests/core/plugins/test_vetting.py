import math
import re
import sys
import types
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import gapsweep
from gapsweep.core.activations import ACTIVATIONS, RAMP, STEP, Activation
from gapsweep.core.objectives import IDENTITY, LN_SIGMOID, OBJECTIVES, Curve
from gapsweep.core.plugins import vetting
from gapsweep.errors import InputError

BUMP = Activation(lambda t: (-t * t).exp(), lambda t, s: -2 * t * s, math.sqrt(2 / math.e), 2, strip=0.83)
SOFTSIGN = Activation(lambda t: 0.5 + t / (2 + 2 * t.abs()), lambda t, s: 0.5 / (1 + t.abs()) ** 2, 0.5, 1)
TENT = Activation(
    lambda t: (1 - t.abs()).clamp(min=0), lambda t, s: -t.sign() * s.sign(), 2, kinks=(-1, 0, 1)
)
VANILLA = OBJECTIVES["vanilla"]


def loaded(activation):
    sys.modules["planted"] = types.SimpleNamespace(s=activation, __spec__=None)
    try:
        return vetting.own_activation.__wrapped__("planted:s")
    finally:
        del sys.modules["planted"]


@pytest.mark.parametrize("name", [name for name in ACTIVATIONS if name != "step"])
def test_the_built_in_constants_pass_and_their_other_facts_are_found(name):
    s = ACTIVATIONS[name]
    found = loaded(Activation(s.value, s.slope, s.lipschitz, s.curvature, s.kinks, s.strip))
    assert (found.at_zero, found.odd, found.monotone) == (s.at_zero, s.odd, s.monotone)
    for V in (0.3, 2):
        assert s.peak(V) - 1e-9 <= found.peak(V) <= s.peak(V) + 1e-15


def test_what_can_be_measured_is_not_taken_from_the_user():
    found = loaded(replace(BUMP, name="ramp", odd=True, monotone=True, at_zero=0))
    assert (found.name, found.odd, found.monotone, found.at_zero) == ("planted:s", False, False, 1)
    assert not loaded(SOFTSIGN).smooth


@pytest.mark.parametrize(
    ("s", "changes", "message"),
    [
        (BUMP, {"lipschitz": 0.857}, "lipschitz is stated as 0.857; it must be finite and at least 0.8578"),
        (BUMP, {"lipschitz": math.nan}, "lipschitz is stated as nan"),
        (BUMP, {"curvature": 1.99}, "at least 2"),
        (BUMP, {"strip": 2}, "lower strip"),
        (SOFTSIGN, {"strip": 0.5}, "lower strip"),
        (BUMP, {"slope": lambda t, s: 2 * t * s}, "slope is not the derivative"),
        (
            BUMP,
            {
                "value": lambda t: BUMP.value(t) + (t > 0.3) * t.new_tensor(1e-5),
                "slope": lambda t, s: -2 * t * BUMP.value(t),
            },
            "jumps at 0.29",
        ),
        (
            SOFTSIGN,
            {"value": lambda t: SOFTSIGN.value(t) + 0.001},
            "must lie in [0, 1], and leaves it at 499",
        ),
        (BUMP, {"value": lambda t: t.mul_(-t).exp()}, "in place"),
        (BUMP, {"value": lambda t: t.softmax(-1)}, "each element alone"),
        (BUMP, {"value": lambda t: BUMP.value(t).double()}, "shape and dtype"),
        (BUMP, {"value": lambda t: math.exp(-t * t)}, "planted:s: "),
        (TENT, {"lipschitz": 1}, "slope may jump by at most lipschitz"),
        (RAMP, {"kinks": (0,)}, "slope is not the derivative of value at 1"),
        (STEP, {"lipschitz": 1}, "continuous"),
    ],
)
def test_a_false_statement_about_an_activation_is_refused(s, changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        loaded(replace(s, **changes))


@settings(max_examples=6)
@given(st.floats(0.2, 8), st.sampled_from(["lipschitz", "curvature"]))
def test_constants_are_held_to_their_true_values_at_any_scale(gain, constant):
    true = {"lipschitz": gain / 2, "curvature": gain**2 / 2}
    s = Activation(lambda t: (1 + (gain * t).sin()) / 2, lambda t, s: gain / 2 * (gain * t).cos(), **true)
    assert loaded(s).odd
    with pytest.raises(InputError, match=constant):
        loaded(replace(s, **{constant: 0.999 * true[constant]}))


@pytest.mark.parametrize("name", ["BUMP", "SOFTSIGN", "TENT"])
def test_a_distance_with_a_users_activation_brackets_a_dense_search(name):
    rng, V = np.random.default_rng(0), 3
    x, y = rng.beta(2, 5, 20), rng.random(15)
    slope, bias = np.meshgrid(*2 * [np.linspace(-V, V, 301)])
    neurons = np.stack([slope, bias], -1)[abs(slope) + abs(bias) <= V + 1e-12]
    on_x, on_y = (
        globals()[name].value(torch.tensor(neurons[:, :1] * p + neurons[:, 1:])).mean(1) for p in (x, y)
    )
    dense = V * (on_x - on_y).abs().max().item()
    found = gapsweep.distance(x, y, V=V, activation=f"{__name__}:{name}")
    assert dense - 1e-9 <= found.value <= found.upper <= dense + 2e-3


@pytest.mark.parametrize("objective", OBJECTIVES.values(), ids=OBJECTIVES)
def test_the_built_in_objectives_pass(objective):
    for V in (0.5, 8):
        assert vetting.check_objective(objective, V) is None


@pytest.mark.parametrize(
    ("objective", "message"),
    [
        (replace(OBJECTIVES["phi"], concave=True), "generated is convex"),
        (
            replace(VANILLA, real=replace(LN_SIGMOID, lipschitz=lambda V: 0.5)),
            "real.lipschitz(2) is stated as 0.5",
        ),
        (replace(VANILLA, reward=replace(IDENTITY, slope=torch.cos)), "reward.slope is not the derivative"),
        (replace(VANILLA, reward=Curve(torch.square, lambda t: 2 * t, lambda V: 2 * V)), "must be monotone"),
        (replace(VANILLA, reward=Curve(torch.log, torch.reciprocal, lambda V: 1)), "not finite"),
        (replace(VANILLA, generated=IDENTITY.mirrored()), "must peak at 0"),
    ],
)
def test_a_false_statement_about_an_objective_is_refused(objective, message):
    with pytest.raises(InputError, match=re.escape(message)):
        vetting.check_objective(objective, 2)
