"""A run's progress: a bar on a terminal, and plain lines in a log."""

import io
import shutil
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress

from tqdm import tqdm

from gapsweep.study.jobs.planner import Job
from gapsweep.study.jobs.runs import Run

BAR_SECONDS, LINE_SECONDS = 1, 15
STAGES = {
    "plan": "planning",
    "population": "solving populations",
    "train": "training",
    "measure": "measuring",
    "aggregate": "aggregating",
    "report": "drawing the report",
}


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.{1 if seconds < 10 * size else 0}f} {unit}"
    return f"{seconds:.0f} s"


def work_done(run: Run, jobs: Mapping[str, Job]) -> tuple[float, int]:
    """The share of the estimated cost that is done, and the fits."""
    seconds, fits = 0.0, 0
    for path in run.folder.glob("progress/[!.]*"):
        with suppress(OSError, ValueError):
            own_seconds, own_fits = path.read_text().split()
            seconds, fits = seconds + float(own_seconds), fits + int(own_fits)
    total = sum(job.seconds for job in jobs.values())
    return min(seconds / total, 1.0) if total else 1.0, fits


def stage(run: Run) -> str:
    """What the jobs that have started and not ended are doing."""
    started, ended = (
        {path.name.removesuffix(".log") for path in run.folder.glob(f"{kind}/*")} for kind in ("logs", "done")
    )
    rules = {name.split("-")[0] for name in started - ended}
    return " and ".join(words for rule, words in STAGES.items() if rule in rules) or "waiting for jobs"


class Progress(threading.Thread):
    def __init__(self, run: Run, jobs: Mapping[str, Job], name: str, fits: int) -> None:
        super().__init__(daemon=True)
        self.watched, self.jobs, self.study_name, self.fits = run, jobs, name, fits
        self.finished = threading.Event()

    def run(self) -> None:
        terminal = sys.stderr.isatty()
        layout = "{desc}: {percentage:3.0f}%" + "|{bar}|" * terminal + " {elapsed}<{remaining}{postfix}"
        # In a log the bar itself is hidden, and its text is printed as lines.
        screen = sys.stderr if terminal else io.StringIO()
        columns, rows = shutil.get_terminal_size()
        size = {"ncols": columns, "nrows": rows} if terminal else {}
        with tqdm(
            total=1.0, desc=self.study_name, bar_format=layout, file=screen, leave=False, smoothing=0, **size
        ) as bar:
            while not self.finished.wait(BAR_SECONDS if terminal else LINE_SECONDS):
                bar.n, fits = work_done(self.watched, self.jobs)
                bar.set_postfix_str(f"{stage(self.watched)}, {fits:,} of {self.fits:,} fits")
                if not terminal:
                    print(bar, file=sys.stderr, flush=True)

    def stop(self) -> None:
        self.finished.set()
        self.join()
