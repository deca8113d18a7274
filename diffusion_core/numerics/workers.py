"""Tasks on any executor that share one large value, which each worker process gets and keeps."""

import itertools
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from os import getpid
from typing import Any, Generic, TypeVar

from cachetools import LRUCache

S = TypeVar("S")

_HOST = uuid.uuid4()
_kept: LRUCache[str, Any] = LRUCache(2)  # in each worker process
_lock = threading.Lock()


class Workers(Generic[S]):
    """An executor cannot address a worker, so tasks go out in rounds, with only the value's name.
    A worker that lacks the value hands its task back. Then as many tasks as there are workers go
    out with the value, and the rest are tried again."""

    def __init__(self, executor: Executor, shared: S) -> None:
        self._executor, self._shared, self._name = executor, shared, uuid.uuid4().hex
        self._seen: set[str] = set()
        self._tickets = itertools.count()  # Dask would answer a repeated call from memory

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        """function(shared, *task) for each task, in order."""
        waiting, results, given = list(range(len(tasks))), {}, 0
        futures: dict[int, Future[tuple[str, bool, Any]]] = {}
        carried = None
        try:
            while waiting:
                for number in waiting if carried is None else waiting[: len(self._seen)]:
                    call = next(self._tickets), self._name, carried, function, tasks[number]
                    futures[number] = self._executor.submit(_run, *call)
                for number in list(futures):
                    worker, done, result = futures[number].result()
                    del futures[number]
                    self._seen.add(worker)
                    if done:
                        results[number] = result
                    while given in results:
                        yield results.pop(given)
                        given += 1
                waiting = [
                    number for number in waiting if number >= given and number not in results
                ]
                carried = self._shared if carried is None else None
        finally:
            for future in futures.values():
                future.cancel()

    def __enter__(self) -> "Workers[S]":
        with _lock:
            _kept[self._name] = self._shared  # for workers that are threads of this process
        return self

    def __exit__(self, *error: object) -> None:
        with _lock:
            _kept.pop(self._name, None)


def _run(
    ticket: int, name: str, carried: Any, function: Callable[..., Any], task: tuple[Any, ...]
) -> tuple[str, bool, Any]:
    """Who the worker is, whether it could do the task, and the result."""
    with _lock:
        shared = _kept.get(name) if carried is None else _kept.setdefault(name, carried)
    worker = f"{_HOST} {getpid()}"
    return (worker, False, None) if shared is None else (worker, True, function(shared, *task))
