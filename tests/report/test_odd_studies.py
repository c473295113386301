"""Studies at the edges still give a clean layout, LaTeX that compiles, and sentences that are true."""

import json

import numpy as np
import pandas as pd
import pytest

from gapsweep.audit.options import UserBound
from gapsweep.report.build import draw_cell
from tests.audit.synthetic import audited
from tests.report.reading import checked_report, checking_layout, compiled_tables, element, pdf_text, plain
from tests.report.studies import measured, with_gaps


def finding(page, key):
    return plain(element(page, "dd", f'id="finding-{key}"'))


def without(ds, where):
    """The dataset with every measurement missing where `where` holds."""
    names = [name for name in ds if set(where.dims) <= set(ds[name].dims) and name != "data_quantile"]
    return ds.assign({name: ds[name].where(~where) for name in names})


def test_one_cell_one_replicate_and_64_columns(tmp_path, monkeypatch):
    ds = audited(measured(lam=[0.1], n=[64], m=[16], replicates=1, columns=[f"pixel {i}" for i in range(64)]))
    page = checked_report(ds.assign_attrs(data_rows=1797), tmp_path)
    assert "scaled pixel 63" in pdf_text(tmp_path / "figures/generated-sigmoid.pdf")
    assert "finding-rate-n" not in page.read_text()
    assert "in the one cell. With one replicate there are no intervals" in finding(page, "trust")
    assert "Of the 64 columns, the 3 that vary most" in page.read_text()
    assert set(pd.read_csv(tmp_path / "figures/generated-sigmoid.csv").column) == {
        "pixel 61",
        "pixel 62",
        "pixel 63",
    }
    compiled_tables(page, tmp_path)
    faults = checking_layout(monkeypatch)
    assert draw_cell(ds, {}, tmp_path).exists()
    assert faults == []


def test_zero_gaps_and_negative_or_undefined_bounds(tmp_path):
    ds = measured(lam=[1], m=[16], replicates=2)
    bounds = {"negative": "-1 / n", "undefined": "sqrt(-n)", "huge": "exp(n)"}
    ds = audited(
        with_gaps(ds, 0 * ds.gap_n), **{name: UserBound("gap_n", text) for name, text in bounds.items()}
    )
    page = checked_report(ds, tmp_path)
    assert "gap (10) is exactly zero in the one setting" in finding(page, "size")
    assert "no rate, since no setting is resolved" in finding(page, "rate-n")
    assert "“undefined” is undefined" in finding(page, "user")
    assert "3 with a gap of exactly zero" in finding(page, "trust")
    drawn = pdf_text(tmp_path / "figures/gap-n-sigmoid.pdf")
    assert "zero or negative" in drawn
    assert "above the axis" in drawn
    curves = pd.read_csv(tmp_path / "figures/gap-n-sigmoid.csv")
    assert (curves.value[curves.series == "gap_nm"] == 0).all()
    np.testing.assert_allclose(curves.value[curves.series == "bound negative"], -1 / ds.n, 1e-5)


def test_a_running_study_says_what_is_missing(tmp_path):
    ds = measured(V=(1, 2), lam=[0.1])
    ds = without(without(ds, ds.n == 1024), ds.V == 2)
    ds = without(ds, (ds.n == 256) & (ds.replicate > 2)).assign_attrs(failures='["V = 2 <failed>."]')
    ds = audited(ds)
    page = checked_report(ds, tmp_path)
    notice = plain(element(page, "aside", 'id="missing"'))
    assert f"value of gap (10) ({int(ds.gap_nm.isnull().sum())} of 96)" in notice
    assert (
        "no fit on both samples in 8 of 12 cells. None is finished for V = 2 and n = 1,024. V = 2 <failed>."
        in notice
    )
    assert "holds 2 not finished 4" in plain(element(page, "tr", 'data-claim="T4"'))
    assert "as few as 3 replicates" in finding(page, "trust")
    with pytest.raises(ValueError, match="no fit is finished at activation=sigmoid V=2"):
        draw_cell(ds, {"V": "2"}, tmp_path)


def test_a_study_with_nothing_finished(tmp_path):
    ds = measured()
    page = checked_report(audited(without(ds, ds.V == 1)), tmp_path)
    assert finding(page, "trust") == "No fit is finished yet."
    assert "violated" not in plain(element(page, "section", 'id="summary"'))
    assert not list(tmp_path.glob("figures/*.pdf"))
    compiled_tables(page, tmp_path)


@pytest.mark.slow
def test_a_fine_sweep_of_lambda(tmp_path):
    ds = measured(V=(1, 2, 4), lam=np.linspace(0, 1.2, 25).round(2).tolist(), n=[256], m=[64])
    page = checked_report(audited(ds), tmp_path)
    assert "between λ = 0.2 and 0.25 for sigmoid, V = 1 (predicted 0.224 to 0.236)" in finding(
        page, "collapse"
    )
    compiled_tables(page, tmp_path)


@pytest.mark.slow
def test_long_tick_labels_in_narrow_panels(tmp_path):
    ds = audited(measured(lam=(0.05, 0.1, 0.5, 1), n=(16, 64, 256, 1024), m=(16, 64, 256)))
    ds = ds.assign_coords(n=ds.n * 10_000, m=ds.m * 1000)
    axes = json.dumps({axis: ds[axis].values.tolist() for axis in ds.gap_nm.dims})
    page = checked_report(ds.assign_attrs(audited_axes=axes), tmp_path)
    assert "n = 10,240,000" in finding(page, "size")
