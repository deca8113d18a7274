"""Read points from files as people save them. pandas is imported only when a file is read."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from diffusion_core.arrays import Array
from diffusion_core.errors import DataError

MAX_BYTES = 50 * 2**20


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"The file is {size / 2**20:,.1f} MB, and the limit is 50 MB.")


def read_points(
    path: str | os.PathLike[str],
    columns: Sequence[str | int] | None = None,
    *,
    decimal: str | None = None,
) -> Array:
    """A CSV, TSV, text, xlsx or npy file's points, shaped (n, 1) or (n, 2).

    `columns` picks among the numeric columns, by name or position. `decimal` is "." or ",", for
    files that can be read either way. Anything left out is reported as a warning, and a file
    that cannot be read raises a ValueError that names the cause.
    """
    from diffusion_core.reading.table import read_table

    file = Path(path)
    try:
        check_size(file.stat().st_size)
        content = file.read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {file}: {error.strerror}.") from None
    table = read_table(content, file.name, decimal)
    points, skipped = table.select(columns)
    for note in (*table.notes, *skipped):
        warnings.warn(note, stacklevel=2)
    return points.values.copy()
