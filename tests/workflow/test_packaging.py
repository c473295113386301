"""Installed from a wheel or a git URL, gapsweep runs a study in an empty folder."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.workflow.project import ROOT, Project

pytestmark = pytest.mark.slow


def call(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True)


def fresh_environment(folder: Path) -> Path:
    """A new environment that borrows only the dependencies, to spare gigabytes of downloads."""
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    packages = next(folder.glob("lib/*/site-packages"))
    for borrowed in Path(sysconfig.get_path("purelib")).iterdir():
        if "gapsweep" not in borrowed.name:
            (packages / borrowed.name).symlink_to(borrowed)
    return folder / "bin"


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_init_and_run_after_installing(tmp_path, route):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "results", "reports", "__pycache__"))
    if route == "wheel":
        call(sys.executable, "-m", "build", "--outdir", tmp_path, source)
        [package] = tmp_path.glob("*.whl")
    else:
        for words in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm test"):
            call("git", *words.split(), cwd=source)
        package = f"git+{source.as_uri()}"
    scripts = fresh_environment(tmp_path / "my env")
    call(scripts / "python", "-m", "pip", "install", "--quiet", "--no-deps", package)
    shutil.rmtree(source)

    project = Project(tmp_path / "my studies")
    (project.folder / "study.yaml").unlink()
    project.call(scripts / "gapsweep", "init", "--slurm")
    assert "executor: slurm" in (project.folder / "slurm/config.yaml").read_text()
    output = project.call(scripts / "gapsweep", "run", "--config", "replicates=2")
    assert "Report: reports/study/index.html" in output
    assert project.sweep().gap_nm.count() == 24
