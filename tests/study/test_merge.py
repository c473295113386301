import contextlib
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapsweep.errors import InputError
from gapsweep.study import merge
from gapsweep.study.dataset.aggregate import aggregate
from gapsweep.study.dataset.publish import audited_dataset
from gapsweep.study.store.survey import survey
from tests.study.stand_in import run_all, small

THEIRS = Path("theirs/results/study")


def run_in(name, **changes):
    Path(name).mkdir(exist_ok=True)
    with contextlib.chdir(name):
        return run_all(*small(**changes))


def merged(source=THEIRS, **changes):
    return "\n".join(merge.merge_into(small(**changes)[0], source))


def lowering(amounts):
    def tamper(kind, tasks, rows):
        if kind == "fit":
            rows["value"] -= [amounts[task.replicate] for task in tasks]

    return tamper


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr(merge, "write_report", lambda run: "the report")


def test_two_halves_give_the_whole_with_no_training(solver):
    run_in("whole", replicates=6, n=[8, 32, 64])
    run_in("theirs", first_replicate=3, n=[8, 32, 64])
    run_in(".", n=[8, 32, 64])
    said = merged(n=[8, 32, 64])
    assert "fits: 36 added, 0 replaced, 0 already here" in said
    assert "  replicates: 6" in said
    assert survey(small(replicates=6, n=[8, 32, 64])[0]).complete
    here = audited_dataset(*small(replicates=6, n=[8, 32, 64]), [])
    with contextlib.chdir("whole"):
        xr.testing.assert_equal(here, audited_dataset(*small(replicates=6, n=[8, 32, 64]), []))
    files = set(Path("results").rglob("store/*/*/*/*.nc"))
    assert "fits: 0 added, 0 replaced, 36 already here" in merged(n=[8, 32, 64])
    assert set(Path("results").rglob("store/*/*/*/*.nc")) == files


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from([0, 0.01, 0.02]), min_size=3, max_size=3), min_size=2, max_size=2))
def test_the_better_fit_stays_in_either_order(solver, amounts):
    for name in ("a", "b", "ab", "ba"):
        shutil.rmtree(name, ignore_errors=True)
    found = []
    for name, own in zip("ab", amounts, strict=True):
        solver.tamper = lowering(own)
        found.append(run_in(name).d_nm)
    for mine, other in ("ab", "ba"):
        with contextlib.chdir(shutil.copytree(mine, mine + other)):
            assert "Audited again" in merged(Path("..", other, "results/study"))
            assert xr.load_dataset("results/study/sweep.nc").d_nm.variable.equals(np.minimum(*found).variable)


def test_a_killed_merge_loses_nothing_and_the_next_finishes_it(solver, monkeypatch):
    solver.tamper = lowering([0.1, 0, 0])
    theirs = run_in("theirs", lam=[0, 0.5, 1])
    solver.tamper = lowering([0, 0.1, 0])
    mine, save, calls = run_in("."), merge.save_batch, []

    def dying(*arguments):
        calls.append(save(*arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(merge, "save_batch", dying)
        merged()
    assert (aggregate(*small()).d_nm <= mine.d_nm).all()
    assert "grid.lam: [0.0, 0.5, 1.0]" in merged()
    assert aggregate(*small()).d_nm.equals(np.minimum(mine.d_nm, theirs.d_nm.sel(lam=[0, 0.5])))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "the seed is 1 there and 0 here"),
        ({"data": {"distribution": "uniform"}}, "the data's hash is"),
        ({"noise_dim": 2}, "noise_dim is 2 there and 1 here"),
    ],
)
def test_another_study_is_refused_with_the_difference(solver, change, message):
    run_in("theirs", **change)
    with pytest.raises(InputError, match=message):
        merged()
    assert not Path("results").exists()


def test_other_numerics_and_other_folders_are_refused(solver):
    run_in("theirs")
    (record,) = THEIRS.glob("runs/*/study.json")
    record.write_text(record.read_text().replace('"numerics_version": ', '"numerics_version": 9'))
    with pytest.raises(InputError, match=r"the numerics' version is 9\d there"):
        merged()
    with pytest.raises(InputError, match="is not a study's results"):
        merged(Path("theirs"))


def test_a_damaged_file_is_named_and_left_out(solver):
    run_in("theirs")
    damaged = next(THEIRS.glob("store/*/*/fit/*.nc"))
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"x")
    said = merged()
    assert f"{damaged} is damaged" in said
    assert "4 results are still to do" in said


def test_a_hole_between_the_replicates_is_named(solver):
    run_in("theirs", first_replicate=100)
    assert "replicates: 103  # neither run has 97 of these" in merged()


def test_a_sound_deep_fit_outranks_a_diverged_one():
    sound, diverged = (
        {"diverged": np.array(flag), "distance": np.array(1.3 * (1 - flag))} for flag in (0.0, 1.0)
    )
    assert merge.rank(sound) < merge.rank(diverged)
