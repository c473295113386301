"""What the workflow's rules execute: `python -m gapsweep.study.step RUN STEP`."""

import sys
from pathlib import Path

from gapsweep.errors import reported
from gapsweep.study.startup import importing


def main(folder: str, step: str) -> None:
    with importing():
        from gapsweep.study.runs import Run

        if step in ("aggregate", "report"):
            from gapsweep.study import publish
        else:
            from gapsweep.study import worker
    run = Run(Path(folder))
    if step == "aggregate":
        publish.write_sweep(run)
    elif step == "report":
        publish.write_report(run)
    else:
        worker.run_job(run, step)


if __name__ == "__main__":
    with reported():
        main(*sys.argv[1:])
