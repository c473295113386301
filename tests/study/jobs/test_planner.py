import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapsweep.study.jobs.planner import plan
from gapsweep.study.sites.site import Site
from gapsweep.study.store.survey import survey
from gapsweep.study.store.work import KINDS, TaskGrid, series_of
from tests.study.stand_in import small

sizes = st.lists(st.integers(1, 10**5), min_size=1, max_size=3)


def wanted(study, keep=np.ones):
    config = study.config
    return {s: keep(TaskGrid(config, kind).shape) > 0.5 for kind in KINDS for s in series_of(config, kind)}


@settings(max_examples=40)
@given(
    sizes, sizes, st.integers(1, 40), st.integers(1, 9), st.none() | st.floats(0.01, 10), st.integers(0, 99)
)
def test_each_missing_task_is_in_one_job_after_its_population(n, m, replicates, workers, minutes, seed):
    study, _ = small(
        n=n, m=m, replicates=replicates, job_minutes=minutes, activation=["ramp", "tanh"], V=[1, 2]
    )
    missing = wanted(study, np.random.default_rng(seed).random)
    planned = plan(study, missing, Site(workers))
    counts = {series: np.zeros(mask.shape, int) for series, mask in missing.items()}
    solver_of = {p.series: job.name for job, pieces in planned for p in pieces if job.rule == "population"}
    for job, pieces in planned:
        for piece in pieces:
            on_grid, places = TaskGrid(study.config, piece.series.kind).locate(piece.tasks)
            assert on_grid.all()
            np.add.at(counts[piece.series].reshape(-1), places, 1)
            if piece.series.kind in ("fit", "generator") and piece.series.population in solver_of:
                assert solver_of[piece.series.population] in job.needs
    assert all((counts[series] == mask).all() for series, mask in missing.items())


def test_a_million_fits_are_hundreds_of_even_jobs():
    study, _ = small(activation=["sigmoid", "ramp"], n=[64, 256, 1024, 4096, 16384], replicates=25_000)
    assert study.config.fits == 10**6
    jobs = [job for job, _ in plan(study, wanted(study), Site(50))]
    seconds = [job.seconds for job in jobs if job.rule == "train"]
    assert 100 <= len(jobs) < 1000
    assert max(seconds) < 1.01 * min(seconds)


def test_jobs_take_the_size_asked_for():
    study, _ = small(replicates=2000, job_minutes=0.25)
    seconds = [job.seconds for job, _ in plan(study, wanted(study), Site(2)) if job.rule == "train"]
    assert 12 < min(seconds) <= max(seconds) < 16


@pytest.mark.parametrize(("replicates", "jobs"), [(1, 1), (1000, 2), (20_000, 8)])
def test_two_cores_start_further_rounds_of_jobs_only_for_long_work(replicates, jobs):
    study, _ = small(replicates=replicates)
    assert sum(job.rule == "train" for job, _ in plan(study, wanted(study), Site(2))) == jobs


def test_a_long_study_ends_with_short_jobs():
    study, _ = small(replicates=2000, n=[10**5])
    last = [job.seconds for job, _ in plan(study, wanted(study), Site(2)) if job.rule == "measure"]
    assert max(last) < sum(last) / 10


def test_memory_follows_the_largest_sample():
    def memory(n):
        study, _ = small(n=n)
        return max(job.memory_mb for job, _ in plan(study, wanted(study), Site(1)))

    assert memory(10**8) > memory(10) + 8 * 10**8 / 10**6


def test_many_classes_ask_for_more_time_and_memory():
    def largest(classes):
        study, _ = small(m=10**6, objective="infogan", codes={"categorical": classes})
        jobs = [job for job, _ in plan(study, wanted(study), Site(1)) if job.rule == "population"]
        return jobs[0].seconds, max(job.memory_mb for job, _ in plan(study, wanted(study), Site(1)))

    (few_seconds, few_mb), (many_seconds, many_mb) = largest(2), largest(32)
    assert many_seconds > 10 * few_seconds
    assert many_mb > few_mb + 30 * 8 * 10**6 / 10**6


def test_no_ordinary_task_waits_behind_a_huge_sample():
    study, _ = small(n=[10, 10**8], V=[1, 2])
    for _, pieces in plan(study, wanted(study), Site(1)):
        huge = np.concatenate([piece.tasks[:, 1] for piece in pieces]) > 10
        assert huge.tolist() == sorted(huge)


def test_long_population_fits_get_jobs_of_their_own_and_the_fits_wait_for_all():
    study = small(data={"distribution": "beta", "dim": 8}, lam=[0, 0.1, 0.5])[0]
    jobs = [job for job, _ in plan(study, survey(study).missing, Site(16))]
    populations = [job.name for job in jobs if job.rule == "population"]
    assert len(populations) == 3
    assert all(job.needs == populations for job in jobs if job.rule == "train")


@pytest.mark.parametrize(("workers", "count"), [(1, 1), (16, 3)])
def test_short_population_fits_part_only_for_spare_cores(workers, count):
    study = small(activation="ramp", lam=[0, 0.1, 0.5])[0]
    jobs = [job for job, _ in plan(study, survey(study).missing, Site(workers))]
    assert sum(job.rule == "population" for job in jobs) == count
