"""Tables saved as text. DuckDB splits the cells and reads the plain numbers."""

import glob
import shutil
import tempfile
from pathlib import Path

import duckdb
import numpy as np

from gapsweep.errors import InputError
from gapsweep.study.data.columns import Column, Sheet, check_column_count
from gapsweep.study.data.layout import HEAD_ROWS, Row, find_fields, find_header, is_summary
from gapsweep.study.data.numbers import Cells
from gapsweep.study.data.options import Data

FENCE = "```"
"""Ends the text that DuckDB reads, which lets an unclosed quote swallow the remaining rows in silence."""


def literal(path: Path) -> str:
    """DuckDB would expand brackets in a file's name."""
    return glob.escape(str(path.absolute()))


def load_cells(table: duckdb.DuckDBPyConnection, path: Path, options: Data) -> tuple[str, list[str]]:
    """Fill the table `cells` with the file's text. Returns the separator and the table's columns."""
    encoding = options.encoding or "utf-8-sig"
    with tempfile.TemporaryDirectory() as folder:
        # DuckDB's strict mode needs uniform line ends.
        plain = Path(folder, "table.csv")
        try:
            with (
                path.open(encoding=encoding) as source,
                plain.open("w", encoding="utf-8", newline="") as copy,
            ):
                shutil.copyfileobj(source, copy)
                copy.write(f"\n{FENCE}\n")
        except UnicodeError:
            raise InputError(
                f"it is not {options.encoding or 'UTF-8'} text; "
                "save it as UTF-8, or set data.encoding, to cp1252 or utf-16 for instance"
            ) from None
        separator, fields = find_fields(plain, options.separator)
        check_column_count(fields)
        names = [f"c{i}" for i in range(fields + 1)]  # one to spare, which shows a row with too many fields
        table.read_csv(
            literal(plain),
            auto_detect=False,
            header=False,
            columns=dict.fromkeys(names, "VARCHAR"),
            sep=separator,
            quotechar='"',
            escapechar='"',
            null_padding=True,
            parallel=False,
        ).to_table("cells")
    [(row, last)] = table.sql("SELECT rowid + 1, c0 FROM cells ORDER BY rowid DESC LIMIT 1").fetchall()
    if last != FENCE:
        raise InputError(f"row {row} opens a quote that is never closed; close or remove it")
    return separator, names


def read_text(table: duckdb.DuckDBPyConnection, path: Path, options: Data) -> Sheet:
    separator, names = load_cells(table, path, options)
    blank = f"trim(concat({', '.join(names)})) = '' OR starts_with({names[0]}, '{FENCE}')"
    table.execute(f"DELETE FROM cells WHERE {blank}")  # the other rows keep their rowid

    def fetch(order: str, count: int) -> tuple[list[int], list[Row]]:
        rows = table.sql(f"SELECT rowid, * FROM cells ORDER BY rowid {order} LIMIT {count}")
        found = rows.fetchall()
        return [row[0] for row in found], [[(cell or "").strip() for cell in row[1:]] for row in found]

    places, head = fetch("ASC", HEAD_ROWS)
    if not head:
        raise InputError("it is empty")
    header, first = find_header(head, options.header)
    labels = [""] * len(names) if header is None else head[header]
    if separator == " " and labels[0] == "#":  # as numpy.savetxt writes a header
        labels = [*labels[1:], ""]
    totals = [place for place, row in zip(*fetch("DESC", 3), strict=True) if is_summary(row, head[first:])]
    start = places[first] if first < len(places) else places[-1] + 1
    table.execute("DELETE FROM cells WHERE rowid < ? OR list_contains(?, rowid)", [start, totals])
    row_numbers = table.sql("SELECT rowid + 1 AS place FROM cells").fetchnumpy()["place"]

    cells = [Cells(table, name) for name in names]
    is_text = [column.is_text for column in cells]
    evident = set().union(*(column.marks for column, text in zip(cells, is_text, strict=True) if not text))
    marks: set[str] = {options.decimal} if options.decimal else evident
    named = len(names) - 1 if header is None else max(i for i, label in enumerate(labels) if label) + 1
    check_nothing_overflows(cells, named, row_numbers)
    columns = [
        Column(i, labels[i].removeprefix("# "), *column.read(marks, row_numbers), is_text=is_text[i])
        for i, column in enumerate(cells[:named])
    ]
    return Sheet(columns, row_numbers, len(totals) + (0 if header is None else first - header - 1))


def check_nothing_overflows(cells: list[Cells], named: int, row_numbers: np.ndarray) -> None:
    """A row with more fields than the header has its numbers under the wrong names."""
    for column in cells[named:]:
        if rows := [*np.flatnonzero(~np.isnan(column.values))[:1], *column.text.index[:1]]:
            raise InputError(
                f"row {row_numbers[min(rows)]} has more fields than the header has names ({named}); "
                "name every column and quote text that holds the separator, "
                'or, for decimal commas, set data.separator: ";"'
            )
