"""From a file's bytes to a grid of cells. Row i of the grid is line i + 1 of the file."""

import csv
import io
import re
import zipfile
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from diffusion_core.errors import AmbiguousDataError, DataError
from diffusion_core.points import MAX_ROWS
from diffusion_core.reading.numbers import looks_numeric

_SAMPLE_LINES = 300
_MAX_COLUMNS = 1000
_MAX_UNPACKED = 400 * 2**20  # bytes in a workbook
_SPARE_ROWS = 1000  # titles, headers and blank rows


def check_rows(count: int, spare: int = 0) -> None:
    if count > MAX_ROWS + spare:
        raise DataError(f"The file has more than {MAX_ROWS:,} rows, which is the limit.")


def npy_cells(content: bytes) -> pd.DataFrame:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except (ValueError, EOFError, OSError, MemoryError):
        array = None
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iuf":
        raise DataError("This is not an npy file of plain numbers.")
    if array.ndim not in (1, 2) or not array.size or array[0].size > _MAX_COLUMNS:
        raise DataError(f"The array must have one row for each point, not the shape {array.shape}.")
    check_rows(len(array))
    return pd.DataFrame(array.astype(float))


def xlsx_cells(content: bytes) -> tuple[pd.DataFrame, list[str]]:
    """The first sheet that holds numbers, and a note if there are others."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked > _MAX_UNPACKED:
            raise DataError("The workbook unpacks to more than 400 MB. Save the sheet as CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name)
            check_rows(sheet.height, _SPARE_ROWS)
            rows = sheet.to_python(skip_empty_area=False)
            if any(looks_numeric(str(cell)) for row in rows[:_SAMPLE_LINES] for cell in row):
                others = len(book.sheet_names) - 1
                note = f"Read the sheet {name!r}; {others} other sheet(s) were not used."
                return pd.DataFrame(rows, dtype=object), [note] if others else []
    except (zipfile.BadZipFile, CalamineError):
        raise DataError("This is not an xlsx workbook, or it is damaged or locked.") from None
    raise DataError("No sheet of the workbook holds numbers.")


def text_cells(content: bytes, decimal: str | None) -> tuple[pd.DataFrame, str]:
    """The cells, and the separator between them."""
    text = str(from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best())
    if text == "None" or re.search(r"[\x00-\x08\x0e-\x19]|^%PDF", text[:4000]):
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
    separator = _separator(lines, decimal)
    width = max(len(_split(line, separator)) for line in lines) + 2
    if width > _MAX_COLUMNS:
        raise DataError(f"The file has over {_MAX_COLUMNS:,} columns. Put each point in a row.")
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
    return cells, separator


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str], decimal: str | None) -> str:
    """The first separator that cuts most lines into as many cells, with a number among them."""
    numbered = [line for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    numbered = numbered[len(numbered) // 3 :]  # past any title
    for separator in "\t;|, ":
        rows = [_split(line, separator) for line in numbered]
        widths = Counter(len(row) for row in rows if len(row) > 1 and any(map(looks_numeric, row)))
        whole = all(looks_numeric(line) for line in numbered[:-1] or numbered)
        if separator == "," and whole and widths:
            return _comma_role(lines, numbered, decimal)
        if separator == "," and sum(" " in line.strip() for line in numbered) > len(rows) / 2:
            spaced = [_split(line, " ") for line in numbered]
            if sum(all(map(looks_numeric, row[-2:])) for row in spaced) > len(rows) / 2:
                continue  # "1,5 2,5": decimal commas between spaces
        if widths.total() > len(rows) / 2 and not (separator == " " and _grouped(numbered)):
            return separator
    return "\t"


def _grouped(lines: list[str]) -> bool:
    """Whether the spaces group thousands, as in 1 234,5."""
    return all(map(looks_numeric, lines)) and any(re.search(r"\d[.,]\d", line) for line in lines)


def _comma_role(lines: list[str], numbered: list[str], decimal: str | None) -> str:
    """Lines such as "1,5" are one number or two. A header or a line without a comma tells."""
    if decimal == ",":
        return "\t"
    first = next(index for index, line in enumerate(lines) if looks_numeric(line))
    header = _split(lines[first - 1], ",") if first else []
    if len(header) == 2 and ", " not in lines[first - 1]:
        return ","
    if not all("," in line for line in numbered) or any(re.search(r",0\d", n) for n in numbered):
        return "\t"
    if decimal == ".":
        return ","
    raise AmbiguousDataError(
        f"A line such as {lines[first]!r} could be two columns, or one number with a decimal "
        "comma. Choose the decimal mark.",
        "decimal",
    )
