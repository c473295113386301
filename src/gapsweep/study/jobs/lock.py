"""One run of a study at a time. The system drops the lock when its holder dies, so it is never stale."""

import fcntl
from pathlib import Path

from filelock import FileLock, Timeout

from gapsweep.errors import InputError
from gapsweep.study.study import Study

PATIENCE_SECONDS = 1
"""`is_running` holds the lock for an instant, which must not turn a run away."""


def study_lock(study: Study) -> FileLock:
    return FileLock(study.folder / "run.lock", thread_local=False)


def acquire(study: Study) -> FileLock:
    lock = study_lock(study)
    try:
        lock.acquire(timeout=PATIENCE_SECONDS)
    except Timeout:
        raise InputError(
            f"the study {study.config.name} is already running in this folder; "
            "wait for it, or follow it with `gapsweep status`"
        ) from None
    return lock


def is_running(study: Study) -> bool:
    """Writes nothing, so that it works in a folder that the user may only read."""
    try:
        with Path(study_lock(study).lock_file).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
