"""The workflow as its users drive it."""

import os
import shutil
import time

import pytest

from tests.study.test_formats import old_sweep
from tests.workflow.project import ROOT, TINY, Project, assert_same_numbers, documented

pytestmark = pytest.mark.slow


def test_a_finished_study_is_left_alone(undisturbed, tmp_path):
    project = undisturbed.copy(tmp_path / "moved")
    written = project.page.stat().st_mtime_ns
    for flags in ((), ("--cores", "1")):
        assert "up to date: reports/study/index.html" in project.call("gapsweep", "run", *flags)
    assert project.page.stat().st_mtime_ns == written
    assert "fits: 72 of 72 stored" in project.call("gapsweep", "status")
    assert project.fits_trained() == 72


def test_a_dry_run_names_its_jobs_and_writes_nothing(tmp_path):
    project = Project(tmp_path)
    output = project.call("gapsweep", "run", "--dry-run")
    assert "train-0001-sigmoid-V1" in output
    assert all(
        f"rule {rule}:" in output
        for rule in ("plan", "population", "train", "measure", "aggregate", "report")
    )
    assert {path.name for path in tmp_path.iterdir()} == {"study.yaml", ".snakemake"}


def test_every_job_leaves_a_log_and_a_benchmark_and_every_batch_its_curve(undisturbed):
    jobs = [path.stem for path in undisturbed.latest("logs/*")]
    assert {job.split("-")[0] for job in jobs} == {
        "plan",
        "population",
        "train",
        "measure",
        "aggregate",
        "report",
    }
    assert [path.stem for path in undisturbed.latest("benchmarks/*")] == jobs
    assert len(undisturbed.latest("training/sigmoid-V1/fit-*/search-1/*/metrics.csv")) == len(
        undisturbed.batches("fit")
    )
    assert not list(undisturbed.results.rglob("*.ckpt"))


def test_a_new_bound_only_aggregates_and_reports(undisturbed, tmp_path):
    project = undisturbed.copy(tmp_path / "copy")
    batches = project.batches()
    project.configure(
        delta=0.1, constants={"C": 3}, bounds={"mine": {"target": "gap_n", "formula": "0.01 / n"}}
    )
    assert "Building DAG" not in project.call("gapsweep", "run")
    assert [log.stem for log in project.latest("logs/*")] == ["aggregate", "plan", "report"]
    assert project.batches() == batches
    assert "mine" in project.sweep().claim


def test_bare_snakemake_grows_a_study_and_repairs_it(undisturbed, tmp_path):
    project = undisturbed.copy(tmp_path / "copy")
    project.configure(replicates=5)
    damaged = min(project.batches("data"))
    damaged.write_bytes(damaged.read_bytes()[:100])
    snakemake = ("snakemake", "--snakefile", ROOT / "Snakefile", "--configfile", "study.yaml", "--cores", "2")
    assert f"{damaged.name} is damaged" in project.call(*snakemake)
    assert project.fits_trained() == 90
    before, after = undisturbed.sweep(), project.sweep().isel(replicate=slice(4))
    assert after.d_nm.equals(before.d_nm)
    assert after.deviation_x.notnull().all()

    project.call(*snakemake, "--report", "all.html")
    caption = max(project.page.parent.glob("figures/*.rst"))
    assert caption.with_suffix(".pdf").name in (project.folder / "all.html").read_text()


def test_the_report_is_drawn_from_a_sweep_alone_or_from_part_of_a_study(undisturbed, tmp_path):
    alone = Project(tmp_path / "alone")
    sweep = undisturbed.results / "sweep.nc"
    cell = alone.call("gapsweep", "report", sweep, "--select", "lam=0.1", "m=16").strip().splitlines()[-1]
    assert (alone.folder / cell).read_bytes().startswith(b"%PDF")
    assert "0.7" in alone.call("gapsweep", "report", sweep, "--select", "lam=0.7", status=1)

    part = undisturbed.copy(tmp_path / "part")
    part.configure(grid=TINY["grid"] | {"n": [16, 64, 256, 777]})
    assert "reports/study/index.html" in part.call("gapsweep", "report")
    assert "777" in part.page.read_text()
    assert part.fits_trained() == 72


