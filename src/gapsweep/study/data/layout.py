"""Where a table lies among a file's first rows: its separator, its header, and its first row of data."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import multimode
from typing import Any

from gapsweep.errors import InputError
from gapsweep.study.data.numbers import is_number, is_word

DELIMITERS = "\t;|,"
ROW_NAMES = "row.names"
Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    labels: list[str]
    """One for each column, and empty without a header."""
    first: int
    """The index of the first row of data."""
    units: int = 0
    """Rows between the header and the data."""


def split(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_separator(lines: Sequence[str], decimal: str | None, header: bool | None) -> str:
    """The one under which the most digits fall into numbers. Spaces count only if no other parts the rows."""
    rows = {mark: list(split(lines, mark)) for mark in (*DELIMITERS, " ") if mark != decimal}
    data = {mark: [row for row in rows[mark] if any(map(is_number, row))] for mark in rows}
    digits = {mark: sum(map(str.isdigit, "".join(filter(is_number, chain(*data[mark]))))) for mark in rows}
    parted = {mark: sum(len(row) > 1 for row in data[mark]) for mark in rows}
    best = max((mark for mark in DELIMITERS if mark in rows), key=digits.__getitem__)
    if digits[" "] > digits[best] and parted[" "] > max(2 * parted[best], len(data[" "]) / 2):
        return " "
    rival = next(
        (mark for mark in ", " if mark in rows and parted[mark] and digits[mark] == digits[best]), ""
    )
    if parted[best] or not rival:
        return best if digits[best] else max(DELIMITERS, key="".join(lines).count)
    # Each line is one number, and also several whole ones. Only a header can tell.
    first = data[rival][0]
    above = [row for row in rows[rival][: rows[rival].index(first)] if row] or [first] * bool(header)
    if above and len(above[-1]) == len(first) > 1:
        return rival
    if above and parted[rival] < len(data[rival]):
        return best
    raise InputError(
        f"a line such as {rival.join(max(data[rival], key=len))[:40]!r} could be several numbers, or one "
        f'with a decimal or thousands mark; set data.separator to "{rival}" for several, or ";" for one'
    )


def extent(row: Row) -> int:
    """The fields up to the last that is filled."""
    return max((i + 1 for i, cell in enumerate(row) if cell), default=0)


def filled(row: Row) -> int:
    return sum(map(bool, row))


def is_label(row: Row) -> bool:
    """Whether a row holds names or units, like kg/m2, and no mistyped number or spreadsheet error."""
    return any(map(is_word, row)) and not any(re.search(r"^#.+|(?<![\w^/-])\d(?!/)", cell) for cell in row)


def find_layout(head: list[Row], declared: bool | None, comment: Row) -> Layout:
    """`declared` is the config's word on a header. Without one, the last `comment` may name the columns."""
    width = max(multimode(len(row) for row in head if any(map(is_number, row))), default=len(head[0]))
    columns = list(zip(*(row for row in head if len(row) == width), strict=True))
    numeric = [
        i for i, cells in enumerate(columns) if sum(map(is_number, cells)) > sum(map(is_word, cells[3:]))
    ]

    def count(kind: Callable[[str], bool], row: Row) -> int:
        return sum(kind(row[i]) for i in numeric if i < len(row))

    def is_data(row: Row) -> bool:
        return len(row) >= width and count(is_number, row) >= max(1, count(is_word, row))

    first = next((i for i, row in enumerate(head) if is_data(row)), None)
    if first is None:
        return Layout(list(head[0]), 1)
    # A title fills one cell, and R's header leaves out the column of row names.
    above = [
        i for i in range(first) if filled(head[i]) > 1 or (count(is_word, head[i]) and len(numeric) == 1)
    ]
    above = (
        above or [i for i in range(first) if len(head[i]) == width - 1 and has_row_names(head[first:])][-1:]
    )
    above = [i for i in above if declared or count(is_number, head[i]) < max(1, count(is_word, head[i]))]
    if above and declared is not False:
        names = [i for i in above if is_label(head[i])] or above[:1]
        header = (
            names[-1] if width == 1 else max(above, key=lambda i: (len(head[i]) <= width, filled(head[i])))
        )
        start = next(i for i in range(header + 1, first + 1) if i == first or not is_label(head[i]))
        labels = list(head[header][: extent(head[header])])
        if len(labels) + 1 == width == max(map(extent, head[start:])) and has_row_names(head[start:]):
            labels.insert(0, ROW_NAMES)
        return Layout([labels[0] or ROW_NAMES, *labels[1:]], start, start - header - 1)
    if declared:
        return Layout(list(head[first]), first + 1)
    if len(comment) == width and all(map(is_word, comment)):
        return Layout(list(comment), first)
    cells = [head[first][i] for i in numeric if head[first][i]]
    if declared is None and (count(is_word, head[first]) or could_be_names(cells)):
        raise InputError(
            f"its first row, {', '.join(head[first][:5])}, could be column names or data; "
            "say which with data.header: true or false"
        )
    while first and any(map(is_number, head[first - 1])):  # a short row, which is then named as one
        first -= 1
    return Layout([""] * width, first)


def has_row_names(body: list[Row]) -> bool:
    """Whether the first cells all differ, and none has decimals."""
    names = [row[0] for row in body]
    return len(set(names)) == len(names) and all(name.isdecimal() or is_word(name) for name in names)


def could_be_names(cells: Row) -> bool:
    """Whether these are positions from 0, as pandas names columns, or years."""
    if not all(cell.isdecimal() and len(cell) <= 4 for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    years = numbers == sorted(set(numbers)) and numbers[0] >= 1800 and numbers[-1] <= 2200
    return years or numbers == list(range(len(numbers)))
