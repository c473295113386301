"""Every objective goes through the same report, and what concerns (7) alone stays with it."""

import math

import numpy as np
import pandas as pd
import pytest

from gapsweep.core.objectives import OBJECTIVES
from gapsweep.report.analysis.coverage import estimates, missing
from gapsweep.report.analysis.objectives import FORMULAS
from gapsweep.report.analysis.results import Results
from gapsweep.report.build import draw_cell
from tests.audit.synthetic import audited
from tests.report.reading import (
    HOSTILE,
    as_number,
    chart,
    checked_report,
    checking_layout,
    compiled_tables,
    element,
    plain,
    said,
    table_rows,
)
from tests.report.studies import for_objectives, measured, with_adam, with_gaps


@pytest.fixture(scope="module")
def mixed():
    """All keep the rate of (7) but log, whose gap is 1/n. phi's gap (10) is lost in the solver's error."""
    ds = for_objectives(measured(m=[16]), ["log", "linear", "vanilla", "phi"])
    slope = (-0.5 - 0.5 * (ds.objective == "log")).astype(float)
    ds = with_gaps(ds, 0.03 * ds.n**slope * (1 + 0.1 * np.sin(ds.replicate * ds.n)))
    return audited(ds.assign(solver_error=ds.solver_error + (ds.objective == "phi")))


def test_every_built_in_objective_has_its_formulas():
    assert {name.split("/")[0] for name in OBJECTIVES} == set(FORMULAS)


def test_the_finding_says_where_the_rate_carries_over(mixed):
    finding = said(mixed)["objectives"]
    assert finding.startswith(
        "The rate of gap (11) in n for linear (7) carries over to vanilla (1) and phi (5); it does not carry "
        "over to log (4)."
    )
    assert "; it cannot be compared with that of phi (5)." in finding.partition("For gap (10), at m = 16")[2]
    rate = mixed.rate_n.sel(quantity="gap_n", objective="log").median().item()
    assert f"−{-rate:.2f} for log" in finding
    assert rate == pytest.approx(-1, abs=0.05)


def test_an_interval_that_allows_no_decay_carries_nothing_over(mixed):
    vague = mixed.assign(rate_n_upper=mixed.rate_n_upper.where(mixed.objective != "vanilla", 0.3))
    assert (
        "; it cannot be compared with that of vanilla (1)."
        in said(vague)["objectives"].partition("For gap")[0]
    )


def test_the_main_findings_are_those_of_the_linear_study_alone(mixed):
    together, alone = said(mixed), said(mixed.sel(objective=["linear"]))
    assert all(together[key] == alone[key] for key in ("rate-n", "size"))
    assert "objectives" not in alone


def test_each_objective_is_drawn_with_its_own_bounds(mixed):
    linear, other = (chart(mixed, f"gap-n-sigmoid-{name}") for name in ("linear", "log"))
    shared = {"gap_nm", "gap_n", "solver_error"}
    assert set(linear.frame.series) - shared == {
        "proved_law",
        "bound eq13",
        "bound T1_n",
        "bound T1_nm",
    }
    assert set(other.frame.series) - shared == {"bound N1_n", "bound N1_nm"}
    drawn = other.frame[other.frame.series == "bound N1_nm"].value
    np.testing.assert_allclose(drawn, mixed.bound.sel(claim="N1_nm", objective="log").to_numpy().ravel())
    assert "log (4)" in other.caption
    assert "[L10]" in linear.caption
    assert "[L10]" not in other.caption
    assert chart(mixed, "chain-sigmoid-log") is None


def test_distance_is_above_the_floor_and_collapse_is_predicted_for_linear_only(mixed):
    linear, other = (chart(mixed, f"lambda-sigmoid-{name}").frame for name in ("linear", "vanilla"))
    assert linear.critical_lam_lower.notna().all()
    assert other.critical_lam_lower.isna().all()
    stored = mixed.fit_distance.sel(objective="vanilla", n=1024).squeeze() + 2 * math.log(2)
    drawn = other.value[other.series == "fit_distance_above_floor"]
    np.testing.assert_allclose(drawn, np.sqrt((stored**2).mean("replicate")))
    means = mixed.generator_quantile.sel(objective="vanilla").mean("level").squeeze()
    np.testing.assert_allclose(other.value[other.series == "output_mean"], means)


