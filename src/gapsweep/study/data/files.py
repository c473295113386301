"""Reading a user's data file into columns."""

from pathlib import Path

import duckdb
import numpy as np

from gapsweep.errors import InputError
from gapsweep.study import limits
from gapsweep.study.data.columns import Column, Sheet, check_column_count, sheet_of_array
from gapsweep.study.data.options import Data
from gapsweep.study.data.text import literal, read_text

NOT_TABLES = {".xlsx", ".xls", ".ods", ".npz", ".json", ".zip", ".pkl", ".mat", ".h5", ".nc", ".feather"}
NUMERIC_TYPES = ("int", "float", "double", "decimal")


def read_file(path: Path, options: Data) -> Sheet:
    size, suffix = path.stat().st_size, path.suffix.lower()
    if not size:
        raise InputError("it is empty")
    if size > limits.DATA_BYTES:
        raise InputError(
            f"it has {size / 1e9:.1f} GB and the limit is {limits.DATA_BYTES / 1e9:g} GB; "
            "save fewer rows or columns"
        )
    if suffix in NOT_TABLES:
        raise InputError(f"gapsweep does not read {suffix} files; save it as CSV, TSV, Parquet or .npy")
    if suffix == ".npy":
        return read_array(path)
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""}) as table:
            table.execute("SET enable_progress_bar = false")
            if suffix in (".parquet", ".pq"):
                return read_parquet(table, path)
            return read_text(table, path, options)
    except duckdb.Error as error:
        lines = [line for line in str(error).splitlines() if line and not line.startswith("Original Line")]
        cause = next((line for line in lines if "quote" in line or "Expected Number" in line), "")
        raise InputError(f"it cannot be read as a table: {lines[0]} {cause}".strip()) from None


def read_array(path: Path) -> Sheet:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(f"it is not an array of numbers saved by numpy.save: {error}") from None
    if array.dtype.kind not in "biuf" or not array.ndim or not array.size:
        raise InputError(f"it holds {array.dtype} of shape {array.shape}; save real numbers, one point a row")
    return sheet_of_array(np.asarray(array))


def read_parquet(table: duckdb.DuckDBPyConnection, path: Path) -> Sheet:
    stored = table.read_parquet(literal(path), hive_partitioning=False)
    check_column_count(len(stored.columns))
    rows = len(stored)
    columns = []
    for position, (label, kind) in enumerate(zip(stored.columns, stored.types, strict=True)):
        if kind.id != "interval" and any(word in kind.id for word in NUMERIC_TYPES):
            values = stored.project(f"coalesce(#{position + 1}::DOUBLE, 'nan') AS x").fetchnumpy()["x"]
            columns.append(Column(position, label, np.asarray(values)))
        else:
            fault = f"its type is {kind}; save it as numbers"
            columns.append(Column(position, label, np.full(rows, np.nan), fault, is_text=True))
    return Sheet(columns, np.arange(1, rows + 1))
