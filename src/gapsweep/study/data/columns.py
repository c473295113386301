"""From a file's columns to points of the unit cube, with an account of what was left out."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gapsweep.errors import InputError
from gapsweep.study import limits

ROW_NUMBER_NAMES = {"", "#", "id", "index", "row", "rownames", "unnamed: 0", "__index_level_0__"}


@dataclass(frozen=True, eq=False)
class Column:
    position: int
    label: str
    """The name in the file, if any."""
    values: np.ndarray
    """NaN where missing or unreadable."""
    fault: str = ""
    """Why the column cannot be used as it stands."""
    is_text: bool = False

    @property
    def name(self) -> str:
        return self.label or f"column{self.position}"


@dataclass(frozen=True, eq=False)
class Sheet:
    columns: list[Column]
    row_numbers: np.ndarray
    """Each row's place in the file, for messages."""
    rows_skipped: int = 0
    """Rows of units or totals."""
    row_shape: tuple[int, ...] = ()
    """The axes of an array's row. Two or more make it an image."""


@dataclass(frozen=True, eq=False)
class Selection:
    points: np.ndarray
    columns: list[str]
    columns_dropped: dict[str, str]
    rows_dropped: int


def sheet_of_array(array: np.ndarray, labels: Sequence[str] = ()) -> Sheet:
    flat = array.reshape(len(array), -1)
    check_column_count(flat.shape[1])
    columns = [Column(i, labels[i] if labels else "", flat[:, i].astype(float)) for i in range(flat.shape[1])]
    return Sheet(columns, np.arange(1, len(flat) + 1), row_shape=array.shape[1:])


def check_column_count(count: int) -> None:
    if count > limits.DATA_DIM:
        raise InputError(f"it has {count:,} columns and the limit is {limits.DATA_DIM:,}; save fewer")


def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:20])) + (", …" if len(names) > 20 else "")


def find_column(columns: list[Column], wanted: str) -> Column:
    matches = [c for c in columns if c.name == wanted] or [
        c for c in columns if plain(c.name) in (plain(wanted), f"column{wanted}")
    ]
    if len(matches) > 1:
        raise InputError(f"{len(matches)} columns are named {wanted!r}; rename all but one")
    if not matches:
        raise InputError(f"it has no column {wanted!r}; choose from {listed([c.name for c in columns])}")
    return matches[0]


def reason_to_skip(column: Column) -> str:
    """Why a column is left out when the config names none."""
    if column.is_text:
        return "not numeric"
    if column.fault:
        return ""
    if np.isnan(column.values).all():
        return "empty"
    counts_rows = (
        len(column.values) > 2 and column.values[0] in (0, 1) and (np.diff(column.values) == 1).all()
    )
    return "row numbers" if counts_rows and plain(column.label) in ROW_NUMBER_NAMES else ""


def check_usable(column: Column, row_numbers: np.ndarray) -> None:
    infinite = np.isinf(column.values)
    if column.fault:
        fault = column.fault
    elif infinite.any():
        fault = f"row {row_numbers[infinite.argmax()]} is infinite; correct or clear that cell"
    elif np.isnan(column.values).all():
        fault = "it is empty"
    else:
        return
    raise InputError(f"column {column.name!r}: {fault}, or list other columns under data.columns")


def is_constant(values: np.ndarray) -> bool:
    return not np.nanmax(values) > np.nanmin(values)


def select(sheet: Sheet, wanted: Sequence[str] | None, images: bool) -> Selection:
    """The complete rows of the wanted columns, or of all that are numeric."""
    if not len(sheet.row_numbers):
        raise InputError("it has no rows of data")
    if wanted:
        chosen = list(dict.fromkeys(find_column(sheet.columns, name) for name in wanted))
        dropped = {c: "not selected" for c in sheet.columns if c not in chosen}
    else:
        dropped = {c: reason for c in sheet.columns if (reason := reason_to_skip(c))}
        chosen = [c for c in sheet.columns if c not in dropped]
    for column in chosen:
        check_usable(column, sheet.row_numbers)

    def without_constants(columns: list[Column], rows: np.ndarray | slice) -> list[Column]:
        constant = [] if images else [c for c in columns if is_constant(c.values[rows])]
        if constant and wanted:
            raise InputError(
                f"column {constant[0].name!r} is constant in the rows used, "
                "so it cannot be scaled to [0, 1]; remove it from data.columns"
            )
        dropped.update(dict.fromkeys(constant, "constant"))
        if len(constant) == len(columns):
            found = "; ".join(f"{c.name!r} is {reason}" for c, reason in list(dropped.items())[:10])
            raise InputError(f"it has no numeric column that varies: {found}")
        return [c for c in columns if c not in dropped]

    # Constant columns go first, so that gaps in them cost no rows.
    chosen = without_constants(chosen, slice(None))
    complete = ~np.any([np.isnan(c.values) for c in chosen], axis=0)
    if complete.sum() < 2:
        raise InputError(
            f"fewer than two rows have a number in each of {listed([c.name for c in chosen])}; "
            "list fuller columns under data.columns"
        )
    chosen = without_constants(chosen, complete)
    names = [c.name for c in chosen]
    return Selection(
        points=np.stack([c.values[complete] for c in chosen], 1),
        columns=[c.name if names.count(c.name) == 1 else f"{c.name} ({c.position})" for c in chosen],
        columns_dropped={
            c.name: why for c, why in dropped.items() if c.label or reason_to_skip(c) != "empty"
        },
        rows_dropped=int((~complete).sum()) + sheet.rows_skipped,
    )


def scaled(points: np.ndarray, images: bool) -> np.ndarray:
    if is_constant(points):
        raise InputError("all its values are equal, so it cannot be scaled to [0, 1]")
    points = points / 2 if abs(points).max() > 1e300 else points  # or the range would overflow
    axis = None if images else 0
    return (points - points.min(axis)) / np.ptp(points, axis)
