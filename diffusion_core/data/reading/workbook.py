"""A sheet of an xlsx workbook as a grid of cells."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from diffusion_core.data.reading.grid import (
    HEAD,
    MAX_CELLS,
    PART,
    Grid,
    as_text,
    check_size,
    text_columns,
    trimmed,
)
from diffusion_core.data.reading.numbers import looks_numeric
from diffusion_core.data.reading.prose import listed
from diffusion_core.errors import DataError
from diffusion_core.numerics.arrays import Array
from diffusion_core.progress import Progress, report


def read_workbook(content: bytes, wanted: str | int | None, decimal: str | None) -> Grid:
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
            head = islice(_sheet_rows(sheet), HEAD)
            if sum(any(looks_numeric(str(cell)) for cell in row) for row in head) > 1:
                break
    except (zipfile.BadZipFile, zlib.error, RuntimeError, CalamineError):
        raise DataError("This is not an xlsx workbook, or it is damaged or locked.") from None
    height, width = (last + 1 for last in sheet.end or (0, 0))
    check_size(height, width)
    stored = np.empty((height, width))
    text = trimmed(_sheet_parts(sheet, stored), height)
    notes = [f"Read the sheet {name!r}, one of {len(names)}."] if len(fitting) > 1 else []
    return Grid(text, stored, decimal, sheets=names, sheet=name, notes=notes)


def _sheet_rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """From the cell A1 on."""
    if sheet.start is None:
        return iter([[""]])
    return ([""] * sheet.start[1] + row for row in sheet.iter_rows())


def _sheet_parts(sheet: CalamineSheet, stored: Array) -> Iterator[Iterator[pa.Array]]:
    """Runs of rows as text, column by column. Their numbers go into `stored`."""
    rows, size = _sheet_rows(sheet), PART // stored.shape[1]
    for first in range(0, len(stored), size):
        cells = np.array(list(islice(rows, size)), object)
        is_number = np.frompyfunc(lambda cell: type(cell) in (int, float), 1, 1)(cells).astype(bool)
        numbers = stored[first : first + size] = np.where(is_number, cells, np.nan).astype(float)
        words = text_columns(pd.DataFrame(np.where(is_number, "", cells), dtype=str))
        yield map(pc.if_else, is_number.T, as_text(numbers), words)


def _check_workbook(archive: zipfile.ZipFile) -> None:
    """Refuse what would not fit in memory: one far cell makes a sheet vast, unless it is empty.
    The size that a sheet declares may be wrong or missing, so the cells are searched."""
    if sum(part.file_size for part in archive.infolist()) > 400 * 2**20:
        raise DataError("The workbook unpacks to more than 400 MB. Save the sheet as CSV.")
    for part in archive.infolist():
        rows, width, xml = 0, 0, b""
        with archive.open(part) as file:
            while more := file.read(2**20):
                report(Progress("Checking the workbook", file.tell() / part.file_size))
                xml = xml[-200:] + more
                if found := re.findall(rb'<c r="([A-Z]{1,9})(\d{1,9})"[^>/]*><[fvi]', xml):
                    columns, numbers = map(set, zip(*found, strict=True))
                    rows = max(rows, *map(int, numbers))
                    width = max(width, *map(_column_number, columns))
        if rows * width > MAX_CELLS:
            check_size(rows, width)


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(letters[::-1]))
