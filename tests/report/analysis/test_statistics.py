import numpy as np
import pytest
from scipy import stats

from gapsweep.report.analysis import statistics


@pytest.mark.parametrize("replicates", [16, 59])
def test_rms_interval_covers_the_truth(replicates):
    _, lower, upper = statistics.rms(np.random.default_rng(0).normal(0, 3, (4000, replicates)))
    assert 0.93 <= np.mean((lower <= 3) & (upper >= 3)) <= 0.97


def test_paired_ratio_covers_the_truth_and_is_narrower_than_unpaired():
    shared, own = np.random.default_rng(1).normal(size=(2, 4000, 16))
    top = 2 * (0.96 * shared + 0.28 * own)
    _, lower, upper = statistics.rms_ratio(top, shared)
    _, unpaired_lower, unpaired_upper = statistics.rms_ratio(top, shared[::-1])
    assert 0.93 <= np.mean((lower <= 2) & (upper >= 2)) <= 0.97
    assert np.median(np.log(upper / lower)) < 0.4 * np.median(np.log(unpaired_upper / unpaired_lower))


def test_missing_replicates_are_left_out():
    values = np.random.default_rng(2).normal(size=9)
    padded = np.r_[np.nan, values, np.nan]
    np.testing.assert_allclose(statistics.rms(padded), statistics.rms(values))
    assert statistics.rms(padded)[0] == pytest.approx(np.linalg.norm(values) / 3)
    expected = (values.mean(), *stats.ttest_1samp(values, 0).confidence_interval())
    np.testing.assert_allclose(statistics.mean(padded), expected)
    assert statistics.median(padded) == np.median(values)


@pytest.mark.parametrize(("values", "value"), [([np.nan] * 3, np.nan), ([0.0] * 3, 0), ([-2.0], 2)])
def test_no_interval_without_a_spread(values, value):
    np.testing.assert_equal(statistics.rms(np.array(values)), (value, np.nan, np.nan))
