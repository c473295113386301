from gapsweep.files import write_whole
from gapsweep.study.jobs import progress, worker
from tests.study.stand_in import planned_run, small


def test_progress_moves_within_a_population_s_batch_and_ends_at_all_fits(folder, monkeypatch):
    study, law = small(V=1, lam=0.1, n=8, replicates=2)
    run, seen = planned_run(study, law, workers=1), []

    def write(path, text):
        write_whole(path, text)
        seen.append((progress.stage(run), *progress.work_done(run, run.jobs)))

    monkeypatch.setattr(worker, "write_whole", write)
    monkeypatch.setattr("gapsweep.solvers.lightning.REPORT_SECONDS", 0)
    write_whole(run.log("plan"), "")
    for job in run.jobs:
        write_whole(run.log(job), "")
        worker.run_job(run, job)
    stages, shares, fits = zip(*seen, strict=True)
    assert len({share for stage, share, _ in seen if stage == "solving populations"}) > 5
    assert {"training", "measuring"} < set(stages)
    assert list(shares) == sorted(shares)
    assert (round(shares[-1], 6), fits[-1]) == (1, study.config.fits)
