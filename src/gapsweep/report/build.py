"""Write a study's report: the page, and its figures and tables as files beside it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import xarray as xr
from matplotlib.figure import Figure

from gapsweep.files import write_whole
from gapsweep.report import contents, method, render, wording
from gapsweep.report.claims import SOURCES, Claim, read_claims
from gapsweep.report.coverage import estimates, missing
from gapsweep.report.figures.canvas import Chart, settle, themed
from gapsweep.report.figures.cell import cell_chart
from gapsweep.report.figures.export import as_image_url, as_pdf
from gapsweep.report.figures.recording import recorded
from gapsweep.report.findings import findings
from gapsweep.report.markup import to_csv, to_rst
from gapsweep.report.selection import chosen_cell
from gapsweep.report.study import Model, Study, slug
from gapsweep.report.tables.claims import claim_table, notation_table
from gapsweep.report.tables.table import Table

FORMATS = {"figures": ("pdf", "csv", "rst"), "tables": ("tex", "csv")}


@dataclass(frozen=True)
class Picture:
    """A figure as the page needs it."""

    section: str
    stem: str
    model: Model | None
    title: str
    caption: str
    image: str
    """A percent-encoded URL, safe between double quotes."""
    inches: tuple[float, float]


def build_report(dataset: xr.Dataset, folder: Path) -> Path:
    """Write `folder`/index.html, with figures/ and tables/ beside it, from an audited dataset."""
    study, folder = Study(dataset), Path(folder)
    claims = read_claims(study)
    pictures, left_out = save_figures(study, claims, folder / "figures")
    groups = [
        (claim_table(source, members), members)
        for source in SOURCES
        if (members := [claim for claim in claims if claim.source == source])
    ]
    results = [(section, model, table) for section, model, table in contents.result_tables(study) if table]
    notation = notation_table(study)
    tables = [*(table for table, _ in groups), *(table for *_, table in results), *filter(None, [notation])]
    save_tables(tables, folder / "tables")
    page = render.page(
        name=dataset.attrs["name"],
        headline=method.headline(study),
        missing=missing(study),
        estimates=estimates(study),
        findings=findings(study, claims),
        claim_groups=groups,
        notation=notation,
        study=study,
        sections=contents.sections({p.section for p in pictures} | {section for section, *_ in results}),
        pictures=pictures,
        tables=results,
        left_out=left_out,
        facts=method.facts(study),
        config=method.config(study),
    )
    return replace_page(folder / "index.html", page)


def draw_cell(dataset: xr.Dataset, selection: Mapping[str, str], folder: Path) -> Path:
    """Draw one cell into `folder`/cells and return its PDF. Raises ValueError for a bad selection."""
    study = Study(dataset)
    cell = chosen_cell(study, selection)
    with themed():
        save_chart(cell_chart(study, read_claims(study), cell), Path(folder) / "cells", slug(cell))
    return Path(folder) / "cells" / f"{slug(cell)}.pdf"


def save_chart(chart: Chart, folder: Path, stem: str) -> Figure:
    """Write the chart's files, and return its figure in a form that is quick to save again."""
    settle(chart.figure)
    figure = recorded(chart.figure)
    write_whole(folder / f"{stem}.csv", to_csv(chart.frame))
    write_whole(folder / f"{stem}.rst", f"{to_rst(chart.caption)}\n")
    write_whole(folder / f"{stem}.pdf", as_pdf(figure))
    return figure


def save_figures(study: Study, claims: Sequence[Claim], folder: Path) -> tuple[list[Picture], str]:
    """The figures drawn, and a sentence if the limit on their number cut any off."""
    folder.mkdir(parents=True, exist_ok=True)
    pictures: list[Picture] = []
    with themed():
        for slot in contents.figure_slots(study, claims):
            if (chart := slot.draw()) is None:
                continue
            if len(pictures) == contents.FIGURE_LIMIT:
                limit = wording.count(len(pictures), "figure")
                return pictures, f"A report stops at {limit}, so some kinds are not drawn for every choice."
            image = as_image_url(save_chart(chart, folder, slot.stem))
            inches = (chart.figure.get_figwidth(), chart.figure.get_figheight())
            pictures.append(
                Picture(slot.section, slot.stem, slot.model, chart.title, chart.caption, image, inches)
            )
    return pictures, ""


def save_tables(tables: Sequence[Table], folder: Path) -> None:
    for table in tables:
        write_whole(folder / f"{table.stem}.tex", render.latex("table.tex", table=table))
        write_whole(folder / f"{table.stem}.csv", to_csv(table.frame))
    write_whole(folder / "all.tex", render.latex("all.tex", tables=tables))


def linked_files(page: str) -> set[str]:
    links = re.findall(r'href="(figures|tables)/([\w.-]+)\.csv"', page)
    return {f"{kind}/{stem}.{suffix}" for kind, stem in links for suffix in FORMATS[kind]}


def replace_page(index: Path, page: str) -> Path:
    """Write the page, then delete what only the previous one linked to. A user's own files stay."""
    previous = index.read_text("utf-8", "replace") if index.exists() else ""
    write_whole(index, page)
    for name in linked_files(previous) - linked_files(page):
        (index.parent / name).unlink(missing_ok=True)
    return index
