"""What sweep.nc holds of a private table, and what becomes of it when datasets are joined."""

import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from gapsweep.errors import InputError
from gapsweep.privacy import coarse_quantiles, plane_shares, without_rows
from gapsweep.report.build import build_report
from gapsweep.study import study as studies
from gapsweep.study.dataset.publish import write_sweep
from gapsweep.study.jobs.runs import Run
from gapsweep.study.store.population import remember_table
from tests.study.stand_in import run_all, small

LEVELS = (np.arange(200) + 0.5) / 200


def written(**changes) -> xr.Dataset:
    study, law = small(**changes)
    run_all(study, law)
    write_sweep(Run.latest(study))
    return xr.load_dataset(study.sweep)


@pytest.fixture
def salaries(folder) -> np.ndarray:
    """Scaled, without the two that become 0 and 1."""
    values = np.sort(np.random.default_rng(0).lognormal(10.5, 0.4, 150).round())
    (folder / "secret merger").mkdir()
    np.savetxt("secret merger/pay.csv", values, header="pay", comments="")
    return ((values - values.min()) / np.ptp(values))[1:-1]


def rows_found(dataset, rows):
    numbers = np.concatenate([a.values.ravel() for a in dataset.data_vars.values() if a.dtype.kind == "f"])
    return (abs(np.unique(numbers)[:, None] - rows) < 1e-7).any(0).sum()


def test_a_private_table_s_values_and_folders_are_not_stored(solver, salaries, folder):
    def fail(kind, tasks, rows):
        if kind == "noise":
            raise ValueError(f"cannot read '{folder}/secret merger/a.txt' or {folder}/b.txt")

    solver.tamper = fail
    data = {"file": "secret merger/pay.csv"}
    private = written(data=data, n=[1, 8])
    assert rows_found(private, salaries) == 0
    assert private.data_mean.sel(n=1).isnull().all()
    assert "cannot read 'a.txt' or b.txt" in private.attrs["failures"]
    assert b"secret" not in Path(private.encoding["source"]).read_bytes()
    assert rows_found(written(data=data | {"public": True}), salaries) == len(salaries)


def test_real_images_are_stored_only_if_public(solver, folder):
    table = np.random.default_rng(0).random((30, 6))
    np.save("rows.npy", table)
    data, coded = {"file": "rows.npy", "shape": [2, 3]}, {"objective": "infogan", "codes": {"categorical": 2}}
    private = written(data=data, lam=0, **coded)
    assert not {"data_sample", "data_code"} & set(private)
    assert "no real image is shown" in build_report(private, folder / "report").read_text()
    public = written(data=data | {"public": True})
    pixels = (table - table.min()) / np.ptp(table)
    assert abs(public.data_sample.values[:, None] - pixels).max(2).min(1).max() < 1e-6


def test_a_step_generator_does_not_give_away_the_rows_on_which_it_lands(solver, salaries):
    dataset = run_all(*small(data={"file": "secret merger/pay.csv"}, activation=["sigmoid", "step"]))
    dataset["generator_quantile"] = 0 * dataset.generator_quantile + salaries[40]
    shared = without_rows(dataset, salaries[:, None]).generator_quantile
    assert (shared.sel(activation="sigmoid") == salaries[40]).all()
    assert 1e-6 < abs(shared.sel(activation="step") - salaries[40]).min() <= 0.01


@given(st.integers(0, 2**31), st.integers(2, 2000))
def test_coarse_quantiles_follow_the_data_but_not_a_row_within_its_bin(seed, rows):
    bins = int(np.clip(rows // 10, 1, 32))
    x = np.random.default_rng(seed).beta(2, 5, (rows, 1))
    found = coarse_quantiles(x, rows, LEVELS)
    np.testing.assert_array_equal(found, coarse_quantiles((np.floor(x * bins) + 0.5) / bins, rows, LEVELS))
    assert rows < 500 or abs(np.quantile(x, LEVELS) - found[:, 0])[20:-20].max() < 1.5 / bins


def test_a_joined_dataset_is_refused_and_saves_its_names_whole(solver, folder):
    ramp, sigmoid = written(name="a", activation="ramp"), written(name="b", activation="sigmoid")
    later = ramp.assign_coords(replicate=ramp.replicate + 3)
    joins = {"replicate": [ramp, later], "activation": [ramp, sigmoid]}
    for axis, parts in joins.items():
        joined = xr.concat(parts, axis, data_vars="minimal", coords="minimal", compat="override")
        with pytest.raises(InputError, match=f"joined or cut along {axis}"):
            build_report(joined, folder)
    with pytest.raises(InputError, match="along replicate"):
        build_report(ramp.isel(replicate=[0, 1]), folder)
    with pytest.warns(UserWarning, match="String dimension"):
        joined.to_netcdf("joined.nc")
    assert xr.load_dataset("joined.nc").activation.values.tolist() == ["ramp", "sigmoid"]
    assert json.loads(joined.attrs["audited_axes"])["activation"] == ["ramp"]


def test_a_table_is_read_once_until_its_bytes_change(solver, salaries, monkeypatch):
    data = {"file": "secret merger/pay.csv"}
    study, law = small(data=data)
    run_all(study, law)
    remember_table(study.store, study.data)
    with monkeypatch.context() as patch:
        patch.setattr(studies, "load_data", None)
        assert small(data=data)[0] == study
    with Path(data["file"]).open("a") as file:
        file.write("40000\n")
    assert small(data=data)[0].data.rows == 151


def test_a_step_is_refused_data_that_rounding_would_merge(folder):
    np.save("tiny.npy", np.r_[10.0 ** -np.arange(13, 40), 1])
    for data in ({"a": 0.05, "b": 0.05}, {"file": "tiny.npy", "missing": []}):
        with pytest.raises(InputError, match="A step discriminator would tell them apart"):
            small(data=data, activation="step")
        assert small(data=data, activation="sigmoid/step")[0].data.share_merged > 0.1


@pytest.mark.parametrize("loners", [1, 4, 7])
def test_the_plane_s_counts_do_not_show_where_a_few_rows_lie(loners):
    crowd = np.random.default_rng(0).uniform(0, 0.1, (400, 2))
    places = (np.linspace([0.5, 0.95], [0.95, 0.5], loners), np.linspace([0.3, 0.3], [0.9, 0.9], loners))
    first, second = (plane_shares(np.vstack([crowd, place]), private=True) for place in places)
    np.testing.assert_array_equal(first, second)
