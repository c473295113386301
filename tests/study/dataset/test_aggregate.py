import json

import numpy as np
import pytest
import xarray as xr

from gapsweep.study.dataset.aggregate import aggregate
from gapsweep.study.dataset.publish import open_sweep, write_sweep
from gapsweep.study.jobs.runs import Run
from tests.study.stand_in import offset_of, run_all, small, value_of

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


@pytest.mark.parametrize(("gap", "gain"), [(0.004, 0.01), (0.02, 0)])
def test_a_fit_must_beat_the_population_solve_by_its_frank_wolfe_gap(solver, gap, gain):
    def improve(kind, tasks, rows):
        if kind == "population":
            rows["lower"] -= 1
        if kind == "fit" and (0.0, 32, 4, 1) in tasks:
            row = tasks.index((0.0, 32, 4, 1))
            rows["population_distance"][row], rows["population_gap"][row] = 11.99, gap

    solver.tamper = improve
    ds = run_all(*small(objective="vanilla", lam=0))
    assert ds.d_population.item() == pytest.approx(12 - gain)
    assert ds.frank_wolfe_gap_population.item() == pytest.approx(gap if gain else 12e-9)
    assert ds.solver_error_population.item() == pytest.approx(1e-6 + (gap if gain else 0))


def test_a_fit_that_crosses_the_population_s_lower_limit_is_named_and_not_used(solver):
    def flatter(kind, tasks, rows):
        if kind == "fit" and (0.0, 32, 4, 1) in tasks:
            rows["population_distance"][tasks.index((0.0, 32, 4, 1))] = 1.9

    solver.tamper = flatter
    ds = run_all(*small(lam=0))
    assert (ds.d_population.item(), ds.d_population_lower.item()) == (2, 1.999)
    assert "sample fit at lam=0, n=32, m=4, replicate=1 crosses" in ds.attrs["failures"]


def test_narrower_generators_are_padded_with_idle_neurons(solver):
    ds = run_all(*small(width=[3, 2], objective="linear"))
    assert ds.d_nm.dims == (*CELL, "width", "objective", "n", "m", "replicate")
    assert "width" not in ds.rademacher_g.dims
    narrow = ds.sel(width=2, lam=0).squeeze()
    assert narrow.output_population.values.tolist() == [2, 2, 0, 2]
    assert narrow.hidden_population.values.tolist() == [[2, 2], [2, 2], [0, 0]]


def test_each_objective_has_its_own_numbers(solver):
    names = ["phi6/sqrt", "linear", "vanilla"]
    ds = run_all(*small(objective=names, activation=["sigmoid", "step"], data={"dim": 2}))
    assert all("objective" in array.dims for array in ds.data_vars.values() if "lam" in array.dims)
    assert "objective" not in ds.rademacher_dg_plus_sample.dims
    offset = xr.DataArray(list(map(offset_of, names)), dims="objective")
    for name, n, m, replicate in (
        ("", ds.n, ds.m, ds.replicate),
        ("_n", ds.n, 0, ds.replicate),
        ("_population", 0, 0, 0),
    ):
        value = value_of(ds.V, ds.lam, n, m, replicate) + offset
        assert abs(ds[f"d{name or '_nm'}"] - value).max(skipna=False) < 1e-12
        assert abs(ds[f"frank_wolfe_gap{name}"] * 1e9 - value * (offset > 0)).max(skipna=False) < 1e-12
    assert ds.deviation_z.notnull().any(["lam", "m", "replicate"]).squeeze("V").values.tolist() == 2 * [
        [False, True, False]
    ]
    assert ds.objective_equation.values.tolist() == ["(6) with φ = sqrt", "(7)", "(1)"]
    assert ds.objective_floor.values == pytest.approx([1 - 2**0.5, 0, -2 * np.log(2)])
    assert ds.supremum.values.tolist() == [["estimate", "proved", "proved"], ["estimate"] * 3]
    assert not {"information", "code_sample", "alternating_value"} & set(ds)


def test_a_loose_upper_bound_makes_the_supremum_an_estimate(solver):
    solver.tamper = lambda kind, tasks, rows: kind == "fit" and rows.update(upper=rows["upper"] + 0.5)
    assert run_all(*small()).supremum.values.tolist() == ["estimate"]


def test_the_error_of_alternating_adam_is_split_in_two(solver):
    ds = run_all(*small(trainer="alternating", alternating={"steps": 100}))
    gap = value_of(0, 0, ds.n, ds.m, ds.replicate)
    expected = {
        "alternating_value": ds.d_nm + 0.01,
        "alternating_loss": -ds.d_nm,
        "alternating_excess_risk": gap + 0.03,
        "optimisation_error": 0.01,
        "sampling_error": gap + 0.02,
    }
    for name, value in expected.items():
        assert ds[name].dims == ds.d_nm.dims
        assert abs(ds[name] - value).max(skipna=False) < 1e-12, name
    assert ds.output_alternating.dims == ds.output.dims


def test_only_infogan_has_information_and_code_sweeps(solver):
    codes = {"categorical": 3, "continuous": 1}
    ds = run_all(
        *small(objective=["vanilla", "infogan"], codes=codes, data={"dim": 2}, lam=0.5, width=[2, 3])
    )
    assert (ds.attrs["noise_dim"], json.loads(ds.attrs["codes"])) == (6, codes | {"sd": 0.25})
    assert ds.code.values.tolist() == ["categorical", "continuous 1"]
    np.testing.assert_array_equal(ds.code_level, [[0, 1, 2, np.nan, np.nan], [0, 0.25, 0.5, 0.75, 1]])
    assert ds.code_sample.dims[-4:] == ("code", "code_value", "sample", "coordinate")
    infogan = ds.sel(objective="infogan")
    assert (infogan.information == infogan.d_nm / 2).all()
    assert (infogan.information_population == 0.25).all()
    assert (infogan.code_sample.notnull() == ds.code_level.notnull()).all()
    assert infogan.data_code.isin([0, 1, 2]).all()
    assert infogan.auxiliary_output.notnull().all()
    assert ds.sizes["head"] == 4
    assert ds.generator_sample.notnull().all()
    for name in ("information", "information_n", "code_sample", "data_code", "auxiliary_hidden"):
        assert ds[name].sel(objective="vanilla").isnull().all()


def test_a_thousand_pixels_add_little_beyond_the_weights(solver, folder):
    np.save("images.npy", np.random.default_rng(0).random((300, 40, 25)))
    study, law = small(data={"file": "images.npy"}, replicates=1)
    ds = run_all(study, law)
    write_sweep(Run.latest(study))
    weights = sum(ds[name].nbytes for name in ("output", "output_n", "output_population"))
    assert study.sweep.stat().st_size < weights + 2e6


@pytest.mark.parametrize(
    "changes", [{}, {"objective": "infogan", "codes": {"categorical": 2}, "trainer": "alternating", "lam": 1}]
)
def test_an_empty_store_has_every_variable(solver, changes):
    study, law = small(**changes)
    empty, full = aggregate(study, law), run_all(study, law)
    assert set(empty.sizes.items()) ^ set(full.sizes.items()) <= {
        (dim, ds.sizes.get(dim)) for ds in (empty, full) for dim in ("auxiliary_neuron", "head_input")
    }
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
