"""Numbers as people write them: with decimal commas, thousands marks, and words for a missing one."""

import re
import unicodedata

import duckdb
import numpy as np
import pandas as pd

MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", ".", "–", "—", "\\n"]
NUMBER = re.compile(r"[-+−]?(?:(?:\d[\d.,'’\s]*|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)
DATE = re.compile(r"\d{1,2}\.\d{1,2}\.\d{2,4}|\d{4}\.\d\d?\.\d\d?")
QUANTITY = re.compile(r"\(?[-+−]?[$€£¥]?\s?\d[\d.,]*\s?(?:[%$€£)-]|\s[^\d\s]{1,6}\d?)?")


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(unicodedata.normalize("NFKC", cell))) and not DATE.fullmatch(cell)


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_number(cell)


def number_pattern(decimal: str) -> str:
    """Numbers with this decimal mark, and perhaps the other mark or a space between thousands."""
    grouping = "," if decimal == "." else "."
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+)"
    return rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


def decimal_marks(cells: pd.Series) -> set[str]:
    """The marks that some cell can only have as its decimal mark."""
    point, comma = (cells.str.fullmatch(number_pattern(mark)) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


class Cells:
    """One column: what DuckDB read as numbers, and the text of the remaining cells that are not missing."""

    def __init__(self, table: duckdb.DuckDBPyConnection, name: str) -> None:
        cell = f"trim({name})"
        number = f"CASE WHEN NOT contains({cell}, '_') THEN try_cast({cell} AS DOUBLE) END"
        unambiguous = (
            rf"CASE WHEN NOT regexp_full_match({cell}, '[-+]?[1-9]\d?\d?\.\d\d\d') THEN {number} END"
        )
        has_point = table.execute(
            f"SELECT 1 FROM cells WHERE contains({cell}, '.') AND {unambiguous} IS NOT NULL LIMIT 1"
        ).fetchall()
        # Unless the column shows its decimal mark, 1.234 is left as text until the file's mark is known.
        found = table.execute(
            f"""SELECT coalesce(number, 'nan') AS number, CASE WHEN number IS NULL THEN cell END AS text
            FROM (SELECT {cell} AS cell, {number if has_point else unambiguous} AS number FROM cells)"""
        ).df()
        self.values = found["number"].to_numpy(float, copy=True)
        text = found["text"].dropna().astype(str).str.normalize("NFKC").str.strip().str.replace("−", "-")
        self.text = text[~text.str.lower().isin(MISSING)]
        self.marks = decimal_marks(self.text)
        if has_point:
            self.marks.add(".")

    @property
    def is_text(self) -> bool:
        """Whether labels outnumber quantities, which include numbers with a unit or a currency."""
        quantities = self.text.str.fullmatch(f"{QUANTITY.pattern}|{NUMBER.pattern}", case=False)
        quantities &= ~self.text.str.fullmatch(DATE.pattern)
        return bool((~quantities).sum() > quantities.sum() + (~np.isnan(self.values)).sum())

    def read(self, marks: set[str], row_numbers: np.ndarray) -> tuple[np.ndarray, str]:
        """The values, and a fault or "". `marks` are the decimal marks that the file is known to use."""
        marks = marks if len(marks) == 1 else self.marks
        decimal = "," if marks == {","} else "."
        unclear = self.text[self.text.str.fullmatch(r"[-+]?[1-9]\d?\d?,\d{3}")]
        if len(unclear) and len(marks) != 1:
            return self.values, (
                f"{unclear.iloc[0]!r} in row {row_numbers[unclear.index[0]]} has a comma "
                'that may mark decimals or thousands; set data.decimal to "," or "."'
            )
        if decimal == "," and "." in self.marks:
            return self.values, "it has decimal points, but the file's decimal mark is a comma; use one mark"
        readable = self.text.str.fullmatch(number_pattern(decimal))
        if not readable.all():
            row = readable.idxmin()
            return self.values, (
                f"{self.text[row][:60]!r} in row {row_numbers[row]} is not a plain number; "
                "correct or clear such cells"
            )
        digits = self.text.str.replace(rf"[^-+\deE{decimal}]", "", regex=True).str.replace(",", ".")
        self.values[self.text.index] = [float(number) for number in digits]
        return self.values, ""
