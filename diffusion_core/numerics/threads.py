"""Threads: holding BLAS to one, and preparing arrays on a second."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

from diffusion_core.numerics.arrays import Array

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


def one_ahead(arrays: Iterator[Array]) -> Iterator[Array]:
    """The same arrays, each made on a second thread while the one before is in use."""
    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(next, arrays, None)
        while (array := coming.result()) is not None:
            coming = helper.submit(next, arrays, None)
            yield array
