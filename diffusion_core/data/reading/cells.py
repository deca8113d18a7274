"""From a file's bytes to a grid of cells."""

import csv
import io
import re
from itertools import islice

import numpy as np
import pandas as pd
from bs4.dammit import UnicodeDammit

from diffusion_core.data.reading import MAX_BYTES
from diffusion_core.data.reading.grid import (
    HEAD,
    MAX_LINES,
    PART,
    Grid,
    as_text,
    check_size,
    text_columns,
    trimmed,
)
from diffusion_core.data.reading.memory import giving_back
from diffusion_core.data.reading.numbers import looks_numeric
from diffusion_core.data.reading.workbook import read_workbook
from diffusion_core.errors import AmbiguousDataError, DataError


@giving_back()
def read_grid(
    content: bytes, name: str = "", sheet: str | int | None = None, decimal: str | None = None
) -> Grid:
    if len(content) > MAX_BYTES:
        raise DataError("The file is over 50 MB, which is the limit.")
    if decimal not in (None, ".", ","):
        raise DataError(f'decimal must be "." or ",", not {decimal!r}.')
    if name.lower().endswith(".xlsx"):
        return read_workbook(content, sheet, decimal)
    if sheet is not None:
        raise DataError("Only an xlsx workbook has sheets to choose from.")
    return _array(content) if name.lower().endswith(".npy") else _text(content or b"\n", decimal)


def _array(content: bytes) -> Grid:
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        array[:0].astype(float, casting="same_kind")
    except (ValueError, TypeError, IndexError, MemoryError):
        raise DataError("This is not an npy file of plain numbers.") from None
    if array.ndim not in (1, 2) or not array.size or len(array) <= 2 < array[0].size:
        raise DataError(f"The array must have one row for each point, not the shape {array.shape}.")
    array = array.reshape(len(array), -1)
    check_size(*array.shape)
    return Grid(trimmed([as_text(array)], len(array)), array, bare=True)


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
    check_size(_numbered_lines(text) if breaks > MAX_LINES else breaks, width)
    options = {"dtype": str, "na_filter": False, "skip_blank_lines": False}
    options |= {"sep": separator.replace(" ", r"\s+"), "skipinitialspace": separator != "\t"}
    options |= {"names": range(width + 2), "chunksize": max(PART // width, 2000)}
    source = io.BytesIO(text.encode())
    del text
    try:
        cells = trimmed(map(text_columns, pd.read_csv(source, **options)), breaks + 1)
    except pd.errors.ParserError as error:
        detail = re.sub(r".*C error: |Expected \d+ fields in |\n", "", str(error))
        detail = re.sub(r", saw \d+", " has too many cells", detail)
        detail = detail.replace("EOF inside string starting at", "a quote is left open near")
        raise DataError(f"The rows do not form a table: {detail}.") from None
    return Grid(cells, decimal=decimal, semicolons=found == ";", notes=notes)


def _numbered_lines(text: str) -> int:
    """How many lines hold a digit, counted until they are too many."""
    return sum(1 for _ in islice(re.finditer(r"\d.*\n", text), MAX_LINES + 1))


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
