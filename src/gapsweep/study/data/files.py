"""Reading a user's data file into columns, with one library for each format."""

import glob
import gzip
import io
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path

import numpy as np
lazy import duckdb
lazy import openpyxl
lazy from charset_normalizer import from_bytes

from gapsweep.errors import InputError
from gapsweep.study import limits
from gapsweep.study.data.columns import (
    Column,
    Sheet,
    check_column_count,
    listed,
    sheet_of_array,
    text_column,
    wanted_positions,
)
from gapsweep.study.data.numbers import is_number
from gapsweep.study.data.options import Data, known_encoding
from gapsweep.study.data.rows import HEAD_ROWS, read_rows, read_text

NOT_TABLES = {".xls", ".ods", ".json", ".zip", ".bz2", ".xz", ".pkl", ".mat", ".h5", ".nc", ".feather"}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""What spreadsheets write. A few names are too little text to tell the rarer ones apart."""
NUMERIC_TYPES = ("int", "float", "double", "decimal")


def read_file(path: Path, options: Data) -> Sheet:
    size, suffix = path.stat().st_size, path.suffix.lower()
    if not size:
        raise InputError("it is empty")
    check_size(size)
    if suffix in NOT_TABLES:
        raise InputError(
            f"gapsweep does not read {suffix} files; save it as CSV, TSV, .xlsx, Parquet, .npy or .npz"
        )
    readers = {
        ".npy": read_npy,
        ".npz": read_npz,
        ".xlsx": read_xlsx,
        ".parquet": read_parquet,
        ".pq": read_parquet,
    }
    try:
        return readers.get(suffix, read_text_file)(path, options)
    except InputError:
        raise
    except (
        ValueError,
        EOFError,
        KeyError,
        SyntaxError,
        zlib.error,
        zipfile.BadZipFile,
        gzip.BadGzipFile,
    ) as error:
        raise InputError(f"it cannot be read as a {suffix or 'text'} table: {error}") from None


def check_size(size: int) -> None:
    if size > limits.DATA_BYTES:
        raise InputError(
            f"it is too large, as the limit is {limits.DATA_BYTES / 1e9:g} GB; save fewer rows or columns"
        )


def check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))


def read_text_file(path: Path, options: Data) -> Sheet:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:  # type: ignore[operator]
        content = file.read(limits.DATA_BYTES + 1)
    check_size(len(content))
    encoding = options.encoding or getattr(
        from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best(), "encoding", ""
    )
    if not encoding:
        raise InputError(
            "it is not UTF-8, UTF-16 or Windows-1252 text; save it as UTF-8, or set data.encoding"
        )
    return read_text(io.TextIOWrapper(io.BytesIO(content), known_encoding(encoding)), options)


def chosen(names: Collection[str], options: Data, kind: str) -> str:
    """The one worksheet or array, or the one that the config names."""
    matches = [name for name in names if name.casefold() == (options.sheet or name).casefold()]
    if len(matches) != 1:
        raise InputError(f"its {kind} are {listed(list(names)) or 'none'}; name one under data.sheet")
    return matches[0]


def holds_numbers(rows: Iterable[tuple]) -> bool:
    return sum(any(is_number(str(cell)) for cell in row) for row in islice(rows, HEAD_ROWS)) > 1


def read_xlsx(path: Path, options: Data) -> Sheet:
    check_unpacked_size(path)
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles that it cannot keep
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # which some programs state wrongly
        tables = [sheet for sheet in sheets if holds_numbers(sheet.values)]
        used = {sheet.title: sheet for sheet in (sheets if options.sheet else tables or sheets[:1])}
        rows = [
            ["" if cell is None else str(cell) for cell in row]
            for row in used[chosen(used, options, "worksheets")].values
        ]
    width = max(map(len, rows), default=0)
    margin = next((i for i in range(width) if any(row[i:] and row[i] for row in rows)), 0)
    padded = ((row + [""] * width)[margin:width] for row in rows)
    return read_rows(enumerate(padded, 1), options)


def read_npy(path: Path, options: Data) -> Sheet:
    return sheet_of_array(np.lib.format.open_memmap(path, mode="r"))


def read_npz(path: Path, options: Data) -> Sheet:
    check_unpacked_size(path)
    with np.load(path) as stored:
        arrays = {} if options.sheet else dict(stored)
        if len({array.shape for array in arrays.values()}) == 1 and all(a.ndim == 1 for a in arrays.values()):
            fields = [(name, array.dtype) for name, array in arrays.items()]
            return sheet_of_array(np.rec.fromarrays(list(arrays.values()), fields))
        return sheet_of_array(stored[chosen(stored.files, options, "arrays")])


def read_parquet(path: Path, options: Data) -> Sheet:
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""}) as database:
            database.execute("SET enable_progress_bar = false")
            # DuckDB would expand brackets in a file's name.
            stored = database.read_parquet(glob.escape(str(path.absolute())), hive_partitioning=False)
            check_column_count(len(stored.columns))
            rows = len(stored)
            columns = [Column(i, name, np.empty(0)) for i, name in enumerate(stored.columns)]
            for i in wanted_positions(columns, options):
                kind, label = stored.types[i], columns[i].label
                if kind.id != "interval" and any(word in kind.id for word in NUMERIC_TYPES):
                    values = stored.project(f"coalesce(#{i + 1}::DOUBLE, 'nan') AS x").fetchnumpy()["x"]
                    columns[i] = Column(i, label, np.asarray(values))
                else:
                    columns[i] = text_column(i, label, rows, kind)
    except duckdb.Error as error:
        raise InputError(f"it cannot be read as a table: {str(error).splitlines()[0]}") from None
    return Sheet(columns, np.arange(1, rows + 1))
