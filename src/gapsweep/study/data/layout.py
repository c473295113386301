"""Where a text file's table lies: its separator, its header, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gapsweep.errors import InputError
from gapsweep.study.data.numbers import is_number, is_word

HEAD_ROWS = 200
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
SPACED_NUMBERS = re.compile(rb"^(?!#).*\d +[-+]?\.?\d")
Row = Sequence[str]


def find_fields(path: Path, separator: str | None) -> tuple[str, int]:
    """The separator that most lines hold equally often, and the most fields that it gives an early line.

    DuckDB's own guess splits "0,5;1,5" at the commas, and skips rows of data beneath a title.
    """
    with path.open("rb") as file:
        lines = re.sub(rb'"[^"]*"', b"", file.read(2**20)).splitlines()[:HEAD_ROWS]

    def agreement(mark: str) -> int:
        counts = Counter(line.strip(b" ").count(mark.encode()) for line in lines)
        return max((times for count, times in counts.items() if count), default=0)

    if not separator:
        separator = max("\t;|,", key=agreement)
        if not agreement(separator) and sum(bool(SPACED_NUMBERS.search(line)) for line in lines) > 1:
            separator = " "
    if separator == " " and any(b"  " in b" " + line.rstrip() for line in lines):
        raise InputError("its columns are aligned with spaces; save it with commas or tabs between them")
    return separator, 1 + max((line.count(separator.encode()) for line in lines), default=0)


def filled(row: Row) -> int:
    return sum(map(bool, row))


def is_label(row: Row) -> bool:
    """Whether a row holds names or units, like kg/m2, and no mistyped number or spreadsheet error."""
    return any(map(is_word, row)) and not any(re.search(r"^#.+|(?<![\w^/-])\d(?!/)", cell) for cell in row)


def find_header(head: list[Row], declared: bool | None) -> tuple[int | None, int]:
    """The index of the header, if any, and of the first row of data. Titles and units come before that."""
    width = max(map(filled, head))
    numeric = [
        i
        for i, cells in enumerate(zip(*head, strict=True))
        if any(map(is_number, cells)) and sum(map(is_number, cells)) >= sum(map(is_word, cells[3:]))
    ]

    def is_data(row: Row) -> bool:
        numbers = sum(is_number(row[i]) for i in numeric)
        return numbers > 0 and numbers >= sum(is_word(row[i]) for i in numeric)

    wide = [i for i, row in enumerate(head) if 2 * filled(row) > width]
    first = next((i for i in wide if is_data(head[i])), None)
    if first is None:
        return wide[0], wide[0] + 1
    above = [i for i in range(first) if not is_data(head[i]) and any(head[i][j] for j in numeric)]
    if above and declared is not False:
        if width == 1:  # a lone name looks like a title, but stands last
            header = max((i for i in above if is_label(head[i])), default=above[0])
        else:
            header = max(above, key=lambda i: filled(head[i]))
        return header, next(
            i for i in range(header + 1, first + 1) if i not in above or not is_label(head[i])
        )
    if declared:
        return first, first + 1
    if declared is None and could_be_names([head[first][i] for i in numeric if head[first][i]]):
        raise InputError(
            f"its first row, {', '.join(head[first][:5])}, could be column names or data; "
            "say which with data.header: true or false"
        )
    while first and is_data(head[first - 1]):
        first -= 1
    return None, first


def could_be_names(cells: Row) -> bool:
    """Whether these are positions from 0, as pandas names columns, or several years."""
    if not all(cell.isdecimal() and len(cell) <= 4 for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    years = len(numbers) > 1 and numbers == sorted(set(numbers)) and 1800 <= numbers[0] < numbers[-1] <= 2200
    return years or numbers == list(range(len(numbers)))


def is_summary(row: Row, body: list[Row]) -> bool:
    """Whether a row near the end is labelled "Total" or the like, in a column where that is no category."""
    return any(
        SUMMARY.fullmatch(cell) and not any(other[i] == cell for other in body if other != row)
        for i, cell in enumerate(row)
    )
