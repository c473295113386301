"""Only new work is done, and no result of other settings is ever used."""

import dataclasses
import itertools

import numpy as np
import pytest
import xarray as xr

from gapsweep.study import study as study_module
from gapsweep.study.jobs import worker
from gapsweep.study.store.work import Series
from tests.study.stand_in import run_all, small


def stored_files(study):
    return {path: path.read_bytes() for path in study.folder.glob("store/**/*.nc")}


def fits_of(study):
    grid = study.config.grid
    axes = (
        grid.activation,
        grid.V,
        grid.widths,
        grid.objectives,
        grid.lam,
        grid.n,
        [0, *grid.m],
        range(study.config.replicates),
    )
    return set(itertools.product(["fit"], *axes))


@pytest.mark.parametrize(
    "change",
    [
        {"activation": ["ramp", "sigmoid"]},
        {"V": [1, 2]},
        {"lam": [0, 0.25, 0.5]},
        {"n": [8, 16, 32]},
        {"m": [2, 4]},
        {"width": [4, 8]},
        {"objective": ["vanilla", "linear", "phi/sqrt"]},
        {"replicates": 5},
    ],
    ids=lambda change: next(iter(change)),
)
def test_growing_an_axis_trains_only_the_new_fits(solver, change):
    first, law = small()
    before, files = run_all(first, law), stored_files(first)
    old_work = solver.take()
    grown, _ = small(**change)
    after = run_all(grown, law)
    new_work = solver.take()
    assert sorted(task for task in new_work if task[0] == "fit") == sorted(fits_of(grown) - fits_of(first))
    assert not set(new_work) & set(old_work)
    assert stored_files(grown).items() > files.items()
    assert after.d_nm.notnull().all()
    old_cells = {dim: before[dim].values for dim in after.d_nm.dims}
    np.testing.assert_array_equal(after.d_nm.sel(old_cells), before.d_nm)


@pytest.mark.parametrize(
    "change",
    [
        {"lam": ["5e-1", -0.0, 0.50], "n": [32.0, "8"], "V": 2, "activation": "Sigmoid/sigmoid"},
        {"n": [8], "replicates": 2},
        {"width": [8], "objective": ["linear"], "noise_dim": 1},
        {"delta": 0.1, "constants": {"C": 1}, "bounds": {"mine": {"target": "gap_n", "formula": "V"}}},
        {"objective": " Linear ", "codes": {"sd": 0.25}, "trainer": "accurate", "alternating": {"steps": 5}},
        {"device": "auto", "job_minutes": 1, "effort": 3},
        {"data": {"distribution": "mixture", "components": [{"weight": 3, "a": 2, "b": [5]}]}},
    ],
)
def test_these_edits_compute_nothing(solver, change):
    run_all(*small())
    solver.take()
    assert run_all(*small(**change)).d_nm.notnull().all()
    assert solver.take() == []


@pytest.mark.parametrize("change", ["seed", "noise_dim", "file", "numerics"])
def test_a_new_basis_retrains_everything_and_destroys_nothing(solver, folder, monkeypatch, change):
    table = folder / "table.csv"
    table.write_text("x\n1\n2\n4\n")
    data = {"file": "table.csv"}
    first, law = small(data=data)
    before, files, work = run_all(first, law), stored_files(first), solver.take()
    with monkeypatch.context() as patch:
        if change == "file":
            table.write_text("x\n1\n3\n4\n")
        if change == "numerics":
            for module in (study_module, worker):
                patch.setattr(module, "NUMERICS_VERSION", first.numerics_version + 1)
        after = run_all(*small(data=data, **({} if change in ("file", "numerics") else {change: 2})))
    assert sorted(solver.take()) == sorted(work)
    assert np.allclose(after.d_nm - before.d_nm, 2 * (change == "seed"))
    assert stored_files(first).items() > files.items()

    table.write_text("X\r\n1.0\r\n2.0\r\n\r\n4.0")
    xr.testing.assert_equal(run_all(*small(data=data)).d_nm, before.d_nm)
    assert solver.take() == []


def test_a_new_objective_measures_nothing_again(solver):
    run_all(*small())
    solver.take()
    run_all(*small(objective=["linear", "log"]))
    assert {(kind, objective) for kind, _, _, _, objective, *_ in solver.take()} == {
        ("population", "log"),
        ("fit", "log"),
    }


def test_the_alternating_trainer_adds_only_its_own_fits_for_each_of_its_settings(solver):
    before = run_all(*small())
    solver.take()
    for steps, new in ((10, 12), (20, 12), (10, 0)):
        ds = run_all(*small(trainer="alternating", alternating={"steps": steps}))
        assert [kind for kind, *_ in solver.take()] == ["alternating"] * new
        np.testing.assert_allclose(ds.optimisation_error, 1 / steps)
    xr.testing.assert_equal(run_all(*small()), before)
    assert solver.take() == []


@pytest.mark.parametrize("codes", [{"categorical": 2}, {"continuous": 1, "sd": 1}])
def test_codes_are_part_of_the_basis_even_where_k_stays(codes):
    first = small(noise_dim=2, codes={"continuous": 1})[0]
    second = small(noise_dim=3 - codes.get("categorical", 1), codes=codes)[0]
    assert first.noise_dim == second.noise_dim == 3
    assert first.basis != second.basis


def test_the_store_keeps_its_names_from_release_to_release():
    study = dataclasses.replace(small()[0], numerics_version=1)
    folder = Series("fit", "step/sigmoid", 0.5, 8, "phi/sqrt").folder(study)
    assert folder.as_posix() == "results/study/store/ef76991ea8036f03/step+sigmoid-V0.5-width8-phi+sqrt/fit"