def test_the_examples_of_extending_md_run_as_written(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "study.yaml").write_text(documented("yaml"))
    (tmp_path / "mine.py").write_text(documented("python"))
    project.call("gapsweep", "run")
    ds = project.sweep()
    for value in ("d_population", "d_nm", "d_n"):
        assert ((ds[f"{value}_lower"] <= ds[value]) & (ds[value] <= ds[f"{value}_upper"])).all()
    assert (ds.distance_population >= ds.objective_floor).all()
    assert not (ds.verdict.where(ds.claim_source == "ours") == "violated").any()
    assert (ds.bound_ratio.sel(claim="mine") > 1).all()
    assert "exponential loss" in project.page.read_text()


def test_a_new_seed_keeps_the_earlier_results(undisturbed, tmp_path):
    project = undisturbed.copy(tmp_path / "copy")
    project.configure(seed=1)
    project.patch_jobs("if job != 'plan': import os; os.write(2, b'stopped by the test'); os._exit(3)")
    output = project.call("gapsweep", "run", status=1)
    assert "population-0001" in output
    assert "stopped by the test" in output
    assert not (project.results / "sweep.nc").exists()
    [kept] = project.results.glob("earlier/*/sweep.nc")
    assert str(kept.parent.relative_to(project.folder)) in output
    assert not list(project.page.parent.rglob("*.*"))
    assert (kept.parent / "tables/all.tex").exists()
    assert kept.read_bytes() == (undisturbed.results / "sweep.nc").read_bytes()

    del project.env["PYTHONPATH"]
    project.configure()
    project.call("gapsweep", "run")
    assert project.fits_trained() == 72
    assert_same_numbers(project.sweep(), undisturbed.sweep())


def test_a_rerun_keeps_the_user_s_files_and_drops_its_own_stale_ones(undisturbed, tmp_path):
    project = undisturbed.copy(tmp_path / "copy")
    mine, users_table = (
        project.page.parent / name for name in ("figures/mine.pdf", "tables/claims-user.tex")
    )
    mine.write_text("mine")
    project.configure(bounds={"mine": {"target": "gap_n", "formula": "1"}})
    project.call("gapsweep", "run")
    assert users_table.exists()
    project.configure()
    assert "retrains nothing" in project.call("gapsweep", "run", "--forceall")
    assert (mine.read_text(), users_table.exists(), project.fits_trained()) == ("mine", False, 72)


def test_a_copy_with_times_ahead_is_judged_by_its_content(undisturbed, tmp_path):
    project = undisturbed.copy(tmp_path / "copy")
    shutil.rmtree(project.folder / ".snakemake")
    for path in project.folder.rglob("*"):
        os.utime(path, (time.time() + 3600,) * 2)
    project.configure(delta=0.2)
    project.call("gapsweep", "run")
    assert project.sweep().attrs["delta"] == 0.2
    figure = min(project.page.parent.glob("figures/*.pdf"))
    figure.unlink()
    assert "up to date" not in project.call("gapsweep", "run")
    assert figure.exists()


def test_a_smaller_study_under_the_same_name_keeps_the_earlier_outputs(undisturbed, tmp_path):
    project = undisturbed.copy(tmp_path / "copy")
    project.configure(grid=TINY["grid"] | {"lam": 1})
    assert "The earlier results are kept in" in project.call("gapsweep", "run")
    [kept] = project.results.glob("earlier/*")
    assert (kept / "index.html").read_bytes() == undisturbed.page.read_bytes()
    assert "held another study's report" in project.call(
        "gapsweep", "report", old_sweep(tmp_path), "-o", "reports/study"
    )
