"""Numbers as people write them: with decimal commas, thousands marks, and words for a missing one."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", ".", "–", "—", "\\n"}
GROUPING = {".": ", '’", ",": ". '’"}
"""What may stand between thousands, by the decimal mark."""
NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:(?:\d+|[1-9]\d?\d?(?:[{between}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|inf|infinity)"
    )
    for mark, between in GROUPING.items()
}
QUANTITY = re.compile(r"\(?[-+]?[$€£¥]?\s?\d[\d,]*\.?\d*\s?(?:[%$€£)-]|\s[^\d\s]{1,6}\d?)?")


def tidied(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().replace("−", "-").lower()


def marks_of(cell: str) -> list[str]:
    """The decimal marks under which this is a number."""
    return [mark for mark, pattern in NUMBERS.items() if pattern.fullmatch(tidied(cell))]


def is_number(cell: str) -> bool:
    return bool(marks_of(cell))


def is_word(cell: str) -> bool:
    return tidied(cell) not in MISSING and not is_number(cell)


def evident_mark(cells: Iterable[str]) -> str | None:
    """The one mark that some cell can only have as its decimal mark."""
    evident = {marks[0] for marks in map(marks_of, cells) if len(marks) == 1}
    return evident.pop() if len(evident) == 1 else None


class NumberColumn:
    """One column's cells, read a block of rows at a time. What is missing or unreadable becomes NaN."""

    def __init__(self, mark: str | None, doubtful: str, missing: Iterable[str]) -> None:
        """Without a known `mark`, a cell such as 1,234 is a fault if it has one of the `doubtful` marks."""
        self.mark, self.doubtful = mark or ".", "" if mark else doubtful
        self.missing = MISSING.union(map(tidied, missing))
        self.blocks: list[np.ndarray] = []
        self.fault, self.words, self.quantities = "", 0, 0

    def add(self, cells: Sequence[str], rows: Sequence[int]) -> None:
        if self.mark == "." and "." not in self.doubtful and "_" not in "".join(cells):
            with suppress(ValueError):  # the usual case, ten times faster
                self.blocks.append(np.fromiter(map(float, cells), float, len(cells)))
                return
        self.blocks.append(np.array(list(map(self.read, cells, rows, strict=True))))

    def read(self, cell: str, row: int) -> float:
        text = tidied(cell)
        if text in self.missing:
            return np.nan
        if any(mark in text for mark in self.doubtful) and len(marks_of(text)) == 2:
            fault = 'has a mark that may mark decimals or thousands; set data.decimal to "," or "."'
        elif NUMBERS[self.mark].fullmatch(text):
            return float(re.sub(f"[{GROUPING[self.mark]}]", "", text).replace(",", "."))
        elif is_number(text):
            fault = f"is not a plain number with the decimal mark {self.mark!r}; see data.decimal"
        else:
            fault = "is not a plain number; correct or clear such cells, or list the word under data.missing"
        self.fault = self.fault or f"{cell.strip()[:60]!r} in row {row} {fault}"
        is_quantity = is_number(text) or bool(QUANTITY.fullmatch(text))
        self.words, self.quantities = self.words + (not is_quantity), self.quantities + is_quantity
        return np.nan

    def finish(self) -> tuple[np.ndarray, str, bool]:
        """The values, a fault or "", and whether words outnumber numbers, counting those with a unit."""
        values = np.concatenate([np.empty(0), *self.blocks])
        return values, self.fault, self.words > self.quantities + int((~np.isnan(values)).sum())
