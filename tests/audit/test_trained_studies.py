"""The audit of studies that the whole pipeline trains."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from ruamel.yaml import YAML

import gapsweep
from tests.audit.checks import PROVED, verdicts

pytestmark = pytest.mark.slow

SHIPPED = YAML(typ="safe").load(Path(__file__).parents[2] / "config" / "counterexamples.yaml")
COLLAPSED = {
    "name": "collapsed",
    "replicates": 64,
    "grid": {"activation": ["sigmoid"], "V": [1], "lam": [1], "n": [16, 64, 256, 1024], "m": [16]},
    "bounds": {
        "tiny": {"target": "gap_n", "formula": "0.01/n"},
        "halved": {"target": "rademacher_d", "formula": "V / sqrt(n) * (0.5 + L1 * V * sqrt(2))"},
    },
}


def run(folder: Path, config: dict) -> xr.Dataset:
    (folder / "study.yaml").write_text(json.dumps(config))
    sweep = Path("results") / config["name"] / "sweep.nc"
    command = [sys.executable, "-m", "gapsweep", "run", "study.yaml", "--cores", "1", "--until", "aggregate"]
    subprocess.run(command, cwd=folder, check=True)
    return xr.load_dataset(folder / sweep)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("studies")


@pytest.fixture(scope="module")
def counterexamples(workspace):
    """Part of the shipped study. A cell's numbers do not depend on the rest of the grid."""
    part = {"activation": ["sigmoid"], "n": [1000, 10000, 100000], "m": [10, 100]}
    assert all(set(values) <= set(SHIPPED["grid"][axis]) for axis, values in part.items())
    return run(workspace, SHIPPED | {"grid": SHIPPED["grid"] | part})


@pytest.fixture(scope="module")
def collapsed(workspace):
    return run(workspace, COLLAPSED)


@pytest.fixture(scope="module")
def varied(workspace):
    grid = {"activation": ["sigmoid", "ramp", "sine", "step"], "V": [2], "lam": [0, 0.1, 0.5, 1, 3]}
    return run(workspace, {"name": "varied", "replicates": 8, "grid": grid | {"n": [32], "m": [16]}})


@pytest.fixture(scope="module")
def non_linear(workspace):
    grid = {
        "activation": ["sigmoid"],
        "V": [1],
        "lam": [0.1],
        "n": [256],
        "m": [64],
        "objective": ["vanilla"],
    }
    return run(workspace, {"name": "non_linear", "replicates": 2, "grid": grid, "codes": {"categorical": 2}})


@pytest.mark.parametrize(
    ("claim", "cell"),
    [
        ("eq12", {"lam": 1, "n": 10000, "m": 100}),
        ("eq14", {"lam": 0, "n": 100000, "m": 10}),
        ("lemma4.1", {"n": 1000}),
        ("lemma4.3", {"m": 100}),
        ("cor4.2", {"lam": 0.5, "n": 100000, "m": 10}),
        ("cor4.6_repaired", {"lam": 0.5, "n": 100000, "m": 10}),
    ],
)
def test_the_pipeline_finds_each_counterexample(counterexamples, claim, cell):
    assert verdicts(counterexamples, claim, **cell) == {"violated"}


def test_claims_outside_their_domain(varied):
    with_h = ["cor4.5", "eq27", "eq28", "cor4.6", "eq30"]
    lipschitz = ["lemma4.1", "lemma4.2", "lemma4.3", "cor4.1", "cor4.2", "cor4.3", "cor4.4", "B1", "B2", "B3"]
    assert verdicts(varied, with_h, activation=["sigmoid", "ramp", "step"]) == {"undefined"}
    assert verdicts(varied, [*with_h, "T4", "B4", "B5", "B6"], activation="sine") == {"not_applicable"}
    assert verdicts(varied, lipschitz, activation="step") == {"not_applicable"}


@pytest.mark.parametrize("study", ["counterexamples", "collapsed", "varied", "non_linear"])
def test_no_proved_claim_is_accused(request, study):
    found = verdicts(request.getfixturevalue(study), PROVED)
    assert "holds" in found
    assert not found & {"violated", "undefined"}


