"""Write a study's report: the page, and its figures and tables as files beside it."""

import multiprocessing
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import xarray as xr

from gapsweep.files import write_together
from gapsweep.report import contents, method, render, wording
from gapsweep.report.analysis.claims import SOURCES, read_claims
from gapsweep.report.analysis.coverage import earlier_audit, estimates, missing
from gapsweep.report.analysis.results import Results, slug, with_setting
from gapsweep.report.analysis.selection import chosen_cell
from gapsweep.report.drawing.canvas import Chart, settle, themed
from gapsweep.report.drawing.export import as_image_url, as_pdf
from gapsweep.report.figures.cell import cell_chart
from gapsweep.report.files import ALL_TABLES, CONFIG, VERDICTS, publish
from gapsweep.report.findings import findings
from gapsweep.report.findings.summary import summary
from gapsweep.report.formats import as_reported
from gapsweep.report.glossary import Links
from gapsweep.report.markup import to_csv, to_rst
from gapsweep.report.picture import Picture
from gapsweep.report.tables.claims import claim_table, constant_table, notation_table
from gapsweep.report.tables.counterexamples import counterexample_table, every_verdict
from gapsweep.report.tables.table import Table

Files = dict[str, bytes | str]
"""Contents, by their path in the report's folder."""


def build_report(dataset: xr.Dataset, folder: Path, workers: int = 1) -> Path:
    """Write `folder`/index.html, with figures/ and tables/ beside it, from an audited dataset.

    `workers` processes draw the figures.
    """
    study = Results(as_reported(dataset))
    claims = read_claims(study)
    pictures, figure_files, left_out = draw_figures(list(contents.figure_slots(study, claims)), workers)
    groups = [
        (claim_table(source, members), members)
        for source in SOURCES
        if (members := [claim for claim in claims if claim.source == source])
    ]
    results = [
        (section, model, replace(table, frame=with_setting(table.frame, model.selection if model else {})))
        for section, model, table in contents.result_tables(study)
        if table
    ]
    counterexamples, found = counterexample_table(study, claims), findings(study, claims)
    notation = notation_table(study)
    constants = constant_table(claims)
    tables = [
        *(table for table, _ in groups),
        *(table for *_, table in results),
        *filter(None, [counterexamples, constants, notation]),
    ]
    page = render.page(
        Links(claims),
        introduction=method.introduction(study),
        summary=summary(study, claims, found, pictures),
        claims=claims,
        counterexamples=counterexamples,
        select_command=method.select_command(study),
        name=dataset.attrs["name"],
        store_key=dataset.attrs.get("store_key", ""),
        headline=method.headline(study),
        missing=missing(study),
        earlier_audit=earlier_audit(study),
        estimates=estimates(study),
        findings=found,
        claim_groups=groups,
        constants=constants,
        notation=notation,
        study=study,
        sections=contents.sections(
            {p.section for p in pictures} | {section for section, *_ in results} | {f.section for f in found}
        ),
        pictures=pictures,
        tables=results,
        left_out=left_out,
        facts=method.facts(study),
        config=method.config(study),
    )
    others = {VERDICTS: to_csv(every_verdict(study)), CONFIG: method.config(study)}
    return publish(Path(folder), page, figure_files | table_files(tables) | others)


def draw_cell(dataset: xr.Dataset, selection: Mapping[str, str], folder: Path) -> Path:
    """Draw one cell into `folder`/cells and return its PDF. Raises ValueError for a bad selection."""
    study = Results(as_reported(dataset))
    cell = chosen_cell(study, selection)
    with themed():
        files, _ = chart_files(cell_chart(study, read_claims(study), cell), f"cells/{slug(cell)}")
    write_together({Path(folder, name): content for name, content in files.items()})
    return Path(folder, "cells", f"{slug(cell)}.pdf")


def chart_files(chart: Chart, stem: str) -> tuple[Files, str]:
    """The chart's files, and its image for the page."""
    settle(chart.figure)
    figure = chart.figure
    files: Files = {"csv": to_csv(chart.frame), "rst": f"{to_rst(chart.caption)}\n", "pdf": as_pdf(figure)}
    return {f"{stem}.{suffix}": content for suffix, content in files.items()}, as_image_url(figure)


def drawn(slot: contents.Slot) -> tuple[Picture, Files] | None:
    with themed():
        if (chart := slot.draw()) is None:
            return None
        chart = chart.naming(slot.model.selection if slot.model else {})
        files, image = chart_files(chart, f"figures/{slot.stem}")
    inches = (chart.figure.get_figwidth(), chart.figure.get_figheight())
    return Picture(
        slot.section, slot.stem, slot.model, chart.title, chart.caption, image, inches, chart.frame
    ), files


inherited: list[contents.Slot] = []
"""A slot cannot be pickled, so a forked worker finds it here."""


def drawn_by_number(number: int) -> tuple[Picture, Files] | None:
    return drawn(inherited[number])


def draw_figures(slots: list[contents.Slot], workers: int) -> tuple[list[Picture], Files, str]:
    """The figures drawn, their files, and a sentence if the limit on their number cut any off."""
    limit = contents.FIGURE_LIMIT
    with ExitStack() as stack:
        results: Iterator[tuple[Picture, Files] | None] = map(drawn, slots)
        if workers > 1:
            pool = ProcessPoolExecutor(
                workers, multiprocessing.get_context("fork"), inherited.extend, (slots,)
            )
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(drawn_by_number, range(len(slots)))
        found = list(islice(filter(None, results), limit + 1))
    files = {name: content for _, own in found[:limit] for name, content in own.items()}
    note = (
        f"A report stops at {wording.count(limit, 'figure')}, so some kinds are not drawn for every choice."
    )
    return [picture for picture, _ in found[:limit]], files, note if len(found) > limit else ""


def table_files(tables: Sequence[Table]) -> Files:
    files: Files = {ALL_TABLES: render.latex("all.tex", tables=tables)}
    for table in tables:
        files[f"tables/{table.stem}.tex"] = render.latex("table.tex", table=table)
        files[f"tables/{table.stem}.csv"] = to_csv(table.frame)
    return files
