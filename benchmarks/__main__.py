"""The benchmarks of docs/performance.md. In the checkout: python -m benchmarks [NAME ...]."""

import argparse
import os
import time
from pathlib import Path

from benchmarks.harness import ROOT, Options, in_new_process
from benchmarks.page import rewritten
from gapsweep.errors import reported
from gapsweep.study.jobs.launch import KEEP_FREED_MEMORY

NAMES = (
    "machine",
    "workflow",
    "fits",
    "rademacher",
    "search",
    "gpu",
    "dispatch",
    "chain",
    "deep",
    "features",
    "scale",
    "error_coverage",
    "beyond",
)
PAGE = ROOT / "docs/performance.md"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)} (default: all)")
    parser.add_argument(
        "--study",
        type=Path,
        default=Path("config/config.yaml"),
        help="for `workflow`: a study that was run from this folder, on every core",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="put the figures into docs/performance.md")
    mode.add_argument("--quick", action="store_true", help="tiny sizes, only to see that the code runs")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in NAMES]:
        parser.error(f"unknown benchmark {unknown[0]!r}: use {', '.join(NAMES)}")
    options = Options(arguments.study, arguments.quick, arguments.write)
    # Each benchmark gets a new process, with the settings of a study's job.
    os.environ.update((setting.split("=") for setting in KEEP_FREED_MEMORY), OMP_NUM_THREADS="1")
    for name in arguments.names or NAMES:
        start = time.monotonic()
        sections = in_new_process(f"benchmarks.{name}:measure", options)
        print(f"## {name} ({time.monotonic() - start:.0f} s)", *sections.values(), "", sep="\n\n", flush=True)
        if options.write:
            PAGE.write_text(rewritten(PAGE.read_text(), sections))


if __name__ == "__main__":
    with reported():
        main()
