"""From a file's bytes to a grid of cells, whose rows and columns are numbered as in the file."""

import csv
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from bs4.dammit import UnicodeDammit
from pyarrow import compute as pc
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from diffusion_core.data.points import MAX_ROWS
from diffusion_core.data.reading import MAX_BYTES
from diffusion_core.data.reading.memory import giving_back, joined, narrowed, packed
from diffusion_core.data.reading.numbers import looks_numeric, parse_numbers
from diffusion_core.data.reading.prose import listed
from diffusion_core.errors import AmbiguousDataError, DataError
from diffusion_core.numerics.arrays import Array
from diffusion_core.progress import Progress, report

HEAD = 300  # rows from which the layout is read
_MAX_LINES = MAX_ROWS + 1000  # with titles, headers and blank rows
_MAX_CELLS = 20_000_000
_PART = 200_000  # cells that are read at a time


@dataclass(frozen=True, eq=False, slots=True)
class Grid:
    cells: pd.DataFrame  # text, categorical if it repeats, without the empty rows and columns
    stored: Array | None = None  # what the file stores as numbers, which is never parsed; else NaN
    decimal: str | None = None  # the decimal mark, if the user has chosen it
    semicolons: bool = False  # such files may well have a point between thousands
    bare: bool = False  # an array, which has no header, index or summary
    sheets: Sequence[str] = ()  # the visible ones
    sheet: str | None = None
    notes: Sequence[str] = ()

    def __sizeof__(self) -> int:
        return sys.getsizeof(self.cells) + (0 if self.stored is None else self.stored.nbytes)

    def numbers(self, cells: pd.DataFrame) -> list[Array]:
        """The columns of a part of the grid as `narrowed` numbers, NaN where there is none."""
        if self.stored is None:
            return list(map(narrowed, parse_numbers(cells, self.decimal, not self.semicolons)))
        at = np.ix_(cells.index - 1, cells.columns)
        stored = self.stored[at]
        if self.bare:
            return [narrowed(column.astype(float)) for column in stored.T]
        written = cells.astype(str).where(np.isnan(stored), "")
        return list(
            map(narrowed, map(np.fmax, stored.T, parse_numbers(written, self.decimal, True)))
        )


@giving_back()
def read_grid(
    content: bytes, name: str = "", sheet: str | int | None = None, decimal: str | None = None
) -> Grid:
    if len(content) > MAX_BYTES:
        raise DataError("The file is over 50 MB, which is the limit.")
    if decimal not in (None, ".", ","):
        raise DataError(f'decimal must be "." or ",", not {decimal!r}.')
    if name.lower().endswith(".xlsx"):
        return _workbook(content, sheet, decimal)
    if sheet is not None:
        raise DataError("Only an xlsx workbook has sheets to choose from.")
    return _array(content) if name.lower().endswith(".npy") else _text(content or b"\n", decimal)


def _check_size(rows: int, width: int) -> None:
    if rows > _MAX_LINES:
        raise DataError(f"The file has more than {MAX_ROWS:,} rows, which is the limit.")
    if width > 1000:
        raise DataError("The file has over 1,000 columns. Put each point in a row.")
    if rows * width > _MAX_CELLS:
        raise DataError(f"{rows:,} rows of {width} cells are too many. Remove unused columns.")


def _trimmed(parts: Iterable[Iterable[pa.Array]], rows: int) -> pd.DataFrame:
    """The grid's cells, from runs of rows that are given column by column."""
    columns: dict[int, list[pa.Array]] = {}
    used_rows, used_columns = [], set()
    for part in parts:
        filled: Array = np.array(False)
        for place, cells in enumerate(part):
            done = sum(map(len, columns.setdefault(place, [])))
            report(Progress("Reading the file", min(done / rows, 1)))
            text = pc.utf8_trim_whitespace(cells.fill_null(""))
            columns[place].append(packed(text))
            if (own := pc.binary_length(text).to_numpy() > 0).any():
                used_columns.add(place)
            filled = filled | own
        used_rows.append(filled)
    used = np.concatenate(used_rows)
    whole = {place: joined(columns.pop(place)) for place in sorted(used_columns)}
    grid = pd.DataFrame(whole, pd.RangeIndex(len(used)), copy=False)
    grid = grid.set_axis(grid.index + 1)
    return grid if used.all() else grid[used]


