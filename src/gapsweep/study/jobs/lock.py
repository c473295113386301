"""One run of a study at a time. The system drops the lock when its holder dies, so it is never stale."""

import fcntl
import time
from typing import IO

from gapsweep.errors import InputError
from gapsweep.files import try_lock
from gapsweep.study.study import Study

PATIENCE_SECONDS = 1
"""`is_running` holds the lock for an instant, which must not turn a run away."""


def acquire(study: Study) -> IO[bytes]:
    for pause in (0, PATIENCE_SECONDS):
        time.sleep(pause)
        if lock := try_lock(study.folder / "run.lock"):
            return lock
    raise InputError(
        f"the study {study.config.name} is already running in this folder; "
        "wait for it, or follow it with `gapsweep status`"
    )


def is_running(study: Study) -> bool:
    """Writes nothing, so that it works in a folder that the user may only read."""
    try:
        with (study.folder / "run.lock").open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
