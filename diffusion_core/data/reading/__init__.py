"""Read points from files as people save them. pandas is imported only when a file is read."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, overload

from diffusion_core.errors import DataError
from diffusion_core.numerics.arrays import Array

MAX_BYTES = 50 * 2**20


@overload
def read_points(
    path: str | os.PathLike[str],
    columns: Sequence[str | int] | None = None,
    *,
    labels: None = None,
    where: Mapping[str, Any] | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    drop: Sequence[int] = (),
    keep: Sequence[int] = (),
) -> Array: ...
@overload
def read_points(
    path: str | os.PathLike[str],
    columns: Sequence[str | int] | None = None,
    *,
    labels: str,
    where: Mapping[str, Any] | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    drop: Sequence[int] = (),
    keep: Sequence[int] = (),
) -> tuple[Array, list[str]]: ...
def read_points(
    path: str | os.PathLike[str],
    columns: Sequence[str | int] | None = None,
    *,
    labels: str | None = None,
    where: Mapping[str, Any] | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    drop: Sequence[int] = (),
    keep: Sequence[int] = (),
) -> Array | tuple[Array, list[str]]:
    """A CSV, TSV, text, xlsx or npy file's points, shaped (n, 1) or (n, 2).

    With `labels`, a column's name, it returns the points and their labels. `where` selects rows:
    it maps a label column's name to a label, or to a list of them.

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
    if not isinstance(where, Mapping | None):
        raise DataError('where must map a column to its labels, as in {"dataset": "dino"}.')
    for column, wanted in (where or {}).items():
        table = table.where(column, wanted)
    if labels is not None:
        table = table.where(labels)
    points, skipped = table.select(columns)
    for note in (*table.notes, *skipped):
        warnings.warn(note, stacklevel=2)
    values = points.values.copy()
    return values if labels is None else (values, table.labels(labels, columns).tolist())
