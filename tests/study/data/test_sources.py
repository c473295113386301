import gzip
import re
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gapsweep.errors import InputError
from gapsweep.study import limits
from gapsweep.study.data.fill_values import suspects
from gapsweep.study.data.numbers import NumberColumn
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
    "windows": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "aligned": "".join("{:>6}{:>9}{:>8}\n".format(*line.split(",")) for line in CLEAN.splitlines()),
    "comments": '# Heights, in metres, "as read\n# seed 42\n#\n# ' + CLEAN.replace(",", "  ") + "# end 2\n",
    "R": '"height" "mass"\n' + re.sub(r"(?m)^(\w+)", r'"\1"', BODY).replace(",", " "),
    "R with tabs": "height\tmass\n7\t1.5\t1000\n3\t1.75\t5000\n9\t2.5\t2000\n4\t2\t3000\n",
    "row names": "rownames,height,mass\n3,1.5,1000\n4,1.75,5000\n9,2.5,2000\n12,2,3000\n",
    "filtered index": ",height,mass\n3,1.5,1000\n4,1.75,5000\n9,2.5,2000\n12,2,3000\n",
    "versions": re.sub(r"(?m)^(Ann|Bob|Cé|Dan)", lambda name: f"1.0.{ord(name[1][0])}", CLEAN),
    "note": CLEAN + "Source: a survey\n",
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
        ("x\n1,5\n2,5\n", {}, "'1,5' could be several numbers, or one"),
        ("1,5\n2,25\n0,75\n", {}, "set data.separator"),
        ("1 500\n2 250\n", {}, "set data.separator"),
        (CLEAN.replace(",5000", ""), {}, "row 3 has fewer fields"),
        (CLEAN.replace(",1000", ""), {}, "row 2 has fewer fields"),
        (BODY.replace(",1000", ""), {}, "row 1 has fewer fields"),
        (CLEAN + "Eve,1.5,1000\n" * 300 + "Fay,1\n", {"columns": ["height"]}, "row 306 has fewer fields"),
        ("site,2019\na,1.5\nb,2.5\nc,0.5\n", {}, "could be column names or data"),
        ("site,2019,flow\na,1.5,2\nb,2.5,4\nc,0.5,3\n", {}, "could be column names or data"),
        ("x;y\n950;1\n1.000;2\n", {}, "may mark decimals or thousands"),
        ("0,9,3,0,1\n1,0,8,9,0\n", {"shape": [2, 2]}, "such as 'column0' or 'column4', under data.ignore"),
        ("x;y\n1,500;1\n2,250;2\n", {}, "may mark decimals or thousands"),
        ("x;y\n1,5;1\n2.5;2\n", {}, "row 2 is not a plain number"),
        ("0,1\n0.5,0.25\n0.1,0.3\n", {}, "could be column names or data"),
        ("land,2019,2020\na,5,6\nb,7,9\n", {}, "could be column names or data"),
        ("x,y\n1,5\n1,6\n", {"columns": ["x"]}, "column 'x' is constant"),
        ("x,y\na,5\nb,5\n", {}, "no numeric column that varies: 'x' is not numeric; 'y' is constant"),
        ("x,y\n1,\n2,\n,3\n,4\n", {}, "fewer than two rows"),
        (b"x\n\x81\x8d\x90\n1\n", {}, "save it as UTF-8"),
        (CLEAN.encode("latin-1"), {"encoding": "utf-8"}, "cannot be read"),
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
        ("0,1\n2,3\n4,5\n", {"header": False, "separator": ",", "columns": 1}, [[0], [0.5], [1]]),
        ("1,5\n2,5\n2\n", {"decimal": ","}, [[0], [1], [0.5]]),
        ("x\n1,5\n2,5\n2\n", {}, [[0], [1], [0.5]]),
        ("site,2019\na,1.5\nb,2.5\nc,0.5\n", {"header": True}, [[0.5], [1], [0]]),
        (CLEAN + "Eve,-999,4000\nFay,n.d.,1\n", {"missing": [-999, "n.d."]}, POINTS),
        ("x\n-999\n0\n1\n", {"missing": []}, [[0], [pytest.approx(0.999)], [1]]),
        (CLEAN.replace("1.75", "?!"), {"ignore": "Height"}, [[0], [1], [0.25], [0.5]]),
        ("0,8,4,0,9\n2,0,8,8,7\n", {"shape": [2, 2], "ignore": 4}, [[0, 1, 0.5, 0], [0.25, 0, 1, 1]]),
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


