import contextlib
import io
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from diffusion_core import read_points
from diffusion_core.errors import AmbiguousDataError, DataError
from diffusion_core.reading.table import read_table

POINTS = np.array([[1234.5, -0.25], [20.75, 3.0], [-7.125, 0.5], [98765.25, 1.5], [5.0, -2.5]])


def lines(form, mark="."):
    return "".join(
        form.format(x=str(x).replace(".", mark), y=str(y).replace(".", mark), i=i, n=i + 1) + "\n"
        for i, (x, y) in enumerate(POINTS.tolist())
    )


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def npy(array, **options):
    file = io.BytesIO()
    np.save(file, array, **options)
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read_file(content, name="points.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            return read_points(path, **options), " ".join(str(w.message) for w in caught)

    return read_file


CLEAN = "größe,b\n" + lines("{x},{y}")
GERMAN = "Größe;Preis €\n" + lines("{x};{y}", ",")
FORMS = {
    "clean": CLEAN,
    "no header": lines("{x},{y}"),
    "tabs": "a\tb\n" + lines("{x}\t{y}"),
    "spaces": "# a b\n" + lines("  {x}   {y}"),
    "comma and space": "id, a, b\n" + lines("{n}, {x}, {y}"),
    "semicolons with decimal commas": GERMAN,
    "spaces with decimal commas": lines("{x} {y}", ","),
    "quoted decimal commas": "a,b\n" + lines('"{x}","{y}"', ","),
    "thousands": GERMAN.replace("1234,5", "1.234,5").replace("98765", "98.765"),
    "currency": "a,b\n" + lines('"${x}",{y}').replace("1234.5", "1,234.50"),
    "byte-order mark": lines("{x},{y}").encode("utf-8-sig"),
    "UTF-16": GERMAN.replace("\n", "\r\n").encode("utf-16"),
    "Windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Survey 2024, part 2\n\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "blank rows": CLEAN.replace("\n", "\n\n,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "index": ",a,b\n" + lines("{i},{x},{y}"),
    "index without header": lines("{n};{x};{y}"),
    "label": "Name,A,B\n" + lines('"item {i}, new",{x},{y}'),
    "date": "a,date,b\n" + lines("{x},2024-01-0{n},{y}"),
    "German date": "Tag;a;b\n" + lines("0{n}.01.2024;{x};{y}", ","),
    "total": "id,a,b\n" + lines("{n},{x},{y}") + "Total,100018.375,2.25\n",
    "pandas": pd.DataFrame(POINTS).to_csv(),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms_read_the_same(read, form):
    assert np.array_equal(read(FORMS[form])[0], POINTS)


def test_xlsx_and_npy(read):
    rows = [["Report"], [], ["name", "a", "b"], *(["k", *row] for row in POINTS.tolist())]
    assert np.array_equal(read(workbook(rows), "P.XLSX")[0], POINTS)
    assert read(workbook([[1.234], ["2,5"], [3]]), "p.xlsx")[0].tolist() == [[1.234], [2.5], [3]]
    assert np.array_equal(read(npy(POINTS), "p.npy")[0], POINTS)
    assert read(npy(np.arange(4)), "p.npy")[0].shape == (4, 1)


@pytest.mark.parametrize(
    "text", ["Preis\n1,5\n2,25\n", "1,5\n2,25\n7\n", "1.5\n2.25", "x\n1.5\n\n2.25\n"]
)
def test_one_column(read, text):
    assert read(text)[0][:2].tolist() == [[1.5], [2.25]]


@pytest.mark.parametrize(
    "text",
    [
        "# a b\n" + lines("{x} {y}"),
        "# a,b\n" + lines("{x},{y}"),
        "#,a,b\n" + lines("{n},{x},{y}"),
        '"a" "b"\n' + lines('"{n}" {x} {y}'),
        "a\tb\n" + lines("car {n}\t{x}\t{y}"),
    ],
)
def test_names_stay_with_their_columns(read, text):
    assert np.array_equal(read(text, columns=["b", "a"])[0], POINTS[:, ::-1])


def test_names_survive_any_encoding():
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        assert read_table(GERMAN.encode(encoding)).names == ["Größe", "Preis €"]


@given(st.text("éßµ°σβ²€×長さд", min_size=1, max_size=6))
@example("length")
def test_utf8_is_never_taken_for_a_windows_encoding(name):
    table = read_table(f"price,{name}\n1200.5,0.25\n1500.75,−0.125\n2,3\n".encode())
    assert table.names == ["price", name]
    assert table.select()[0].values[:, 1].tolist() == [0.25, -0.125, 3]


def test_what_is_left_out_is_reported(read):
    points, notes = read("My title\nid,a,b\n1,1.5,2\n2,n/a,3\n3,2.5,\n4,4.5,7\n")
    assert points.tolist() == [[1.5, 2], [4.5, 7]]
    assert "2 rows (4, 5)" in notes and "'id'" in notes and "row 1" in notes
    assert read(CLEAN)[1] == ""


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1,5\n2,25\n", {"decimal": ","}, [[1.5], [2.25]]),
        ("1,5\n2,25\n", {"decimal": "."}, [[1, 5], [2, 25]]),
        ("a;b\n1,234;5\n2,500;6\n", {"decimal": "."}, [[1234, 5], [2500, 6]]),
        ("a;b\n1.234;5\n2.500;6\n", {"decimal": ","}, [[1234, 5], [2500, 6]]),
        ("a,b,c\n5,2,3\n4,5,7\n", {"columns": ["C", 0]}, [[3, 5], [7, 4]]),
    ],
)
def test_an_ambiguous_file_asks(read, text, options, expected):
    with pytest.raises(AmbiguousDataError) as question:
        read(text)
    assert question.value.option in options
    assert read(text, **options)[0].tolist() == expected


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "empty"),
        ("x\n1.5\n", "a.csv", "1 point"),
        ("x,y\n1.5,2\n2.5,2\n", "a.csv", "'y' is constant"),
        ("x\n1\nNaN\n3\n", "a.csv", "NaN in row 3"),
        ("x\n1\n-inf\n3\n", "a.csv", "infinity in row 3"),
        ("a,b\nfoo,bar\n", "a.csv", "no column of numbers"),
        ("a;b\n1.5;2\n2,5;3\n", "a.csv", "mixes"),
        ("a,b\n1.5,2\n2,5,3\n4.5,1\n7.5,2\n", "a.csv", "Row 3 has more"),
        ("1 234.5\n2 345.5\n", "a.txt", "two columns, or one"),
        ('{"a": [1, 2]}', "a.csv", "JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.csv", "not a table"),
        (workbook([[1], [2]]), "a.csv", "not a table"),
        (workbook([[1], [2], {"XFD": 3}]), "a.xlsx", "1,000 columns"),
        (b"1,2," * 400 + b"\n" + b"1.5,2\n" * 90_000, "a.csv", "too many"),
        ("1\n2\n", "a.xlsx", "not an xlsx"),
        (npy(np.array([{}]), allow_pickle=True), "a.npy", "plain numbers"),
        (npy(np.zeros((2, 2, 2))), "a.npy", "shape"),
        (b"1\n" * 1_100_000, "a.csv", "1,000,000 rows"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_names_the_cause(read, content, name, cause):
    with pytest.raises(DataError, match=cause):
        read(content, name)


def test_a_huge_or_missing_file_is_refused_unread(tmp_path):
    with pytest.raises(DataError, match="Cannot read"):
        read_points(tmp_path / "big.csv")
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(51 * 2**20)
    with pytest.raises(DataError, match="50 MB"):
        read_points(tmp_path / "big.csv")


@given(
    st.integers(0, 10_000), st.sampled_from([",.", ";,", "\t.", "\t,", " ."]), st.integers(-9, 9)
)
def test_written_numbers_read_back_exactly(seed, marks, power):
    points = np.random.default_rng(seed).normal(size=(8, 2)) * 10.0**power
    text = pd.DataFrame(points, columns=["a", "b"]).to_csv(
        sep=marks[0], decimal=marks[1], index=False
    )
    assert np.array_equal(read_table(text.encode()).select()[0].values, points)


@given(st.lists(st.text('012.,;\t "-ea#', max_size=8), max_size=6))
def test_any_text_is_read_or_refused_with_a_message(rows):
    with contextlib.suppress(DataError):
        points, _ = read_table("\n".join(rows).encode()).select()
        assert np.isfinite(points.values).all()
