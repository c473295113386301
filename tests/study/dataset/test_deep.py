"""A small deep study from its config to its report, in this process."""

import contextlib
import textwrap
from pathlib import Path

import numpy as np
import pytest
import torch
import xarray as xr

import gapsweep
from gapsweep.errors import InputError
from gapsweep.study import merge
from gapsweep.study.dataset.publish import audited_dataset
from gapsweep.study.jobs.planner import plan
from gapsweep.study.sites.site import Site
from gapsweep.study.store.survey import survey
from tests.report.reading import checked_report, plain
from tests.study.stand_in import small
from tests.study.test_populations import finished
from tests.workflow.project import ROOT

BRIEF = {"networks": "mlp", "training": {"steps": 20, "critic_steps": 5}, "width": 8, "replicates": 2}
BOUNDS = {
    "generous": {"target": "held_out_gap", "formula": "100 * spectral_d"},
    "false": {"target": "held_out_gap", "formula": "-spectral_d", "level": 1},
    "estimated": {"target": "fitted_gap", "formula": "-100"},
}
DEEP = BRIEF | {
    "name": "my",
    "data": {"dataset": "digits"},
    "lam": 0.1,
    "n": [32, 64],
    "m": 256,
    "bounds": BOUNDS,
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("deep")):
        finished(**DEEP)
    return folder


def test_the_docs_compute_a_stored_gap_again(study):
    page = (ROOT / "docs/deep.md").read_text(encoding="utf-8")
    names = {"gapsweep": gapsweep, "torch": torch}
    with contextlib.chdir(study):
        exec(textwrap.dedent(page.split("objective (7) again:")[1].split("## ")[0]), names)
    stored = names["results"].dataset.held_out_gap.sel(n=32, replicate=0).item()
    assert abs(stored) > 1e-4
    assert names["gap"].item() == pytest.approx(stored, abs=1e-6)
    assert 1 < names["G"].sample(100).max() <= 16


def test_only_the_held_out_gap_gets_a_verdict(study):
    verdicts = gapsweep.load(study / "results/my").dataset.verdict
    found = {claim: set(verdicts.sel(claim=claim).values.flat) for claim in verdicts.claim.values}
    assert (found.pop("generous"), found.pop("false")) == ({"holds"}, {"violated"})
    assert set.union(*found.values()) == {"undecided"}


def test_the_report_says_when_the_generator_learned_nothing(study, tmp_path):
    page = plain(checked_report(gapsweep.load(study / "results/my").dataset, tmp_path).read_text())
    assert "In all 4 fits, which lie in both cells, the generator learned little or nothing" in page
    assert "No supremum over deep networks is exact" in page


def test_lost_weights_are_trained_again_and_merged_ones_come_along(study, folder, monkeypatch):
    monkeypatch.setattr(merge, "write_report", lambda run: "")
    list(merge.merge_into(small(**DEEP)[0], study / "results/my"))
    merged = gapsweep.load("results/my")
    xr.testing.assert_equal(merged.dataset, gapsweep.load(study / "results/my").dataset)
    key = int(merged.dataset.weights_key.sel(n=32, replicate=1).item())
    next(Path().rglob(f"{key:013x}.npz")).unlink()
    with pytest.raises(InputError, match="store"):
        merged.generator(n=32, replicate=1)
    assert survey(small(**DEEP)[0]).to_do("deep_fit", "deep_population") == 1
    finished(**DEEP)
    assert merged.generator(n=32, replicate=1).sample(2).shape == (2, 64)


def test_a_private_table_s_generators_show_nothing(folder):
    np.save("rows.npy", np.random.default_rng(0).random((20, 4, 4)))
    dataset = xr.load_dataset(finished(**BRIEF, data={"file": "rows.npy"}, lam=0, n=4).sweep)
    assert dataset.held_out_gap.notnull().all()
    assert not [name for name in dataset.data_vars if "coordinate" in dataset[name].dims]


def test_a_diverged_run_is_stored_and_reported(folder):
    own = {"generator": "tests.solvers.deep.own:exploding", "discriminator": "tests.solvers.deep.own:linear"}
    study = finished(networks=own, training=BRIEF["training"], lam=0, n=4, replicates=1)
    assert survey(study).complete
    dataset = audited_dataset(study, study.law, [])
    assert (dataset.diverged == 1).all()
    assert dataset.held_out_gap.isnull().all()
    assert "3 fits diverged" in plain(checked_report(dataset, folder / "report").read_text())


def test_a_user_s_networks_are_planned_as_no_cheaper_than_a_perceptron():
    own = {"generator": "tests.solvers.deep.own:exploding", "discriminator": "tests.solvers.deep.own:linear"}

    def seconds(**changes):
        study, _ = small(training=BRIEF["training"], replicates=1, **changes)
        return sum(job.seconds for job, _ in plan(study, survey(study).missing, Site(2)))

    assert seconds(networks=own) > seconds(networks="mlp", width=128) > 0


def test_a_batch_of_replicates_is_never_cut_between_jobs_and_large_networks_get_a_gpu():
    study, _ = small(networks="mlp", replicates=70)
    pieces = [piece for _, own in plan(study, survey(study).missing, Site(7)) for piece in own]
    assert {piece.tasks[0, 3] for piece in pieces} <= {0, 32, 64}
    study, _ = small(networks="mlp", width=1024, replicates=2, device="auto")
    jobs = plan(study, survey(study).missing, Site(8, gpus=8, queued=True))
    assert {job.gpu for job, _ in jobs if job.rule == "train"} == {True}
