"""Read points from files as people save them. pandas is imported only when a file is read."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from diffusion_core.errors import DataError
from diffusion_core.numerics.arrays import Array

MAX_BYTES = 50 * 2**20


def read_points(
    path: str | os.PathLike[str],
    columns: Sequence[str | int] | None = None,
    *,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    drop: Sequence[int] = (),
    keep: Sequence[int] = (),
) -> Array:
    """A CSV, TSV, text, xlsx or npy file's points, shaped (n, 1) or (n, 2).

    `columns` and `sheet` are names or positions, and `decimal` is "." or ",". Rows count from 1:
    `header` holds the names (0 for none), `drop` are left out, and `keep` stay though out of line.
    Whatever else is left out gives a warning, and a ValueError names why a file cannot be read.
    """
    from diffusion_core.data.reading.cells import read_grid
    from diffusion_core.data.reading.table import read_table

    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    grid = read_grid(content, os.fspath(path), sheet, decimal)
    table = read_table(grid, header, drop, keep)
    points, skipped = table.select(columns)
    for note in (*table.notes, *skipped):
        warnings.warn(note, stacklevel=2)
    return points.values.copy()
