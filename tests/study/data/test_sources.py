import re
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gapsweep.errors import InputError
from gapsweep.study import limits
from gapsweep.study.data.options import Data
from gapsweep.study.data.sources import load_data

CLEAN = "name,height,mass\nAnn,1.5,1000\nBob,1.75,5000\nCé,2.5,2000\nDan,2.0,3000\n"
POINTS = [[0, 0], [0.25, 1], [1, 0.25], [0.5, 0.5]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


def load(content, name="t.csv", **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    law, summary = load_data(Data(file=name, **options))
    return law.points.tolist(), summary


SAME_TABLE = {
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "# " + CLEAN.replace(",", " "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("000", ".000"),
    "thousands spaces": EUROPEAN.replace("000", "\N{NO-BREAK SPACE}000"),
    "thousands commas": re.sub(r"(\d)000", r'"\1,000"', CLEAN),
    "excel": ("sep=,\n" + CLEAN + ",,\n,,\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "title": "Survey, first wave\n\n# rows: 4\n" + CLEAN,
    "units": f"{HEADER}\n,m,kg/m2\n{BODY}",
    "total": CLEAN + "Total,7.75,11000\n",
    "empty rows": CLEAN.replace("\nBob", "\n\n  \nBob"),
    "padding": CLEAN.replace(",", " , ").replace("\n", ",\n"),
    "quoted": CLEAN.replace("Bob", '"Bob, ""the\nbuilder"""').replace("Ann", "#1"),
    "index": "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "constant": "".join(
        f"{line},{'k' if i == 0 else 7 if i > 1 else ''}\n" for i, line in enumerate(CLEAN.splitlines())
    ),
    "missing": CLEAN + "Eve,NA,9000\nFay,9.5,\n",
}


@pytest.mark.parametrize("kind", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(folder, kind):
    points, summary = load(SAME_TABLE[kind])
    assert (points, summary.columns) == (POINTS, ["height", "mass"])


@pytest.mark.parametrize("text", [BODY.strip(), re.sub(r"(?m)^\w+;", "", EUROPEAN.split("\n", 1)[1])])
def test_without_a_header_the_first_row_is_data(folder, text):
    assert load(text)[0] == POINTS


def test_the_account_of_rows_and_columns(folder):
    _, summary = load(CLEAN + "Eve,NA,9000\n,3,NA\n", "t [1].CSV", columns=[" Height"])
    assert (summary.rows, summary.rows_dropped, summary.columns) == (5, 1, ["height"])
    assert summary.columns_dropped == {"name": "not selected", "mass": "not selected"}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "it is empty"),
        ("\n\n", {}, "it is empty"),
        (HEADER, {}, "no rows of data"),
        (CLEAN, {"columns": ["name"]}, "column 'name': 'Ann' in row 2 is not a plain number"),
        (CLEAN, {"columns": ["age"]}, "no column 'age'; choose from 'name', 'height', 'mass'"),
        (CLEAN.replace("mass", "height"), {"columns": ["height"]}, "2 columns are named 'height'"),
        (CLEAN.replace("1.75", "-inf"), {}, "column 'height': row 3 is infinite"),
        (CLEAN.replace("1.75", "#DIV/0!"), {}, "'#DIV/0!' in row 3"),
        (CLEAN.replace("000", "000 g"), {}, "'1000 g' in row 2"),
        ("x\nabout 1\n2\n3\n", {}, "'about 1' in row 2"),
        (CLEAN.replace("Bob", "Bob, Jr"), {}, "row 3 has more fields"),
        (CLEAN + "Eve,1.5,1000\n" * 300 + "Fay,1,5,1000\n", {}, "row 306 has more fields"),
        (CLEAN.replace("Bob", '"Bob'), {}, "quote"),
        ("x\n1,5\n2,5\n", {}, "for decimal commas, set data.separator"),
        ("x;y\n1,500;1\n2,250;2\n", {}, "may mark decimals or thousands"),
        ("x;y\n1,5;1\n2.5;2\n", {}, "row 2 is not a plain number"),
        ("0,1\n0.5,0.25\n0.1,0.3\n", {}, "could be column names or data"),
        ("land,2019,2020\na,5,6\nb,7,9\n", {}, "could be column names or data"),
        ("x,y\n1,5\n1,6\n", {"columns": ["x"]}, "column 'x' is constant"),
        ("x,y\na,5\nb,5\n", {}, "no numeric column that varies: 'x' is not numeric; 'y' is constant"),
        ("x,y\n1,\n2,\n,3\n,4\n", {}, "fewer than two rows"),
        (" 1.5  2.5\n10.5 11.5\n", {}, "aligned with spaces"),
        (CLEAN.encode("latin-1"), {}, "save it as UTF-8"),
        (CLEAN.encode("utf-16"), {}, "save it as UTF-8"),
        ("1," * limits.DATA_DIM + "1\n", {}, "4,097 columns and the limit is 4,096"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_wrong_or_ambiguous_is_named(folder, content, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(content, **options)


@pytest.mark.parametrize(
    ("content", "options", "points"),
    [
        ("x;y\n1,500;1\n2;2\n1;3\n", {"decimal": ",", "columns": "x"}, [[0.5], [1], [0]]),
        ("x;y\n1,500;1\n2000;2\n1000;3\n", {"decimal": ".", "columns": "x"}, [[0.5], [1], [0]]),
        ("x\n1,5\n2,5\n2\n", {"separator": ";"}, [[0], [1], [0.5]]),
        ("0,1\n2,3\n4,5\n", {"header": True, "columns": 1}, [[0], [1]]),
        ("0,1\n2,3\n4,5\n", {"header": False, "columns": 1}, [[0], [0.5], [1]]),
        (CLEAN.encode("latin-1"), {"encoding": "latin-1"}, POINTS),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}, POINTS),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_option_settles_it(folder, content, options, points):
    assert load(content, **options)[0] == points


def test_parquet_and_npy_hold_the_same_table(folder):
    _, text = load(CLEAN)
    duckdb.connect().execute("COPY (FROM 't.csv') TO 't.parquet'")
    np.save("t.npy", [[1.5, 1000], [1.75, 5000], [np.nan, 0], [2.5, 2000], [2, 3000]])
    assert load(None, "t.parquet")[1].hash == load(None, "t.npy")[1].hash == text.hash


def test_other_files_are_refused(folder):
    np.save("objects.npy", np.array([{}, {}]))
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(limits.DATA_BYTES + 1)
    for content, name, message in [
        (None, "objects.npy", "not an array of numbers"),
        (None, "huge.csv", "the limit is 2 GB"),
        ("PK", "t.xlsx", "save it as CSV"),
        (CLEAN, "t.parquet", "cannot be read as a table"),
    ]:
        with pytest.raises(InputError, match=message):
            load(content, name)


def test_images_share_one_scale_and_keep_constant_pixels(folder):
    np.save("t.npy", np.array([[[0, 2], [4, 8]], [[0, 4], [2, 4]]], np.uint8))
    assert load(None, "t.npy")[0] == [[0, 0.25, 0.5, 1], [0, 0.5, 0.25, 0.5]]


@pytest.mark.parametrize(("name", "shape"), [("iris", (150, 4)), ("wine", (178, 13)), ("digits", (1797, 64))])
def test_bundled_datasets(name, shape):
    points = load_data(Data(dataset=name))[0].points
    assert (points.shape, points.min(), points.max()) == (shape, 0, 1)


def test_a_mixture_takes_shapes_per_coordinate():
    parts = [{"weight": 3, "a": [1, 3], "b": 1}, {"a": 1, "b": 9}]
    law, _ = load_data(Data(distribution="mixture", components=parts))
    assert (law.dim, law.mean) == (2, pytest.approx(0.75 * (0.5 + 0.75) / 2 + 0.25 * 0.1))


@settings(max_examples=25)
@given(
    arrays(
        float, st.tuples(st.integers(2, 6), st.integers(2, 3)), elements=st.floats(-1e9, 1e9), unique=True
    ),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ",")]),
)
def test_numbers_survive_any_separator_and_decimal_mark(values, marks):
    separator, decimal = marks
    rows = [separator.join(repr(value).replace(".", decimal) for value in row) for row in values.tolist()]
    with tempfile.TemporaryDirectory() as folder:
        text = "\n".join([separator.join("abc"[: values.shape[1]]), *rows])
        points, _ = load(text, f"{folder}/t.csv", decimal=decimal)
    np.testing.assert_allclose(points, (values - values.min(0)) / np.ptp(values, axis=0), atol=1e-11)
