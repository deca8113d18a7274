import contextlib
import io
import re
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from diffusion_core import read_points
from diffusion_core.data.reading.cells import read_grid
from diffusion_core.data.reading.table import read_table
from diffusion_core.errors import AmbiguousDataError, DataError

POINTS = np.array([[1234.5, -0.25], [20.75, 3.0], [-7.125, 0.5], [98765.25, 1.5], [5.0, -2.5]])


def lines(form, mark="."):
    return "".join(
        form.format(x=str(x).replace(".", mark), y=str(y).replace(".", mark), i=i, n=i + 1) + "\n"
        for i, (x, y) in enumerate(POINTS.tolist())
    )


def table_of(content):
    return read_table(read_grid(content))


def workbook(rows, edit=None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    if edit:
        edit(book)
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
        assert table_of(GERMAN.encode(encoding)).names == ["Größe", "Preis €"]


@given(st.text("éßµ°σβ²€×長さд", min_size=1, max_size=6))
@example("length")
def test_utf8_is_never_taken_for_a_windows_encoding(name):
    table = table_of(f"price,{name}\n1200.5,0.25\n1500.75,−0.125\n2,3\n".encode())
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
        ("x\n1.5\n", "a.csv", "points, not 1"),
        ("x,y\n1.5,2\n2.5,2\n", "a.csv", "'y' is constant"),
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


def test_a_huge_or_missing_file_is_refused(tmp_path):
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
    assert np.array_equal(table_of(text.encode()).select()[0].values, points)


@given(st.lists(st.text('012.,;\t "-ea#', max_size=8), max_size=6))
def test_any_text_is_read_or_refused_with_a_message(rows):
    with contextlib.suppress(DataError):
        points, _ = table_of("\n".join(rows).encode()).select()
        assert np.isfinite(points.values).all()


SHOPS = np.random.default_rng(0).normal([1700, 70], [80, 4], (40, 2)).round(1)
SUM, MEAN, SD = SHOPS.sum(0), SHOPS.mean(0), SHOPS.std(0, ddof=1)


def shops(before=(), after=(), header="Shop,a,b", points=SHOPS):
    """Every row has a label of one form, so that only its numbers can give it away."""
    rows = [f"Name,{x:.6g},{y:.6g}" for x, y in [*before, *points, *after]]
    return "\n".join([header, *rows] if header else rows) + "\n"


ENDS = {
    "total": (shops(after=[SUM]), "row 42"),
    "total, then a footnote": (shops(after=[SUM]) + "Source: a, b, c, d, e, f\n", "row 42"),
    "total on top": (shops(before=[SUM]), "row 2"),
    "stale total": (shops(after=[SUM * 0.9]), "row 42"),
    "mean": (shops(after=[MEAN]), "row 42"),
    "rounded mean with a label": (shops() + f"AVG.,{MEAN[0]:.0f},{MEAN[1]:.1f}", "row 42"),
    "block": (shops(after=[MEAN.round(1), SD.round(1), (40, 40)]), "(42, 43, 44)"),
    "block from min": (shops(after=[SHOPS.min(0), SHOPS.max(0), MEAN]), "(42, 43, 44)"),
    "block with unknowns": (shops(after=[MEAN, SD, SD / MEAN]), "(42, 43, 44)"),
    "years": (shops(header="Region,2019,2020"), "row 1 as the header"),
    "years under a title": (shops(header="Sales\nRegion,2019,2020"), "row 2 as the header"),
    "doses": (shops(header="DOSE,1700,70"), "row 1 as the header"),
    "far first row": (shops(before=[(5, 9999)], header=""), "row 1"),
}


@pytest.mark.parametrize("case", ENDS)
def test_rows_out_of_line_are_left_out_and_reported(read, case):
    text, note = ENDS[case]
    points, notes = read(text)
    assert np.array_equal(points, SHOPS) and note in notes


def test_a_total_is_found_under_sorted_heavy_tails_and_short_lists(read):
    points = np.sort(np.random.default_rng(1).lognormal(3, 2, (40, 2)).round(), axis=0)
    assert np.array_equal(read(shops(after=[points.sum(0)], points=points))[0], points)
    assert len(read("n,x\nAa,10\nBb,20\nCc,30\nDd,25\nTotal,85\n")[0]) == 4


def test_honest_rows_are_seldom_left_out():
    rng, alarms = np.random.default_rng(2), []
    for n in (12, 60):
        for order in (np.asarray, np.sort, lambda x: np.sort(x)[::-1]):
            for _ in range(4):
                tails = rng.lognormal(0, 3, n), rng.standard_cauchy(n), rng.pareto(1, n)
                for x in (*tails, rng.poisson(3, n), rng.integers(1950, 2025, n)):
                    text = "\n".join(f"{value:.5g}" for value in order(x))
                    alarms.append(len(table_of(text.encode()).rows) < n)
    assert sum(alarms) <= 2  # of 120


def test_the_readers_guesses_can_be_overruled(read):
    years, total = shops(header="Region,2019,2020"), shops(after=[SUM])
    assert np.array_equal(read(years, columns=["2020", 2019])[0], SHOPS[:, ::-1])
    assert read(years, header=1)[1] == ""
    assert read(years, header=0, keep=[1])[0][0].tolist() == [2019, 2020]
    assert np.array_equal(read(years, header=3)[0], SHOPS[2:])
    points, notes = read(total, keep=[42])
    assert len(points) == 41 and notes == ""
    assert np.array_equal(read(total, drop=[2, 3])[0], SHOPS[2:])
    assert np.array_equal(read(shops(after=[MEAN]), drop=[2])[0], SHOPS[1:])
    assert len(read("a,b\n1.5,2\n2,5,3\n4.5,1\n7.5,2\n", drop=[3])[0]) == 3
    for options in ({"header": 99}, {"drop": [0]}, {"keep": ["2"]}):
        with pytest.raises(DataError, match="rows are 1 to 42"):
            read(total, **options)


@pytest.mark.parametrize("gap", ["NaN", "nan", "n/a", "", "２５"])
def test_any_gap_skips_its_row(read, gap):
    points, notes = read(f"x,y\n1.5,2\n{gap},4\n5,7\n6,1\n")
    assert points.tolist() == [[1.5, 2], [5, 7], [6, 1]] and "row 3" in notes


def test_nan_in_an_array_is_a_gap(read):
    points, notes = read(npy([1, np.nan, 3]), "a.npy")
    assert points.tolist() == [[1], [3]] and "row 2" in notes


@pytest.mark.parametrize("row", [1, 2, 30])
def test_a_side_note_is_not_data(read, row):
    rows = shops().splitlines()
    rows[row] += ",,mean,170.2"
    assert np.array_equal(read("\n".join(rows))[0], SHOPS)


def test_another_code_page_keeps_its_numbers(read):
    text = "x;y;ort\n1,5;2;Źary\n3;4;Łeba\n"
    assert read(text.encode("cp1250"))[0].tolist() == [[1.5, 2], [3, 4]]


def test_hidden_sheets_are_skipped_and_a_sheet_can_be_chosen(read):
    def add_sheets(book):
        for name, place in ("Old", 0), ("More", 2):
            sheet = book.create_sheet(name, place)
            for value in (7, 9):
                sheet.append([value])
        book["Old"].sheet_state = "hidden"
        book.active = 1

    content = workbook(POINTS.tolist(), add_sheets)
    points, notes = read(content, "a.xlsx")
    assert np.array_equal(points, POINTS) and notes == "Read the sheet 'Sheet', one of 2."
    for sheet in ("More", 1):
        assert read(content, "a.xlsx", sheet=sheet)[0].tolist() == [[7], [9]]
    with pytest.raises(DataError, match=r"no visible sheet 'Old'; the workbook has '\w+' and '"):
        read(content, "a.xlsx", sheet="Old")


@pytest.mark.parametrize("cell", ["AMJ1", "XFD1048576"])
def test_a_formatted_empty_cell_takes_no_room(read, cell):
    def paint(book):
        book.active[cell].number_format = "0.00"

    assert np.array_equal(read(workbook(POINTS.tolist(), paint), "a.xlsx")[0], POINTS)
    with pytest.raises(DataError, match=r"limit|1,000 columns"):
        read(workbook(POINTS.tolist(), lambda book: book.active.__setitem__(cell, 1)), "a.xlsx")


@pytest.mark.parametrize("declared", [b"", b'<dimension ref="A1:B2"/>'])
def test_a_far_cell_is_refused_whatever_size_the_sheet_declares(read, declared, monkeypatch):
    honest = zipfile.ZipFile(
        io.BytesIO(workbook([[1], [2]], lambda b: b.active.cell(99_999, 999, 1)))
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as edited:
        for name in honest.namelist():
            edited.writestr(name, re.sub(rb"<dimension[^>]*>", declared, honest.read(name)))
    monkeypatch.delattr("diffusion_core.data.reading.workbook.CalamineWorkbook")  # never loaded
    with pytest.raises(DataError, match="99,999 rows of 999 cells"):
        read(file.getvalue(), "a.xlsx")


def test_a_long_sheet_that_starts_anywhere_is_read_in_parts(read, monkeypatch):
    monkeypatch.setattr("diffusion_core.data.reading.workbook.PART", 12)
    content = workbook([[], [None, None, "x", "y"], *([None, None, *row] for row in POINTS)])
    assert np.array_equal(read(content, "a.xlsx")[0], POINTS)


def test_messages_list_names_as_prose(read):
    rows = "".join(f"{n},{x},{x**2},{x**3}\n" for n, x in enumerate(np.sin(np.arange(30)), 1))
    content = f"student id,a,b,c\n{rows}".encode()
    assert read(content, "a.csv", columns=["a"])[1].startswith("Took 'student id' for an index")
    with pytest.raises(DataError, match=r"columns of 'student id', 'a', 'b' and 'c'\."):
        read(content, "a.csv")
