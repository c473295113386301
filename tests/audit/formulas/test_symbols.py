import itertools
import math

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from gapsweep.audit.formulas.closed_forms import COMPLEXITIES
from gapsweep.audit.formulas.measured import Measured
from gapsweep.audit.formulas.scope import Scope
from gapsweep.audit.formulas.symbols import SYMBOLS
from gapsweep.audit.inventory import CLAIMS
from gapsweep.audit.options import Constants

FUNCTIONS = {
    "sigmoid": special.expit,
    "tanh": lambda t: (np.tanh(t) + 1) / 2,
    "ramp": lambda t: t.clip(0, 1),
    "sine": lambda t: (1 + np.sin(t)) / 2,
    "step": lambda t: 1.0 * (t > 0),
}


def value(formula, activation="sigmoid", V=1.0, lam=0.0, n=100, m=100, d=1, k=1, **constants) -> float:
    coords = {
        "activation": [activation],
        "V": [V],
        "lam": [lam],
        "n": [n],
        "m": [m],
        "replicate": [0],
        "width": 8,
        "objective": "linear",
    }
    ds = xr.Dataset({"d_population": (("activation", "V", "lam"), [[[0.0]]])}, coords)
    grid = Measured(ds.assign_attrs(data_dim=d, noise_dim=k, codes="{}"))
    return Scope(SYMBOLS, grid, 0.05, Constants(**constants)).value(formula).item()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("B1", 0.170711),
        ("B2", 0.270711),
        ("B3", 0.167678),
        ("B4", 0.425525),
        ("rademacher_d_lower", 0.116369),
        ("rademacher_d_plus_lower", 0.159178),
        ("rademacher_dg_plus_lower", 0.159178),
        ("rademacher_d_plus_upper", 0.270711),
        ("rademacher_dg_plus_upper", 0.267678),
    ],
)
def test_closed_forms_at_the_reference_point(formula, expected):
    assert value(formula) == pytest.approx(expected, abs=1e-6)


def test_right_sides_of_the_counterexamples():
    cell = {"n": 10**5, "m": 10, "lam": 0.5}
    assert value(CLAIMS["cor4.2"].formula, **cell) == pytest.approx(-0.1477, abs=5e-5)
    assert value(CLAIMS["cor4.6_repaired"].formula, **cell) == pytest.approx(-1.1090, abs=5e-5)
    assert value(CLAIMS["lemma4.1"].formula, n=1000, card_d=1e6) == pytest.approx(0.0210, abs=5e-5)


@pytest.mark.parametrize(("card", "n", "m"), [(4, 33, 9), (1e6, 325, 81), ("float32", 13039, 3261)])
def test_the_first_sizes_at_which_constants_alone_exceed_the_lemmas(card, n, m):
    def excess(claim, lower, **sizes):
        return value(f"{lower} - {CLAIMS[claim].formula}", card_d=card, card_g=card, **sizes)

    assert (
        excess("lemma4.1", "rademacher_d_lower", n=n - 1) < 0 < excess("lemma4.1", "rademacher_d_lower", n=n)
    )
    assert (
        excess("lemma4.3", "rademacher_dg_lower", m=m - 1)
        < 0
        < excess("lemma4.3", "rademacher_dg_lower", m=m)
    )


@pytest.mark.parametrize("V", [0.3, 1.0, 4.0])
@pytest.mark.parametrize("activation", FUNCTIONS)
def test_the_limits_enclose_a_complexity_enumerated_over_all_signs(activation, V):
    points = np.linspace(0, 1, 8)
    slopes, biases = np.meshgrid(*[np.linspace(-V, V, 41)] * 2)
    inside = abs(slopes) + abs(biases) <= V + 1e-12
    neurons = FUNCTIONS[activation](np.outer(points, slopes[inside]) + biases[inside])
    signs = np.array(list(itertools.product([-1, 1], repeat=8)))
    classes = {
        "d": neurons,
        "g": np.c_[neurons, np.ones(8)],
        "d_plus": np.c_[neurons, np.ones(8)],
        "d_centred": neurons - 0.5,
        "g_centred": neurons - 0.5,
    }
    for kind, functions in classes.items():
        enumerated = 2 * V / 8 * abs(signs @ functions).max(1).mean()
        low, high = (value(f"rademacher_{kind}_{end}", activation, V, n=8, m=8) for end in ("lower", "upper"))
        assert low * (1 - 1e-3) <= enumerated <= high + 1e-12, kind


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.tuples(*[st.sampled_from(list(FUNCTIONS))] * 2).map("/".join),
    st.floats(0.05, 20),
    st.integers(1, 10**6),
    st.sampled_from([1, 2, 64, 1000]),
    st.sampled_from([1, 2, 4, 64, 1000]),
)
def test_limits_are_finite_and_ordered(activation, V, size, d, k):
    room = ", ".join(f"{name}_upper - {name}_lower, {name}_lower" for name in COMPLEXITIES)
    assert -1e-12 <= value(f"min({room})", activation, V, n=size, m=size, d=d, k=k) < math.inf


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(1, 10), st.integers(1, 64), st.floats(math.e, 1e4))
def test_the_default_constants_cover_our_closed_forms(V, d, oversampling):
    cell = {"activation": "ramp", "V": V, "d": d, "n": math.ceil(oversampling * (d + 1))}
    assert value("B1", **cell) <= value(CLAIMS["lemma4.2"].formula, **cell)
    assert value("B4", **cell) <= value(CLAIMS["eq27_repaired"].formula, **cell)
