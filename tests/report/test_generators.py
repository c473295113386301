"""InfoGAN's codes, and images."""

import json
import math

import numpy as np
import pytest
from scipy import stats

from gapsweep.definitions import Codes
from gapsweep.report.analysis.codes import information_range
from gapsweep.report.analysis.results import Results
from tests.audit.synthetic import audited
from tests.report.reading import chart, checked_report, said
from tests.report.studies import coded_study, measured, with_samples


@pytest.mark.parametrize("codes", [Codes(), Codes(4), Codes(0, 2, 0.1), Codes(3, 1, 0.5)])
def test_the_range_of_the_information(codes):
    study = Results(audited(measured(n=[64], m=[16])).assign_attrs(codes=json.dumps(vars(codes))))
    code, guess = (np.arange(2000) + 0.5) / 2000, stats.norm(scale=codes.sd)
    entropy = stats.entropy(np.ones(codes.categorical or 1))
    expected = codes.guessed * guess.logpdf(code - 0.5).mean(), entropy + codes.guessed * guess.logpdf(0)
    assert information_range(study) == pytest.approx(expected, abs=1e-5)


def test_the_finding_on_codes_follows_the_data():
    ds = coded_study(2)
    finding = said(audited(ds))["codes"]
    assert f"reaches {ds.information_population.max():.3f} nats against a ceiling of 1.566" in finding
    assert "80% of the way" in finding
    moved = np.std([0, 0.35, 0.7]) / np.sqrt(ds.data_quantile.var("level").sum())
    assert f"{moved:.0%} for the categorical code (most of all in x0)" in finding
    assert (
        f"{moved / np.std([0, 0.35, 0.7]) * 0.1 / 12**0.5:.0%} for continuous code 1 (most of all in x1)"
        in finding
    )
    assert "25% of the way" in said(audited(coded_study(2, share=0.25)))["codes"]


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_each_code_is_drawn_where_it_moves_the_output(dim):
    ds = audited(coded_study(dim))
    frame = chart(ds, "codes-sigmoid-infogan").frame
    centres = frame[frame.code == "categorical"].groupby("code_level")["output" if dim == 1 else "x"].mean()
    np.testing.assert_allclose(np.diff(centres), 0.35, rtol=0.02)
    assert frame.code_level[frame.code == "continuous 1"].nunique() == 5
    if dim == 2:
        np.testing.assert_array_equal(
            frame.code_level[frame.code == "data"], ds.data_code.sel(lam=1).squeeze()
        )


def test_codes_without_the_datas_rows_and_the_information_drawn():
    ds = audited(coded_study(3)).drop_vars(["data_sample", "data_code"])
    assert "data" not in set(chart(ds, "codes-sigmoid-infogan").frame.code)
    frame = chart(ds, "information-sigmoid-infogan").frame
    np.testing.assert_allclose(frame.population, ds.information_population.squeeze())
    np.testing.assert_allclose(frame.fits, ds.information.mean("replicate").squeeze())


def test_unfinished_codes_draw_and_say_nothing():
    ds = audited(coded_study(4, [2, 2]))
    ds = ds.assign({name: ds[name] * np.nan for name in ("information_population", "generator_sample")})
    assert [chart(ds, f"{kind}-sigmoid-infogan") for kind in ("codes", "information", "images")] == [None] * 3
    assert "codes" not in said(ds)


@pytest.mark.parametrize("shape", [[2, 3], [3, 2, 1], [2, 3, 3], [1, 2, 4]])
def test_tiles_hold_the_datasets_pixels(shape):
    ds = audited(coded_study(math.prod(shape), shape))
    (height, width), grid = shape[:2], chart(ds, "images-sigmoid-infogan")
    mosaic = grid.figure.axes[0].images[0].get_array() / 255
    for row, images in enumerate((ds.data_sample, ds.generator_sample.sel(lam=0).squeeze())):
        tile = mosaic[row * height : (row + 1) * height, 2 * width : 3 * width]
        expected = np.broadcast_to(images[2].to_numpy().reshape(height, width, -1), tile.shape)
        np.testing.assert_allclose(tile, expected, atol=1 / 500)
    assert (mosaic[2 * height :] == 1).all()
    np.testing.assert_allclose(grid.frame.iloc[2, 2:].astype(float) / 255, ds.data_sample[2], atol=1 / 500)


def test_the_finding_on_images_follows_the_budget_and_the_sizes():
    def finding(V, shape):
        ds = measured(V=[V], lam=[0.1], n=[64], m=[16], columns=list(map(str, range(math.prod(shape)))))
        return said(audited(with_samples(ds, shape)))["images"]

    large, small = finding(4, [8, 8]), finding(8, [2, 2])
    assert "V = 4 among d = 64 pixel values, which is 0.062 each. A smooth neuron" in large
    assert "H = 8 hidden neurons, so a generator's images span at most 8 of the 64" in large
    assert "vary at most 50% as much" in large
    assert "which is 2.0 each. From image to image" in small


def test_a_thousand_dimensions_stay_small(tmp_path):
    page = checked_report(audited(coded_study(972, [18, 18, 3])), tmp_path)
    assert {"images", "codes", "information"} < {p.stem.split("-")[0] for p in tmp_path.glob("figures/*.pdf")}
    assert "x14 and 957 more" in page.read_text()
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.*")) < 1.5e6
