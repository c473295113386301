"""The shipped profile on a real SLURM. `make test-slurm` starts one."""

import os
import re
import subprocess

import pytest

from tests.workflow.project import (
    ROOT,
    SMALL_BATCHES,
    TINY,
    Project,
    assert_same_numbers,
    documented,
    wait_until,
)

pytestmark = pytest.mark.slurm
with_gpus, plain = (
    pytest.mark.skipif(os.getenv("GAPSWEEP_TEST_SITE") != site, reason="run by `make test-slurm`")
    for site in ("gpus", "plain")
)
POLLING = ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
ANY_FITS_GAIN_FROM_A_GPU = "from gapsweep.study.sites import placement; placement.WORTH_A_CARD = 0"

# The first attempt at training waits after one batch, to be stopped.
SABOTAGE = """
import os, time
from pathlib import Path
with open("attempts", "a") as file:
    print(job, os.getenv("SLURM_JOB_ID", "local"), os.getenv("CUDA_VISIBLE_DEVICES", "none"), file=file)
first = Path("attempts").read_text().count(job) == 1
if first and job == "train-0001":
    from gapsweep.study.jobs.worker import Worker
    def save(self, tasks, rows, finished, real=Worker.save, job_id=os.environ["SLURM_JOB_ID"]):
        real(self, tasks, rows, finished)
        Path("cancel-me").write_text(job_id)
        time.sleep(600)
    Worker.save = save
"""
OUTGROW_MEMORY = """
if first and job == "measure-0001":
    ballast = b"x" * ((int(os.environ["SLURM_MEM_PER_NODE"]) + 100) * 2**20)
    time.sleep(600)
"""


def with_profile(project, **settings):
    """The command that runs the study with the shipped profile, in which these lines are filled in."""
    profile = (ROOT / "workflow/profiles/slurm/config.yaml").read_text()
    for key, value in settings.items():
        profile, count = re.subn(rf"# {key}: \S+", f"{key}: {value}", profile)
        assert count == 1
    (project.folder / "slurm").mkdir(exist_ok=True)
    (project.folder / "slurm/config.yaml").write_text(profile)
    return ["gapsweep", "run", "study.yaml", "--profile", "slurm", *POLLING]


def attempts_of(project):
    """For each job, the state, partition, memory, time limit and GPU of each attempt."""
    listing = [
        "squeue",
        "--all",
        "--noheader",
        "--states=all",
        "--Format=JobID,State,Partition,MinMemory,TimeLimit",
    ]
    rows = [line.split() for line in subprocess.check_output(listing, text=True).splitlines()]
    slurm, attempts = {job_id: details for job_id, *details in rows}, {}
    for job, job_id, gpu in map(str.split, (project.folder / "attempts").read_text().splitlines()):
        attempts.setdefault(job, []).append(slurm.get(job_id) and [*slurm[job_id], gpu])
    return attempts


@with_gpus
def test_a_study_survives_scancel_and_a_memory_kill_and_gives_the_local_numbers(tmp_path):
    own = {"data": {"sampler": "mine:two_bumps"}, "grid": TINY["grid"] | {"activation": "mine:bump"}}
    local, project = Project(tmp_path / "local", **own), Project(tmp_path / "cluster", **own)
    for place in (local, project):
        (place.folder / "mine.py").write_text(documented("python"))
    local.call("gapsweep", "run")
    project.patch_jobs(SMALL_BATCHES + SABOTAGE + OUTGROW_MEMORY, ANY_FITS_GAIN_FROM_A_GPU)
    with_profile(project, gpu_partition="gpu", gres="gpu:fake:1")
    command = ["snakemake", "--snakefile", ROOT / "Snakefile", "--configfile", "study.yaml"]
    command += ["--profile", "slurm", *POLLING]
    flag = project.folder / "cancel-me"
    with project.started(*command) as run:
        wait_until(lambda: flag.exists() and flag.read_text(), run)
        project.configure(seed=5, replicates=1)  # must not reach the jobs still to start
        subprocess.run(["scancel", flag.read_text()], check=True)
        output = run.communicate(timeout=900)[0]
        assert run.returncode == 0, output

    assert_same_numbers(project.sweep(), local.sweep())
    assert project.fits_trained() == 72
    assert "\r" not in output

    assert re.search("Using the CPU: PyTorch .* finds no GPU", output)
    attempts = attempts_of(project)
    assert attempts["aggregate"] == attempts["report"] == [None]
    assert [(state, partition) for state, partition, *_ in attempts["population-0001"]] == [
        ("COMPLETED", "cpu")
    ]
    assert [state for state, *_ in attempts["train-0001"]] == ["CANCELLED", "COMPLETED"]
    assert all(partition == "gpu" and gpu in "01" for _, partition, _, _, gpu in attempts["train-0001"])
    killed, retried = attempts["measure-0001"]
    assert killed[0] != retried[0] == "COMPLETED"
    assert retried[4] not in "01"
    assert int(retried[2].rstrip("M")) == 2 * int(killed[2].rstrip("M"))
    assert int(retried[3].split(":")[0]) == 2 * int(killed[3].split(":")[0])


@with_gpus
@pytest.mark.parametrize(
    ("device", "settings", "advice"),
    [
        ("cuda", {"gres": "gpu:other:1"}, "change gres"),
        ("cpu", {"slurm_partition": "nowhere"}, "change slurm_partition"),
        ("cpu", {"mem_mb": 100}, "raise mem_mb"),
    ],
)
def test_a_request_that_the_site_cannot_meet_stops_the_run_and_names_its_setting(
    tmp_path, device, settings, advice
):
    project = Project(tmp_path / "study", device=device)
    assert advice in project.call(*with_profile(project, **settings), status=1)
    assert not project.batches()


@plain
def test_a_site_without_gpus_with_a_short_partition_and_preemption(tmp_path):
    project = Project(tmp_path / "study", device="cuda")
    assert "set device: cpu" in project.call(*with_profile(project), status=1)
    project.configure()
    project.patch_jobs(SMALL_BATCHES + SABOTAGE, ANY_FITS_GAIN_FROM_A_GPU)
    flag = project.folder / "cancel-me"
    with project.started(*with_profile(project)) as run:
        wait_until(lambda: flag.exists() and flag.read_text(), run)
        subprocess.run(
            ["sbatch", "--partition=urgent", "--exclusive", "--wrap=true"], check=True, cwd=tmp_path
        )
        output = run.communicate(timeout=900)[0]
        assert run.returncode == 0, output
    assert "Every job runs on a CPU" in output
    assert project.sweep().gap_nm.notnull().all()
    first, last = attempts_of(project)["train-0001"]
    assert (first[0], last[0], last[3]) == ("PREEMPTED", "COMPLETED", "5:00")


@plain
def test_a_job_that_slurm_stops_is_explained_in_slurm_s_words(tmp_path):
    project = Project(tmp_path / "study")
    project.patch_jobs(
        'import os\nif "SLURM_JOB_ID" in os.environ: os.system("scancel $SLURM_JOB_ID; sleep 60")'
    )
    output = project.call(*with_profile(project), "--retries", "0", status=1)
    assert re.search(r"Job population-0001.*slurm_logs.* ends with: slurmstepd.*CANCELLED", output)


@plain
def test_the_documented_networks_give_the_local_numbers(tmp_path):
    local, project = Project(tmp_path / "local"), Project(tmp_path / "cluster")
    for place in (local, project):
        place.use_documented_networks()
    local.call("gapsweep", "run")
    project.call(*with_profile(project))
    assert project.sweep().held_out_gap.notnull().all()
    assert project.sweep().equals(local.sweep())
