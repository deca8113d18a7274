"""The array type, and two process-level settings that array code needs to be quick."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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


_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def single_threaded() -> Iterator[None]:
    """Hold BLAS to one thread: the matrices are small, and results must not vary with cores.

    The limit is process-wide, so the first holder sets it and the last one to leave lifts it.
    """
    global _holders
    pools = _thread_pools()
    with _lock:
        if not _holders:
            _limit.enter_context(pools.limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
