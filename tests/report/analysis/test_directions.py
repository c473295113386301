import numpy as np
import pandas as pd
import xarray as xr

from gapsweep.report.analysis.claims import read_claims
from gapsweep.report.analysis.directions import errors, measured_direction
from gapsweep.report.analysis.results import Results
from gapsweep.report.tables.ranking import ranking_table
from tests.audit.synthetic import audited
from tests.report.studies import measured


def test_a_bound_is_wrong_only_on_clear_steps_and_half_wrong_where_level():
    draws = np.random.default_rng(0).normal(size=(5, 400))
    axis = {"n": [1, 2, 3, 4, 5]}
    # The gap falls, rises, stays, and falls into a cell that is unresolved.
    gaps = xr.DataArray(draws[[0, 1, 2, 2, 4]] * [[4], [1], [3], [3], [0.1]], axis, ("n", "replicate"))
    direction = measured_direction(gaps, xr.DataArray([True] * 4 + [False], axis), "n")
    np.testing.assert_array_equal(direction, [-1, 1, np.nan, np.nan])
    for bound, expected in [([5, 4, 3, 2, 1], [0, 1]), ([1] * 5, [0.5, 0.5]), ([np.inf, 1, 2, 3, 4], [0])]:
        assert errors(xr.DataArray(bound, axis), direction, "n").tolist() == expected


def test_a_bound_does_not_rank_first_for_predicting_along_fewer_axes():
    rows = [("T4", "n", 4, 0.0), ("T1_n", "n", 4, 0.0), ("T1_n", "V", 4, 0.25)]
    steps = pd.DataFrame(rows, columns=["claim", "axis", "steps", "sign_error"])
    frame = ranking_table(steps, read_claims(Results(audited(measured()))), {}).frame
    assert dict(zip(frame.claim, frame.mean_sign_error, strict=True)) == {"T1_n": 0.125, "T4": 0.25}
    assert frame.claim[0] == "T1_n"
