"""Large tables in little memory. A cell takes two bytes in a file, but nine as text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

from diffusion_core.numerics.arrays import Array


def packed(cells: pa.Array) -> pa.Array:
    """Text cells, with each distinct one stored once if the first of them repeat."""
    first = cells[:2000]
    return cells.dictionary_encode() if 4 * pc.count_distinct(first).as_py() < len(first) else cells


def joined(parts: Sequence[pa.Array]) -> "pd.Series[str]":
    """A column from its `packed` parts. It is categorical if they all repeat."""
    if not all(pa.types.is_dictionary(part.type) for part in parts):
        return pa.chunked_array([part.cast("large_string") for part in parts]).to_pandas()
    whole = pa.chunked_array(parts).combine_chunks()
    texts = pd.Index(whole.dictionary, dtype=str)
    return pd.Series(pd.Categorical.from_codes(whole.indices.to_numpy(), texts))


def narrowed(values: Array) -> Array:
    """The same numbers, in the smallest type that holds them all exactly."""
    with np.errstate(over="ignore", invalid="ignore"):
        for kind in np.int8, np.float16, np.float32:
            if np.array_equal(narrow := values.astype(kind), values, equal_nan=True):
                return narrow
    return values


def side_by_side(columns: Sequence[Array]) -> Array:
    """(rows, columns) in float64, from `narrowed` columns."""
    return np.stack(columns, 1, dtype=float)


@contextmanager
def giving_back() -> Iterator[None]:
    """Afterwards, return freed memory to the system. The allocators would keep it for reuse."""
    try:
        yield
    finally:
        pa.default_memory_pool().release_unused()
        pa.system_memory_pool().release_unused()
