"""A run's progress: a bar on a terminal, and plain lines in a log."""

import sys
import threading
import time
from contextlib import suppress

from tqdm import tqdm

from gapsweep.study.runs import Run

BAR_SECONDS, LINE_SECONDS = 1, 30


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.{1 if seconds < 10 * size else 0}f} {unit}"
    return f"{seconds:.0f} s"


def fraction_done(run: Run) -> float:
    """By estimated cost."""
    done = 0.0
    for path in run.folder.glob("progress/[!.]*"):
        with suppress(OSError, ValueError):
            done += float(path.read_text())
    total = sum(job.seconds for job in run.jobs.values())
    return min(done / total, 1.0) if total else 1.0


def time_left(fraction: float, elapsed: float) -> str:
    if fraction > 0.9999:
        return "writing the report"
    return f"about {duration(elapsed * (1 - fraction) / fraction)} left"


class Progress(threading.Thread):
    def __init__(self, run: Run) -> None:
        super().__init__(daemon=True)
        self.watched = run
        self.finished = threading.Event()

    def run(self) -> None:
        name, start, terminal = self.watched.study.config.name, time.monotonic(), sys.stderr.isatty()
        left = "starting"
        layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
        with tqdm(total=1.0, desc=name, bar_format=layout, disable=not terminal, leave=False) as bar:
            while not self.finished.wait(BAR_SECONDS if terminal else LINE_SECONDS):
                # Jobs report once a batch, and between reports the estimate should not creep up.
                if (fraction := fraction_done(self.watched)) > bar.n:
                    bar.n, left = fraction, time_left(fraction, time.monotonic() - start)
                if terminal:
                    bar.set_postfix_str(left)
                else:
                    print(f"{name}: {fraction:.0%} done, {left}", file=sys.stderr, flush=True)

    def stop(self) -> None:
        self.finished.set()
        self.join()
