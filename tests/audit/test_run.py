import json

import numpy as np
import pytest
import xarray as xr
from latex2mathml.converter import convert

from gapsweep.audit.options import UserBound
from tests.audit.checks import PROVED, verdicts
from tests.audit.synthetic import audited, collapsed_study


@pytest.fixture(scope="module")
def measured():
    return collapsed_study(n=(100, 1000, 10000), m=(10, 100), lam=(0.5, 1.0))


@pytest.fixture(scope="module")
def study(measured):
    return audited(measured, tiny=UserBound("gap_n", "0.01 / n"), halved=UserBound("rademacher_d", "B1 / 2"))


def test_false_claims_are_caught_and_proved_ones_are_not(study):
    for claim in ("eq12", "lemma4.1", "lemma4.3", "cor4.6_repaired", "tiny", "halved"):
        assert verdicts(study, claim, n=10000, m=100, lam=1) == {"violated"}, claim
    assert verdicts(study, PROVED).isdisjoint({"violated", "undefined"})
    assert verdicts(study, ["T1_n", "T2_n", "T3", "T4", "B1", "B2", "B3", "B4", "B5", "B6"], m=100) == {
        "holds"
    }


def test_the_papers_rate_is_undefined_and_never_zero(study):
    claims = ["cor4.5", "eq27", "eq28", "cor4.6", "eq30"]
    assert verdicts(study, claims) == {"undefined"}
    assert study.bound.sel(claim=claims).isnull().all()


def test_theorem_3_1_and_ours_against_their_printed_forms(study):
    t_n, t_m = (np.sqrt(np.log(20) / (2 * size)) for size in (study.n, study.m))
    d, g, dg, lam = study.rademacher_d, study.rademacher_g, study.rademacher_dg, study.lam
    joint = np.sqrt((0.25 * t_n) ** 2 + ((0.0625 + 0.25 * lam) * t_m) ** 2)
    added = 2 * study.rademacher_d_plus + 2 * study.rademacher_dg_plus
    expected = {
        "eq12": added - 2 * g + 2 * t_n - 2 * (1 + lam) * t_m,
        "eq12_repaired": added + 2 * g + 2 * t_n + 2 * (1 + lam) * t_m,
        "eq13": 2 * d + 2 * t_n,
        "cor4.1": 8 * np.sqrt(2 * np.log(4)) / study.n + 2 * t_n + 2 * t_m,
        "T1_nm": d + dg + lam * g + joint,
        "T5": d + 2 / np.sqrt(study.m) * (0.5 + 0.25 * np.sqrt(2)) + joint,
    }
    for claim, formula in expected.items():
        assert abs(study.bound.sel(claim=claim) - formula).max() < 1e-12, claim


def test_equation_17_reads_the_discriminators_complexity_at_m(study):
    term = study.bound_term.sel(claim="eq17", term="data", lam=1, n=1000).squeeze()
    assert term.sel(m=100) == 2 * study.rademacher_d.sel(n=100).item()
    assert term.sel(m=10) == pytest.approx(4 * 0.7310586 * 2.4609375 / 10)


def test_terms_add_up_to_their_bound(study):
    assert abs(study.bound_term.sum("term") - study.bound).max() < 1e-12


@pytest.mark.parametrize(
    ("change", "inapplicable"),
    [
        ({"activation": ["step"]}, "lemma4.1 lemma4.2 lemma4.3 cor4.1 cor4.2 cor4.3 cor4.4 B1 B2 B3"),
        ({"activation": ["ramp/step"]}, "lemma4.3 cor4.1 cor4.2 B2"),
        ({"activation": ["sigmoid/sine"]}, "eq28 eq28* cor4.6 cor4.6* eq30 eq30* B5 B6"),
        (
            {"activation": ["sine"]},
            "cor4.5 cor4.5* eq27 eq27* eq28 eq28* cor4.6 cor4.6* eq30 eq30* T4 B4 B5 B6",
        ),
        (
            {"V": [0.5]},
            "lemma4.2 cor4.1 cor4.2 cor4.3 cor4.4 "
            "cor4.5 cor4.5* eq27 eq27* eq28 eq28* cor4.6 cor4.6* eq30 eq30*",
        ),
    ],
)
def test_a_claim_is_not_applicable_outside_its_hypotheses(measured, change, inapplicable):
    ds = audited(measured.assign_coords(change))
    found = {claim for claim in ds.claim.values if "not_applicable" in verdicts(ds, claim)}
    assert found == {"N1_n", "N1_nm", *inapplicable.replace("*", "_repaired").split()}
    assert ds.bound.sel(claim=list(found)).isnull().all()


