"""A throwaway project, driven through the real commands."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import xarray as xr

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
TINY = {"replicates": 4, "grid": {"V": 1, "lam": [0.1, 1], "n": [16, 64, 256], "m": [16, 64]}}
SMALL_BATCHES = "from gapsweep.study.jobs import compute; compute.batch_scale = lambda device: 1 / 16\n"
"""A patch for the jobs. `TINY` would otherwise be one batch, which no fault could cut short halfway."""


def documented(language: str, name: str = "extending", section: str = "") -> str:
    """The examples of a page of the docs, or of one of its sections."""
    page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    page = page.split(f"## {section}\n")[1].split("\n## ")[0] if section else page
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL))


class Project:
    def __init__(self, folder: Path, **changes) -> None:
        self.folder = folder
        self.results, self.page = folder / "results/study", folder / "reports/study/index.html"
        self.env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        folder.mkdir(exist_ok=True)
        self.configure(**changes)

    def configure(self, **changes) -> None:
        (self.folder / "study.yaml").write_text(json.dumps(TINY | changes))

    def use_documented_networks(self) -> None:
        for language, file in (("yaml", "study.yaml"), ("python", "mine.py")):
            (self.folder / file).write_text(documented(language, "deep", "Your own networks"))

    def copy(self, folder: Path) -> Project:
        return Project(shutil.copytree(self.folder, folder))

    def patch_jobs(self, code: str, everywhere: str = "") -> None:
        """Run `code` as a job starts, with `job` its rule and number. Snakemake too runs `everywhere`."""
        patches = self.folder / "patches"
        patches.mkdir(exist_ok=True)
        naming = "job = '-'.join(sys.orig_argv[5].split('-')[:2])"
        body = "".join(f"    {line}\n" for line in [naming, *code.splitlines()])
        # Python would only print an error in this file, and the job would go on unpatched.
        (patches / "sitecustomize.py").write_text(
            f"import sys\n{everywhere}\nif 'gapsweep.study.jobs.step' in sys.orig_argv:\n  try:\n{body}"
            "  except Exception as error:\n    sys.exit(f'the patch failed: {error!r}')\n"
        )
        self.env["PYTHONPATH"] = str(patches)

    def call(self, *command, status=0) -> str:
        with self.started(*command) as process:
            output = process.communicate(timeout=900)[0]
        assert process.returncode == status, output + "".join(
            log.read_text() for log in self.latest("logs/*")
        )
        assert "Traceback" not in output, output
        return output

    @contextmanager
    def started(self, *command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(
            command, cwd=self.folder, env=self.env, start_new_session=True, **pipes
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def latest(self, pattern: str) -> list[Path]:
        """Files of the last run that started."""
        pointer = self.results / "runs/latest"
        return sorted(pointer.with_name(pointer.read_text()).glob(pattern)) if pointer.exists() else []

    def batches(self, kind: str = "*") -> set[Path]:
        return set(self.results.glob(f"store/*/*/{kind}/*.nc"))

    def fits_trained(self) -> int:
        return sum(len(xr.load_dataset(path, engine="netcdf4").task) for path in self.batches("fit"))

    def sweep(self) -> xr.Dataset:
        return xr.load_dataset(self.results / "sweep.nc")


def wait_until(condition, process, seconds=600) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_same_numbers(found: xr.Dataset, expected: xr.Dataset) -> None:
    assert found.attrs["failures"] == "[]"
    for gap, error in (("gap_nm", "solver_error"), ("gap_n", "solver_error_n")):
        assert (abs(found[gap] - expected[gap]) <= np.maximum(expected[error], 1e-6)).all()
    for name in (
        "d_population",
        "deviation_x",
        "deviation_z",
        "rademacher_d",
        "rademacher_g",
        "rademacher_dg",
    ):
        np.testing.assert_allclose(found[name], expected[name], rtol=0, atol=1e-6, equal_nan=False)
    xr.testing.assert_equal(found.verdict, expected.verdict)
