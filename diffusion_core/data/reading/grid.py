"""A grid of cells, whose rows and columns are numbered as in the file."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

from diffusion_core.data.points import MAX_ROWS
from diffusion_core.data.reading.memory import joined, narrowed, packed
from diffusion_core.data.reading.numbers import parse_numbers
from diffusion_core.errors import DataError
from diffusion_core.numerics.arrays import Array
from diffusion_core.progress import Progress, report

HEAD = 300  # rows from which the layout is read
MAX_LINES = MAX_ROWS + 1000  # with titles, headers and blank rows
MAX_CELLS = 20_000_000
PART = 200_000  # cells that are read at a time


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


def check_size(rows: int, width: int) -> None:
    if rows > MAX_LINES:
        raise DataError(f"The file has more than {MAX_ROWS:,} rows, which is the limit.")
    if width > 1000:
        raise DataError("The file has over 1,000 columns. Put each point in a row.")
    if rows * width > MAX_CELLS:
        raise DataError(f"{rows:,} rows of {width} cells are too many. Remove unused columns.")


def trimmed(parts: Iterable[Iterable[pa.Array]], rows: int) -> pd.DataFrame:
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


def text_columns(cells: pd.DataFrame) -> Iterator[pa.Array]:
    arrays = (pa.table({"text": cells[name].array})[0] for name in cells)
    return (array.combine_chunks() for array in arrays)


def as_text(numbers: Array) -> Iterator[pa.Array]:
    return (pa.array(column.astype(float)).cast("large_string") for column in numbers.T)
