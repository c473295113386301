import json

import numpy as np
import pytest
import xarray as xr

from gapsweep.study.aggregate import aggregate
from gapsweep.study.publish import open_sweep, write_sweep
from gapsweep.study.runs import Run
from tests.study.stand_in import run_all, small, value_of

CELL = ("activation", "V", "lam")


def test_every_number_lands_at_its_coordinates(solver):
    ds = run_all(*small(V=[2, 1], n=[32, 8], m=[16, 4], activation=["tanh", "step/sigmoid"]))
    assert ds.d_nm.dims == (*CELL, "n", "m", "replicate")
    assert ds.hidden_n.dims == (*CELL, "n", "replicate", "neuron", "noise_input")
    assert ds.rademacher_d.dims == ("activation", "V", "n")
    assert ds.width.item() == 8
    assert ds.objective.item() == "linear"
    expected = {
        "d_nm": value_of(ds.V, ds.lam, ds.n, ds.m, ds.replicate),
        "d_n": value_of(ds.V, ds.lam, ds.n, 0, ds.replicate),
        "d_population": value_of(ds.V, ds.lam, 0, 0, 0),
        "gap_nm": value_of(0, 0, ds.n, ds.m, ds.replicate),
        "gap_n": value_of(0, 0, ds.n, 0, ds.replicate),
        "excess_risk": value_of(0, 0, ds.n, ds.m, ds.replicate),
        "fitted_gap": 0,
        "solver_error": 2e-6,
        "output": value_of(ds.V, ds.lam, ds.n, ds.m, ds.replicate),
        "data_mean": ds.n + ds.replicate / 10,
        "deviation_x": value_of(ds.V, 0, ds.n, 0, ds.replicate),
        "deviation_z": value_of(ds.V, ds.lam, 0, ds.m, ds.replicate),
    }
    for name, value in expected.items():
        assert abs(ds[name] - value).max(skipna=False) < 1e-12, name
    assert ds.critical_lam_upper.isel(activation=0).values.tolist() == [np.inf, 2]
    assert all(variable.attrs["long_name"] for variable in ds.variables.values())


@pytest.mark.parametrize(
    ("replicates", "stderr"), [(3, np.std([0, 1, 4], ddof=1) / 3**0.5), (1, (5 / 12) ** 0.5)]
)
def test_complexities_carry_their_standard_error(solver, replicates, stderr):
    cell = run_all(*small(replicates=replicates)).sel(n=8).squeeze(["activation", "V"])
    assert cell.rademacher_d == pytest.approx(2.008 + 1.5 + np.mean(np.arange(replicates) ** 2), abs=1e-6)
    assert cell.rademacher_d_stderr == pytest.approx(stderr, abs=1e-6)


def test_a_fit_that_beats_the_population_solve_gives_its_value(solver):
    def improve(kind, tasks, rows):
        if kind == "fit" and (0.0, 32, 4, 1) in tasks:
            row = tasks.index((0.0, 32, 4, 1))
            rows["population_distance"][row], rows["population_distance_upper"][row] = 2.1, 2.1001
            rows["population_mean"][row], rows["hidden"][row] = 0.4504, 0.125

    solver.tamper = improve
    ds = run_all(*small()).squeeze(["activation", "V"])
    assert ds.d_population.values == pytest.approx([2, 2.1 - 0.5 * 0.4504], abs=1e-12)
    # A generator's proved bound holds only at its own λ, so the population fit's bound stands.
    assert ds.d_population_upper.values == pytest.approx([2.001, 1.876], abs=1e-12)
    assert ds.population_source.values.tolist() == [
        "population fit",
        "sample fit at lam=0, n=32, m=4, replicate=1",
    ]
    assert (ds.hidden_population.sel(lam=0.5) == 0.125).all()
    assert (ds.gap_nm == ds.d_nm - ds.d_population).all()
    assert ds.excess_risk.min() > 0


def test_narrower_generators_are_padded_with_idle_neurons(solver):
    ds = run_all(*small(width=[3, 2], objective="linear"))
    assert ds.d_nm.dims == (*CELL, "width", "objective", "n", "m", "replicate")
    assert "width" not in ds.rademacher_g.dims
    narrow = ds.sel(width=2, lam=0).squeeze()
    assert narrow.output_population.values.tolist() == [2, 2, 0, 2]
    assert narrow.hidden_population.values.tolist() == [[2, 2], [2, 2], [0, 0]]


def test_an_empty_store_has_every_variable(solver):
    study, law = small()
    empty, full = aggregate(study, law), run_all(study, law)
    assert dict(empty.sizes) == dict(full.sizes)
    assert set(empty.variables) == set(full.variables)
    assert empty.d_nm.isnull().all()


def test_a_sweep_held_open_survives_a_rerun(solver):
    study, law = small(bounds={"<b> é": {"target": "gap_n", "formula": 1}}, seed=2**64 - 1)
    run_all(study, law)
    write_sweep(Run.latest(study))
    with xr.open_dataset(study.sweep) as held:
        grown, _ = small(replicates=4)
        run_all(grown, law)
        write_sweep(Run.latest(grown))
        assert held.d_nm.count() == 12
        assert json.loads(held.attrs["config"])["seed"] == 2**64 - 1
        assert "<b> é" in held.claim
    assert open_sweep(study.sweep).d_nm.count() == 16