def _columns(cells: pd.DataFrame) -> Iterator[pa.Array]:
    arrays = (pa.table({"text": cells[name].array})[0] for name in cells)
    return (array.combine_chunks() for array in arrays)


def _as_text(numbers: Array) -> Iterator[pa.Array]:
    return (pa.array(column.astype(float)).cast("large_string") for column in numbers.T)


def _array(content: bytes) -> Grid:
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        array[:0].astype(float, casting="same_kind")
    except (ValueError, TypeError, IndexError, MemoryError):
        raise DataError("This is not an npy file of plain numbers.") from None
    if array.ndim not in (1, 2) or not array.size or len(array) <= 2 < array[0].size:
        raise DataError(f"The array must have one row for each point, not the shape {array.shape}.")
    array = array.reshape(len(array), -1)
    _check_size(*array.shape)
    return Grid(_trimmed([_as_text(array)], len(array)), array, bare=True)


def _workbook(content: bytes, wanted: str | int | None, decimal: str | None) -> Grid:
    """The wanted sheet, or else the first visible one with two rows that hold numbers."""
    try:
        _check_workbook(zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if not (fitting := [n for place, n in enumerate(names) if wanted in (None, place, n)]):
            known = listed(names)
            raise DataError(f"There is no visible sheet {wanted!r}; the workbook has {known}.")
        for name in fitting:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False) or [[""]]
            if sum(any(looks_numeric(str(cell)) for cell in row) for row in rows[:HEAD]) > 1:
                break
    except (zipfile.BadZipFile, zlib.error, RuntimeError, CalamineError):
        raise DataError("This is not an xlsx workbook, or it is damaged or locked.") from None
    _check_size(len(rows), len(rows[0]))
    cells = np.array(rows, object)
    is_number = np.frompyfunc(lambda cell: type(cell) in (int, float), 1, 1)(cells).astype(bool)
    stored = np.where(is_number, cells, np.nan).astype(float)
    words = _columns(pd.DataFrame(np.where(is_number, "", cells), dtype=str))
    text = _trimmed([map(pc.if_else, is_number.T, _as_text(stored), words)], len(rows))
    notes = [f"Read the sheet {name!r}, one of {len(names)}."] if len(fitting) > 1 else []
    return Grid(text, stored, decimal, sheets=names, sheet=name, notes=notes)


def _check_workbook(archive: zipfile.ZipFile) -> None:
    """Refuse what would not fit in memory: one far cell makes a sheet vast, unless it is empty."""
    if sum(part.file_size for part in archive.infolist()) > 400 * 2**20:
        raise DataError("The workbook unpacks to more than 400 MB. Save the sheet as CSV.")
    for xml in map(archive.read, archive.namelist()):
        for cell in rb'<dimension ref="\w+:([A-Z]+)(\d+)', rb'<c r="([A-Z]+)(\d+)"[^>/]*><[fvi]':
            found = re.findall(cell, xml) or [(b"", 0)]
            letters = max(column.rjust(3, b"@") for column, _ in found)
            width = sum(26**place * (letter - 64) for place, letter in enumerate(letters[::-1]))
            if (rows := max(int(row) for _, row in found)) * width <= _MAX_CELLS:
                break
        else:
            _check_size(rows, width)


