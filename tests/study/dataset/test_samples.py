import shutil

import numpy as np
import pytest
import xarray as xr

import gapsweep
from gapsweep.core.laws import draw_data, draw_noise
from gapsweep.errors import InputError
from tests.study.stand_in import run_all, small


def test_samples_are_those_of_the_seed_size_and_replicate(solver):
    study, law = small(seed=7, data={"distribution": "uniform", "dim": 2})
    dataset = run_all(study, law)
    x, z = gapsweep.samples(dataset, n=32, m=4, replicate=2)
    np.testing.assert_array_equal(x, draw_data(law, 7, 32, 2))
    np.testing.assert_array_equal(z, draw_noise(2, 7, 4, 2))
    with pytest.raises(InputError, match="no fit at n=33"):
        gapsweep.samples(dataset, n=33, m=4, replicate=2)


def test_the_codes_follow_the_noise(solver):
    dataset = run_all(*small(codes={"categorical": 3, "continuous": 1}))
    _, z = gapsweep.samples(dataset, n=8, m=4, replicate=1)
    np.testing.assert_array_equal(z, draw_noise(5, 0, 4, 1, 3))
    assert np.sort(z[:, 2:]).tolist() == 4 * [[0, 0, 1]]


def test_a_changed_table_is_never_sampled(solver, folder, monkeypatch):
    table = folder / "table.csv"
    table.write_text("x\n0\n1\n4\n")
    study, law = small(data={"file": str(table), "header": True})
    run_all(study, law).to_netcdf(study.sweep)
    monkeypatch.chdir(folder / "results")
    dataset = xr.load_dataset(folder / study.sweep)
    assert str(folder) not in str(dataset.attrs)

    def values(**options):
        return set(gapsweep.samples(dataset, n=32, m=4, replicate=0, **options)[0].ravel())

    assert values() == {0, 0.25, 1}
    moved = shutil.copy(table, folder / "moved.csv")
    table.write_text("x\n0\n3\n4\n")
    assert values() == {0, 0.25, 1}  # from the store's copy
    shutil.rmtree(folder / study.store)
    with pytest.raises(InputError, match="has changed"):
        values()
    assert values(file=moved) == {0, 0.25, 1}
