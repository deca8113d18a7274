"""Memoisation that is bounded in bytes, and computes each key once however many threads ask."""

import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np
from cachetools import LRUCache

from diffusion_core.context import holding
from diffusion_core.progress import Progress, report

P = ParamSpec("P")
T = TypeVar("T")

_ENTRY_OVERHEAD = 1000  # bytes: the key and the bookkeeping


def size_of(value: Any) -> int:
    """Roughly the bytes that `value` keeps alive."""
    if isinstance(value, np.ndarray):
        return value.nbytes + 128
    if isinstance(value, dict):
        return sys.getsizeof(value) + sum(map(size_of, list(value.values())))
    if isinstance(value, list | tuple):
        return sys.getsizeof(value) + sum(map(size_of, value))
    return size_of(vars(value)) if hasattr(value, "__dict__") else sys.getsizeof(value)


class Cache:
    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(max_bytes, lambda e: e[1])
        self._running: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        with self._lock:
            return key in self._entries

    @property
    def bytes_used(self) -> int:
        return int(self._entries.currsize)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def forget(self, part: Hashable) -> None:
        """Drop the entries whose keys hold `part`."""
        with self._lock:
            for key in [key for key in self._entries if isinstance(key, tuple) and part in key]:
                del self._entries[key]

    def resize(self, max_bytes: int) -> None:
        """This empties it."""
        with self._lock:
            self._entries = LRUCache(max_bytes, self._entries.getsizeof)

    def put(self, key: Hashable, value: Any) -> None:
        size = size_of(value) + _ENTRY_OVERHEAD
        with self._lock:
            if size <= self._entries.maxsize:
                self._entries[key] = (value, size)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The stored value, or `compute()`. Work that raises or is stopped stores nothing."""
        while True:
            with self._lock:
                if key in self._entries:
                    return cast(T, self._entries[key][0])
                running = self._running.get(key)
                if running is None:
                    self._running[key] = threading.Event()
                    break
            while not running.wait(0.2):
                report(Progress("Waiting for the same job, already under way", 0, waiting=True))
        try:
            self.put(key, value := compute())
            return value
        finally:
            with self._lock:
                self._running.pop(key).set()


RESULTS = Cache(300_000_000)
NETWORKS = Cache(60_000_000)  # apart, so that cheap results never push out a trained network


def _key(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Hashable:
    identities = (getattr(value, "key", value) for value in (*args, *kwargs.values()))
    return (function, *identities, *kwargs)


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Memoise in RESULTS, or in the first argument's own `cache`. An argument with a `key` is
    identified by it, and is not kept alive."""

    @wraps(function)
    def lookup(*args: P.args, **kwargs: P.kwargs) -> T:
        store: Cache = getattr(args[0] if args else None, "cache", RESULTS)
        return store.get(_key(function, args, kwargs), lambda: function(*args, **kwargs))

    return lookup


def is_cached(function: Callable[..., Any], *args: Any) -> bool:
    """Whether a `cached` function would answer these arguments without computing."""
    return _key(vars(function)["__wrapped__"], args, {}) in RESULTS


_skip: ContextVar[Callable[[], bool]] = ContextVar("skip", default=lambda: False)


@contextmanager
def sparing(skip: Callable[[], bool]) -> Iterator[None]:
    """Inside the block, `dispensable` work asks `skip` before it starts."""
    with holding(_skip, skip):
        yield


def dispensable(function: Callable[P, T]) -> Callable[P, T | None]:
    """Like `cached`, but work that is skipped (see `sparing`) gives None and stores nothing."""
    stored = cached(function)

    @wraps(function)
    def lookup(*args: P.args, **kwargs: P.kwargs) -> T | None:
        if _key(function, args, kwargs) not in RESULTS and _skip.get()():
            return None
        with sparing(lambda: False):  # what is stored must be whole
            return stored(*args, **kwargs)

    return lookup


def clear_caches() -> None:
    RESULTS.clear()
    NETWORKS.clear()
