import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

import gapsweep
from gapsweep.errors import InputError
from tests import reference
from tests.report.reading import layout_faults
from tests.study.test_formats import STORED, old_sweep
from tests.study.test_populations import finished

TABLE = np.random.default_rng(0).normal(170, 10, (50, 1))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Real fits of a public table, in centimetres."""
    folder = tmp_path_factory.mktemp("load")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        np.savetxt("heights.csv", TABLE)
        data = {"file": "heights.csv", "public": True}
        finished(
            data=data, activation=["sigmoid", "step"], V=1, lam=0.1, n=[16, 64], m=[16, 32], replicates=2
        )
    return folder


def test_the_public_names_are_listed():
    assert {"load", "fit", "samples"} < set(dir(gapsweep))
    assert all(callable(getattr(gapsweep, name)) for name in dir(gapsweep))


@pytest.mark.parametrize("activation", ["sigmoid", "step"])
def test_the_stored_networks_attain_the_stored_value(study, activation):
    results = gapsweep.load(study / "results/study")
    fit = {"activation": activation, "n": 64, "m": 16, "replicate": 1}
    x, z = map(torch.tensor, results.samples(64, 16, 1))
    y, best = results.generator(**fit)(z), results.discriminator(**fit)
    value = results.table().set_index(list(fit)).d_nm[tuple(fit.values())]
    assert (best(x).mean() - best(y).mean() - 0.1 * y.mean()).item() == pytest.approx(value, abs=1e-9)
    stored = results.dataset.sel(fit).squeeze(["V", "lam"])
    assert y.numpy() == pytest.approx(
        reference.generate(stored.hidden.values, stored.output.values, z.numpy(), activation)
    )


def test_a_whole_network_is_stored_for_another_objective(folder):
    finished(objective=["linear", "vanilla"], V=1, lam=0, n=16, m=16, replicates=1)
    results = gapsweep.load("results/study")
    x, z = map(torch.tensor, results.samples(16, 16, 0))
    y, best = results.generator(objective="vanilla")(z), results.discriminator(objective="vanilla")
    value = best(x).sigmoid().log().mean() + (1 - best(y).sigmoid()).log().mean()
    assert value.item() == pytest.approx(results.dataset.d_nm.sel(objective="vanilla").item(), abs=1e-9)


def test_samples_are_in_the_data_s_units_while_the_store_or_the_table_is_at_hand(study, folder):
    def sampled(path, **options):
        return gapsweep.load(path, **options).generator(activation="sigmoid", n=None).sample(2000, seed=0)

    points = sampled(study / "results/study/sweep.nc")
    assert points.mean() == pytest.approx(TABLE.mean(), abs=3)
    Path("sweep.nc").write_bytes((study / "results/study/sweep.nc").read_bytes())
    assert (sampled("sweep.nc", file=study / "heights.csv") == points).all()
    with pytest.warns(UserWarning, match="scaled to"):
        assert sampled("sweep.nc") == pytest.approx((points - TABLE.min()) / np.ptp(TABLE))
    assert f"{TABLE.min():.3f}"[:-1].encode() not in Path("sweep.nc").read_bytes()


def test_a_figure_is_held_where_the_user_says_and_follows_a_new_size(study, folder):
    results = gapsweep.load(study / "results/study")
    for n in (16, 64):
        figure = results.figure("gap-m", activation="step", n=n)
        rms = (results.dataset.gap_nm.sel(activation="step", n=n).squeeze() ** 2).mean("replicate") ** 0.5
        drawn = np.concatenate([line.get_ydata() for line in figure.axes[0].lines])
        assert np.isclose(drawn, rms.values[0]).any()
    figure.suptitle("Heights")
    figure.set_size_inches(8, 3)
    figure.savefig("figure.pdf")
    assert b"Type3" not in Path("figure.pdf").read_bytes()
    figure.draw_without_rendering()
    assert not layout_faults(figure)
    assert results.figure("fitted-n-sigmoid").axes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.figure("gap-m"), "choose activation"),
        (lambda r: r.figure("gaps"), "there is no figure 'gaps': use one of overview"),
        (lambda r: r.figure("lambda", activation="step"), "nothing to draw"),
        (lambda r: r.generator(activation="step", n=16, m=16), "choose replicate, which is one of 0, 1"),
        (lambda r: r.generator(n=17), "no n=17: use one of 16, 64"),
        (lambda r: r.generator(size=16), "'size' is not an axis"),
    ],
)
def test_a_wrong_selection_is_named(study, call, message):
    with pytest.raises(InputError, match=message):
        call(gapsweep.load(study / "results/study"))


def test_format_1_loads_with_its_table_s_units(folder):
    with tarfile.open(STORED / "study.tar.gz") as archive:
        archive.extractall(filter="data")
    results = gapsweep.load("results/old")
    assert len(results.table()) == results.dataset.gap_nm.size
    assert results.figure("gap-n").axes
    table = pd.read_csv(results.dataset.attrs["data_file"]).select_dtypes("number")
    assert table.min().item() < results.generator(n=None).sample(500, 0).mean() < table.max().item()
    assert len(gapsweep.load(old_sweep(folder)).table())


def test_a_private_table_s_discriminators_stay_out_of_the_dataset(solver):
    np.savetxt("heights.csv", TABLE)
    solver.tamper = lambda kind, tasks, rows: rows.update(
        critic_hidden=np.ones((len(tasks), 1, 2)), critic_output=np.ones((len(tasks), 1, 2))
    )
    for public in (True, False):
        dataset = xr.load_dataset(finished(data={"file": "heights.csv", "public": public}).sweep)
        assert ("discriminator_hidden" in dataset) == public
