import os
from contextlib import ExitStack

import numpy as np
import pytest
import torch

from gapsweep.errors import InputError
from gapsweep.study.jobs.devices import claim_device
from tests.study.stand_in import run_all, small


def test_jobs_on_one_machine_spread_over_its_gpus(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)

    def start(jobs):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
        assert jobs.enter_context(claim_device("auto", tmp_path)) == "cuda"
        return os.environ["CUDA_VISIBLE_DEVICES"]

    with ExitStack() as long_jobs:
        assert start(long_jobs) == "3"
        with ExitStack() as short_job:
            assert start(short_job) == "5"
        assert [start(long_jobs) for _ in range(3)] == ["5", "3", "5"]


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
    cpu, cuda = (run_all(*small(name=device, device=device, **changes)) for device in ("cpu", "cuda"))
    assert cuda.attrs["failures"] == "[]"
    for value, error in (("gap_nm", "solver_error"), ("gap_n", "solver_error_n")):
        assert (abs(cuda[value] - cpu[value]) <= np.maximum(cuda[error] + cpu[error], 1e-6)).all()
    for name in ("deviation_x", "rademacher_d", "rademacher_g"):
        np.testing.assert_allclose(cuda[name], cpu[name], atol=1e-5)
