"""The shipped profile on a real SLURM. `make test-slurm` starts one."""

import os
import subprocess

import pytest

from tests.workflow.project import ROOT, TINY, Project, assert_same_numbers, documented, wait_until

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif("GAPSWEEP_TEST_SLURM" not in os.environ, reason="run by `make test-slurm`"),
]

# The first attempt at training waits after one batch, to be cancelled.
# The first at measuring outgrows its memory.
SABOTAGE = """
import os, time
from pathlib import Path
with open("attempts", "a") as file:
    print(job, os.getenv("SLURM_JOB_ID", "local"), os.getenv("CUDA_VISIBLE_DEVICES", "none"), file=file)
first = Path("attempts").read_text().count(job) == 1
if first and job == "measure-0001":
    ballast = b"x" * ((int(os.environ["SLURM_MEM_PER_NODE"]) + 100) * 2**20)
    time.sleep(600)
if first and job == "train-0001":
    from gapsweep.study.jobs.worker import Worker
    def save(self, tasks, rows, finished, real=Worker.save, job_id=os.environ["SLURM_JOB_ID"]):
        real(self, tasks, rows, finished)
        Path("cancel-me").write_text(job_id)
        time.sleep(600)
    Worker.save = save
"""


def test_a_study_survives_scancel_and_a_memory_kill_and_gives_the_local_numbers(tmp_path):
    own = {"data": {"sampler": "mine:two_bumps"}, "grid": TINY["grid"] | {"activation": "mine:bump"}}
    local, project = Project(tmp_path / "local", **own), Project(tmp_path / "cluster", **own)
    for place in (local, project):
        (place.folder / "mine.py").write_text(documented("python"))
    local.call("gapsweep", "run")
    project.patch_jobs(SABOTAGE)
    command = ["snakemake", "--snakefile", ROOT / "Snakefile", "--configfile", "study.yaml"]
    command += ["--profile", ROOT / "workflow/profiles/slurm"]
    command += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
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

    listing = ["squeue", "--noheader", "--states=all", "--Format=JobID,State,Partition,MinMemory,TimeLimit"]
    rows = [line.split() for line in subprocess.check_output(listing, text=True).splitlines()]
    slurm = {job_id: details for job_id, *details in rows}
    attempts = {}
    for job, job_id, gpu in map(str.split, (project.folder / "attempts").read_text().splitlines()):
        attempts.setdefault(job, []).append(slurm.get(job_id))
        assert gpu in ("0", "1") or job_id == "local"
    assert attempts["aggregate"] == attempts["report"] == [None]
    assert [state for state, *_ in attempts["population-0001"]] == ["COMPLETED"]
    assert [state for state, *_ in attempts["train-0001"]] == ["CANCELLED", "COMPLETED"]
    killed, retried = attempts["measure-0001"]
    assert killed[0] != retried[0] == "COMPLETED"
    assert retried[1] == "gpu"
    assert int(retried[2].rstrip("M")) == 2 * int(killed[2].rstrip("M"))
    assert int(retried[3].split(":")[0]) == 2 * int(killed[3].split(":")[0])
