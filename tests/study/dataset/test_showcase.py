import numpy as np
import pytest
from scipy.special import expit

from gapsweep.core.laws import uniform
from gapsweep.core.setting import Setting
from gapsweep.definitions import Codes
from gapsweep.study.dataset.showcase import Showcase


def copying(k, codes):
    """A generator whose output is its input: each ramp passes one coordinate on."""
    setting = Setting(uniform(k), k, 0, "ramp", 8.0, k, objective="infogan", codes=codes)
    return Showcase(setting, np.eye(k, k + 1), np.eye(k, k + 1))


def test_quantiles_are_those_of_a_monotone_generator():
    generator = Showcase(
        Setting(uniform(1), 1, 0, "sigmoid", 4.0, 1), np.array([[3.0, -1]]), np.array([[2.0, 0.5]])
    )
    levels = np.array([0.1, 0.5, 0.95])
    assert generator.quantiles(levels)[:, 0] == pytest.approx(2 * expit(3 * levels - 1) + 0.5, abs=1e-4)


@pytest.mark.parametrize(
    ("k", "codes", "columns"),
    [(2, Codes(), [1]), (3, Codes(continuous=2), [1, 2]), (6, Codes(3, 2), [slice(3, 6), 1, 2])],
)
def test_a_sweep_sets_one_code_and_holds_the_other_inputs(k, codes, columns):
    generator = copying(k, codes)
    for sweep, column in zip(generator.code_sweeps(7), columns, strict=True):
        levels = np.eye(3) if isinstance(column, slice) else np.linspace(0, 1, 5)
        for shown, level in zip(sweep, levels, strict=False):
            expected = generator.samples(7)
            expected[:, column] = level
            np.testing.assert_allclose(shown, expected, atol=1e-15)
        assert np.isnan(sweep[len(levels) :]).all()


def test_the_auxiliary_network_reads_back_a_code_that_the_generator_shows():
    generator = copying(4, Codes(categorical=3))
    points = generator.samples(40)
    np.testing.assert_array_equal(generator.auxiliary(points)["data_code"], points[:, 1:].argmax(1))
