"""From a grid of cells to named numeric columns, with a note on everything that is left out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from diffusion_core.arrays import Array
from diffusion_core.errors import AmbiguousDataError, DataError, SettingError
from diffusion_core.points import Points
from diffusion_core.reading import check_size
from diffusion_core.reading.cells import check_rows, npy_cells, text_cells, xlsx_cells
from diffusion_core.reading.numbers import looks_numeric, parse_columns

_HEAD = 300  # rows searched for the header
_INDEX_NAME = r"(?i)|#|i|n[or]\.?|idx|index|(.*[ _])?id|row(names)?|obs|unnamed: ?0"
_DATE_NAME = r"(?i)date|datum|timestamp"
_SUMMARY = r"(?i)\W*((grand |sub)?totals?|sum(me)?|gesamt|mean|average)\W*"


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]  # of the numeric columns
    values: Array  # (rows, columns)
    present: Array  # (rows, columns): whether the cell is a number
    rows: Array  # each row's number in the file
    suggested: list[str]  # the names, without those that only count or date the rows
    notes: list[str]

    def select(self, columns: Sequence[str | int] | None = None) -> tuple[Points, list[str]]:
        """The chosen columns' points, and a note on any rows that were skipped."""
        columns = [columns] if isinstance(columns, str | int) else columns
        chosen = [self._position(c) for c in (self.suggested if columns is None else columns)]
        if len(chosen) not in (1, 2):
            names = ", ".join(map(repr, self.names[:12]))
            raise AmbiguousDataError(
                f"Choose one or two of the numeric columns: {names}.", "columns"
            )
        complete = self.present[:, chosen].all(1)
        values, rows = self.values[:, chosen][complete], self.rows[complete]
        for position, column in zip(chosen, values.T, strict=True):
            name, bad = self.names[position], np.flatnonzero(~np.isfinite(column))
            if len(bad):
                kind = "NaN" if np.isnan(column[bad[0]]) else "infinity"
                raise DataError(f"Column {name!r} holds {kind} in {_rows(rows[bad])}. Remove them.")
            if len(column) > 1 and not np.ptp(column):
                raise DataError(f"Column {name!r} is constant: every value is {column[0]:g}.")
        if len(values) < 2:
            raise DataError(f"The file holds {len(values)} point; at least 2 are needed.")
        check_rows(len(values))
        skipped = self.rows[~complete]
        notes = (
            [f"Skipped {_rows(skipped)}, without a number in a chosen column."]
            if len(skipped)
            else []
        )
        try:
            return Points.of(values), notes
        except SettingError as error:
            raise DataError(f"The points {error.problem}.") from None

    def _position(self, column: str | int) -> int:
        folded = [name.casefold() for name in self.names]
        if column in self.names:
            return self.names.index(str(column))
        if isinstance(column, str) and column.casefold() in folded:
            return folded.index(column.casefold())
        if isinstance(column, int) and 0 <= column < len(self.names):
            return column
        raise DataError(f"There is no numeric column {column!r}; the file has {self.names[:12]}.")


def _rows(numbers: Array) -> str:
    if len(numbers) == 1:
        return f"row {numbers[0]}"
    more = ", …" if len(numbers) > 5 else ""
    return f"{len(numbers):,} rows ({', '.join(map(str, numbers[:5]))}{more})"


def read_table(content: bytes, filename: str = "", decimal: str | None = None) -> Table:
    check_size(len(content))
    if decimal not in (None, ".", ","):
        raise DataError(f'decimal must be "." or ",", not {decimal!r}.')
    if not content.strip():
        raise DataError("The file is empty.")
    if filename.lower().endswith(".npy"):
        values = npy_cells(content)
        if len(values) <= 2 < values.shape[1]:
            raise DataError(f"The array is {values.shape}. Transpose it: each row is one point.")
        names = [f"column {number + 1}" for number in range(values.shape[1])]
        return Table(
            names, values, np.ones(values.shape, bool), np.arange(len(values)) + 1, names, []
        )
    if filename.lower().endswith(".xlsx"):
        sheet, notes = xlsx_cells(content)
        return _from_sheet(sheet, decimal, notes)
    cells, separator, notes = text_cells(content, decimal)
    return _from_cells(cells, decimal, None if separator == ";" else ".", notes)


def _from_sheet(cells: Array, decimal: str | None, notes: list[str]) -> Table:
    """Numbers that the workbook stores as numbers never pass through text. Whole numbers stand
    in for them while the layout is read, so they cannot be taken for a decimal mark."""
    is_number = np.frompyfunc(lambda cell: type(cell) in (int, float), 1, 1)(cells).astype(bool)
    stored = np.where(is_number, cells, np.nan).astype(float)
    text = np.where(is_number, "0", cells)
    text[:_HEAD] = np.where(is_number[:_HEAD], np.char.mod("%.0f", stored[:_HEAD]), text[:_HEAD])
    return _from_cells(pd.DataFrame(text).astype(str), decimal, ".", notes, stored)


