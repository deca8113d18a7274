"""Threads: holding BLAS to one, and preparing arrays on a second."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

from diffusion_core.numerics.allowance import ALLOWANCE
from diffusion_core.numerics.arrays import Array

T = TypeVar("T")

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


class Helper(ThreadPoolExecutor):
    """Threads whose processor time counts against the allowance of whoever gives them work."""

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        allowance = ALLOWANCE.get()

        def charged() -> T:
            started = time.thread_time()
            try:
                return function(*args, **kwargs)
            finally:
                if allowance:
                    allowance.helped += time.thread_time() - started

        return super().submit(charged)


def one_ahead(arrays: Iterator[Array]) -> Iterator[Array]:
    """The same arrays, each made on a second thread while the one before is in use."""
    with Helper(1) as helper:
        coming = helper.submit(next, arrays, None)
        while (array := coming.result()) is not None:
            coming = helper.submit(next, arrays, None)
            yield array
