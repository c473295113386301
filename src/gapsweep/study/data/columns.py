"""From a file's columns to points of the unit cube, with an account of what was left out."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gapsweep.errors import InputError
from gapsweep.study import limits
from gapsweep.study.data import fill_values
from gapsweep.study.data.options import Data

ROW_NAMES = {"rownames", "row.names", "row_names", "row names", "unnamed: 0", "__index_level_0__"}
"""What R and pandas call their row labels."""
COUNTERS = {"#", "id", "index", "row"}


@dataclass(frozen=True, eq=False)
class Column:
    position: int
    label: str
    """The name in the file, if any."""
    values: np.ndarray
    """NaN where missing or unreadable, and empty if the column was not read."""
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
class UsedRows:
    points: np.ndarray
    columns: list[str]
    columns_dropped: dict[str, str]
    rows_dropped: int


def text_column(position: int, label: str, rows: int, kind: object) -> Column:
    return Column(position, label, np.full(rows, np.nan), f"its type is {kind}; save it as numbers", True)


def sheet_of_array(array: np.ndarray, labels: Sequence[str] = ()) -> Sheet:
    """One point a row, or a record array with a field for each column."""
    if (
        not array.ndim
        or not array.size
        or not (array.dtype.kind in "biuf" or (array.dtype.names and array.ndim == 1))
    ):
        raise InputError(f"it holds {array.dtype} of shape {array.shape}; save real numbers, one point a row")
    labels = array.dtype.names or labels
    parts = (
        [array[name] for name in array.dtype.names] if array.dtype.names else array.reshape(len(array), -1).T
    )
    check_column_count(len(parts))
    columns = [
        Column(i, label, np.array(part, float))
        if part.dtype.kind in "biuf" and part.ndim == 1
        else text_column(i, label, len(part), part.dtype)
        for i, (label, part) in enumerate(zip(labels or [""] * len(parts), parts, strict=True))
    ]
    return Sheet(columns, np.arange(1, len(array) + 1), row_shape=array.shape[1:])


def check_column_count(count: int) -> None:
    if count > limits.DATA_DIM:
        raise InputError(f"it has {count:,} columns and the limit is {limits.DATA_DIM:,}; save fewer")


def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:20])) + (", …" if len(names) > 20 else "")


def find_column(columns: list[Column], wanted: str) -> Column:
    """By its name, then in any letter case, then by its position."""
    matches = (
        [c for c in columns if c.name == wanted]
        or [c for c in columns if plain(c.name) == plain(wanted)]
        or [c for c in columns if plain(wanted) in (str(c.position), f"column{c.position}")]
    )
    if len(matches) > 1:
        raise InputError(f"{len(matches)} columns are named {wanted!r}; rename all but one")
    if not matches:
        raise InputError(f"it has no column {wanted!r}; choose from {listed([c.name for c in columns])}")
    return matches[0]


def wanted_positions(columns: list[Column], options: Data) -> list[int]:
    """The columns that have to be read."""
    ignored = {find_column(columns, name) for name in options.ignore or ()}
    named = dict.fromkeys(find_column(columns, name) for name in options.columns or ())
    return [column.position for column in named or columns if column not in ignored]


def reason_to_skip(column: Column) -> str:
    """Why a column is left out when the config names none."""
    if column.is_text:
        return "not numeric"
    if column.fault:
        return ""
    values, label = column.values, plain(column.label)
    if np.isnan(values).all():
        return "empty"
    distinct_whole = label in ROW_NAMES | COUNTERS and len(
        np.unique(values[values == np.trunc(values)])
    ) == len(values)
    counts_rows = not label and values[0] in (0, 1) and (np.diff(values) == 1).all()
    return (
        "row numbers"
        if len(values) > 2 * (label not in ROW_NAMES) and (distinct_whole or counts_rows)
        else ""
    )


def check_fill_values(columns: list[Column], options: Data, images: bool) -> None:
    """`missing: []` says that there are none. Once any are listed, only the plainest others are suspected."""
    if options.missing == [] or not options.file:
        return
    plain_only = images or options.missing is not None
    # Pixels share a scale, so one that is nearly always black must not make a bright value look remote.
    groups = (
        {"the pixels": np.concatenate([c.values for c in columns])}
        if images
        else {f"column {c.name!r}": c.values for c in columns}
    )
    found = {
        name: codes for name, values in groups.items() if (codes := fill_values.suspects(values, plain_only))
    }
    if found:
        name, codes = next(iter(found.items()))
        every = sorted({*options.missing_numbers, *(code for codes in found.values() for code in codes)})
        listing = ", ".join([*map(fill_values.spelled, every), *map(repr, sorted(options.missing_words))])
        raise InputError(
            f"{fill_values.spelled(codes[0])} in {name} lies far from the other values, and may stand for "
            f"a missing one; to drop such rows set data.missing: [{listing}], "
            "or if every value is real, data.missing: []"
        )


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
    raise InputError(f"column {column.name!r}: {fault}, or leave the column out with data.ignore")


def is_constant(values: np.ndarray) -> bool:
    return not np.nanmax(values) > np.nanmin(values)


def select(sheet: Sheet, options: Data, images: bool) -> UsedRows:
    """The complete rows of the wanted columns, or of all that are numeric."""
    if not len(sheet.row_numbers):
        raise InputError("it has no rows of data")
    wanted, read = options.columns, wanted_positions(sheet.columns, options)
    dropped = dict.fromkeys(sheet.columns, "not selected" if wanted else "ignored")
    chosen = []
    for column in (sheet.columns[position] for position in read):
        if not wanted and (reason := reason_to_skip(column)):
            dropped[column] = reason
            continue
        del dropped[column]
        chosen.append(replace(column, values=fill_values.without(column.values, options.missing_numbers)))
        check_usable(chosen[-1], sheet.row_numbers)
    if chosen:
        check_fill_values(chosen, options, images)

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
    return UsedRows(
        points=np.stack([c.values[complete] for c in chosen], 1),
        columns=[c.name if names.count(c.name) == 1 else f"{c.name} ({c.position})" for c in chosen],
        columns_dropped={c.name: why for c, why in dropped.items() if c.label or why != "empty"},
        rows_dropped=int((~complete).sum()) + sheet.rows_skipped,
    )


def scaled(points: np.ndarray, images: bool) -> np.ndarray:
    if is_constant(points):
        raise InputError("all its values are equal, so it cannot be scaled to [0, 1]")
    points = points / 2 if abs(points).max() > 1e300 else points  # or the range would overflow
    axis = None if images else 0
    return (points - points.min(axis)) / np.ptp(points, axis)
