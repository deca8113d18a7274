"""Whether the server is crowded, so that optional work should wait."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MANY = 3  # visitors whose pages run at once
LINGER = 5.0  # seconds; a lull in a full hall is too short for optional work


class Crowd:
    def __init__(self) -> None:
        self._running: list[int] = []  # a visitor's superseded run may overlap the next
        self._until = -math.inf
        self._lock = threading.Lock()

    @contextmanager
    def joined(self, who: int) -> Iterator[None]:
        with self._lock:
            self._running.append(who)
        try:
            yield
        finally:
            with self._lock:
                if len(set(self._running)) >= MANY:
                    self._until = time.monotonic() + LINGER
                self._running.remove(who)

    def is_dense(self) -> bool:
        with self._lock:
            return len(set(self._running)) >= MANY or time.monotonic() < self._until


CROWD = Crowd()
