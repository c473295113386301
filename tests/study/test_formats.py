"""What the first release stored must open in every later one, so format_1/ is never regenerated."""

import gzip
from pathlib import Path

import numpy as np
import pytest

import gapsweep
from gapsweep.study.config import Config
from gapsweep.study.on_demand import report_on
from gapsweep.study.publish import open_sweep
from gapsweep.study.store import gather
from gapsweep.study.work import TaskGrid

STORED = Path(__file__).with_name("format_1")


@pytest.fixture
def sweep(folder) -> Path:
    path = folder / "sweep.nc"
    path.write_bytes(gzip.decompress((STORED / "sweep.nc.gz").read_bytes()))
    return path


def test_its_samples_are_drawn_again(sweep):
    dataset = open_sweep(sweep)
    x, _ = gapsweep.samples(dataset, n=64, m=16, replicate=1)
    assert x.mean() == pytest.approx(dataset.data_mean.sel(n=64, replicate=1).item(), abs=1e-12)


def test_its_batches_are_read(sweep):
    dataset = open_sweep(sweep)
    stored = gather(STORED, TaskGrid(Config.model_validate_json(dataset.attrs["config"]), "fit"))
    assert stored.found.sum() == 2
    np.testing.assert_array_equal(stored.rows["value"][stored.found], dataset.d_n.sel(n=16).squeeze())


@pytest.mark.slow
def test_its_report_is_drawn(sweep):
    assert "format-1" in report_on(sweep, {}, None).read_text(encoding="utf-8")
