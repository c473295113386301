import os
import subprocess
import sys
from pathlib import Path

import pytest
import snakemake.cli

from gapsweep.cli import main
from gapsweep.study.launch import CONFIG_VARIABLE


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
    ("words", "config", "flags"),
    [
        ("my.yaml --cores 3", "my.yaml", "--cores 3"),
        ("--cores 3 my.yaml -n", "my.yaml", "--cores 3 -n"),
        ("--profile slurm", "study.yaml", "--profile slurm"),
        ("--configfile my.yaml -c1", "", "--configfile my.yaml -c1"),
    ],
)
def test_run_hands_its_flags_to_snakemake(folder, monkeypatch, words, config, flags):
    calls = []
    monkeypatch.setattr(snakemake.cli, "main", calls.append)
    monkeypatch.setenv(CONFIG_VARIABLE, "")
    main(["run", *words.split()])
    assert os.environ[CONFIG_VARIABLE] == config
    assert " ".join(calls[0]).endswith(f"greedy {flags}")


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
