"""Write a study's report: the page, and its figures and tables as files beside it."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import xarray as xr

from gapsweep.files import write_together
from gapsweep.report import contents, editions, method, render, wording
from gapsweep.report.analysis.claims import SOURCES, read_claims
from gapsweep.report.analysis.results import Results, slug, with_setting
from gapsweep.report.analysis.selection import chosen_cell
from gapsweep.report.comparison import contents as comparison
from gapsweep.report.comparison.populations import Populations
from gapsweep.report.drawing.canvas import Chart, settle, themed
from gapsweep.report.drawing.export import as_image_url, as_pdf
from gapsweep.report.figures.cell import cell_chart
from gapsweep.report.files import ALL_TABLES, CONFIG, MEMBERS, PAGE, VERDICTS, publish
from gapsweep.report.formats import as_reported, is_deep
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
    return publish(Path(folder), *study_files(dataset, workers))


def build_reports(members: Mapping[str, xr.Dataset], folder: Path, config: str, workers: int = 1) -> Path:
    """A comparison of named populations, with each one's report beneath it. A plain study's name is empty."""
    if "" in members:
        return build_report(members[""], folder, workers)
    below: Files = {}
    for name, dataset in members.items():
        page, files = study_files(dataset, workers)
        below |= {f"{MEMBERS}/{name}/{path}": content for path, content in (files | {PAGE: page}).items()}
    joint = Populations(members)
    page, files = assembled(
        Links((), joint.deep),
        comparison.figure_slots(joint),
        comparison.result_tables(joint),
        lambda pictures: comparison.prose(joint, pictures),
        workers,
        name=next(iter(members.values())).attrs["name"] if config else "Studies compared",
        store_key=" ".join(dataset.attrs.get("store_key", "") for dataset in members.values()),
        models=joint.models,
        members=list(members),
        config=config and method.config(config),
    )
    return publish(Path(folder), page, below | files)


def study_files(dataset: xr.Dataset, workers: int) -> tuple[str, Files]:
    edition, study = editions.read(dataset)
    claims = read_claims(study)
    groups = [
        (claim_table(source, members), members)
        for source in SOURCES
        if (members := [claim for claim in claims if claim.source == source])
    ]
    others = {
        "counterexamples": counterexample_table(study, claims),
        "constants": constant_table(claims),
        "notation": notation_table(study),
    }
    page, files = assembled(
        Links(claims, edition is editions.DEEP),
        edition.figure_slots(study, claims),
        edition.result_tables(study, claims),
        lambda pictures: edition.prose(study, claims, pictures),
        workers,
        [*(table for table, _ in groups), *filter(None, others.values())],
        name=" / ".join(dataset.attrs[key] for key in ("name", "population") if key in dataset.attrs),
        store_key=dataset.attrs.get("store_key", ""),
        models=study.models,
        linear=study.lead.linear,
        headline=method.headline(study),
        facts=method.facts(study),
        config=method.config(dataset.attrs["config"]),
        claims=claims,
        claim_groups=groups,
        **others,
    )
    return page, files | {VERDICTS: to_csv(every_verdict(study))}


def assembled(
    links: Links,
    slots: Iterable[contents.Slot],
    tables: contents.Tables,
    prose: Callable[[list[Picture]], dict[str, Any]],
    workers: int,
    claim_tables: Sequence[Table] = (),
    **context: Any,
) -> tuple[str, Files]:
    """A page, and the files beside it."""
    pictures, files, left_out = draw_figures(list(slots), workers)
    results = [
        (section, model, replace(table, frame=with_setting(table.frame, model.selection if model else {})))
        for section, model, table in tables
        if table
    ]
    context |= prose(pictures)
    filled = {part.section for part in (*pictures, *context["findings"])} | {
        section for section, *_ in results
    }
    page = render.page(
        links,
        sections=contents.sections(filled),
        pictures=pictures,
        tables=results,
        left_out=left_out,
        **context,
    )
    files |= table_files([*claim_tables, *(table for *_, table in results)])
    return page, files | ({CONFIG: context["config"]} if context["config"] else {})


def draw_cell(dataset: xr.Dataset, selection: Mapping[str, str], folder: Path) -> Path:
    """Draw one cell into `folder`/cells and return its PDF. Raises ValueError for a bad selection."""
    if is_deep(dataset):
        raise ValueError(
            "a study of deep networks has no figure of one cell; gapsweep.load gives its numbers"
        )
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