def _text(content: bytes, decimal: str | None) -> Grid:
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text or re.search(r"[\x01-\x08\x0e-\x19]|^%PDF", text[:4000]):
        raise DataError("This is not a table of numbers. Save it as UTF-8 CSV, xlsx or npy.")
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip().rstrip("\x1a")
    lines = list(islice((m[0] for m in re.finditer(r"\S.*", text)), HEAD))
    if not lines:
        raise DataError("The file is empty.")
    if lines[0].startswith(("{", "[[", "<?xml", "<!", "<html")):
        raise DataError("This looks like JSON or markup. Use a CSV, TSV, text, xlsx or npy file.")
    if max(map(len, lines)) > 100_000:
        raise DataError("A line has over 100,000 characters. Put each point on a line of its own.")
    separator = (found := _separator(lines, decimal)) or "\t"
    example = next((line for line in lines if "," in line and looks_numeric(line)), None)
    notes = [f"Read a line such as {example!r} as one number."] if example and not found else []
    last = text[-2000:].split("\n")[1:]  # a footnote may have more cells than the table
    width = max(len(_split(line, separator)) for line in lines + last)
    breaks = text.count("\n")
    _check_size(_numbered_lines(text) if breaks > _MAX_LINES else breaks, width)
    options = {"dtype": str, "na_filter": False, "skip_blank_lines": False}
    options |= {"sep": separator.replace(" ", r"\s+"), "skipinitialspace": separator != "\t"}
    options |= {"names": range(width + 2), "chunksize": max(_PART // width, 2000)}
    source = io.BytesIO(text.encode())
    del text
    try:
        cells = _trimmed(map(_columns, pd.read_csv(source, **options)), breaks + 1)
    except pd.errors.ParserError as error:
        detail = re.sub(r".*C error: |Expected \d+ fields in |\n", "", str(error))
        detail = re.sub(r", saw \d+", " has too many cells", detail)
        detail = detail.replace("EOF inside string starting at", "a quote is left open near")
        raise DataError(f"The rows do not form a table: {detail}.") from None
    return Grid(cells, decimal=decimal, semicolons=found == ";", notes=notes)


def _numbered_lines(text: str) -> int:
    """How many lines hold a digit, counted until they are too many."""
    return sum(1 for _ in islice(re.finditer(r"\d.*\n", text), _MAX_LINES + 1))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str], decimal: str | None) -> str | None:
    """The first separator that cuts most lines into cells with a number; None for one column."""
    numbered = [line for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    numbered = numbered[len(numbered) // 3 :]  # past any title
    rows = {separator: [_split(line, separator) for line in numbered] for separator in "\t;|, "}
    if 2 * sum(len(r) > 1 and all(map(looks_numeric, r[-2:])) for r in rows[" "]) > len(numbered):
        del rows[","]  # "1,5 2,5": decimal commas between spaces
    for separator, cut in rows.items():
        if 2 * sum(len(row) > 1 and any(map(looks_numeric, row)) for row in cut) > len(cut):
            whole = all(map(looks_numeric, numbered[:-1] or numbered))
            return None if whole and _is_one_number(lines, separator, decimal) else separator
    return None


def _is_one_number(lines: list[str], separator: str, decimal: str | None) -> bool:
    """Lines such as "1,5" or "1 234" are one number or two. The header or other lines may tell."""
    numbers = [line for line in lines if looks_numeric(line)]
    names = len(_split(lines[first - 1], separator)) if (first := lines.index(numbers[0])) else 0
    padded = separator == "," and any(re.search(r",0\d", line) for line in numbers)
    if padded or sum(separator not in line.strip() for line in numbers) > (names == 2):
        return True
    if separator == "," and decimal:
        return decimal == ","
    if names == 1 or (names == 2 and ", " not in lines[first - 1]):
        return names == 1
    doubt = f"A line such as {numbers[0]!r} could be two columns, or one number"
    if separator == ",":
        raise AmbiguousDataError(f"{doubt} with a decimal comma. Choose the mark.", "decimal")
    raise DataError(f"{doubt} in thousands. Add a header with one word for each column.")
