"""Deep networks, merging and the notebook, through the real commands."""

import os
import signal

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.svm import SVC

import gapsweep
from tests.workflow.project import ROOT, TINY, Project, wait_until

pytestmark = pytest.mark.slow
WAIT_AT_STEP_100 = """
import os, time
from gapsweep.solvers import lightning
from gapsweep.solvers.deep.training import GAN
lightning.CHECKPOINT_SECONDS = 0
def update(self, real=GAN.update):
    if self.done == 105 and not os.path.exists("half-way"):
        open("half-way", "w").close()
        time.sleep(600)
    real(self)
GAN.update = update
"""


def test_the_documented_networks_run_and_survive_a_kill(tmp_path):
    whole, killed = Project(tmp_path / "whole"), Project(tmp_path / "killed")
    for project in (whole, killed):
        project.use_documented_networks()
    whole.call("gapsweep", "run")
    killed.patch_jobs(WAIT_AT_STEP_100)
    with killed.started("gapsweep", "run", "--cores", "1") as process:
        wait_until((killed.folder / "half-way").exists, process)
        os.killpg(process.pid, signal.SIGKILL)
    killed.patch_jobs("pass")
    killed.call("gapsweep", "run", "--cores", "2")
    assert killed.sweep().equals(whole.sweep())
    assert whole.sweep().held_out_gap.notnull().all()
    first_steps = sorted(pd.read_csv(log).step[0] for log in killed.latest("training/*/*/*/*/metrics.csv"))
    assert first_steps[-2:] == [1, 101]
    with (whole.folder / "mine.py").open("a") as module:
        module.write("\ndiscriminator = lambda data_dim: nn.Linear(data_dim, 2)\n")
    assert "must take (B, 2) to (B, 1), but gives (5, 2)" in whole.call("gapsweep", "check", status=1)


def test_the_defaults_give_all_ten_digits_and_a_gap_that_falls_with_n(tmp_path):
    grid = {"objective": "infogan", "lam": 0.1, "n": [32, 512], "m": 4096}
    changes = {"networks": "conv", "codes": {"categorical": 10}, "training": {"critic_steps": 1}}
    project = Project(tmp_path, data={"dataset": "digits"}, replicates=2, grid=grid, **changes)
    project.call("gapsweep", "run")
    results = gapsweep.load(project.results)
    few, many = results.dataset.held_out_gap.mean("replicate").squeeze()
    assert few > 3 * many > 0
    assert few > 5 * (results.dataset.held_out_gap_placebo**2).mean() ** 0.5
    classes = (
        SVC()
        .fit(*load_digits(return_X_y=True))
        .predict(results.generator(n=512, replicate=0).sample(2000, 0))
    )
    assert np.bincount(classes, minlength=10).min() > 40
    assert b"samples" in b"".join(log.read_bytes() for log in project.latest("training/*/*/*/*/events*"))


def test_two_halves_merge_into_the_same_dataset_and_report(undisturbed, tmp_path):
    mine, theirs = (
        Project(tmp_path / "mine", replicates=2),
        Project(tmp_path / "theirs", replicates=2, first_replicate=2),
    )
    for project in (mine, theirs):
        project.call("gapsweep", "run")
    assert f"replicates: {TINY['replicates']}" in mine.call("gapsweep", "merge", "study.yaml", theirs.results)
    batches = mine.batches()
    mine.configure()
    mine.call("gapsweep", "run")
    assert mine.batches() == batches
    assert mine.sweep().equals(undisturbed.sweep())
    for file in undisturbed.page.parent.glob("*/*.*"):
        assert (
            mine.page.parent / file.relative_to(undisturbed.page.parent)
        ).read_bytes() == file.read_bytes()


def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples/results.ipynb", 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        for kind in output.get("data", ())
    ]
    assert shown.count("image/png") == 2
