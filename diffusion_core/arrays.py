"""The array type, and two process-level settings that array code needs to be quick."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Array = NDArray[Any]

BLOCK = 131_072  # values handled at once, so that temporaries stay in the CPU's cache

# Freeing one large block raises glibc's trim threshold. Without it, each temporary of a
# sampling step goes back to the kernel and is faulted in again, which triples the step's time.
np.empty(30_000_000, np.uint8)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread: the matrices are small, and results must not vary with cores."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit
