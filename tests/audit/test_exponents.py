import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapsweep.audit.exponents import fit_exponents

SIZES = np.array([64.0, 256, 1024, 4096])
SHAPE = (2000, len(SIZES), 16)
NOISES = {
    "squared gap": lambda rng: rng.normal(size=SHAPE) ** 2,
    "gaps that share a sample": lambda rng: (rng.normal(size=SHAPE) + rng.normal(size=(2000, 1, 16))) ** 2,
    "deviation": lambda rng: abs(rng.normal(size=SHAPE)),
    "complexity": lambda rng: rng.gamma(50, size=SHAPE),
}


@pytest.mark.parametrize("noise", NOISES)
def test_the_interval_covers_a_known_exponent_95_times_in_100(noise):
    fit = fit_exponents(SIZES, NOISES[noise](np.random.default_rng(0)) / SIZES[:, None])
    assert 0.93 <= np.mean((fit.lower <= -1) & (fit.upper >= -1)) <= 0.97


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.floats(0, 0.5))
def test_the_exponent_is_the_least_squares_slope_of_what_is_present(seed, missing):
    rng = np.random.default_rng(seed)
    values = rng.exponential(size=(4, 12))
    values[:, 1:][rng.random((4, 11)) < missing] = np.nan
    values[1] = np.nan
    kept = [0, 2, 3]
    fit = fit_exponents(SIZES, values[None])
    assert fit.value[0] == pytest.approx(
        np.polyfit(np.log(SIZES[kept]), np.log(np.nanmean(values[kept], 1)), 1)[0]
    )
    assert fit.points[0] == 3


def test_a_series_does_not_depend_on_its_neighbours():
    values = np.random.default_rng(0).exponential(size=(100, 4, 16))
    assert fit_exponents(SIZES, values).upper[70] == pytest.approx(
        fit_exponents(SIZES, values[70:71]).upper[0]
    )


def test_an_exact_power_law_has_an_interval_of_no_width():
    fit = fit_exponents(SIZES, np.ones((1, 4, 8)) * SIZES[:, None] ** -0.3)
    assert [*fit.lower, *fit.upper] == pytest.approx([-0.3, -0.3])


def test_too_little_data_gives_no_interval_or_no_exponent():
    values = np.random.default_rng(0).exponential(size=(3, 4, 4))
    values[1, 1:], values[2] = np.nan, 0
    fit = fit_exponents(SIZES, values)
    assert list(np.isnan(fit.value)) == [False, True, True]
    assert np.isnan(fit.lower).all()


@pytest.mark.parametrize(("floor", "least", "most"), [(0, 0, 0.025), (1 / 300, 0.9, 1)])
def test_a_bend_is_flagged_and_a_power_law_is_not(floor, least, most):
    sizes = np.array([16, 128, 1024, 8192, 65536])
    values = np.random.default_rng(0).normal(size=(400, 5, 59)) ** 2 * (1 / sizes + floor)[:, None]
    assert least <= fit_exponents(sizes, values, 0.2).bent.mean() <= most
