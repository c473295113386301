"""The files of a report, and that their numbers are the dataset's."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
from docutils.core import publish_doctree

from gapsweep.report import contents
from gapsweep.report.build import build_report, draw_cell
from tests.audit.synthetic import audited
from tests.report.reading import (
    HOSTILE,
    as_number,
    checked_report,
    checking_layout,
    compiled_tables,
    element,
    pdf_text,
    plain,
    table_rows,
)
from tests.report.studies import measured


def rms(values):
    return float(np.sqrt((values**2).mean()))


def test_every_link_is_a_file_and_every_figure_has_a_caption(report):
    links = re.findall(r'href="((?:figures|tables)/[^"]*)"', report.read_text())
    assert len(links) > 60
    assert all((report.parent / link).stat().st_size for link in links)
    for pdf in report.parent.glob("figures/*.pdf"):
        assert b"/Type3" not in pdf.read_bytes()
        caption = publish_doctree(pdf.with_suffix(".rst").read_text(), settings_overrides={"halt_level": 2})
        assert plain(element(report, "figure", f'id="figure-{pdf.stem}"')).count(caption.astext()[:12])


def test_curves_hold_the_datasets_numbers(dataset, report):
    frame = pd.read_csv(report.parent / "figures/gap-n-tanh.csv")
    assert {"gap_nm", "gap_n", "solver_error", "proved_law", "bound eq13", "bound T1_n"} < set(frame.series)
    for row in frame.itertuples():
        cell = dataset.sel(activation="tanh", V=row.V, lam=row.lam, n=row.n, m=64)
        if row.series.startswith("gap"):
            expected = rms(cell[row.series])
            assert row.resolved == (row.lam > 0)
            assert row.exponent == pytest.approx(
                cell.rate_n.sel(quantity=row.series).item(), 1e-5, nan_ok=True
            )
        elif row.series.startswith("bound "):
            expected = cell.bound.sel(claim=row.series.removeprefix("bound ")).item()
        else:
            expected = cell[{"proved_law": "prediction_rms"}.get(row.series, row.series)].median().item()
        assert row.value == pytest.approx(expected, rel=1e-5)


def test_printed_slopes_are_those_of_the_curves(report):
    for stem, axis in (("gap-n-tanh", "n"), ("risk-n-tanh", "n"), ("gap-m-tanh", "m")):
        frame = pd.read_csv(report.parent / f"figures/{stem}.csv").dropna(subset="exponent")
        assert frame.series.nunique() >= 2
        for _, curve in frame[frame.resolved].groupby(["series", "V", "lam"]):
            slope = np.polyfit(np.log(curve[axis]), np.log(curve.value), 1)[0]
            assert curve.exponent.iloc[0] == pytest.approx(slope, abs=1e-4)


def test_chain_and_terms_hold_the_datasets_numbers(dataset, report):
    cell = dataset.sel(activation="tanh", V=1, lam=0.1, n=4096, m=64)
    links = pd.read_csv(report.parent / "figures/chain-tanh.csv").query("lam == 0.1 and series == 'gap_n'")
    stages = [abs(cell.gap_n).mean(), cell.deviation_x.mean(), cell.rademacher_d_centred, cell.rademacher_d]
    expected = np.array([*stages, cell.bound.sel(claim=["B1", "B4"]).min()], float)
    np.testing.assert_allclose(links.value, expected, 1e-5)
    np.testing.assert_allclose(links.factor[1:], expected[1:] / expected[:-1], 1e-5)
    terms = pd.read_csv(report.parent / "figures/terms-tanh.csv").groupby("claim").bound_term.sum()
    np.testing.assert_allclose(terms, cell.bound.sel(claim=terms.index.tolist()), atol=1e-4)


def test_tables_on_the_page_hold_the_datasets_numbers(dataset, report):
    data = dataset.sel(activation="tanh", V=1, m=64)
    gaps, rates = table_rows(report, "gaps-tanh"), table_rows(report, "rates-n-tanh")
    for lam, gap_row, rate_row in zip(data.lam.values, gaps, rates, strict=True):
        for n, text in zip(data.n.values, gap_row[2:], strict=True):
            assert as_number(text) == float(f"{rms(data.gap_nm.sel(lam=lam, n=n)):.1e}")
            assert text.endswith("†") == (lam == 0)
        rate = data.sel(lam=lam, quantity="gap_nm")
        figures = f"{rate.rate_n:.2f} [{rate.rate_n_lower:.2f}, {rate.rate_n_upper:.2f}]"
        assert rate_row[2] == ("unresolved" if lam == 0 else figures.replace("-", "−"))


def test_claims_on_the_page_hold_the_datasets_verdicts(dataset, report):
    for name in dataset.claim.values[: -len(HOSTILE)]:
        claim, row = dataset.sel(claim=name), element(report, "tr", f'data-claim="{name}"')
        shown = dict(re.findall(r'<span class="(\w+)">[a-z ]+ (\d+)</span>', row))
        # Of two activations, three λ, three n and two m, only the axes that a claim depends on count.
        repeats = claim.verdict.size // sum(map(int, shown.values()))
        assert repeats == {"eq12": 1, "eq13": 2, "lemma4.1": 12, "B2": 9}.get(name, repeats)
        assert shown == {
            word: str(cells // repeats)
            for word, cells in zip(*np.unique(claim.verdict, return_counts=True), strict=True)
        }
        ratio = plain(re.search(r'<td class="ratio r">(.*?)(<span class="range|</td)', row)[1])
        if "violated" in shown:
            assert ratio.strip() == "–"
        elif claim.claim_target == "gap_n" and claim.bound.notnull().any():
            ratios = claim.bound / abs(dataset.gap_n).max("replicate")
            assert as_number(ratio) == float(f"{ratios.where(claim.resolved_n).median():.2e}")


def test_latex_compiles_and_hostile_names_stay_text(report, tmp_path):
    words = " ".join(pdf_text(compiled_tables(report, tmp_path)).split())
    # Bitmap fonts, which a minimal TeX falls back on, have no underscore to extract.
    assert all(part in words for name in HOSTILE for part in name.split("_"))


def test_hostile_names_stay_text_in_figures(report):
    for stem in ("generated-tanh", "gap-n-tanh"):
        words = pdf_text(report.parent / f"figures/{stem}.pdf")
        assert all(name in words for name in HOSTILE)


def test_no_csv_cell_is_a_spreadsheet_formula(report):
    cells = {
        cell
        for path in report.parent.glob("*/*.csv")
        for row in csv.reader(path.read_text().splitlines())
        for cell in row
    }
    assert "'=cmd()" in cells
    assert [cell for cell in cells if re.match(r"[=+@]|-(?!\d|inf)", cell)] == []


def test_rebuilding_is_identical_and_removes_only_its_own_stale_files(report, tmp_path):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*.*")}

    small = audited(measured(lam=[1], n=[64], m=[16]))
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/mine.pdf").write_text("a user's own file")
    build_report(small, tmp_path)
    first = files()
    (tmp_path / "index.html").write_text(report.read_text())
    (tmp_path / "figures/gap-n-tanh.pdf").write_text("from a larger grid")
    build_report(small, tmp_path)
    assert files() == first
    assert tmp_path / "figures/mine.pdf" in first


def test_one_cell_is_drawn(dataset, tmp_path, monkeypatch):
    faults = checking_layout(monkeypatch)
    pdf = draw_cell(
        dataset, {"Activation": "TANH", "lambda": "1e-1", "n": "256", "m": "16", "width": "8"}, tmp_path
    )
    assert (pdf.name, faults) == ("tanh-V1-lam0.1-n256-m16.pdf", [])
    drawn = pd.read_csv(pdf.with_suffix(".csv")).query("panel == 'a' and series == 'gap_nm'")
    np.testing.assert_allclose(
        drawn.value, dataset.gap_nm.sel(activation="tanh", V=1, lam=0.1, n=256, m=16), 1e-5
    )


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"depth": "2"}, "'depth' is not an axis of this study: use activation, V, lam, n, m"),
        ({"n": "100"}, "no n=100: use one of 64, 256, 4096"),
        ({"V": "two"}, "no V=two"),
        ({"activation": "ramp"}, "use one of sigmoid, tanh"),
        ({"lam": "0", "lambda": "1"}, "lam is given twice"),
    ],
)
def test_a_bad_selection_names_the_choices(dataset, tmp_path, selection, message):
    with pytest.raises(ValueError, match=message):
        draw_cell(dataset, selection, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_study_of_the_papers_size_stays_under_eight_megabytes(tmp_path):
    activations = ("sigmoid", "tanh", "ramp", "sine", "step")
    sizes = [4**power for power in range(2, 9)]
    ds = measured(activations, (1, 2), (0, 0.1, 1), sizes, (16, 256, 4096), replicates=6)
    page = checked_report(audited(ds), tmp_path)
    assert page.stat().st_size < 8e6
    compiled_tables(page, tmp_path)


@pytest.mark.slow
def test_many_models_stop_at_the_figure_limit(tmp_path):
    ds = measured(("sigmoid", "tanh", "step/sigmoid"), lam=[0.1], n=[64, 256]).drop_vars("width")
    ds = ds.assign(
        {name: ds[name].expand_dims(width=[2, 4, 8], axis=3) for name in ds if "lam" in ds[name].dims}
    )
    page = checked_report(audited(ds), tmp_path)
    assert len(list(tmp_path.glob("figures/*.pdf"))) == contents.FIGURE_LIMIT
    assert (tmp_path / "figures/gap-n-step-sigmoid-width4.pdf").exists()
    assert "stops at 72 figures" in page.read_text()
    compiled_tables(page, tmp_path)
