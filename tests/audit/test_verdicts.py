import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gapsweep.audit.formulas.brackets import exact
from gapsweep.audit.formulas.measured import Measured
from gapsweep.audit.formulas.scope import Scope
from gapsweep.audit.formulas.symbols import SYMBOLS
from gapsweep.audit.inventory import CLAIMS
from gapsweep.audit.options import Constants, UserBound
from gapsweep.audit.rulebooks import TWO_LAYER
from gapsweep.audit.verdicts import Verdict, judge, weigh_replicates
from tests.audit.synthetic import audited, collapsed_study

ONE_CELL = collapsed_study(n=[100], m=[100], lam=[1.0])


def judged(ds: xr.Dataset, claim: str | UserBound, delta: float = 0.05, **constants) -> dict:
    entry = CLAIMS[claim] if isinstance(claim, str) else TWO_LAYER.claims_with({"mine": claim})["mine"]
    result = judge(entry, Scope(SYMBOLS, Measured(ds), delta, Constants(**constants)))
    figures = {name: values.flat[0] for name, values in result.figures.items()}
    return figures | {"verdict": list(Verdict)[result.verdict.flat[0]]}


def with_gaps(gaps, fit_slack=0.0, below=0.0, above=0.0) -> xr.Dataset:
    """One cell with these values of gap (11); the population's bracket extends `below` and `above` zero."""
    ds = ONE_CELL.reindex(replicate=range(len(gaps)))
    gap = xr.DataArray(np.array(gaps, float), dims="replicate")
    zero = 0 * ds.d_population
    return ds.assign(
        gap_n=gap,
        d_n_lower=gap - fit_slack,
        d_n_upper=gap + fit_slack,
        d_population_lower=zero - below,
        d_population_upper=zero + above,
    )


def with_complexity(name: str, estimate: float, stderr: float, ds: xr.Dataset = ONE_CELL) -> xr.Dataset:
    return ds.assign(
        {name: xr.full_like(ds[name], estimate), f"{name}_stderr": xr.full_like(ds[name], stderr)}
    )


TENTH = UserBound("gap_n", "0.1")


@pytest.mark.parametrize(
    ("failures", "verdict"), [(0, "holds"), (1, "undecided"), (3, "undecided"), (4, "violated")]
)
def test_sixteen_replicates_need_four_violations_at_level_95(failures, verdict):
    result = judged(with_gaps([0.2] * failures + [0] * (16 - failures)), TENTH)
    assert (result["verdict"], result["violations"], result["trials"]) == (verdict, failures, 16)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 12), st.integers(1, 60), st.sampled_from([0.01, 0.05, 0.1, 0.3]))
def test_the_test_and_its_limits_agree_with_scipy(failures, passes, delta):
    trials = failures + passes
    result = judged(with_gaps([0.2] * failures + [0] * passes), TENTH, delta)
    above, below = (stats.binomtest(failures, trials, delta, side) for side in ("greater", "less"))
    assert (result["verdict"] == "violated") == (above.pvalue <= 0.01)
    assert (result["verdict"] == "holds") == (failures <= round(delta * trials, 9))
    assert (result["verdict"] == "holds") == (result["bound_measured"] <= result["bound"])
    assert result["violation_rate_lower"] == pytest.approx(above.proportion_ci().low, abs=1e-9)
    assert result["violation_rate_upper"] == pytest.approx(below.proportion_ci().high, abs=1e-9)


def test_a_rate_under_five_percent_takes_59_replicates():
    fewer, enough = (judged(with_gaps([0] * count), TENTH)["violation_rate_upper"] for count in (58, 59))
    assert enough < 0.05 < fewer


@pytest.mark.parametrize(
    ("gap", "slack", "verdict"),
    [
        (0.12, {}, "violated"),
        (0.12, {"fit_slack": 0.03}, "undecided"),
        (0.12, {"above": 0.03}, "undecided"),
        (0.12, {"below": 0.03}, "violated"),
        (0.08, {}, "holds"),
        (0.08, {"fit_slack": 0.03}, "undecided"),
        (0.08, {"below": 0.03}, "undecided"),
        (0.08, {"above": 0.03}, "holds"),
    ],
)
def test_the_solvers_brackets_are_taken_against_each_verdict(gap, slack, verdict):
    assert judged(with_gaps([gap] * 16, **slack), TENTH)["verdict"] == verdict


@pytest.mark.parametrize(
    ("formula", "gap", "verdict"),
    [
        # R_n(𝒟) is proved to lie in [0.1164, 0.1707], and its estimate is made absurd below.
        ("rademacher_d", 0.11, "holds"),
        ("rademacher_d", 0.16, "undecided"),
        ("rademacher_d", 0.18, "violated"),
        ("0.3 - rademacher_d", 0.12, "holds"),
        ("0.3 - rademacher_d", 0.18, "undecided"),
        ("0.3 - rademacher_d", 0.19, "violated"),
    ],
)
@pytest.mark.parametrize("estimate", [0.0, 1.0, np.nan])
def test_a_complexity_on_the_right_counts_only_through_its_proved_limits(formula, gap, verdict, estimate):
    ds = with_complexity("rademacher_d", estimate, 1e-3, with_gaps([gap] * 16))
    assert judged(ds, UserBound("gap_n", formula))["verdict"] == verdict


@pytest.mark.parametrize(
    ("side", "formula", "verdict"),
    [
        ("upper", "0.1", "holds"),
        ("both", "0.1", "violated"),
        ("lower", "-0.1", "violated"),
        ("lower", "-0.22", "holds"),
        ("lower", "-0.25", "vacuous"),
        ("upper", "0.25", "vacuous"),
        ("upper", "sqrt(1 - n)", "undefined"),
    ],
)
def test_sides_and_ranges(side, formula, verdict):
    assert judged(with_gaps([-0.2] * 16), UserBound("gap_n", formula, side))["verdict"] == verdict


