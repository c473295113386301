"""What the workflow's rules execute: `python -m gapsweep.study.jobs.step RUN STEP [CORES]`."""

import gc
import sys
from pathlib import Path

from gapsweep.errors import reported
from gapsweep.files import write_whole
from gapsweep.study.startup import prepare_environment
lazy from gapsweep.study.dataset.publish import write_report, write_sweep
lazy from gapsweep.study.jobs.runs import Run
lazy from gapsweep.study.jobs.supervisor import supervise

OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""At Python's default, collecting garbage takes a tenth of the imports' time."""


def main(folder: str, step: str, cores: str = "1") -> None:
    """Each step imports only what it needs."""
    run = Run(Path(folder))
    if step == "plan":
        run.write_plan()
    elif step == "aggregate":
        write_sweep(run)
        write_whole(run.done(step), "")
    elif step == "report":
        write_report(run, int(cores))
    else:
        supervise(run, step)


if __name__ == "__main__":
    prepare_environment()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    with reported():
        main(*sys.argv[1:])
