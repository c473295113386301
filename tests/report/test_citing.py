"""What a referee takes from the page: counterexamples, definitions, commands and self-contained downloads."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from gapsweep.cli import main
from gapsweep.report.analysis.results import Results
from gapsweep.report.glossary import entries
from gapsweep.study.config.reading import load_config
from gapsweep.study.dataset.publish import audited_dataset
from tests.audit.synthetic import audited
from tests.report.reading import as_number, chart, checked_report, element, pdf_text, plain, said, tool
from tests.report.studies import measured
from tests.study.stand_in import small


def test_each_violated_claim_has_a_counterexample_that_the_dataset_bears_out(dataset, report):
    table = pd.read_csv(report.parent / "tables/counterexamples.csv")
    violated = (dataset.verdict == "violated").any([dim for dim in dataset.verdict.dims if dim != "claim"])
    assert sorted(table.claim.str.lstrip("'")) == sorted(dataset.claim.values[violated])
    quotes = map(plain, re.findall(r"<blockquote>(.*?)</blockquote>", report.read_text()))
    for row, quote in zip(table.itertuples(), quotes, strict=True):
        claim = dataset.sel(claim=row.claim.lstrip("'"))
        cell = claim.sel({axis: getattr(row, axis) for axis in claim.verdict.dims})
        assert cell.verdict == "violated"
        assert as_number(re.search(r"right side is (\S+),", quote)[1]) == pytest.approx(
            cell.bound.item(), rel=5e-3
        )
        if cell.trials.notnull():
            assert f"fails in {int(claim.violations.max())} of {int(cell.trials)} replicates" in quote
    assert len(pd.read_csv(report.parent / "tables/verdicts.csv")) == dataset.verdict.size


def test_every_label_on_the_page_is_defined_there(report):
    labels = set(re.findall(r"\[[A-Z]\d+\]", plain(report.read_text())))
    assert (
        {"[L10]", "[T1]"}
        < labels
        <= {words for entry in entries(deep=False) for words in entry.mentions or [entry.term]}
    )
    assert '<a class="term" href="#term-L10">[L10]</a>' in element(report, "figure", 'id="figure-gap-n-tanh"')


def test_each_download_names_its_setting(report):
    frame = pd.read_csv(report.parent / "figures/lambda-tanh.csv")
    assert frame[["activation", "n", "m"]].drop_duplicates().values.tolist() == [["tanh", 4096, 64]]
    assert re.search("tanh, . = 4,096, . = 64", pdf_text(report.parent / "figures/lambda-tanh.pdf"))
    assert set(pd.read_csv(report.parent / "tables/gaps-tanh.csv").activation) == {"tanh"}


def test_the_table_of_claims_fits_an_article_and_gives_its_assumptions(report, tmp_path):
    table = report.parent / "tables/claims-paper.tex"
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb,array,booktabs,longtable}"
    (tmp_path / "paper.tex").write_text(rf"{preamble}\begin{{document}}{table.read_text()}\end{{document}}")
    log = subprocess.run(
        [tool("pdflatex"), "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, check=True
    )
    assert not re.search(rb"Float too large|Overfull \\vbox", log.stdout)
    assert "Assumes" in pdf_text(tmp_path / "paper.pdf")


def test_figures_hold_a_size_at_which_the_gaps_are_resolved():
    ds = measured(n=(64, 256, 4096))
    assert Results(audited(ds)).held["n"] == 4096
    assert Results(audited(ds.assign(solver_error=ds.solver_error + (ds.n == 4096)))).held["n"] == 256


@pytest.fixture
def ring(tmp_path, monkeypatch) -> xr.Dataset:
    """A study of the ring with nothing trained."""
    monkeypatch.chdir(tmp_path)
    return audited_dataset(*small(data={"distribution": "ring"}, lam=0.1), [])


def test_the_page_gives_a_config_that_is_the_study_s_own(ring):
    page = checked_report(ring, Path("report"))
    assert load_config([page.with_name("study-config.yaml")]).as_json() == ring.attrs["config"]
    assert 'id="maps"' not in page.read_text()


def test_the_printed_command_draws_a_cell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ds = audited(measured(lam=[1], n=[64], m=[16])).assign_attrs(name="mine", format_version=2)
    Path("results/mine").mkdir(parents=True)
    ds.to_netcdf("results/mine/sweep.nc")
    main(shlex.split(plain(element(checked_report(ds, Path("page")), "code", 'id="select-command"')))[1:])
    assert list(Path("reports/mine/cells").glob("*.pdf"))


@pytest.mark.parametrize(
    ("generated", "words"),
    [
        (lambda x: x[::-1], "lies where the data do"),
        (lambda x: np.random.default_rng(0).uniform(0.1, 0.9, x.shape), "does not resemble"),
        (lambda x: np.resize(x[x[:, 0] > 0.55], x.shape), "does not resemble"),
        (lambda x: 0 * x + 2, "100% of its points"),
    ],
    ids=["the ring", "a filled square", "three modes", "a collapse"],
)
def test_a_generator_is_compared_with_the_data_in_the_plane(ring, generated, words):
    ring.generator_sample[:] = generated(ring.data_sample.values)
    assert words in said(ring)["resemblance"]
    assert chart(ring, "plane-sigmoid").frame.share.sum() == pytest.approx(1)