def test_a_certain_claim_falls_to_one_violation_and_an_empty_level_to_none():
    ds = with_gaps([0.2] + [0] * 15)
    assert judged(ds, UserBound("gap_n", "0.1", level=1))["verdict"] == "violated"
    assert judged(ds, "eq12", delta=0.5)["verdict"] == "vacuous"


def test_missing_replicates_are_not_trials():
    assert judged(with_gaps([0.2, 0.2, np.nan, np.nan]), TENTH)["trials"] == 2
    assert judged(with_gaps([np.nan] * 4), TENTH)["verdict"] == "undecided"
    assert judged(ONE_CELL.assign(neuron_sd=ONE_CELL.neuron_sd * np.nan), "L3")["verdict"] == "undecided"


@pytest.mark.parametrize(
    ("estimate", "stderr", "verdict"),
    [(0.13, 0.001, "violated"), (0.13, 0.005, "undecided"), (0.11, 0.001, "holds"), (0.13, 0.0, "undecided")],
)
def test_an_expectation_is_tested_against_its_monte_carlo_interval(estimate, stderr, verdict):
    ds = with_complexity("rademacher_d", estimate, stderr)
    assert judged(ds, UserBound("rademacher_d", "0.12"))["verdict"] == verdict


def test_a_formula_alone_decides_nothing_about_an_expectation():
    ds = with_complexity("rademacher_d", np.nan, np.nan)
    assert [judged(ds, claim)["verdict"] for claim in ("lemma4.1", "B1", "L1")] == ["undecided"] * 3


def test_the_interval_widens_with_the_number_of_cells():
    estimate = 0.12 + 1e-3 * stats.t.isf(0.01 / 2, 15)
    claim = UserBound("rademacher_d", "0.12")
    three_cells = collapsed_study(n=[100, 101, 102], m=[10])
    assert judged(with_complexity("rademacher_d", estimate, 1e-3), claim)["verdict"] == "violated"
    assert (
        judged(with_complexity("rademacher_d", estimate, 1e-3, three_cells), claim)["verdict"] == "undecided"
    )


@pytest.mark.parametrize(("name", "dims"), [("rademacher_d", {"data_dim": 2}), ("rademacher_dg", {})])
def test_a_supremum_that_is_only_attained_can_refute_a_ceiling_but_not_confirm_it(name, dims):
    ds = with_complexity(name, 0.12, 1e-4).assign_attrs(dims)
    upper = [judged(ds, UserBound(name, formula))["verdict"] for formula in ("0.11", "0.13", "0.2")]
    lower = [judged(ds, UserBound(name, formula, "lower"))["verdict"] for formula in ("0.11", "0.13", "0.2")]
    assert upper == ["violated", "undecided", "holds"]
    assert lower == ["holds", "undecided", "violated"]


def test_the_smallest_constant_makes_the_bound_touch_the_measurement():
    measured = ONE_CELL.rademacher_d.item()
    assert judged(ONE_CELL, "lemma4.2")["smallest_constant"] == pytest.approx(measured * 10 / np.log(202))
    log_card = judged(ONE_CELL, "lemma4.1")["smallest_constant"]
    assert judged(ONE_CELL, "lemma4.1", card_d=np.exp(log_card))["bound_ratio"] == pytest.approx(1)
    gaps = with_gaps(np.arange(1, 21) / 1000)
    assert judged(gaps, UserBound("gap_n", "C / sqrt(n)"))["smallest_constant"] == pytest.approx(0.19)
    assert judged(gaps, UserBound("gap_n", "C + 0.1"))["smallest_constant"] == 0
    assert judged(gaps, UserBound("gap_n", "min(C, 0.001)"))["smallest_constant"] == np.inf


def test_an_infinite_class_makes_the_lemma_vacuous():
    assert judged(ONE_CELL, "lemma4.1", card_d=np.inf)["verdict"] == "vacuous"


def test_a_right_side_that_varies_is_compared_replicate_by_replicate():
    assert judged(ONE_CELL, UserBound("deviation_x", "1.01 * deviation_x", level=1))["verdict"] == "holds"
    result = judged(ONE_CELL, UserBound("deviation_x", "0.99 * deviation_x", level=1))
    assert (result["violations"], result["bound_ratio"]) == (16, pytest.approx(0.99))


@pytest.mark.parametrize(("error", "verdict"), [(0.0, "violated"), (0.1, "undecided")])
@pytest.mark.parametrize("name", ["deviation_dg", "deviation_g"])
def test_integration_error_in_a_deviation_is_no_evidence_against_equation_14(name, error, verdict):
    value = ONE_CELL[name] + 0.1
    ds = ONE_CELL.assign({name: value, f"{name}_lower": value - error, f"{name}_upper": value + error})
    assert judged(ds, "eq14")["verdict"] == verdict


def test_a_sharp_bound_is_seldom_accused_in_any_of_many_cells():
    accused = 0
    for seed in range(300):
        left = exact(np.random.default_rng(seed).random((20, 16)))
        outcome = weigh_replicates(left, exact(0.95), 0.05, np.asarray(False), np.asarray(True))
        accused += outcome.violated.any()
    assert accused <= 6


def test_a_test_that_repeats_along_an_axis_counts_once():
    ds = collapsed_study(n=[64], m=range(2, 42), lam=[1])
    ds["d_n_lower"] = ds.d_n_lower + (ds.replicate < 4)
    assert (audited(ds, mine=UserBound("gap_n", "0.1")).verdict.sel(claim="mine") == "violated").all()
