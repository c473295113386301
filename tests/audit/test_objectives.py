"""The audit of objectives other than (7). The gaps are the synthetic study's, so only the bounds change."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from scipy import special

from gapsweep.audit.formulas.expressions import names_in, parse
from gapsweep.audit.formulas.objective_constants import loss_contraction, loss_range
from gapsweep.audit.hypotheses import LINEAR, LINEAR_ONLY
from gapsweep.audit.inventory import CLAIMS
from gapsweep.audit.options import UserBound
from gapsweep.core import activations, objectives
from gapsweep.definitions import Codes
from tests.audit.checks import PROVED, verdicts
from tests.audit.synthetic import audited, collapsed_study, with_objectives

MEASURED = collapsed_study(n=(100, 1600), m=(100, 400), lam=[0.5], replicates=8)
CELL = MEASURED.isel(n=[0], m=[0])
OTHERS = ["vanilla", "log", "phi", "phi6", "phi/identity", "phi/sqrt", "infogan"]
ABOUT_CLASSES = [
    *("eq15", "lemma4.1", "lemma4.2", "lemma4.3"),
    *(f"eq{number}{form}" for number in (27, 28, 30) for form in ("", "_repaired")),
    *("B1", "B2", "B3", "B4", "B5", "B6", "L1", "L2", "L3"),
]
N1 = ["N1_n", "N1_nm"]
SG_1 = 0.7310586

LOPSIDED = replace(
    objectives.OBJECTIVES["phi"],
    real=objectives.Curve(lambda t: -(-t).expm1(), lambda t: (-t).exp(), math.exp),
    generated=objectives.IDENTITY.mirrored(),
)
FALSE_RAMP = replace(activations.SINE, name="ramp")


@pytest.fixture(scope="module")
def study():
    return audited(with_objectives(MEASURED, ["linear", *OTHERS]))


def terms(ds: xr.Dataset, claim: str, **cell: object) -> dict[str, float]:
    return ds.bound_term.sel(claim=claim, **cell).squeeze().to_series().dropna().to_dict()


@pytest.mark.parametrize(
    ("objective", "ell", "ell_gamma"),
    [
        ("vanilla", SG_1, 0),
        ("log", SG_1, SG_1),
        ("phi", SG_1, SG_1),
        ("phi6", SG_1, SG_1),
        ("phi/identity", 0.25, 0.25),
        ("phi/sqrt", 0.1924501, 0.1924501),
    ],
)
def test_the_terms_of_n1_by_hand(study, objective, ell, ell_gamma):
    # For sigmoid at V = 1, a discriminator and a generator range over 1/4, and their composition over 1/16.
    cell = study.sel(objective=objective, n=1600, m=100).squeeze()
    over_x, over_z, root = ell / 4, ell / 16 + 0.5 * ell_gamma / 4, math.sqrt(math.log(40) / 2)
    data = ell * cell.rademacher_d_plus.item()
    assert terms(cell, "N1_n") == pytest.approx({"data": data, "confidence_n": root * over_x / 40})
    assert terms(cell, "N1_nm") == pytest.approx(
        {
            "data": data,
            "composition": ell * cell.rademacher_dg_plus.item(),
            "generator": 0.5 * ell_gamma * cell.rademacher_g.item(),
            "codes": 0,
            "confidence": root * math.hypot(over_x / 40, over_z / 10),
        }
    )


@pytest.mark.parametrize(
    ("codes", "A", "B"),
    [
        ({}, 32, 32),
        ({"categorical": 3}, 6, 3.0986123),
        ({"continuous": 1, "sd": 0.5}, 8, 8),
        ({"categorical": 3, "continuous": 2, "sd": 0.5}, 22, 19.0986123),
    ],
)
def test_infogans_codes_add_their_constants(codes, A, B):
    ds = audited(with_objectives(CELL, ["vanilla", "infogan"], **codes))
    plain, coded = (terms(ds, "N1_nm", objective=name) for name in ("vanilla", "infogan"))
    confidence = math.hypot(SG_1 / 4, SG_1 / 16 + 0.5 * B) * math.sqrt(math.log(40) / 200)
    assert plain["codes"] == 0
    assert coded == pytest.approx(
        plain | {"codes": 0.5 * A * ds.rademacher_dg_plus.item(), "confidence": confidence}
    )


@pytest.mark.parametrize("V", [0.2, 1.0, 4.0])
@pytest.mark.parametrize(("K", "guessed"), [(2, 0), (3, 0), (0, 1), (2, 2)])
def test_the_codes_constants_cover_a_loss_enumerated_over_all_signs(K, guessed, V):
    rng, codes, points = np.random.default_rng(K), Codes(K, guessed, 0.5), 8
    scores = V * rng.choice([-1.0, 0.0, 1.0], (6, points))
    heads = scores[list(itertools.product(range(6), repeat=K + guessed))]
    losses = ((heads[:, K:] - rng.random((guessed, points))) ** 2).sum(1) / (2 * codes.sd**2)
    if K:
        losses -= special.log_softmax(heads[:, :K], 1)[:, rng.integers(K, size=points), range(points)]
    signs = np.array(list(itertools.product([-1, 1], repeat=points)))
    of_losses, of_scores = ((signs @ values.T).max(1).mean() for values in (losses, scores))
    assert 0 < of_losses <= loss_contraction(codes, V) * of_scores
    assert np.ptp(losses) <= loss_range(codes, V)


def test_each_claim_applies_to_its_own_objectives(study):
    def inapplicable(objective):
        return {c for c in CLAIMS if verdicts(study, c, objective=objective) == {"not_applicable"}}

    assert inapplicable("linear") == set(N1)
    for objective in OTHERS:
        assert inapplicable(objective) == set(CLAIMS) - {*N1, *ABOUT_CLASSES}
    assert verdicts(study, PROVED).isdisjoint({"violated", "undefined"})


def test_other_objectives_change_nothing_for_7_or_for_a_class(study):
    alone = audited(MEASURED)
    for name in ("verdict", "bound", "rate_n", "rate_m_upper", "prediction_rms"):
        xr.testing.assert_equal(study[name].sel(objective="linear"), alone[name])
    assert (study.verdict == alone.verdict.drop_vars("objective")).sel(claim=ABOUT_CLASSES).all()


def test_a_claim_that_reads_a_deviation_of_7_says_so():
    readers = [c for c in CLAIMS.values() if LINEAR_ONLY & {c.target, *names_in(parse(c.formula))}]
    assert readers
    assert all(LINEAR in claim.hypotheses for claim in readers)


def test_n1_holds_for_small_gaps_and_is_violated_by_large_ones():
    ds = with_objectives(MEASURED.sel(n=[1600]), ["vanilla"])
    shifted = ds.assign({name: ds[name] + 0.1 for name in ("gap_n", "d_n", "d_n_lower", "d_n_upper")})
    assert [verdicts(audited(x), "N1_n") for x in (ds, shifted)] == [{"holds"}, {"violated"}]


def test_a_study_without_7_waits_for_nothing():
    ds = audited(
        with_objectives(MEASURED, ["vanilla", "phi/identity"]),
        tenth=UserBound("gap_n", "0.1", "both"),
        tiny=UserBound("gap_nm", "1e-9", "both"),
        on_z=UserBound("mean_deviation_z", "0.1"),
        from_z=UserBound("gap_nm", "deviation_x + deviation_z"),
    )
    # The gap ranges over sg(1)/4 for one objective, and over 1/16 for the other.
    assert [verdicts(ds, "tenth", objective=name) for name in ds.objective] == [{"holds"}, {"vacuous"}]
    assert verdicts(ds, "tiny") == {"violated"}
    assert verdicts(ds, ["on_z", "from_z", "eq14", "eq16", "eq17"]) == {"not_applicable"}
    assert ds.resolved.all()
    assert (ds.rate_n.sel(quantity=["gap_n", "gap_nm", "rademacher_d_plus"]) < -0.2).all()
    assert ds.rate_m.sel(quantity="deviation_z").isnull().all()
    assert not ds.rate_m_unresolved.sel(quantity="deviation_z").any()
    assert (ds.prediction_law == "").all()
    assert ds.prediction_rms.isnull().all()


@pytest.mark.parametrize(("shortfall", "verdict"), [(0.0, "violated"), (0.3, "undecided")])
def test_an_auxiliary_network_that_could_improve_is_no_evidence_against_a_bound(shortfall, verdict):
    ds = with_objectives(CELL, ["vanilla", "infogan"], categorical=3)
    zero = 0 * ds.excess_risk
    ds = ds.assign(
        excess_risk=zero + 0.2, fitted_gap=zero - 0.2, generator_mean=zero + math.log(3) - shortfall
    )
    ds = audited(ds, risk=UserBound("excess_risk", "0.1"), fitted=UserBound("fitted_gap", "-0.1", "lower"))
    assert verdicts(ds, ["risk", "fitted"], objective="vanilla") == {"violated"}
    assert verdicts(ds, ["risk", "fitted"], objective="infogan") == {verdict}


def test_a_users_objective_has_a_constant_for_each_curve():
    ds = audited(with_objectives(CELL, [f"{__name__}:LOPSIDED"]))
    found = terms(ds, "N1_nm")
    assert found["data"] == pytest.approx(math.e * ds.rademacher_d_plus.item())
    assert found["composition"] == pytest.approx(ds.rademacher_dg_plus.item())


def test_a_users_activation_is_judged_by_its_constants_and_not_its_name():
    ds = CELL.isel(activation=[0, 0, 0])
    names = ["sine", f"{__name__}:FALSE_RAMP", f"sigmoid/{__name__}:FALSE_RAMP"]
    ds = audited(ds.assign_coords(activation=names), tight=UserBound("rademacher_d", "0.2"))
    built_in, own, mixed = (ds.isel(activation=index, drop=True) for index in range(3))
    xr.testing.assert_equal(own.bound, built_in.bound)
    assert verdicts(mixed, "B6") == {"not_applicable"}
    # Only the built-in activations' searches are known to be exact.
    assert [verdicts(x, "tight") for x in (built_in, own)] == [{"holds"}, {"undecided"}]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("d", [64, 1000])
def test_high_dimensions_keep_every_proved_bound_finite(d):
    ds = with_objectives(MEASURED, ["linear", "infogan"], categorical=10).isel(activation=[0, 0, 0])
    ds = audited(
        ds.assign_coords(activation=["sigmoid", "ramp", "step"]).assign_attrs(data_dim=d, noise_dim=d)
    )
    proved = ds.sel(claim=PROVED)
    assert (np.isfinite(proved.bound) == (proved.verdict != "not_applicable")).all()
    assert verdicts(ds, PROVED, activation="sigmoid").isdisjoint({"violated", "undefined"})
    assert verdicts(ds, "eq27_repaired", n=100) == {"not_applicable"}