def test_gzip_xlsx_and_npz_hold_the_same_table(folder):
    book = openpyxl.Workbook()
    values = np.loadtxt(CLEAN.splitlines(), delimiter=",", skiprows=1, usecols=(1, 2))
    for row in [[None, "Survey"], [], [None, "height", "mass"], *([None, *row] for row in values)]:
        book.active.append(row)
    book.create_sheet("other", 0).append(["Read me"])
    book.save("t.xlsx")
    np.savez("one.npz", values)
    np.savez_compressed("columns.npz", height=values[:, 0], mass=values[:, 1])
    for content, name in [
        (gzip.compress(CLEAN.encode()), "t.csv.gz"),
        (None, "t.xlsx"),
        (None, "columns.npz"),
    ]:
        points, summary = load(content, name)
        assert (points, summary.columns) == (POINTS, ["height", "mass"])
    assert load(None, "one.npz")[0] == POINTS

    for number in (1, 2):
        book["other"].append([number])
    book.save("t.xlsx")
    np.savez("two.npz", x=values, y=np.arange(4))
    for name, sheet in (("t.xlsx", "sheet"), ("two.npz", "x")):
        with pytest.raises(InputError, match=r"name one under data\.sheet"):
            load(None, name)
        assert load(None, name, sheet=sheet)[0] == POINTS


@pytest.mark.parametrize(
    ("code", "times"), [(-200, 1), (-200, 40), (-999.9, 1), (9999, 2), (1e37, 1), (-73, 5)]
)
def test_a_fill_value_is_named_and_then_dropped(folder, code, times):
    real = np.random.default_rng(0).gamma(2, 1.5, 200).round(1)
    np.save("t.npy", np.r_[real, [code] * times].astype(np.float32))
    np.savetxt("t.csv", np.r_[real, [code] * times], "%.6g", header="CO", comments="")
    with pytest.raises(InputError, match=re.escape(f"data.missing: [{code}]")):
        load(None)
    for name in ("t.csv", "t.npy"):
        points, summary = load(None, name, missing=code)
        np.testing.assert_allclose(np.ravel(points), (real - real.min()) / np.ptp(real), atol=1e-6)
        assert summary.rows_dropped == times


@settings(max_examples=40)
@given(st.integers(0, 2**31), st.sampled_from(["lognormal", "standard_cauchy", "normal", "poisson"]))
def test_ordinary_columns_are_not_suspected(seed, kind):
    rng = np.random.default_rng(seed)
    values = getattr(rng, kind)(size=rng.choice([5, 50, 5000])) * rng.choice([1, 100, 1e20])
    assert suspects(values.round(2), False) == []


def test_only_the_columns_in_use_are_read(folder, monkeypatch):
    seen = []
    monkeypatch.setattr(
        NumberColumn, "add", lambda *call, add=NumberColumn.add: (seen.extend(call[1]), add(*call))
    )
    load(CLEAN, columns="mass")
    assert seen == ["1000", "5000", "2000", "3000"]


def test_other_files_are_refused(folder):
    np.save("objects.npy", np.array([{}, {}]))
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(limits.DATA_BYTES + 1)
    for content, name, message in [
        (None, "objects.npy", "Python objects"),
        (None, "huge.csv", "the limit is 2 GB"),
        ("PK", "t.xls", "save it as CSV"),
        ("PK", "t.xlsx", "cannot be read as a .xlsx table"),
        ("PK", "t.npz", "cannot be read as a .npz table"),
        (gzip.compress(CLEAN.encode())[:-20], "t.csv.gz", "cannot be read as a .gz table"),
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
        points, _ = load(text, f"{folder}/t.csv", decimal=decimal, missing=[])
    np.testing.assert_allclose(points, (values - values.min(0)) / np.ptp(values, axis=0), atol=1e-11)