def test_what_only_linear_has_is_not_missing_elsewhere(mixed):
    assert missing(Results(mixed)) == []
    (sentence,) = missing(Results(mixed.assign(deviation_z=mixed.deviation_z.where(mixed.lam < 1))))
    assert "noise deviation (8 of 16)" in sentence


def test_estimates_are_named(mixed):
    assert estimates(Results(mixed))[0].startswith("For phi, the best discriminator")
    assert estimates(Results(mixed.sel(objective=["phi"])))[0].startswith("In every setting")
    assert estimates(Results(mixed.sel(objective=["linear", "log"]))) == []


def test_a_study_without_the_linear_objective(tmp_path, monkeypatch):
    ds = audited(with_adam(for_objectives(measured(n=(64, 256)), ["phi6/sqrt"]), 0.02))
    ds["objective_equation"] = "objective", [" ".join(HOSTILE[::-1])]
    page = checked_report(ds, tmp_path)
    text = page.read_text()
    assert text.index('id="estimates"') < text.index('id="convergence"')
    assert text.count("<script>") == 1
    assert 'data-claim="N1_n"' in text
    assert 'data-claim="eq13"' not in text
    captions = " ".join(path.read_text() for path in tmp_path.glob("figures/*.rst")).replace("\\", "")
    assert not [
        word for word in ("[L6]", "[L9]", "[L10]", "[T1]", "(7)", "predicted", "Delta") if word in captions
    ]
    assert not list(tmp_path.glob("*/collapse.*")) + list(tmp_path.glob("*/chain-*"))
    assert "which this study does not run" in plain(element(page, "dd", 'id="finding-objectives"'))
    assert as_number(table_rows(page, "objectives")[0][4]) == pytest.approx(1 - math.sqrt(2), abs=1e-4)

    cell = ds.sel(lam=1, n=256, m=64)
    sizes = [np.sqrt((values**2).mean()) for values in (cell.alternating_excess_risk, 2 * cell.gap_nm)]
    row = table_rows(page, "training-sigmoid-phi6-sqrt")[1]
    assert list(map(as_number, row[2:5])) == [float(f"{size:.1e}") for size in (sizes[0], 0.02, sizes[1])]
    curves = pd.read_csv(tmp_path / "figures/training-sigmoid-phi6-sqrt.csv")
    assert set(curves.value[curves.series == "optimisation_error"]) == {0.02}
    compiled_tables(page, tmp_path)

    faults = checking_layout(monkeypatch)
    assert "rademacher_dg_plus" in draw_cell(ds, {}, tmp_path).with_suffix(".csv").read_text()
    assert faults == []


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (0.02, "2.0×10^−2 from optimisation and 2.0×10^−3 from sampling. Optimisation is the larger part"),
        (0.02, "the optimisation error is a median 20 times that gap"),
        (1e-5, "larger part in 0 of 1 setting"),
        (1e-5, "last loss misses its generator's value by 7.0×10^−3"),
        (-1e-4, "In all 8 fits on the grid, Adam beats the accurate solver"),
    ],
)
def test_the_finding_on_adam_follows_the_data(error, words):
    ds = measured(lam=[1], n=[64], m=[16])
    finding = said(audited(with_adam(with_gaps(ds, 1e-3 * (-1.0) ** ds.replicate), error)))["training"]
    assert words in finding
    assert ("beats" in finding) == (error < 0)


def test_many_objectives_fold_into_two_rows():
    ds = audited(for_objectives(measured(m=[16]), list(OBJECTIVES)[:7]))
    ds = ds.assign_coords(objective=[*ds.objective.values[:-1], "my_project.objectives:LeastSquares"])
    overview = chart(ds, "objectives")
    assert len(overview.figure.axes) == 7
    assert set(zip(overview.frame.objective, overview.frame.lam, strict=True)) == {
        (o, 0.1) for o in ds.objective.values
    }


@pytest.mark.slow
def test_all_objectives_at_once(tmp_path):
    page = checked_report(audited(for_objectives(measured(lam=[0.1], m=[16]), list(OBJECTIVES))), tmp_path)
    assert set(pd.read_csv(tmp_path / "figures/objectives.csv").objective) == set(OBJECTIVES)
    assert page.stat().st_size < 8e6
    compiled_tables(page, tmp_path)
