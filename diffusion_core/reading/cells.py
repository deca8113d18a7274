"""From a file's bytes to a grid of cells. Row i of the grid is line i + 1 of the file."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable
from itertools import islice

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from diffusion_core.arrays import Array
from diffusion_core.errors import AmbiguousDataError, DataError
from diffusion_core.points import MAX_ROWS
from diffusion_core.reading.numbers import looks_numeric

_SAMPLE_LINES = 300
_MAX_COLUMNS = 1000
_MAX_CELLS = 20_000_000
_MAX_UNPACKED = 400 * 2**20  # bytes in a workbook
_SPARE_ROWS = 1000  # titles, headers and blank rows


def check_rows(count: int, spare: int = 0) -> None:
    if count > MAX_ROWS + spare:
        raise DataError(f"The file has more than {MAX_ROWS:,} rows, which is the limit.")


def npy_cells(content: bytes) -> Array:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except (ValueError, EOFError, OSError, MemoryError):
        array = None
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iuf":
        raise DataError("This is not an npy file of plain numbers.")
    if array.ndim not in (1, 2) or not array.size or array[0].size > _MAX_COLUMNS:
        raise DataError(f"The array must have one row for each point, not the shape {array.shape}.")
    check_rows(len(array))
    return array.astype(float).reshape(len(array), -1)


def xlsx_cells(content: bytes) -> tuple[Array, list[str]]:
    """The first sheet that holds numbers, and a note if there are others."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_workbook(zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name)
            check_rows(sheet.height, _SPARE_ROWS)
            rows = sheet.to_python(skip_empty_area=False)
            if any(looks_numeric(str(cell)) for row in rows[:_SAMPLE_LINES] for cell in row):
                others = len(book.sheet_names) - 1
                note = f"Read the sheet {name!r}; {others} other sheet(s) were not used."
                return np.array(rows, object), [note] if others else []
    except (zipfile.BadZipFile, zlib.error, RuntimeError, CalamineError):
        raise DataError("This is not an xlsx workbook, or it is damaged or locked.") from None
    raise DataError("No sheet of the workbook holds numbers.")


def _check_workbook(archive: zipfile.ZipFile) -> None:
    """Refuse, before unpacking, what would not fit: a stray far cell makes a sheet vast."""
    if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED:
        raise DataError("The workbook unpacks to more than 400 MB. Save the sheet as CSV.")
    for name in archive.namelist():
        with archive.open(name) as part:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
        if corner:
            width = sum(26**place * (letter - 64) for place, letter in enumerate(corner[1][::-1]))
            _check_cells(int(corner[2]), width)


def _check_cells(rows: int, width: int) -> None:
    if width > _MAX_COLUMNS:
        raise DataError(f"The file has over {_MAX_COLUMNS:,} columns. Put each point in a row.")
    if rows * width > _MAX_CELLS:
        raise DataError(f"{rows:,} rows of {width} cells are too many. Remove unused columns.")


def text_cells(content: bytes, decimal: str | None) -> tuple[pd.DataFrame, str | None, list[str]]:
    """The cells, the separator between them, and a note if commas were not taken as one."""
    fits = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=np.inf)
    decoded = min(fits, key=lambda fit: fit.encoding == "cp1252", default=None)  # it fits UTF-8 too
    text = str(decoded)
    if decoded is None or "\0" in text or re.search(r"[\x01-\x08\x0e-\x19]|^%PDF", text[:4000]):
        raise DataError("This is not a table of numbers. Use a CSV, TSV, text, xlsx or npy file.")
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip().rstrip("\x1a")
    if text.count("\n") > MAX_ROWS + _SPARE_ROWS:
        check_rows(len(re.findall(r"\d.*\n", text)), _SPARE_ROWS)
    lines = list(islice((m[0] for m in re.finditer(r"\S.*", text)), _SAMPLE_LINES))
    if not lines:
        raise DataError("The file is empty.")
    if lines[0].startswith(("{", "[[", "<?xml", "<!", "<html")):
        raise DataError("This looks like JSON or markup. Use a CSV, TSV, text, xlsx or npy file.")
    if max(map(len, lines)) > 100_000:
        raise DataError("A line has over 100,000 characters. Put each point on a line of its own.")
    found = _separator(lines, decimal)
    separator = found or "\t"
    example = next((line for line in lines if "," in line and looks_numeric(line)), None)
    notes = [f"Read a line such as {example!r} as one number."] if example and not found else []
    width = max(len(_split(line, separator)) for line in lines) + 2
    _check_cells(text.count("\n"), width - 2)
    try:
        cells = pd.read_csv(
            io.StringIO(text),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
        )
    except pd.errors.ParserError as error:
        detail = str(error).split("C error:")[-1].strip()
        detail = re.sub(r"Expected \d+ fields in (line \d+).*", r"\1 has too many cells", detail)
        detail = detail.replace("EOF inside string starting at", "a quote is left open near")
        raise DataError(f"The rows do not form a table: {detail}.") from None
    return cells, found, notes


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str], decimal: str | None) -> str | None:
    """The first separator that cuts most lines into cells with a number; None for one column."""
    numbered = [line for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    numbered = numbered[len(numbered) // 3 :]  # past any title

    def mostly(separator: str, test: Callable[[list[str]], bool]) -> bool:
        rows = (_split(line, separator) for line in numbered)
        return sum(len(row) > 1 and test(row) for row in rows) > len(numbered) / 2

    for separator in "\t;|, ":
        if separator == "," and mostly(" ", lambda row: all(map(looks_numeric, row[-2:]))):
            continue  # "1,5 2,5": decimal commas between spaces
        if mostly(separator, lambda row: any(map(looks_numeric, row))):
            whole = all(map(looks_numeric, numbered[:-1] or numbered))
            return None if whole and _is_one_number(lines, separator, decimal) else separator
    return None


def _is_one_number(lines: list[str], separator: str, decimal: str | None) -> bool:
    """Lines such as "1,5" or "1 234" are one number or two. The header or other lines may tell."""
    numbers = [line for line in lines if looks_numeric(line)]
    first = lines.index(numbers[0])
    names = len(_split(lines[first - 1], separator)) if first else 0
    padded = separator == "," and any(re.search(r",0\d", line) for line in numbers)
    if padded or sum(separator not in line.strip() for line in numbers) > (names == 2):
        return True
    if separator == "," and decimal:
        return decimal == ","
    if names == 1 or (names == 2 and ", " not in lines[first - 1]):
        return names == 1
    doubt = f"A line such as {numbers[0]!r} could be two columns, or one number"
    if separator == ",":
        raise AmbiguousDataError(
            f"{doubt} with a decimal comma. Choose the decimal mark.", "decimal"
        )
    raise DataError(f"{doubt} in thousands. Add a header with one word for each column.")
