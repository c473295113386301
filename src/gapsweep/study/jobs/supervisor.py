"""A job's work runs in a child process, so that a cell which kills it costs only itself."""

import multiprocessing
import signal
import sys
from contextlib import suppress
from multiprocessing.sharedctypes import SynchronizedString

from gapsweep.errors import reported
from gapsweep.study.jobs.runs import Run
from gapsweep.study.jobs.worker import Attempts, run_job

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
NOTE_BYTES = 1024


def work(run: Run, name: str, deaths: dict[str, int], note: SynchronizedString) -> None:
    def announce(attempt: str) -> None:
        note.value = attempt.encode()

    with reported():
        run_job(run, name, Attempts(deaths, announce))


def supervise(run: Run, name: str) -> None:
    """Start the job again after each death, telling it which attempts to take as failed."""
    context = multiprocessing.get_context("fork")
    deaths: dict[str, int] = {}
    while True:
        note = context.Array("c", NOTE_BYTES, lock=False)
        child = context.Process(target=work, args=(run, name, deaths, note))
        child.start()
        signal.signal(signal.SIGTERM, lambda *_, child=child: child.terminate())
        with suppress(KeyboardInterrupt):  # The child gets it too.
            child.join()
        child.join()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        status = child.exitcode or 0
        if not note.value or -status in STOP_SIGNALS:
            sys.exit(status if status >= 0 else 128 - status)
        deaths[note.value.decode()] = status
        print(f"The process died with status {status}; going on without what it was doing.", flush=True)
        import pytorch_lightning  # noqa: F401  (so that each further child starts at once)
