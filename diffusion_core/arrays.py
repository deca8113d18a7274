"""The array type, and two process-level settings that array code needs to be quick."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

Array = NDArray[Any]

BLOCK = 131_072  # values handled at once, so that temporaries stay in the CPU's cache

# Freeing one large block raises glibc's trim threshold. Without it, each temporary of a
# sampling step goes back to the kernel and is faulted in again, which triples the step's time.
np.empty(30_000_000, np.uint8)


_lock = threading.Lock()
_holders = 0
_shared_before: dict[LibController, int] = {}


@cache
def _blas_libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _is_per_thread(library: LibController) -> bool:
    return library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp"


def _set_threads(counts: dict[LibController, int]) -> None:
    for library, count in counts.items():
        # threadpoolctl ignores every thread but the first that set a limit, unless told to forget.
        OpenBLASController.clear_controlling_thread(force=True)
        library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Hold BLAS to one thread: the matrices are small, and results must not vary with cores.

    Where a library has one limit for the whole process, the last holder to leave lifts it.
    """
    global _holders
    libraries = _blas_libraries()
    own_before = {library: library.num_threads for library in libraries if _is_per_thread(library)}
    with _lock:
        for library in set(libraries) - own_before.keys():
            _shared_before.setdefault(library, library.num_threads)
        _set_threads(dict.fromkeys(libraries, 1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            _set_threads(own_before)
            if not _holders:
                _set_threads(_shared_before)
                _shared_before.clear()
