"""A user's own activation, objective and sampler, starting from the examples in docs/extending.md."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import gapsweep
from gapsweep.core.plugins import loading, vetting
from gapsweep.errors import InputError
from gapsweep.study.dataset.publish import open_sweep, write_sweep
from gapsweep.study.jobs.runs import Run
from gapsweep.study.jobs.worker import run_job
from gapsweep.study.study import load_study
from gapsweep.study.summary import data_lines
from tests.study.stand_in import planned_run, run_all, small
from tests.workflow.project import documented

CODE = documented("python")


def forget():
    """What a new process would not know."""
    sys.modules.pop("mine", None)
    sys.modules.pop("helper", None)
    vetting.own_activation.cache_clear()
    vetting.own_objective.cache_clear()
    loading.folders.clear()


def write(code, path="mine.py"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(code)
    forget()


@pytest.fixture(autouse=True)
def module(folder, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write(CODE)
    yield
    forget()


def test_the_documented_study_is_found_beside_its_config_and_audited(solver):
    Path("mine.py").unlink()
    write(CODE, "configs/mine.py")
    Path("configs/study.yaml").write_text(documented("yaml"))
    study, law = load_study([Path("configs/study.yaml")])
    run = planned_run(study, law)
    for job in run.jobs:
        forget()
        sys.path.remove(str(Path("configs").resolve()))
        run_job(run, job)
    write_sweep(run)
    ds = open_sweep(study.sweep)
    assert ds.d_nm.notnull().all()
    assert ds.objective_floor.values.tolist() == [0, -2]
    assert ds.bound.sel(claim="mine").values == pytest.approx(2 * np.e * np.sqrt(np.log(40) / 64))
    assert "65,536 rows and 1 column drawn once from mine:two_bumps" in ds.attrs["data_description"]


def test_an_edit_retrains_exactly_what_it_changes(solver):
    def retrained(code):
        write(code + "\nfrom helper import power" * ("power" in code))
        run_all(*small(activation=["tanh", "mine:bump"], objective=["linear", "mine:exponential"], lam=0))
        return {(activation, objective) for _, activation, _, _, objective, *_ in solver.take("fit")}

    assert len(retrained(CODE)) == 4
    assert retrained(f"# A comment.\n{CODE.replace('-t * t', '-(t**2)')}") == set()
    own_activation = {("mine:bump", "linear"), ("mine:bump", "mine:exponential")}
    assert retrained(CODE.replace("0.8578", "0.9")) == own_activation
    halved = CODE.replace("(-t * t).exp()", "(-t * t).exp() / power")
    for power in (2, 2.000001):
        write(f"power = {power}", "helper.py")
        assert retrained(halved) == own_activation
    shifted = CODE.replace("lambda g: g,", "lambda g: g + 1e-6,")
    assert retrained(shifted) == {("tanh", "mine:exponential"), ("mine:bump", "mine:exponential")}
    assert retrained(CODE) == set()


@pytest.mark.parametrize("edit", [("exponential loss", "boosting"), ("lambda V: 1", "lambda V: 2")])
def test_an_edit_that_only_the_audit_sees_is_noticed_and_keeps_the_results(edit):
    before, _ = small(objective="mine:exponential")
    write(CODE.replace(*edit))
    after, _ = small(objective="mine:exponential")
    assert after.as_json() != before.as_json()
    assert after.plugins.fingerprints == before.plugins.fingerprints


def test_a_queued_job_refuses_an_edited_plugin():
    run = planned_run(*small(activation="mine:bump"))
    write(CODE.replace("(-t * t).exp()", "(-t * t).exp() / 2"))
    with pytest.raises(InputError, match="mine:bump was edited"):
        run_job(run, next(iter(run.jobs)))


def test_a_sampler_gives_one_population_whatever_the_seed():
    write("def draw(size, rng):\n    return rng.beta(2, 5, (size, 2))")
    study, law = small(data={"sampler": "mine:draw"})
    np.testing.assert_allclose(law.points, np.random.default_rng(0).beta(2, 5, (2**14, 2)), atol=1e-12)
    assert small(data={"sampler": "mine:draw"}, seed=3)[0].data.hash == study.data.hash
    assert "raise data.rows" not in str(data_lines(study))
    assert "raise data.rows" in str(data_lines(small(data={"sampler": "mine:draw", "rows": 300})[0]))
    write("def draw(size, rng):\n    return 3 * rng.beta(2, 6, (size, 2))")
    edited, law = small(data={"sampler": "mine:draw"})
    assert edited.basis != study.basis
    assert law.points.min(0).tolist() + law.points.max(0).tolist() == [0, 0, 1, 1]


@pytest.fixture
def shared(solver):
    """A sweep.nc that names all three kinds of plugin, beside a module that must not be run."""
    study, law = small(
        data={"sampler": "mine:two_bumps"}, activation="mine:bump", objective="mine:exponential"
    )
    run_all(study, law)
    write_sweep(Run.latest(study))
    write("open('imported', 'w').close()")
    return study


def test_samples_call_a_sampler_only_when_the_caller_names_it(shared):
    dataset = xr.load_dataset(shared.sweep)
    x, _ = gapsweep.samples(dataset, n=8, m=4, replicate=0)  # from the store's copy
    shutil.rmtree(shared.store)
    with pytest.raises(InputError, match="if you trust that code"):
        gapsweep.samples(dataset, n=8, m=4, replicate=0)
    assert not Path("imported").exists()
    write(CODE)
    np.testing.assert_array_equal(gapsweep.samples(dataset, 8, 4, 0, sampler="mine:two_bumps")[0], x)
    write(CODE.replace("0.7", "0.8"))
    with pytest.raises(InputError, match="does not give the population"):
        gapsweep.samples(dataset, 8, 4, 0, sampler="mine:two_bumps")


@pytest.mark.slow
def test_a_report_imports_nothing_that_the_dataset_names(shared):
    from gapsweep.study.on_demand import report_on

    assert "mine:bump" in report_on(shared.sweep, {}, None).read_text(encoding="utf-8")
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    ("changes", "code", "message"),
    [
        ({"activation": "yours:bump"}, "", "yours:bump: there is no yours.py beside the config"),
        ({"activation": "mine:Bump"}, CODE, "the module mine defines no Bump"),
        ({"activation": "mine:two_bumps"}, CODE, "must be a gapsweep.Activation, and is a function"),
        ({"objective": "mine:bump"}, CODE, "must be a gapsweep.Objective"),
        (
            {"objective": "mine:exponential"},
            CODE.replace("math.exp", "abs"),
            "real.lipschitz(2) is stated as 2",
        ),
        ({"objective": "mine:exponential"}, CODE.replace("math.exp", "8"), "mine:exponential: TypeError"),
        ({"activation": "mine:s"}, "\nimport absent", "No module named 'absent' (line 2 of mine.py)"),
        ({"activation": "mine:s"}, "s = (", "mine:s: SyntaxError"),
        ({"activation": "mine:s"}, "raise SystemExit(0)", "mine:s: SystemExit"),
        ({"data": {"sampler": "mine:f"}}, "f = 3", "must be a function of (size, rng)"),
        ({"data": {"sampler": "mine:f"}}, "f = lambda size, rng: rng.random((2, size))", "of shape (2, 64)"),
        ({"data": {"sampler": "mine:f"}}, "f = lambda size, rng: size * [1e999]", "not finite"),
        (
            {"data": {"sampler": "mine:f"}},
            "f = lambda size, rng: size * [0.5]",
            "no numeric column that varies",
        ),
        (
            {"data": {"sampler": "mine:f"}},
            "import os\nf = lambda size, rng: list(os.urandom(size))",
            "from `rng`",
        ),
    ],
)
def test_a_mistake_in_a_plugin_is_named(changes, code, message):
    write(code)
    with pytest.raises(InputError, match=re.escape(message)):
        small(**changes)


def test_a_file_named_like_another_module_is_refused():
    write("gauss = None", "random.py")
    with pytest.raises(InputError, match=r"random\.py has the same name as .*; rename it"):
        small(data={"sampler": "random:gauss"})
