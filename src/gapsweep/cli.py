"""The `gapsweep` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import io
import json
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from importlib.metadata import version
from pathlib import Path
from typing import Any

lazy from snakemake import cli as snakemake

from gapsweep.errors import InputError, reported
from gapsweep.files import write_whole
from gapsweep.study.startup import prepare_environment
lazy from gapsweep.study.jobs.launch import CONFIG_VARIABLE, OVERRIDES_VARIABLE, finished_run
lazy from gapsweep.study.merge import merge_into
lazy from gapsweep.study.on_demand import compare, report_on
lazy from gapsweep.study.study import load_study
lazy from gapsweep.study.summary import check_lines, status_lines

PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package; a checkout keeps it at the top.
WORKFLOW = next(path for path in (PACKAGE / "workflow", PACKAGE.parents[1] / "workflow") if path.is_dir())
USUAL_CONFIGS = (Path("study.yaml"), Path("config/config.yaml"))
CONFIG_HELP = f"the study's YAML file (default: {' or '.join(map(str, USUAL_CONFIGS))})"


def usual_config() -> Path:
    return next((path for path in USUAL_CONFIGS if path.exists()), USUAL_CONFIGS[0])


def init(config: Path, slurm: bool) -> None:
    profile = Path("slurm/config.yaml")
    wanted = {config: PACKAGE / "study/config/template.yaml"}
    if slurm:
        wanted[profile] = WORKFLOW / "profiles" / profile
    if not (new := [path for path in wanted if not path.exists()]):
        raise InputError(
            f"{list(wanted)[-1]} already exists and was left as it is; remove it or name another file"
        )
    for path in new:
        write_whole(path, wanted[path].read_bytes())
        print(f"Wrote {path}")
    print(f"Edit, then: gapsweep run {config}{' --profile slurm' if slurm else ''}")


@contextmanager
def brief_usage() -> Iterator[None]:
    """Snakemake's parser would print a hundred lines of usage before its complaint."""
    with redirect_stderr(io.StringIO()) as printed:
        try:
            yield
        except SystemExit as stop:
            if stop.code:
                raise ValueError(printed.getvalue().rpartition("error: ")[2].strip()) from None
            raise


def run(flags: Sequence[str]) -> None:
    # Importing Snakemake would take most of the time of a run with nothing to do.
    plain = len(flags) <= 1 and not any(flag.startswith("-") for flag in flags)
    if plain and finished_run(load_study([Path(*flags) if flags else usual_config()])[0]):
        return
    logging.raiseExceptions = False  # On a full disk, each line for Snakemake's log would print a traceback.
    # The study's own lock, which cannot go stale, replaces Snakemake's.
    defaults = ["--snakefile", str(WORKFLOW / "Snakefile"), "--nolock", "--rerun-incomplete", "--keep-going"]
    try:
        with brief_usage():
            snakemake_parser, options = snakemake.parse_args([*defaults, "--scheduler", "greedy", *flags])
        # Snakemake takes the config for a target. It never reads it, nor what follows --config.
        if options.targets or not options.configfile:
            config = Path(options.targets.pop(0)) if options.targets else usual_config()
            os.environ[CONFIG_VARIABLE] = str(config.absolute() if options.directory else config)
        os.environ[OVERRIDES_VARIABLE], options.config = json.dumps(options.config or []), None
        local = not (options.profile or options.executor)
        if local and options.cores is None and options.jobs is None:
            options.cores = os.process_cpu_count()
        if (
            local
            and options.quiet is None
            and not (options.dryrun or options.printshellcmds or options.verbose)
        ):
            options.quiet = snakemake.parse_quietness(["rules", "progress", "host", "reason"])
            logging.getLogger("snakemake.logging").addFilter(lambda record: record.levelno >= logging.WARNING)
        succeeded = snakemake.args_to_api(options, snakemake_parser)
    except Exception as error:  # Its errors of usage have no common class.
        raise InputError(f"Snakemake: {error}") from None
    if not succeeded:
        sys.exit(1)


def check(config: Path, cores: int) -> None:
    print(*check_lines(load_study([config])[0], max(cores, 1)), sep="\n")


def status(config: Path) -> None:
    print(*status_lines(load_study([config])[0]), sep="\n")


def merge(config: Path, theirs: Path) -> None:
    for line in merge_into(load_study([config])[0], theirs):
        print(line, flush=True)


def report(config: Path, others: list[Path], select: list[str], output: Path | None) -> None:
    if malformed := [item for item in select if "=" not in item]:
        raise InputError(f"--select {malformed[0]}: write AXIS=VALUE, as in --select activation=ramp V=2")
    if others and select:
        raise InputError("--select draws one cell of one study; name a single sweep.nc")
    selection = dict(item.split("=", 1) for item in select)
    print(compare([config, *others], output) if others else report_on(config, selection, output))


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="gapsweep",
        description="Measure an infoGAN's generalization gaps over a grid and audit their bounds.",
    )
    top.add_argument("--version", action="version", version=f"gapsweep {version('gapsweep')}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(
        action: object, name: str, purpose: str, config_help: str = CONFIG_HELP
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose.capitalize() + ".")
        sub.add_argument("config", nargs="?", type=Path, default=usual_config(), help=config_help)
        sub.set_defaults(action=action)
        return sub

    sub = command(
        init, "init", "write a commented config", f"the file to write (default: {USUAL_CONFIGS[0]})"
    )
    sub.add_argument("--slurm", action="store_true", help="also write a SLURM profile, slurm/config.yaml")
    sub.set_defaults(config=USUAL_CONFIGS[0])
    sub = command(check, "check", "validate a study and estimate its time, memory and disk")
    sub.add_argument(
        "-c", "--cores", "-j", "--jobs", type=int, default=os.process_cpu_count(), help="jobs run at once"
    )
    sub = command(run, "run", "run a study, or what is still missing of it")
    sub.epilog = "Flags after the config go to Snakemake, such as --cores 4, --profile slurm or --dry-run."
    command(status, "status", "show what is finished, and what failed")
    sub = command(report, "report", "draw the report of what is finished", f"a sweep.nc, or {CONFIG_HELP}")
    sub.add_argument("others", nargs="*", type=Path, help="further sweep.nc files, to compare with the first")
    sub.add_argument(
        "--select", nargs="+", action="extend", default=[], metavar="AXIS=VALUE", help="draw one cell instead"
    )
    sub.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="default: reports/NAME, or reports/comparison"
    )
    sub = command(merge, "merge", "add another run's stored results to a study")
    sub.add_argument("theirs", type=Path, help="the other run's results/NAME folder")
    return top


def main(argv: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if argv is None else argv)
    for_snakemake = words[:1] == ["run"] and not {"-h", "--help"} & set(words)
    arguments: dict[str, Any] = (
        {"action": run, "flags": words[1:]}
        if for_snakemake
        else vars(parser().parse_args(words or ["--help"]))
    )
    prepare_environment()
    with reported():
        arguments.pop("action")(**arguments)
