import os
from contextlib import ExitStack

import numpy as np
import pytest
import torch

from gapsweep.core.setting import Task
from gapsweep.errors import InputError
from gapsweep.solvers.gauss_newton import GaussNewton
from gapsweep.study.sites import devices
from gapsweep.study.sites.devices import claim_device
from tests.solvers.populations import fitted, solved
from tests.solvers.test_population import LAMS
from tests.study.stand_in import run_all, small


def test_a_card_runs_one_job_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(devices, "card_fault", lambda: "")

    def start(jobs):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
        assert jobs.enter_context(claim_device("auto", tmp_path)) == "cuda"
        return os.environ["CUDA_VISIBLE_DEVICES"]

    with ExitStack() as long_jobs, ExitStack() as short_job:
        assert (start(long_jobs), start(short_job)) == ("3", "5")
        monkeypatch.setattr(devices.time, "sleep", lambda _: short_job.close())
        assert start(long_jobs) == "5"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that torch cannot use")
def test_a_listed_card_that_cannot_run_is_passed_over_with_the_reason(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with claim_device("auto", tmp_path) as device:
        assert device == "cpu"
    assert "cannot run on this GPU (" in capsys.readouterr().out
    with pytest.raises(InputError, match="cannot run on this GPU"), claim_device("cuda", tmp_path):
        pass


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that torch cannot use")
@pytest.mark.parametrize("wanted", ["auto", "cpu"])
def test_adam_on_the_cpu_leaves_alone_a_card_that_the_driver_lists(tmp_path, monkeypatch, wanted):
    monkeypatch.setenv("PYTORCH_NVML_BASED_CUDA_CHECK", "1")  # as Lightning does
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(os.environ["CUDA_VISIBLE_DEVICES"]))
    weight = torch.zeros(1, requires_grad=True)
    with claim_device(wanted, tmp_path):
        weight.sum().backward()
        torch.optim.Adam([weight], lr=0.5).step()
        assert torch.cuda.device_count() == 0
    assert weight.item() == pytest.approx(-0.5)
    assert torch.cuda.device_count() == 1


def test_a_batch_that_outgrows_the_card_is_halved(monkeypatch):
    setting, populations = solved("sigmoid", 2, LAMS)
    tasks, real, sizes = [Task(0.1, 16, 16, r) for r in range(8)], GaussNewton.fit, []

    def fit(self, batch):
        sizes.append(len(batch.tasks))
        if len(batch.tasks) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return real(self, batch)

    expected = fitted(setting, populations, tasks)
    monkeypatch.setattr(GaussNewton, "fit", fit)
    np.testing.assert_allclose(fitted(setting, populations, tasks)["value"], expected["value"], atol=1e-12)
    assert sizes[:6] == [8, 4, 2, 2, 2, 2]


def test_without_a_gpu_auto_takes_the_cpu_and_cuda_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    with claim_device("auto", tmp_path) as device:
        assert device == "cpu"
    with pytest.raises(InputError, match="finds no GPU"), claim_device("cuda", tmp_path):
        pass


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("dim", [1, 2])
def test_cuda_gives_the_results_of_the_cpu(folder, dim):
    changes = {"activation": ["sigmoid", "ramp", "step"], "lam": 0.1, "n": 64, "m": 64, "data": {"dim": dim}}
    cuda, cpu = (run_all(*small(name=device, device=device, **changes)) for device in ("cuda", "cpu"))
    assert cuda.attrs["failures"] == "[]"
    for value, error in (("gap_nm", "solver_error"), ("gap_n", "solver_error_n")):
        assert (abs(cuda[value] - cpu[value]) <= np.maximum(cuda[error] + cpu[error], 1e-6)).all()
    for name in ("deviation_x", "rademacher_d", "rademacher_g"):
        np.testing.assert_allclose(cuda[name], cpu[name], atol=1e-5)
