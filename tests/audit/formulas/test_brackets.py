import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapsweep.audit.formulas.brackets import Bracket
from gapsweep.audit.formulas.expressions import evaluate, parse

PLAIN = {"sqrt": math.sqrt, "log": math.log, "exp": math.exp}

formulas = st.recursive(
    st.sampled_from(["x", "y", "x", "y", "2", "0.5", "3"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
        st.builds("({})**{}".format, inner, st.sampled_from(["2", "3", "-1", "-2", "0.5", "y"])),
        st.builds("{}({})".format, st.sampled_from(["-", "abs", *PLAIN]), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
    ),
    max_leaves=5,
)
ordered_triples = st.lists(st.integers(-12, 12).map(lambda i: i / 4), min_size=3, max_size=3).map(sorted)


def over(formula: str, **triples: list[float]) -> Bracket:
    return evaluate(parse(formula), lambda name: Bracket(*map(np.asarray, triples[name])))


@settings(derandomize=True, deadline=None, max_examples=500)
@given(formulas, ordered_triples, ordered_triples)
def test_limits_contain_what_python_computes_from_any_point_between_them(formula, x, y):
    try:
        expected = float(eval(formula, PLAIN | {"x": x[1], "y": y[1]}))
    except ArithmeticError, ValueError, TypeError:
        return
    result = over(formula, x=x, y=y)
    if np.isnan(result.value):  # Python passed through the complex numbers.
        return
    slack = 1e-9 * (1 + abs(expected))
    assert result.value == pytest.approx(expected, abs=slack)
    assert not result.low > expected + slack
    assert not result.high < expected - slack


@pytest.mark.parametrize(
    ("formula", "low", "high"),
    [
        ("1 - 2 * y", -7, -1),
        ("x * y", -4, 8),
        ("x**2", 0, 4),
        ("abs(x)", 0, 2),
        ("1 / y", 0.25, 1),
        ("1 / x", -math.inf, math.inf),
        ("y**-0.5", 0.5, 1),
    ],
)
def test_limits_are_sharp(formula, low, high):
    result = over(formula, x=[-1.0, 1.0, 2.0], y=[1.0, 2.0, 4.0])
    assert (result.low, result.high) == (low, high)
