import errno
import fcntl
import os
import subprocess

import pytest

from gapsweep.study.jobs import lock
from gapsweep.study.jobs.planner import plan
from gapsweep.study.sites.site import Site, local_gpus
from gapsweep.study.sites.slurm import COMMANDS, Cluster, minutes_of
from gapsweep.study.store.survey import survey
from tests.study.stand_in import small


def jobs_at(site, **changes):
    study = small(**{"device": "auto"} | changes)[0]
    return [job for job, _ in plan(study, survey(study).missing, site)]


@pytest.fixture
def command(folder, monkeypatch):
    """Puts a shell script on the path."""

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GAPSWEEP_PATH", os.environ["PATH"])
    return install


def test_only_large_batches_of_fits_get_a_gpu_and_memory_for_its_context():
    cluster = Site(50, gpus=50)
    assert not any(job.gpu for job in jobs_at(cluster, replicates=16))
    large = jobs_at(cluster, replicates=20_000)
    assert {job.rule for job in large if job.gpu} == {"train"}
    assert min(job.memory_mb for job in large if job.gpu) > 2100 + 3 * 1074  # and three copies of a GiB
    assert not any(job.gpu for job in jobs_at(Site(50), replicates=20_000))
    assert all(job.gpu for job in jobs_at(Site(2), device="cuda"))


def test_a_workstation_s_cores_work_beside_its_card():
    jobs = jobs_at(Site(16, gpus=1), replicates=20_000, V=[1, 1.5, 2, 3, 4, 5])
    assert {job.gpu for job in jobs if job.rule == "train"} == {True, False}


def test_a_time_limit_cuts_the_jobs():
    free, limited = (jobs_at(Site(2, most_minutes=limit), replicates=100_000) for limit in (None, 20))
    assert max(job.seconds for job in free) > 600
    assert max(job.seconds for job in limited) < 301


def test_time_limits_are_read():
    assert list(map(minutes_of, ("5:00", "1:00:00", "2-03:04:00", "infinite"))) == [5, 60, 3064, None]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ("gpu:1", 0, "")),
        ({"gres": "gpu:1g.5gb:1"}, ("gpu:1g.5gb:1", 0, "")),
        ({"gpu_model": "a100"}, ("", 1, "a100")),
    ],
)
def test_only_a_gpu_job_asks_for_one(settings, expected):
    assert tuple(Cluster(settings).gpu_request(True).values()) == expected
    assert not any(Cluster(settings).gpu_request(False).values())


@pytest.mark.parametrize(
    ("visible", "count"), [(None, 2), ("1", 1), ("", 0), ("-1", 0), ("GPU-8f-3a,GPU-11", 2)]
)
def test_local_gpus_are_counted(command, monkeypatch, visible, count):
    command("nvidia-smi", "echo 'GPU 0: A (UUID: a)'; echo 'GPU 1: B (UUID: b)'")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert local_gpus() == count


def test_a_full_queue_is_waited_for(command):
    command("sleep", "true")
    command(
        "sbatch",
        "echo >> tries; [ $(wc -l < tries) = 3 ] && exec echo 17; echo QOSMaxSubmitJobPerUserLimit >&2; "
        "false",
    )
    assert subprocess.check_output([COMMANDS / "sbatch", "--wrap=true"], text=True) == "17\n"


def test_hidden_partitions_and_other_clusters_are_polled(command, monkeypatch):
    command("squeue", 'echo "$@"')
    monkeypatch.setenv("GAPSWEEP_CLUSTERS", "far")
    assert subprocess.check_output([COMMANDS / "squeue", "-h"], text=True) == "--all --clusters=far -h\n"


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_file_system_without_locks_never_refuses_a_run(folder, monkeypatch, code):
    def flock(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr(fcntl, "flock", flock)
    study = small()[0]
    with lock.acquire(study), lock.acquire(study):
        assert not lock.is_running(study)
