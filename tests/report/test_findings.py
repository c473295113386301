"""No finding is fixed text: each follows the data."""

import re

import numpy as np
import pytest
import xarray as xr

from gapsweep.audit.options import UserBound
from gapsweep.report.analysis.claims import read_claims
from gapsweep.report.analysis.results import Results
from gapsweep.report.tables.claims import constant_table
from tests.audit.synthetic import audited
from tests.report.reading import said
from tests.report.studies import measured, with_gaps


def read(ds: xr.Dataset, formula: str = "1 / sqrt(n)") -> dict[str, str]:
    return said(audited(ds, mine=UserBound("gap_n", formula)))


def power_law(ds: xr.Dataset, size: float, in_n: float, in_m: float, ratio: float) -> xr.Dataset:
    """Gaps of ± size · n^in_n · m^in_m, times `ratio` for the second activation."""
    gap = size * ds.n**in_n * (-1.0) ** ds.replicate * xr.DataArray([1, ratio], dims="activation")
    return with_gaps(ds, gap, gap * (ds.m / 64) ** in_m)


@pytest.fixture(scope="module")
def base() -> xr.Dataset:
    return measured(activation=("sigmoid", "tanh"))


@pytest.fixture(scope="module")
def before(base):
    return read(power_law(base, 0.032, -0.5, 0, 1))


@pytest.fixture(scope="module")
def after(base):
    ds = power_law(base, 0.1, 0.25, -1, 3)
    ds["solver_error"] = ds.solver_error + (ds.n == 64) * 100
    ds["generator_mean_population"] = 0 * ds.generator_mean_population + 0.3
    return read(ds, "0.01 / n")


@pytest.mark.parametrize(
    ("key", "first", "second"),
    [
        ("rate-n", "Gap (10) falls like n^−0.50 (median of 4", "Gap (10) grows like n^0.25 (median of 4"),
        ("rate-n", "Gap (11) falls like n^−0.50", "leave out 4 unresolved cells"),
        ("rate-m", "hardly changes, going as m^0.00", "gap (10) falls like m^−1.00"),
        (
            "size",
            "the rms of gap (10) is 1.0×10^−3 over the 4",
            "the rms of gap (10) is 5.7×10^−1 to 1.7×10^0 over the 4",
        ),
        (
            "user",
            "“mine” holds in all 3 tests, at a median 31.2 times",
            "“mine” is violated in all 6 tests",
        ),
        ("paper", "Undefined: Corollary 4.5 (26)", "Equation (14) in all 12 tests"),
        ("ours", "corrected and added bounds", "[T4] in one dimension in all 6 tests"),
        ("effects", "1.0 times as large for tanh (1 pair)", "3.0 times as large for tanh (2 pairs)"),
        ("collapse", "collapses to the constant V in 2 of 4 settings", "collapses in none of the 4 settings"),
        ("collapse", "between λ = 0.1 and 1 for sigmoid", "contradicts the predicted critical λ"),
        ("trust", "in all 24 cells", "in 16 of 24 cells"),
    ],
)
def test_sentence_follows_the_data(before, after, key, first, second):
    assert first in before[key]
    assert second in after[key]
    assert second not in before[key]


def test_every_finding_changes(before, after):
    assert len(before) == 10
    assert [key for key in before if before[key] == after[key]] == []


def test_looseness_is_the_known_ratio(before):
    # [T4] is sqrt(ln(2/δ) / 2n), and every gap here is 0.032 / sqrt(n).
    assert f"{np.sqrt(np.log(40) / 2) / 0.032:.3g} for [T4]" in before["looseness"]


def test_prediction_is_compared_where_it_applies(base, before):
    assert f"{0.032 / base.collapse_sd.max().item():.2f} times the collapse prediction [L6]" in before["size"]


def test_solver_noise_is_never_reported_as_a_result(base):
    noisy = base.assign(solver_error=base.solver_error + 1, solver_error_n=base.solver_error_n + 1)
    told = read(noisy)
    assert told["rate-n"].startswith("Gap (10) has no rate")
    assert told["size"].endswith("cannot be told from the solver's error in all 4 settings.")
    assert "times the measurement" not in told["user"]
    assert not {"looseness", "effects"} & told.keys()


def test_collapse_exactly_at_the_critical_lambda_agrees_with_it(base):
    tie = base.assign(
        critical_lam_lower=0 * base.critical_lam_lower + 1 + 4e-15,
        critical_lam_upper=0 * base.critical_lam_upper + 1 + 3e-10,
    )
    assert "It sets in between λ = 0.1 and 1" in read(tie)["collapse"]


def test_no_ratio_is_taken_to_a_measurement_that_is_noise(base):
    # The gap's upper quantile is near zero, but all bounds on it are set beside its magnitude.
    ds = with_gaps(base, xr.where(base.replicate > 0, -0.01, 2e-8))
    ds["deviation_dg"] = ds.deviation_dg + 1e-16
    claims = {claim.name: claim for claim in read_claims(Results(audited(ds)))}
    assert [claims[name].ratios.size for name in ("eq13", "eq16", "T1_n")] == [6, 0, 6]
    np.testing.assert_allclose(claims["eq13"].ratios, claims["eq13"].cells.bound / 0.01)


def test_two_bounds_are_compared_on_one_quantile(base):
    ds = audited(with_gaps(base, base.gap_n - 0.01))
    text = said(ds)["looseness"]
    printed, corrected = (
        float(re.search(rf"([\d.]+) for {name}", text)[1]) for name in ("Theorem", r"\[T1\]")
    )
    factors = (ds.bound.sel(claim="eq13") / ds.bound.sel(claim="T1_n")).values
    assert factors.min() <= printed / corrected <= factors.max()
    assert f"Cell by cell, (13) is {factors.min():.1f}" in text


def test_a_free_constant_is_named_with_the_value_that_it_would_need():
    ds = audited(measured(n=(100, 10_000), m=(10,), lam=(0.5,), replicates=16))
    assert "Lemma 4.1 (23) at |D| = 4 in both tests" in said(ds)["paper"].replace("𝒟", "D")
    needed = constant_table(read_claims(Results(ds))).frame.query("claim == 'lemma4.1'")
    measured_complexity = ds.rademacher_d.values.ravel()
    np.testing.assert_allclose(needed.needed, (measured_complexity * needed["size"] / 4) ** 2 / 2, rtol=1e-6)


def test_the_rate_in_m_is_stated_for_the_settings_in_which_it_holds():
    ds = measured(activation=("sigmoid", "tanh", "ramp"), m=(16, 64, 256))
    gap = 0.03 * ds.n**-0.5 * (-1.0) ** ds.replicate
    falls = (ds.activation == "ramp") & (ds.lam < 1)
    text = read(with_gaps(ds, gap, gap * (ds.m / 16) ** (-1.0 * falls)))["rate-m"]
    assert "going as m^0.00 (median of 2 settings) for sigmoid and tanh; it falls like m^−1.00" in text
    assert "for ramp. In 3 of 6 settings the generator has collapsed" in text


def test_a_curve_that_is_no_power_law_gets_no_exponent(base):
    gap = (-1.0) ** base.replicate * xr.where(base.n == 64, 0.1, 0.001)
    text = read(with_gaps(base, gap))["rate-n"]
    assert "Gap (10) follows no power law in n (its first resolved value is 100 times its last)" in text
