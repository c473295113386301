import os
import subprocess
import sys
from pathlib import Path

import pytest
import snakemake.cli

from gapsweep.cli import main
from gapsweep.study.jobs.launch import CONFIG_VARIABLE
from gapsweep.study.study import load_study
from tests.study.stand_in import planned_run


def test_init_writes_a_valid_study_and_overwrites_nothing(folder, capsys):
    main(["init"])
    main(["check"])
    main(["status"])
    output = capsys.readouterr().out
    assert "Fits: 288, of which 288 are still to train" in output
    assert "study: not started" in output
    assert [path.name for path in folder.iterdir()] == ["study.yaml"]

    Path("study.yaml").write_text("seed: 1")
    with pytest.raises(SystemExit, match="already exists"):
        main(["init"])
    main(["init", "--slurm"])
    assert Path("study.yaml").read_text() == "seed: 1"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("check", "no config file study.yaml"),
        ("status bad.yaml", "grid.V: -1"),
        ("report good.yaml", "no fit of good is finished yet"),
        ("report absent.nc", "cannot read absent.nc"),
        ("report good.yaml --select ramp", "write AXIS=VALUE"),
    ],
)
def test_a_mistake_ends_in_one_message(folder, words, message):
    Path("bad.yaml").write_text("grid: {V: -1}")
    Path("good.yaml").write_text("seed: 1")
    with pytest.raises(SystemExit, match=message):
        main(words.split())


@pytest.mark.parametrize(
    ("words", "config", "option", "value"),
    [
        ("my.yaml --cores 3", "my.yaml", "cores", 3),
        ("--cores 3 my.yaml -n", "my.yaml", "dryrun", True),
        ("--executor slurm", "study.yaml", "cores", None),
        ("--configfile my.yaml -c1", "", "configfile", [Path("my.yaml")]),
    ],
)
def test_run_hands_its_flags_to_snakemake(folder, monkeypatch, words, config, option, value):
    calls = []
    monkeypatch.setattr(snakemake.cli, "args_to_api", lambda options, parser: calls.append(options) or True)
    monkeypatch.setattr(os, "environ", {**os.environ, CONFIG_VARIABLE: ""})
    main(["run", *words.split()])
    assert (os.environ[CONFIG_VARIABLE], getattr(calls[0], option), [*calls[0].targets]) == (
        config,
        value,
        [],
    )


def command(*words, **variables):
    done = subprocess.run(
        [sys.executable, "-m", "gapsweep", *words], capture_output=True, text=True, env=os.environ | variables
    )
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout + done.stderr


def test_a_run_needs_no_home_and_takes_dotted_overrides(folder):
    Path("study.yaml").write_text("seed: 1")
    homeless = {"HOME": "/proc/nobody", "XDG_CACHE_HOME": ""}
    status, output = command("run", "-n", "--config", "grid.n=32", "name=007", **homeless)
    assert (status, "results/007/" in output) == (0, True)
    assert command("run", "-n", "--config", "grid.n=0")[1].count("grid.n: 0") == 1
    assert "write KEY=VALUE" in command("run", "-n", "--config", "seed")[1]


def test_a_name_that_the_terminal_cannot_show_is_no_error(folder):
    Path("t.csv").write_text("λ,flow\n1.5,2\n2.5,7\n3,1\n", encoding="utf-8")
    Path("study.yaml").write_text("data: {file: t.csv}")
    status, output = command("check", PYTHONIOENCODING="iso-8859-1")
    assert (status, "rows: 3 used" in output) == (0, True)


def test_status_writes_nothing(folder):
    Path("study.yaml").write_text("seed: 1")
    planned_run(*load_study([Path("study.yaml")]))
    before = set(folder.rglob("*")), Path("results/study").stat().st_mtime_ns
    main(["status"])
    assert (set(folder.rglob("*")), Path("results/study").stat().st_mtime_ns) == before


def test_importing_sets_no_environment_variable():
    script = """
import os
before = dict(os.environ)
import gapsweep, gapsweep.cli, gapsweep.study, gapsweep.report.build
gapsweep.samples, gapsweep.fit
assert dict(os.environ) == before, set(os.environ) - set(before)
"""
    subprocess.run([sys.executable, "-c", script], check=True, env={"PATH": os.environ["PATH"]})


def test_planning_and_the_light_commands_import_no_torch(folder):
    script = """
import atexit, sys
from gapsweep.cli import main
atexit.register(lambda: print("torch" in sys.modules))
for command in ("init", "check", "status", "run --dry-run"):
    main(command.split())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "dry-run" in result.stdout + result.stderr
    assert result.stdout.split()[-1] == "False"


def test_an_unknown_flag_for_snakemake_gets_one_line(folder):
    with pytest.raises(SystemExit, match=r"Snakemake: unrecognized arguments: --bogus$"):
        main(["run", "study.yaml", "--bogus"])
