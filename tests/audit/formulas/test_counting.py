import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapsweep.audit.formulas.counting import log_composition_patterns, log_halfspaces, mean_absolute_walk
from gapsweep.core.names import activation_pair


def halfspaces(size: int, dim: int) -> int:
    return 2 * sum(math.comb(size - 1, i) for i in range(min(dim, size - 1) + 1))


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 3000), st.integers(1, 200))
def test_the_count_of_halfspaces_matches_integer_arithmetic(size, dim):
    assert log_halfspaces(size, dim) == pytest.approx(math.log(halfspaces(size, dim)), rel=1e-12)


@pytest.mark.parametrize("changes", [1, 2, 5, 9])
def test_it_counts_the_sign_vectors_with_few_changes(changes):
    signs = np.array(list(itertools.product([0, 1], repeat=8)))
    assert math.exp(log_halfspaces(8, changes)) == pytest.approx(
        (abs(np.diff(signs)).sum(1) <= changes).sum()
    )


@pytest.mark.parametrize(
    ("activation", "k", "patterns"),
    [
        ("step", 1, halfspaces(100, 3)),
        ("ramp", 1, halfspaces(100, 7)),
        ("step/tanh", 1, halfspaces(100, 7)),
        ("step", 2, halfspaces(100, 2) ** 3 * halfspaces(100, 3)),
        ("ramp", 2, halfspaces(100, 2) ** 6 * halfspaces(100, 12)),
        ("sigmoid", 2, math.inf),
        ("sine/step", 1, math.inf),
        ("step/sine", 1, math.inf),
    ],
)
def test_the_patterns_of_a_composition(activation, k, patterns):
    assert log_composition_patterns(*activation_pair(activation), 100, 3, k) == pytest.approx(
        math.log(patterns)
    )


def test_a_wide_sigmoid_generator_may_realise_every_pattern():
    assert log_composition_patterns(*activation_pair("sigmoid"), 50, 64 * 64, 1) == 50 * math.log(2)


@pytest.mark.parametrize("steps", [1, 2, 3, 10, 101, 1000])
def test_the_mean_absolute_walk_matches_the_binomial_sum(steps):
    total = sum(math.comb(steps, up) * abs(2 * up - steps) for up in range(steps + 1))
    assert mean_absolute_walk(np.array(float(steps))) == pytest.approx(total / 2**steps, rel=1e-11)
