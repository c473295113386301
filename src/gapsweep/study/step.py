"""What the workflow's rules execute: `python -m gapsweep.study.step RUN STEP`."""

import sys
from pathlib import Path

from gapsweep.errors import reported
from gapsweep.files import write_whole
from gapsweep.study.startup import importing, prepare_environment


def main(folder: str, step: str) -> None:
    with importing():
        from gapsweep.study.runs import Run

        if step in ("aggregate", "report"):
            from gapsweep.study import publish
        else:
            from gapsweep.study import supervisor
    run = Run(Path(folder))
    if step == "aggregate":
        publish.write_sweep(run)
        write_whole(run.done(step), "")
    elif step == "report":
        publish.write_report(run)
    else:
        supervisor.supervise(run, step)


if __name__ == "__main__":
    prepare_environment()
    with reported():
        main(*sys.argv[1:])
