"""What the workflow's rules execute: `python -m gapsweep.study.step RUN STEP`."""

import sys
from pathlib import Path

from gapsweep.errors import reported
from gapsweep.study.runs import Run


def main(folder: str, step: str) -> None:
    run = Run(Path(folder))
    if step in ("aggregate", "report"):
        from gapsweep.study import publish

        (publish.write_sweep if step == "aggregate" else publish.write_report)(run)
    else:
        from gapsweep.study.worker import run_job

        run_job(run, step)


if __name__ == "__main__":
    with reported():
        main(*sys.argv[1:])
