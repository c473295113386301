"""More effort or a finer precision carries on what is unresolved, with the real solver."""

import numpy as np
import pytest
import xarray as xr

from gapsweep.solvers.gaps import precision
from gapsweep.study.jobs import worker
from gapsweep.study.store.standing import Standing
from gapsweep.study.store.survey import survey
from gapsweep.study.store.work import Series
from gapsweep.study.summary import check_lines, unresolved_lines
from tests.study.stand_in import run_all, small

# At λ = 4 the generator collapses, and the gap is exact.
RAMP = {"activation": "ramp", "lam": [0.1, 4], "n": 4096, "m": 64, "width": 4, "replicates": 3}
LOOSE = RAMP | {"precision": 1}


def test_refining_carries_on_only_the_imprecise_cells_and_worsens_nothing(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(precision, "TARGET_MARGIN", 1e3)
        before = run_all(*small(**LOOSE))
    assert (before.solver_work == 1).all()
    strict, law = small(**RAMP, precision=1e-4, effort=2)
    assert "of which 0 are still to train, and up to 6 get more work" in " ".join(check_lines(strict, 1))
    after = run_all(strict, law)
    xr.testing.assert_equal(after.drop_sel(lam=0.1), before.drop_sel(lam=0.1))
    assert (after.solver_work.sel(lam=0.1) > 1).all()
    for name in ("d_population", "d_nm", "d_n"):
        assert (after[name] <= before[name] + 1e-12).all()
    assert (after.d_nm < before.d_nm - 1e-6).any()
    assert survey(strict).complete
    # Going back computes nothing, and keeps the better fits.
    assert survey(small(**LOOSE)[0]).complete
    xr.testing.assert_equal(run_all(*small(**LOOSE)).d_nm, after.d_nm)


@pytest.mark.slow
def test_a_run_that_is_killed_between_passes_ends_as_if_it_had_not_been(folder, monkeypatch):
    settings = RAMP | {"lam": 0.1, "precision": 0.003}
    expected, real = run_all(*small(**settings, name="whole")), worker.Worker.save

    def save(self, tasks, rows, finished):
        real(self, tasks, rows, finished)
        if not finished.all():
            raise SystemExit(143)

    with monkeypatch.context() as patch:
        patch.setattr(worker.Worker, "save", save)
        with pytest.raises(SystemExit):
            run_all(*small(**settings))
    xr.testing.assert_equal(run_all(*small(**settings)), expected)


@pytest.mark.parametrize(
    ("fit", "population", "limit", "advice"),
    [
        ({"value": 1e-7}, {}, "tiny gap", "no setting resolves"),
        ({"rule_error": 2e-4}, {}, "quadrature", "limited by quadrature"),
        ({"unfinished": 2e-4, "work": 1, "precision": 1}, {}, "precision", "halve it"),
        ({}, {"unfinished": 2e-4}, "population", "the population's fit; try effort: 4 (about"),
        ({"unfinished": 3e-4}, {}, "fits", "the fits; try effort: 9 (about"),
        ({"unfinished": 5e-5}, {}, "", "Every gap is resolved, in 2 cells."),
    ],
)
def test_each_unresolved_cell_names_what_limits_it(solver, fit, population, limit, advice):
    def tamper(kind, tasks, rows):
        if kind in ("fit", "population"):
            plain = {"value": 1.001e-3 * (kind == "fit"), "error": 1, "unfinished": 1e-8, "rule_error": 0}
            plain |= {
                "work": 4,
                "budget": 4,
                "precision": 0.1,
                "lower": -1,
                "population_distance": 1,
                "upper": 2,
            }
            plain |= {"population_distance_upper": 2} | (fit if kind == "fit" else population)
            rows |= {key: np.full(len(tasks), value, float) for key, value in plain.items()}
            rows |= {
                "search_values": rows["value"][:, None].repeat(3, 1),
                "baseline": np.zeros((len(tasks), 3)),
            }

    solver.tamper = tamper
    study, law = small(lam=0, n=8, precision=fit.get("precision", 0.1))
    ds = run_all(study, law)
    assert ds.limited_by.item() == ds.limited_by_n.item() == limit
    assert advice in "\n".join(unresolved_lines(ds))


def test_more_effort_reaches_a_population_that_met_its_own_target_and_still_limits_a_cell():
    study = small(lam=0.1, n=10**6, effort=2)[0]
    plain = {"value": 0, "error": 1e-5, "unfinished": 1e-5, "rule_error": 0, "work": 1, "budget": 1}
    population = {key: np.full((1, 1, 1, 1), value) for key, value in (plain | {"data_variance": 1}).items()}
    fits = {"value": np.full((1, 1, 2, 3), 5e-5), "error": np.zeros((1, 1, 2, 3))}
    assert Standing(study, Series("fit", "sigmoid", 2), population, fits).populations_to_do.all()
    population["budget"] += 1
    assert not Standing(study, Series("fit", "sigmoid", 2), population, fits).populations_to_do.any()
