import json

import numpy as np
import pytest

from gapsweep.errors import InputError
from gapsweep.study.dataset.aggregate import aggregate
from gapsweep.study.jobs import worker
from gapsweep.study.store.survey import survey
from gapsweep.study.summary import status_lines
from tests.study.stand_in import BATCH, planned_run, run_all, small


def test_a_killed_job_resumes_from_its_last_batch(solver):
    study, law = small()
    run = planned_run(study, law, workers=1)
    population, train = "population-0001-sigmoid-V2", "train-0001-sigmoid-V2"
    worker.run_job(run, population)
    solver.take()

    def die_in_third_batch(kind, tasks, rows):
        if len(solver.solved) == 2 * BATCH:
            raise SystemExit(143)

    solver.tamper = die_in_third_batch
    with pytest.raises(SystemExit):
        worker.run_job(run, train)
    assert not run.done(train).exists()
    first = solver.take()
    solver.tamper = lambda *_: None
    worker.run_job(run, train)
    second = solver.take()
    assert len(first) == 2 * BATCH
    assert len(first + second) == len({*first, *second}) == study.config.fits


def raising(kind, tasks, rows):
    if kind == "fit" and (0.5, 8, 4, 1) in tasks:
        raise ZeroDivisionError("singular")


def not_finite(kind, tasks, rows):
    if kind == "fit" and (0.5, 8, 4, 1) in tasks:
        rows["hidden"][tasks.index((0.5, 8, 4, 1)), 3, 0] = np.inf


@pytest.mark.parametrize(
    ("fault", "reason"), [(raising, "ZeroDivisionError: singular"), (not_finite, "the result was not finite")]
)
def test_a_failing_fit_is_named_and_costs_no_other(solver, fault, reason):
    study, law = small()
    solver.tamper = fault
    ds = run_all(study, law)
    sentence = f"1 of the fits at sigmoid, V=2, width=8, lam=0.5, n=8, m=4 failed: {reason}."
    assert json.loads(ds.attrs["failures"]) == [sentence]
    assert sentence in status_lines(study)
    assert ds.d_nm.sel(lam=0.5, n=8, replicate=1).isnull().all()
    assert ds.d_nm.count() + ds.d_n.count() == study.config.fits - 1

    solver.take()
    solver.tamper = lambda *_: None
    assert json.loads(run_all(study, law).attrs["failures"]) == []
    assert solver.take() == [("fit", "sigmoid", 2, 8, "linear", 0.5, 8, 4, 1)]


def test_a_failing_population_costs_only_its_lambda(solver):
    def fail(kind, tasks, rows):
        if kind == "population" and any(task.lam for task in tasks):
            raise RuntimeError("no descent")

    solver.tamper = fail
    ds = run_all(*small())
    assert ds.gap_nm.sel(lam=0).notnull().all()
    assert ds.d_nm.sel(lam=0.5).isnull().all()
    assert "population fits at sigmoid, V=2, width=8, lam=0.5 failed: RuntimeError" in ds.attrs["failures"]


@pytest.mark.parametrize("error", [RuntimeError("CUDA error: lost"), OSError(28, "full")])
def test_a_fault_of_the_machine_fails_the_job_so_that_it_is_retried(solver, error):
    def fail(*_):
        raise error

    solver.tamper = fail
    with pytest.raises(type(error)):
        run_all(*small())


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("CUDA out of memory")])
def test_a_cell_without_memory_fails_its_job_only_after_the_others(solver, error):
    def fail(kind, tasks, rows):
        if kind == "fit" and any(task[:3] == (0, 8, 0) for task in tasks):
            raise error

    solver.tamper = fail
    study, law = small()
    with pytest.raises(MemoryError):
        run_all(study, law)
    assert survey(study).count("fit") == (21, 24)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-9] + b"\x07" + b[-8:]])
def test_a_damaged_file_is_named_and_retrained(solver, damage):
    study, law = small()
    before = run_all(study, law)
    solver.take()
    victim = min(study.store.glob("*/fit/*.nc"))
    victim.write_bytes(damage(victim.read_bytes()))
    assert survey(study).damaged == [victim]
    assert any(str(victim) in line for line in status_lines(study))
    assert run_all(study, law).equals(before)
    assert len(solver.take()) == BATCH


def test_of_two_results_for_one_task_the_first_stays(solver):
    study, law = small()
    late = planned_run(study, law)
    before = run_all(study, law)
    solver.tamper = lambda kind, tasks, rows: rows.update({key: rows[key] + 1 for key in rows})
    for job in late.jobs:
        worker.run_job(late, job)
    assert aggregate(study, law).equals(before)


def test_a_queued_job_is_not_disturbed_by_a_changed_data_file(solver, folder):
    (folder / "table.csv").write_text("x\n1\n2\n4\n")
    study, law = small(data={"file": "table.csv"})
    run = planned_run(study, law)
    (folder / "table.csv").unlink()
    assert worker.Worker(
        run, "train-0001", "cpu", worker.Attempts()
    ).study.law.points.ravel() == pytest.approx([0, 1 / 3, 1])


def test_a_job_planned_by_other_numerics_refuses_to_run(solver, monkeypatch):
    run = planned_run(*small())
    monkeypatch.setattr(worker, "NUMERICS_VERSION", -1)
    with pytest.raises(InputError, match="numerics changed"):
        worker.run_job(run, "population-0001")
