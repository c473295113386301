"""What a release stored must open in every later one, so the format_ folders are never regenerated."""

import gzip
import json
import re
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gapsweep
from gapsweep.cli import main
from gapsweep.study.config.models import Config
from gapsweep.study.dataset.aggregate import aggregate
from gapsweep.study.dataset.publish import audited_members, open_sweep
from gapsweep.study.on_demand import report_on
from gapsweep.study.store.batches import gather
from gapsweep.study.store.work import TaskGrid
from gapsweep.study.study import as_stored, load_study
from tests.study.test_populations import finished

STORED = Path(__file__).with_name("format_1")


def old_sweep(folder: Path) -> Path:
    path = folder / "sweep.nc"
    path.write_bytes(gzip.decompress((STORED / "sweep.nc.gz").read_bytes()))
    return path


@pytest.fixture
def sweep(folder) -> Path:
    return old_sweep(folder)


@pytest.fixture
def old_study(folder) -> xr.Dataset:
    """A whole study of a private table, with its config, its store and its runs."""
    with tarfile.open(STORED / "study.tar.gz") as archive:
        archive.extractall(filter="data")
    return xr.load_dataset("results/old/sweep.nc")


@pytest.mark.parametrize("sample", ["study", "numerics_3"])
def test_format_2_gives_every_stored_number_again(folder, sample):
    with tarfile.open(STORED.with_name("format_2") / f"{sample}.tar.gz") as archive:
        archive.extractall(filter="data")
    old, (study, law) = xr.load_dataset("results/old/sweep.nc"), load_study([Path("old.yaml")])
    again = aggregate(as_stored(study), law)
    assert old.d_nm.count() == 4
    for name in again.data_vars:
        xr.testing.assert_allclose(again[name].variable, old[name].variable, atol=1e-14)


@pytest.mark.parametrize("name", ["old", "deep"])
def test_format_3_gives_every_stored_number_again(folder, name):
    with tarfile.open(STORED.with_name("format_3") / "studies.tar.gz") as archive:
        archive.extractall(filter="data")
    old, study = gapsweep.load(f"results/{name}"), as_stored(load_study([Path(f"{name}.yaml")])[0])
    for population, again in audited_members(study, []).items():
        assert again.gap_nm.count() == 2
        for variable in (key for key in again.data_vars if again[key].dtype.kind == "f"):
            stored = old.populations[population][variable]
            xr.testing.assert_allclose(again[variable].variable, stored.variable, atol=1e-6)
        assert np.isfinite(
            old.generator(population, n=None, replicate=3 if population else 0).sample(3)
        ).all()


def test_deep_training_repeats_its_stored_numbers(folder):
    """If it does not, raise NUMERICS_VERSION and compare with a new sample."""
    with tarfile.open(STORED.with_name("format_3") / "studies.tar.gz") as archive:
        archive.extractall("then", filter="data")
    then = gapsweep.load("then/results/deep").dataset
    config = json.loads(then.attrs["config"])
    grid = config.pop("grid")
    now = xr.load_dataset(finished(**config, **grid).sweep)
    for name in ("trained_value", "d_nm", "sliced_distance", "deviation_x", "rademacher_dg"):
        xr.testing.assert_allclose(now[name], then[name], rtol=1e-3, atol=1e-5)


def test_its_store_gives_every_stored_number_again(old_study, capsys):
    main(["status", "old.yaml"])
    assert re.search("stored under numerics 1.*fits: 8 of 8 stored", capsys.readouterr().out, re.DOTALL)
    study, law = load_study([Path("old.yaml")])
    again = aggregate(as_stored(study), law)
    for name in set(again.data_vars) - {"data_quantile", "generator_quantile"}:
        xr.testing.assert_allclose(again[name].variable, old_study[name].variable, atol=1e-14)
    x, _ = gapsweep.samples(old_study, n=64, m=16, replicate=1)
    assert x.mean() == pytest.approx(old_study.data_mean.sel(n=64, replicate=1).item(), abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["old.yaml", "results/old/sweep.nc"])
def test_its_report_shows_no_row(old_study, source):
    before = Path("results/old/sweep.nc").read_bytes()
    page = report_on(Path(source), {}, None)
    drawn = pd.read_csv(page.parent / "figures/generated-sigmoid.csv").data.to_numpy()
    assert abs(drawn[:, None] - old_study.data_quantile.values.ravel()).min(0).max() > 1e-3
    assert (abs(drawn[:, None] - old_study.data_quantile.values.ravel()).min(1) < 2e-6).mean() < 0.02
    assert Path("results/old/sweep.nc").read_bytes() == before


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