def test_n1_takes_over_from_the_claims_about_7(non_linear):
    assert verdicts(non_linear, ["eq12", "eq14", "eq16", "T1_n", "T1_nm"]) == {"not_applicable"}
    assert verdicts(non_linear, "N1_n") == {"holds"}
    assert (non_linear.bound_ratio.sel(claim=["N1_n", "N1_nm"]) > 1).all()
    assert (non_linear.rademacher_d_plus_sample >= non_linear.rademacher_d_sample).all()


def test_a_users_false_bounds_are_caught(collapsed):
    assert verdicts(collapsed, ["tiny", "halved"]) == {"violated"}


def test_gap_11_falls_like_the_root_of_n(collapsed):
    assert collapsed.rate_n.sel(quantity="gap_n").item() == pytest.approx(-0.5, abs=0.1)
    assert collapsed.prediction_law.item() == "L6"


def test_new_bounds_and_constants_recompute_nothing(workspace, collapsed):
    def stored():
        files = (workspace / "results" / "collapsed" / "store").rglob("*")
        return {file: file.stat().st_mtime_ns for file in files if file.is_file()}

    before = stored()
    changes = {
        "delta": 0.01,
        "constants": {"C1": 3},
        "bounds": {"new": {"target": "gap_n", "formula": "C / n"}},
    }
    again = run(workspace, COLLAPSED | changes)
    assert before
    assert stored() == before
    assert "new" in again.claim
    assert (again.bound.sel(claim="T4") > collapsed.bound.sel(claim="T4")).all()
    xr.testing.assert_allclose(2 * again.bound.sel(claim="lemma4.2"), collapsed.bound.sel(claim="lemma4.2"))


def test_each_gap_is_within_its_deviations(varied):
    ds = varied
    assert (abs(ds.gap_n) <= ds.deviation_x_upper + ds.solver_error_n + 1e-6).all()
    assert (abs(ds.gap_nm) <= ds.deviation_x_upper + ds.deviation_z + ds.solver_error + 1e-6).all()


def test_each_value_lies_between_its_certificate_and_the_collapsed_generator(varied):
    ds, V = varied, varied.V.item()
    assert (ds.d_population_lower <= ds.d_population).all()
    assert (ds.d_population <= ds.collapse_distance - ds.lam * V + 1e-6).all()
    for replicate in ds.replicate.values:
        x, _ = gapsweep.samples(ds, n=32, m=16, replicate=replicate)
        for activation in ds.activation.values:
            cell = ds.sel(activation=activation, replicate=replicate)
            ceiling = gapsweep.distance(x, np.array([V]), V=V, activation=activation).upper - ds.lam * V
            for name in ("d_n", "d_nm"):
                assert ((cell[f"{name}_lower"] <= cell[name]) & (cell[name] <= ceiling + 1e-6)).all()


def test_the_population_value_is_concave_in_lambda(varied):
    slopes = varied.d_population.diff("lam") / varied.lam.diff("lam")
    assert (abs(slopes) <= varied.V + 1e-9).all()
    assert (slopes.diff("lam") <= 1e-9).all()


@pytest.mark.parametrize("study", ["collapsed", "varied"])
def test_expectations_lie_between_the_lower_and_upper_bounds(request, study):
    ds = request.getfixturevalue(study)
    deviation = ds.deviation_x.mean("replicate")
    margin = 3 * ds.deviation_x.std("replicate", ddof=1) / np.sqrt(ds.sizes["replicate"])
    assert (ds.bound.sel(claim="L3") <= deviation + margin).all()
    assert (deviation <= ds.rademacher_d).all()
    assert (ds.bound.sel(claim="L1") <= ds.rademacher_d + 3 * ds.rademacher_d_stderr).all()
    assert (ds.rademacher_d <= ds.bound.sel(claim=["B1", "B4"]).fillna(np.inf)).all()