def _from_cells(
    cells: pd.DataFrame,
    decimal: str | None,
    usual: str | None,
    notes: list[str],
    stored: Array | None = None,
) -> Table:
    cells = cells.fillna("")
    filled = (cells != "").to_numpy()
    cells = cells.loc[filled.any(1), filled.any(0)].apply(lambda column: column.str.strip())
    if cells.empty:
        raise DataError("The file is empty.")
    comments = cells.iloc[:, 0].str.startswith("# ").to_numpy(bool)
    first, numeric = _first_data_row(cells[~comments])
    above, body = cells.loc[: first - 1], cells[~comments].loc[first:]
    names = _names(_header(above, body), numeric, list(cells.columns))
    if len(above) > 1:
        notes.append(f"Skipped {_rows(above.index.to_numpy()[:-1] + 1)} above the header.")
    if any(written and looks_numeric(written) for _, written in names):
        notes.append(f"Took row {above.index[-1] + 1} as the header, though it holds a number.")
    _check_widths(body, above)
    tail = body.tail(3).apply(lambda column: column.str.fullmatch(_SUMMARY)).any(axis=1)
    if tail.any():
        notes.append(f"Skipped {_rows(tail.index[tail].to_numpy() + 1)}, as a summary.")
        body = body.drop(index=tail.index[tail])
    parsed = parse_columns([body[column] for column in numeric], decimal, usual)
    values, present = (np.column_stack(part) for part in zip(*parsed, strict=True))
    if stored is not None:
        stored = stored[np.ix_(body.index, numeric)]
        values = np.where(np.isnan(stored), values, stored)
    suggested = [
        shown
        for position, (shown, written) in enumerate(names)
        if not _only_identifies(written, values[present[:, position], position], position)
    ]
    shown = [name for name, _ in names]
    suggested = suggested or shown
    if left_out := [name for name in shown if name not in suggested]:
        notes.append(f"{', '.join(map(repr, left_out))} looks like an index or date, not data.")
    return Table(shown, values, present, body.index.to_numpy() + 1, suggested, notes)


def _first_data_row(cells: pd.DataFrame) -> tuple[int, list[int]]:
    """Where the numbers begin, and the columns in which most filled cells are numbers."""
    head = cells.head(_HEAD)
    is_number = head.map(looks_numeric).astype(bool)
    if not is_number.any(axis=None):
        raise DataError("The file has no column of numbers.")
    start = int(np.argmax(is_number.any(axis=1)))
    settled = slice(start + (len(head) - start) // 4, None)  # past any title with a number in it
    share = is_number[settled].sum() / (head[settled] != "").sum().clip(lower=1)
    numeric = [column for column in head.columns if share[column] >= 0.5]
    if not numeric:
        raise DataError("The file has no column that is mostly numbers.")
    has_text = ((head[numeric] != "") & ~is_number[numeric]).any(axis=1).to_numpy()
    count = is_number[numeric].sum(axis=1).to_numpy()
    usual = Counter(count[count > 0].tolist()).most_common(1)[0][0]
    first = int(np.argmax(count >= usual))
    # Rows with gaps may come first: data begins right below the last row without a number.
    headers = np.flatnonzero((count[:first] == 0) | (has_text[:first] & (np.arange(first) == 0)))
    first = int(headers[-1]) + 1 if len(headers) else 0
    row = head.iloc[first].tolist()
    if first + 1 < len(head) and row[:1] + row[1:3] in (
        ["", "0"],
        ["", "0", "1"],
        ["0", "1"],
        ["0"],
    ):
        below = head.iloc[first + 1 :, -1]  # pandas numbers the columns that have no names
        if not len(headers) and (row[0] == "" or below.str.contains(r"\.\d{6}").all()):
            first += 1
    return int(head.index[first]), numeric


def _header(above: pd.DataFrame, body: pd.DataFrame) -> dict[int, str]:
    """The header's cells by column."""
    cells = [] if above.empty else above.iloc[-1].tolist()
    width = int(np.flatnonzero((body.head(_HEAD) != "").any())[-1]) + 1
    named = len(cells) - next((n for n, cell in enumerate(cells[::-1]) if cell), 0)
    if cells[:1] == ["#"] and named > width:  # NumPy's "# x y", split at its spaces
        cells = cells[1:]
    elif named == width - 1 > 0 and cells[0] and _holds_row_names(body.iloc[:_HEAD, 0]):
        cells = ["", *cells]  # R leaves the row names out of the header
    return dict(zip(body.columns, cells, strict=False))


def _holds_row_names(column: pd.Series) -> bool:
    counts_up = column.tolist() == [str(number + 1) for number in range(len(column))]
    return counts_up or (column.is_unique and not column.map(looks_numeric).any())


def _names(
    written: dict[int, str], numeric: list[int], columns: list[int]
) -> list[tuple[str, str | None]]:
    """For each numeric column, a unique name to show, and its header cell if there is one."""
    names: list[tuple[str, str | None]] = []
    for column in numeric:
        cell = written.get(column)
        name = re.sub(r"^# ?(?=.)", "", cell or "")[:200] or f"column {columns.index(column) + 1}"
        while name in (shown for shown, _ in names):
            name += "′"
        names.append((name, cell))
    return names


def _check_widths(body: pd.DataFrame, above: pd.DataFrame) -> None:
    """A few rows with a number past the last column were split where they should not be."""
    for column in body.columns[::-1]:
        extra = body[column][body[column] != ""]
        if len(extra) >= len(body) / 2 or (len(above) and above.iloc[-1][column]):
            return
        if len(extra) and looks_numeric(extra.iloc[0]):
            raise DataError(f"Row {extra.index[0] + 1} has more numbers than the other rows.")


def _only_identifies(header: str | None, values: Array, position: int) -> bool:
    if header is not None and re.fullmatch(_DATE_NAME, header):
        return True
    if len(values) < 3 or (values != np.round(values)).any():
        return False
    counts_up = values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    if header is None:
        return position == 0 and counts_up
    distinct = counts_up or len(np.unique(values[:1000])) == len(values[:1000])
    return distinct and bool(re.fullmatch(_INDEX_NAME, header)) and (bool(header) or position == 0)
