"""Whole studies keep every tensor on its device. With a real GPU, `test_devices.py` takes over."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from gapsweep.core.quadrature import noise
from gapsweep.core.search import multistart
from gapsweep.core.tuning.options import BundleSchedule, Round, Schedule
from gapsweep.solvers.gauss_newton import GaussNewton
from gapsweep.study.dataset.publish import audited_dataset
from gapsweep.study.jobs.worker import run_job
from tests.pretend_card import PretendCard
from tests.study.stand_in import planned_run, small

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="would fill a real GPU's caches")

ONE_STEP = (Round(4, 4, 1),)
BRIEF = {"steps": 4, "critic_steps": 2}
CODES = {"objective": "infogan", "codes": {"categorical": 2, "continuous": 1}}
STUDIES = {
    "sigmoid": {"n": [300, 400], "lam": [0.1, 1]},
    "ramp": {"activation": "ramp", "n": [600, 700], "m": 600},
    "step": {"activation": "step"},
    "objectives": {"objective": ["vanilla", "phi"]},
    "plane": {"data": {"dim": 2}},
    "kinks": {"columns": 2, "noise_dim": 1, "activation": ["ramp", "step"]},
    "space": {"columns": 3, "noise_dim": 3},
    "codes": {"objective": "infogan", "codes": {"categorical": 2}, "replicates": 1},
    "adam": {"trainer": "alternating", "alternating": {"steps": 4}},
    "mlp": CODES | {"networks": "mlp", "activation": "leaky_relu", "training": BRIEF, "columns": 4},
    "conv": {"networks": "conv", "activation": "relu", "training": BRIEF, "data": {"dataset": "digits"}},
}


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there, here: there + here,
        lambda there, here: torch.cat([there[1:], here]),
        lambda there, here: here[there.long()],
        lambda there, _: np.asarray(there.exp()),
    ],
)
def test_the_card_refuses_what_a_real_one_does(monkeypatch, mistake):
    with PretendCard(monkeypatch):
        there, here = torch.zeros(2, device="cuda"), torch.zeros(2)
        assert (there[here.long()] + here[0] + here.to("cuda")).cpu().numpy().tolist() == [0, 0]
        with pytest.raises((RuntimeError, TypeError), match=r"same device|to numpy"):
            mistake(there, here)


@pytest.fixture
def brief_searches(monkeypatch):
    """Every stage of a search still runs, but few times and on few points."""

    def brief(schedule, _):
        screening = ONE_STEP * len(schedule.screening)
        return replace(schedule, screening=screening, halving=ONE_STEP, final=ONE_STEP)

    for schedule in (Schedule, BundleSchedule):
        monkeypatch.setattr(schedule, "scaled", brief)
    for name in ("SCREENING", "MUTATION", "REFINEMENT"):
        monkeypatch.setattr(multistart, name, (multistart.Stage(16, 0.1, 1, 0.03),))
    monkeypatch.setattr(GaussNewton, "budget", lambda *_, **__: 2)
    monkeypatch.setattr(noise, "SOBOL_POINTS", 256)


def study_on_card(columns=0, **changes):
    usual = {"lam": 0.1, "n": 16, "m": 16, "V": 2, "width": 2, "replicates": 2}
    if columns:
        np.save("table.npy", np.random.default_rng(0).random((48, columns)))
        usual["data"] = {"file": "table.npy"}
    return small(device="cuda", **usual | changes)


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_a_study_keeps_its_tensors_on_the_card(folder, monkeypatch, brief_searches, name):
    study, law = study_on_card(**STUDIES[name])
    run = planned_run(study, law, workers=1)
    with PretendCard(monkeypatch) as card:
        for job in run.jobs:
            run_job(run, job)
    assert run.failures() == []
    assert card.operations > 1000
    assert np.isfinite(audited_dataset(study, law, []).gap_nm).all()
