"""Whatever stops a run, the same command ends with the numbers of an undisturbed one."""

import os
import random
import signal
import subprocess
import time

import pytest

from tests.workflow.project import SMALL_BATCHES, Project, assert_same_numbers, wait_until

pytestmark = pytest.mark.slow
RUN = ("gapsweep", "run", "study.yaml", "--cores", "2")


def test_sigkill_at_ten_moments(undisturbed, tmp_path):
    project, rng = Project(tmp_path), random.Random(0)
    project.patch_jobs(SMALL_BATCHES)
    # Each moment is a seeded delay after an event, so that they cover every stage on any machine.
    moments = [
        ("runs/*/study.json", 0.1),
        ("runs/*/logs/population-*", 2),
        ("store/*/*/population/*.nc", 0.1),
        ("store/*/*/fit/*.nc", 0.1),
        ("store/*/*/fit/*.nc", 0.1),
        ("runs/*/done/train-*", 0.1),
        ("runs/*/logs/aggregate.log", 1),
        ("sweep.nc", 0.02),
        ("runs/*/logs/report.log", 1),
        ("../../reports/study/figures/*", 0.01),
    ]

    def stamps(pattern):
        return {
            (path, path.stat().st_ino) for path in project.results.glob(pattern) if path.suffix != ".partial"
        }

    for pattern, most_delay in moments:
        seen = stamps(pattern)
        with project.started(*RUN) as process:
            wait_until(lambda pattern=pattern, seen=seen: stamps(pattern) - seen, process)
            time.sleep(rng.uniform(0, most_delay))
            assert process.poll() is None
    project.call(*RUN)
    assert_same_numbers(project.sweep(), undisturbed.sweep())
    assert project.fits_trained() == 72
    assert project.page.exists()


FULL_DISK = """
set -e
mkdir disk; mount -t tmpfs -o size=32m tmpfs disk; cp study.yaml disk; cd disk
"$@" & run=$!
until ls results/study/store/*/*/fit/*.nc > /dev/null 2>&1; do kill -0 $run; sleep 0.02; done
cat /dev/zero > ballast 2> /dev/null || true
if wait $run; then exit 9; fi
rm ballast
"$@"
cp -r results ..
"""


def test_a_full_disk(undisturbed, tmp_path):
    unshare = ["unshare", "--mount", "--map-root-user"]
    if subprocess.run(["env", *unshare, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace for a small disk")
    project = Project(tmp_path)
    project.patch_jobs(SMALL_BATCHES)
    output = project.call(*unshare, "bash", "-c", FULL_DISK, "bash", *RUN)
    assert "No space left on device" in output
    assert_same_numbers(project.sweep(), undisturbed.sweep())
    assert project.fits_trained() == 72


def test_a_second_run_is_turned_away(undisturbed, tmp_path):
    project = Project(tmp_path)
    project.patch_jobs("import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)")
    with project.started(*RUN) as first:
        wait_until(lambda: project.latest("logs/*"), first)
        assert "already running" in project.call(*RUN, status=1)
        assert "study: running" in project.call("gapsweep", "status")
        (tmp_path / "study.yaml").write_text("not: [a study")
        (tmp_path / "go").touch()
        output = first.communicate()[0]
        assert first.returncode == 0, output
    assert_same_numbers(project.sweep(), undisturbed.sweep())
    assert project.fits_trained() == 72


FAILING_CELL = """
from gapsweep.study.jobs import compute
import os
def solve(kind, setting, populations, tasks, *rest, real=compute.solve):
    if kind == "fit" and any(task[:3] == (1, 16, 64) and task.replicate == 4 for task in tasks):
        raise ArithmeticError("planted")
    if kind in ("fit", "noise") and any(task[:3] in ((0.1, 16, 0), (0, 0, 16)) for task in tasks):
        os.abort()
    real(kind, setting, populations, tasks, *rest)
compute.solve = solve
"""


def test_a_failing_cell_and_a_crashing_one_are_named_and_the_rest_is_reported(undisturbed, tmp_path):
    project = undisturbed.copy(tmp_path / "copy")
    project.configure(replicates=5)
    project.patch_jobs(FAILING_CELL)
    told = [project.call(*RUN, status=1), project.call("gapsweep", "status"), project.page.read_text()]
    for text in told:
        assert "lam=1, n=16, m=64 failed: ArithmeticError: planted" in text
        assert "lam=0.1, n=16 failed: the process died (Aborted)" in text
    assert project.fits_trained() == 88
    ds = project.sweep()
    assert [ds[name].isnull().sum() for name in ("d_nm", "d_n", "rademacher_g_sample", "deviation_z")] == [
        1,
        1,
        1,
        0,
    ]


@pytest.mark.parametrize("step", ["aggregate", "report"])
def test_ctrl_c_leaves_the_last_good_outputs(undisturbed, tmp_path, step):
    project = undisturbed.copy(tmp_path / "copy")
    project.configure(delta=0.1)
    project.patch_jobs(f"if job == {step!r}: open('waiting', 'w').close(); import time; time.sleep(600)")
    with project.started(*RUN) as process:
        wait_until((project.folder / "waiting").exists, process)
        os.killpg(process.pid, signal.SIGINT)
        process.communicate(timeout=60)
    assert project.sweep().d_nm.equals(undisturbed.sweep().d_nm)
    for path in undisturbed.page.parent.rglob("*.*"):
        assert (project.folder / path.relative_to(undisturbed.folder)).read_bytes() == path.read_bytes()