def test_gap_11_falls_like_the_root_of_n_and_ignores_m():
    ds = audited(collapsed_study(n=(16, 64, 256, 1024), m=(16, 256), lam=[1.0], replicates=64))
    assert abs(ds.rate_n.sel(quantity=["gap_n", "gap_nm", "deviation_x", "rademacher_d"]) + 0.5).max() < 0.1
    assert abs(ds.rate_m.sel(quantity=["deviation_z", "rademacher_g"]) + 0.5).max() < 0.1
    assert abs(ds.rate_m.sel(quantity="gap_nm")).max() < 1e-9
    assert (ds.prediction_law == "L6").all()
    assert abs(np.sqrt((ds.gap_n**2).mean("replicate")) / ds.prediction_rms - 1).max() < 0.3


def test_unresolved_cells_are_left_out_of_a_rate_and_counted(measured):
    noisy = measured.copy(deep=True)
    noisy.gap_n.loc[{"n": 10000}] = 0.05
    noisy.solver_error_n.loc[{"n": 10000}] = 0.0051
    ds, without = (audited(x).sel(quantity="gap_n") for x in (noisy, measured.sel(n=[100, 1000])))
    assert (ds.resolved_n == (ds.n < 10000)).all()
    assert (ds.rate_n_points == 2).all()
    assert (ds.rate_n_unresolved == 1).all()
    xr.testing.assert_allclose(ds.rate_n_upper, without.rate_n_upper)


@pytest.mark.parametrize(
    ("activation", "lam", "approximation", "law"),
    [
        ("sigmoid", 0.1, 1e-4, "L9"),
        ("sigmoid", 0.1, 1e-2, ""),
        ("sigmoid", 0.0, 0.0, ""),
        ("step", 0.1, 0.0, ""),
        ("step", 1.0, 0.0, ""),
    ],
)
def test_a_prediction_is_made_only_where_its_law_applies(measured, activation, lam, approximation, law):
    ds = measured.isel(lam=[0]).assign_coords(activation=[activation], lam=[lam])
    ds = audited(ds.assign(d_population=xr.full_like(ds.d_population, approximation - lam * 2 / 7)))
    assert ds.prediction_law.item() == law
    expected = lam * 0.159719 / np.sqrt(ds.n) if law else np.nan
    np.testing.assert_allclose(ds.prediction_rms.squeeze(), expected, rtol=1e-5)


def test_steep_discriminators_need_a_closer_fit_for_the_linear_law(measured):
    ds = measured.isel(lam=[0], V=[0, 0]).assign_coords(activation=["ramp"], V=[1.0, 4.0], lam=[0.2])
    ds = audited(ds.assign(d_population=xr.full_like(ds.d_population, 8e-4 - 0.2 * 2 / 7)))
    assert list(ds.prediction_law.values.flat) == ["L9", ""]


def test_an_unstarted_study_decides_nothing(measured):
    ds = audited(measured.map(lambda x: x * np.nan).assign_attrs(measured.attrs))
    assert verdicts(ds, slice(None)) == {"undecided", "undefined", "vacuous", "not_applicable"}
    assert ds.rate_n.isnull().all()


def test_one_cell_with_one_replicate():
    ds = audited(collapsed_study(n=[1000], m=[10], lam=[1.0], replicates=1))
    assert [verdicts(ds, claim) for claim in ("T4", "eq12", "lemma4.1")] == [
        {"holds"},
        {"undecided"},
        {"violated"},
    ]
    assert ds.rate_n.isnull().all()


def test_gaps_of_exactly_zero_are_unresolved_and_have_no_ratio(measured):
    ds = audited(measured.assign(gap_n=0 * measured.gap_n, solver_error_n=0 * measured.gap_n))
    assert not ds.resolved_n.any()
    assert ds.bound_ratio.sel(claim="T4").isnull().all()
    assert ds.rate_n.sel(quantity="gap_n").isnull().all()


def test_width_may_be_an_axis(measured, study):
    wide = measured.drop_vars("width").expand_dims(width=[2, 8], axis=0)
    ds = audited(wide)
    assert (ds.bound.sel(claim="B6", width=2, m=100) < ds.bound.sel(claim="B6", width=8, m=100)).all()
    xr.testing.assert_allclose(ds.bound.sel(width=8), study.bound.sel(claim=ds.claim))


def test_the_result_is_described_and_survives_a_round_trip(measured, study, tmp_path):
    added = set(study.variables) - set(measured.variables)
    assert all(study[name].attrs["long_name"] for name in added)
    study.to_netcdf(tmp_path / "sweep.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "sweep.nc"), study)


def test_every_formula_can_be_shown_in_a_page(study):
    legend = json.loads(study.attrs["notation"])
    assert {"t_n", "T", "B_z", "b_G"} <= {entry["name"] for entry in legend}
    for latex in [*study.claim_latex.values, *(f"{x['latex']} = {x['definition']}" for x in legend)]:
        assert "\\" not in convert(latex), latex
