from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gapsweep
from gapsweep.cli import main
from gapsweep.errors import InputError
from gapsweep.report.comparison.populations import Populations
from gapsweep.report.files import report_files
from gapsweep.study.dataset.publish import audited_dataset, write_sweep
from gapsweep.study.earlier import keep_earlier_outputs
from gapsweep.study.jobs.worker import run_job
from tests.report.reading import checking_layout
from tests.study.stand_in import planned_run, small

LINE, PLANE = {"distribution": "beta"}, {"distribution": "uniform", "dim": 2}


def finished(**changes):
    study, law = small(**changes)
    study.prepare_store()
    run = planned_run(study, law)
    for job in run.jobs:
        run_job(run, job)
    write_sweep(run)
    return study


def test_each_population_is_a_study_of_its_own_and_a_new_one_alone_is_trained(solver):
    finished(populations={"line": LINE})
    first = solver.take()
    study = finished(populations={"line": LINE, "plane": PLANE})
    assert len(solver.take()) == len(first)
    results = gapsweep.load(study.sweep)
    assert results.dataset.data_dim.values.tolist() == [1, 2]
    assert results.dataset.noise_dim.values.tolist() == [1, 1]
    alone, law = small(data=PLANE, noise_dim=1)
    expected = audited_dataset(alone, law, [])
    for name in expected.data_vars:
        xr.testing.assert_allclose(
            results.populations["plane"][name].variable, expected[name].variable, atol=1e-7
        )
    assert len(results.table()) == 2 * 2 * 2 * 3
    x, z = gapsweep.samples(results.dataset.sel(population="plane"), 8, 4, 0)
    assert (x.shape, z.shape) == ((8, 2), (4, 1))
    with pytest.raises(InputError, match="choose population, which is one of line, plane"):
        results.generator(lam=0, n=8, replicate=0)


def test_a_population_may_have_its_own_noise_and_dropping_one_keeps_the_results(solver):
    study = finished(populations={"line": LINE, "plane": PLANE | {"noise_dim": 3}})
    assert [member.noise_dim for member in study.members.values()] == [1, 3]
    assert not keep_earlier_outputs(
        small(populations={"new": PLANE, **study.config.populations}, noise_dim=1)[0]
    )
    assert "kept in" in keep_earlier_outputs(small(populations={"line": LINE})[0])[0]


@pytest.mark.slow
def test_finished_studies_compare_as_a_joint_one_does(solver, monkeypatch):
    faults = checking_layout(monkeypatch)
    sweeps = [
        str(finished(name=name, data=data, noise_dim=1).sweep)
        for name, data in (("line", LINE), ("plane", PLANE))
    ]
    main(["report", str(finished(populations={"line": LINE, "plane": PLANE}).sweep)])
    main(["report", *sweeps, "-o", "both"])
    joint, apart = (
        pd.read_csv(f"{folder}/figures/gap-d-sigmoid.csv") for folder in ("reports/study", "both")
    )
    pd.testing.assert_frame_equal(joint, apart)
    assert set(joint.d) == {1, 2}
    assert set(report_files(Path("both"))) == set(filter(Path.is_file, Path("both").rglob("*")))
    main(["report", sweeps[0], sweeps[0]])
    assert set(pd.read_csv("reports/comparison/figures/gap-population-sigmoid.csv").population) == {
        "line",
        "line-2",
    }
    assert not [fault for fault in faults if "-d-" in fault or "population" in fault]


def test_studies_with_no_shared_cell_are_refused(solver):
    sweeps = [str(finished(name=name, V=V).sweep) for name, V in (("a", 1), ("b", 2))]
    with pytest.raises(SystemExit, match=r"no V in common.*a has 1.0; b has 2.0"):
        main(["report", *sweeps])
    assert not Path("reports").exists()


def test_another_delta_is_refused_and_a_bound_with_two_meanings_is_left_out(solver):
    bounds = ({"mine": {"target": "gap_n", "formula": formula}} for formula in ("1 / n", "n"))
    sweeps = {
        name: gapsweep.load(finished(name=name, bounds=own).sweep).dataset
        for name, own in zip("ab", bounds, strict=True)
    }
    assert {"eq13", "mine"} & {claim.name for claim in Populations(sweeps).claims["a"]} == {"eq13"}
    with pytest.raises(InputError, match=r"different delta, \[0.05, 0.5\]"):
        Populations(sweeps | {"c": gapsweep.load(finished(name="c", delta=0.5).sweep).dataset})


def test_populations_that_differ_only_in_units_keep_their_own(solver):
    Path("t.csv").write_text("c,f\n" + "".join(f"{c},{2 * c + 32}\n" for c in range(5)))
    results = gapsweep.load(
        finished(populations={name: {"file": "t.csv", "columns": name} for name in "cf"}).sweep
    )
    Path("t.csv").unlink()
    ends = [results.generator(name, lam=0, n=None).in_units(np.array([0, 1])).tolist() for name in "cf"]
    assert ends == [[0, 4], [32, 40]]
