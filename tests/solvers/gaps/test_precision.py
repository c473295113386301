from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gapsweep.core.batches import stacked
from gapsweep.core.setting import Task
from gapsweep.solvers.gaps.precision import gap_error
from tests.solvers.populations import fitted, results_of, solved

TASKS = [Task(0.1, 256, 64, replicate) for replicate in range(6)]


def rows(values, **more):
    """Of a fit whose own error is too large to matter."""
    values = np.array([values], float)
    plain = {"error": 1.0, "unfinished": 0.0, "rule_error": 0.0} | more
    return {"value": values.min(1), "search_values": values} | {key: np.array([plain[key]]) for key in plain}


@given(st.lists(st.floats(0, 0.1), min_size=3, max_size=3), st.floats(-0.1, 0.1), st.floats(0, 0.01))
def test_what_a_search_misses_on_both_sides_cancels_unless_the_population_moves(misses, gap, drop):
    fit, population = rows(np.add(misses, gap), baseline=misses), rows(misses)
    assert gap_error(fit, population).total == pytest.approx(0, abs=1e-15)
    assert gap_error(fit, rows(np.subtract(misses, drop))).total >= drop - 1e-15


def test_disagreement_unfinished_descent_and_quadrature_all_count():
    fit = rows([0.01, 0.012, 0.016], baseline=[0, 0, 0], unfinished=1e-4, rule_error=1e-5)
    error = gap_error(fit, rows([0, 0, 0], unfinished=1e-6))
    assert np.ravel(error) == pytest.approx([0.002 + 0.003 + 1.11e-4, 1e-6, 1e-5])


def test_only_the_fits_that_need_it_get_more_work():
    setting, populations = solved("ramp", 2, (0.1,))
    population = stacked([populations[0.1]])
    hasty = fitted(replace(setting, precision=100), populations, TASKS)
    careful = fitted(replace(setting, precision=0.05), populations, TASKS)
    assert (hasty["work"] == 1).all()
    assert len(set(careful["work"])) > 1
    assert (careful["value"] <= hasty["value"] + 1e-12).all()
    assert (careful["value"] < hasty["value"] - 1e-5).any()
    early = careful["work"] < careful["budget"]
    assert (gap_error(careful, population).total[early] < 0.05 * 2.5e-3).all()


def test_a_fit_that_is_carried_on_equals_one_that_never_stopped():
    setting, populations = solved("ramp", 2, (0.1,))
    strict = replace(setting, precision=0.001)
    hasty = results_of(replace(setting, precision=100), populations, TASKS[:2])
    np.testing.assert_equal(
        results_of(strict, populations, TASKS[:2], hasty), results_of(strict, populations, TASKS[:2])
    )
