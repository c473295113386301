"""Build a report while checking each figure's layout, and read its page as a person would."""

import html
import itertools
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.text import Text

from gapsweep.report import build
from gapsweep.report.analysis.claims import read_claims
from gapsweep.report.analysis.results import Results
from gapsweep.report.contents import figure_slots
from gapsweep.report.drawing.canvas import Chart, settle, themed
from gapsweep.report.findings import findings
from gapsweep.report.markup import to_html

HOSTILE = ("<script>alert(1)</script>", "=cmd()", r"a_b%$ $\x{")


def lettering(figure: Figure) -> list[Text]:
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    for axes in figure.axes:
        texts += [axes.title, *axes.texts]
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_majorticklocs(), axis.get_major_ticks(), strict=False)
            texts += [
                axis.label,
                *(t for at, tick in ticks if low <= at <= high for t in (tick.label1, tick.label2)),
            ]
    return [text for text in texts if text.get_visible() and text.get_text()]


def layout_faults(figure: Figure) -> list[str]:
    """Lettering that is clipped or overlaps, panels with nothing in them, and axes without a label."""
    boxes = [(text, text.get_window_extent().padded(-0.5)) for text in lettering(figure)]
    faults = [
        f"clipped: {text.get_text()}"
        for text, box in boxes
        if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max))
    ]
    # The boxes of slanted labels overlap although their letters do not.
    upright = [(text, box) for text, box in boxes if text.get_rotation() % 90 == 0]
    faults += [
        f"overlap: {a.get_text()} and {b.get_text()}"
        for (a, first), (b, second) in itertools.combinations(upright, 2)
        if first.overlaps(second)
    ]
    faults += [f"empty: {axes.get_title()}" for axes in figure.axes if not (axes.has_data() or axes.texts)]
    if not (any(a.get_xlabel() for a in figure.axes) and any(a.get_ylabel() for a in figure.axes)):
        faults.append("an axis has no label")
    return faults


def checking_layout(patch: pytest.MonkeyPatch) -> list[str]:
    """The list that collects the faults of every figure saved from now on."""
    faults, save = [], build.chart_files

    def save_and_check(chart, stem):
        figure = save(chart, stem)
        faults.extend(f"{stem}: {fault}" for fault in layout_faults(chart.figure))
        return figure

    patch.setattr(build, "chart_files", save_and_check)
    return faults


def checked_report(dataset: xr.Dataset, folder: Path) -> Path:
    with pytest.MonkeyPatch.context() as patch:
        faults = checking_layout(patch)
        page = build.build_report(dataset, folder)
    assert not faults, faults
    unworded = re.findall(r".{30}\b(?:nan|inf|None(?! is finished))\b", plain(page.read_text()))
    assert not unworded, unworded
    return page


def chart(dataset: xr.Dataset, stem: str) -> Chart | None:
    """One figure of a report, checked but not saved."""
    study = Results(dataset)
    (slot,) = (slot for slot in figure_slots(study, read_claims(study)) if slot.stem == stem)
    with themed():
        if drawn := slot.draw():
            settle(drawn.figure)
            drawn.figure.draw_without_rendering()
            assert not (faults := layout_faults(drawn.figure)), faults
    return drawn


def said(dataset: xr.Dataset) -> dict[str, str]:
    """The findings, by key."""
    study = Results(dataset)
    return {f.key: plain(to_html(" ".join(f.sentences))) for f in findings(study, read_claims(study))}


def plain(markup: str) -> str:
    """The words of some HTML, with a superscript after a caret."""
    markup = re.sub(r"<(style|script|pre)>.*?</\1>", "", markup, flags=re.DOTALL)
    markup = re.sub(r"(<msup><m[in]>[^<]*</m[in]>)", r"\1^", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def element(page: Path, tag: str, attribute: str) -> str:
    """The HTML within the first `tag` that has `attribute`."""
    found = re.search(rf"<{tag} [^>]*{re.escape(attribute)}[^>]*>(.*?)</{tag}>", page.read_text(), re.DOTALL)
    assert found, attribute
    return found[1]


def table_rows(page: Path, stem: str) -> list[list[str]]:
    rows = re.findall(r"<tr>(.*?)</tr>", element(page, "details", f'id="table-{stem}"'))
    return [[plain(cell) for cell in re.findall(r"<td.*?</td>", row)] for row in rows[1:]]


def as_number(text: str) -> float:
    return float(text.replace("−", "-").replace(",", "").replace("×10^", "e").rstrip("†*"))


def tool(name: str) -> str:
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def pdf_text(path: Path) -> str:
    return subprocess.run([tool("pdftotext"), path, "-"], capture_output=True, text=True, check=True).stdout


def compiled_tables(page: Path, scratch: Path) -> Path:
    """The PDF of all the tables, which must compile with nothing running off the page."""
    command = [tool("pdflatex"), "-halt-on-error", "-no-shell-escape", f"-output-directory={scratch}", "all"]
    run = subprocess.run(command, cwd=page.parent / "tables", stdin=subprocess.DEVNULL, capture_output=True)
    log = run.stdout.decode(errors="replace")
    assert run.returncode == 0, log[-1500:]
    overflows = re.findall(r"Overfull \\hbox.*|Float too large.*", log)
    assert not overflows, overflows
    return scratch / "all.pdf"
