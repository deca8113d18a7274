"""The array type, and what array code needs to be quick."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BLOCK = 131_072  # values handled at once, so that temporaries stay in the CPU's cache

# Freeing one large block raises glibc's trim threshold. Without it, each temporary of a
# sampling step goes back to the kernel and is faulted in again, which costs a run a tenth more.
np.empty(30_000_000, np.uint8)


def distinct_rows(x: Array) -> Array:
    """Of float32 points. A pair sorts as one complex number, many times quicker than as a row."""
    if x.shape[1] > 2:
        return np.unique(x, axis=0)
    distinct = np.unique(x.view(np.complex64) if x.shape[1] == 2 else x)
    return distinct.view(np.float32).reshape(-1, x.shape[1])


def as_array(values: Any) -> Array:
    """Of an array, a list or a PyTorch tensor."""
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
