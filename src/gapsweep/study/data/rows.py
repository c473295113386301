"""From rows of text cells, whether of a text file or a worksheet, to the columns that a study uses."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from operator import itemgetter

import numpy as np

from gapsweep.errors import InputError
from gapsweep.study.data.columns import Column, Sheet, check_column_count, wanted_positions
from gapsweep.study.data.layout import Layout, Row, extent, filled, find_layout, find_separator, split
from gapsweep.study.data.numbers import NumberColumn, evident_mark, is_number, is_word
from gapsweep.study.data.options import Data

HEAD_CELLS, HEAD_ROWS, BLOCK_CELLS = 20_000, 200, 2**14
"""The layout and the decimal mark are judged by the first rows, and the rest are read in blocks."""
LAST_ROWS = 3
COMMENT = re.compile(r"\s*#(?=[\s#]|$)(?!\t)|```")
"""A fence, as around a table pasted from a page, is passed over too."""
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
Numbered = tuple[int, Row]


def read_text(file: io.TextIOBase, options: Data) -> Sheet:
    top = file.readlines(5 * HEAD_CELLS)[:HEAD_ROWS]
    file.seek(0)
    separator = options.separator or find_separator(
        [x for x in top if not COMMENT.match(x)], options.decimal, options.header
    )
    comments = [
        line.strip().lstrip("# ") for line in takewhile(lambda line: not re.match(r"\s*[^#\s]", line), top)
    ]
    comment = next(split([line for line in comments if line][-1:] or [""], separator))
    reader = split(("\n" if COMMENT.match(line) else line for line in file), separator, True)

    def numbered() -> Iterator[Numbered]:
        done = 0
        try:
            for row in reader:
                yield done + 1, row
                done = reader.line_num
        except csv.Error as error:
            raise InputError(
                f"row {done + 1} has a stray or unclosed quote, or is not text ({error})"
            ) from None

    # A semicolon separates where the point may mark thousands.
    return read_rows(numbered(), options, comment, ",." if separator == ";" else ",")


def read_rows(rows: Iterable[Numbered], options: Data, comment: Row = (), doubtful: str = ",") -> Sheet:
    rows = ((number, row) for number, row in rows if any(map(str.strip, row)))
    head = list(islice(rows, 10))
    if not head:
        raise InputError("it is empty")
    check_column_count(widest := max(extent(row) for _, row in head))
    head += islice(rows, min(HEAD_ROWS, HEAD_CELLS // widest))
    words = options.missing_words
    cells: list[Row] = [["" if cell in words else cell.strip() for cell in row] for _, row in head]
    layout = find_layout(cells, options.header, comment)
    width = len(layout.labels)

    columns = [Column(i, label, np.empty(0)) for i, label in enumerate(layout.labels)]
    samples = [[row[i] for row in cells[layout.first :] if i < len(row)] for i in range(width)]
    numeric = (sample for sample in samples if sum(map(is_number, sample)) > sum(map(is_word, sample)))
    mark = evident_mark(chain.from_iterable(numeric))
    readers = {
        i: NumberColumn(options.decimal or evident_mark(samples[i]) or mark, doubtful, words)
        for i in wanted_positions(columns, options)
    }
    row_numbers, pending = [], head[layout.first :]
    while block := list(islice(rows, BLOCK_CELLS // width + 1)):
        block = pending + block
        block, pending = block[:-LAST_ROWS], block[-LAST_ROWS:]
        row_numbers.append(add_block(block, width, readers))
    body = [row for row in pending if row not in pending[-LAST_ROWS:] or not is_footer(row[1], cells, layout)]
    row_numbers.append(add_block(body, width, readers))
    for i, reader in readers.items():
        columns[i] = Column(i, layout.labels[i], *reader.finish())
    return Sheet(columns, np.concatenate(row_numbers), layout.units + len(pending) - len(body))


def add_block(block: list[Numbered], width: int, readers: dict[int, NumberColumn]) -> np.ndarray:
    """Read the rows into the columns, and give their numbers."""
    block = [(number, row) for number, row in block if len(row) == width or fits(number, row, width)]
    numbers, rows = [number for number, _ in block], [row for _, row in block]
    for position, reader in readers.items():
        reader.add(list(map(itemgetter(position), rows)), numbers)
    return np.array(numbers, int)


def fits(number: int, row: Row, width: int) -> bool:
    """False for a comment. A row with too many or too few fields has its numbers under the wrong names."""
    if len(row) > width >= extent([cell.strip() for cell in row]):
        return True
    if row[0].startswith("#"):
        return False
    raise InputError(
        f"row {number} has {'more' if len(row) > width else 'fewer'} fields than the table has columns "
        f"({len(row)} against {width}); give every row a field for each column, even if empty, "
        "and quote text that holds the separator, or set data.separator"
    )


def is_footer(row: Row, head: list[Row], layout: Layout) -> bool:
    """Whether one of the last rows is a note, or is labelled "Total" where that is no category."""
    row = [cell.strip() for cell in row]
    if filled(row) == 1 < len(layout.labels) and is_word(row[0]):
        return True
    others = [other for other in head[layout.first :] if other != row]
    return any(SUMMARY.fullmatch(cell) and not any(cell in other for other in others) for cell in row)
