"""A bound on the processor time that a block of work really uses, with that of its helpers."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

_LOOK = 0.25  # seconds between the watchdog's looks
_GRACE = 1.0  # seconds of processor time in which work may stop at a report of its own


class OutOfTime(BaseException):
    """Not an Exception, so that code which survives a failed run does not survive this."""


class Allowance:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.extra = 0.0  # granted to work that was foreseen
        self.final = False  # nothing more is granted
        self.helped = 0.0  # used on helper threads and in worker processes
        self._clock = time.thread_time
        if hasattr(time, "pthread_getcpuclockid"):  # a clock that other threads can read too
            own = time.pthread_getcpuclockid(threading.get_ident())
            self._clock = partial(time.clock_gettime, own)
        self._started = self._clock()

    @property
    def used(self) -> float:
        return self._clock() - self._started + self.helped

    @property
    def left(self) -> float:
        return self.seconds + self.extra - self.used

    def extend(self, seconds: float) -> None:
        """The largest grant counts, as the same work is often announced twice."""
        if not self.final:
            self.extra = max(self.extra, seconds)

    def check(self) -> None:
        if self.left < 0:
            raise OutOfTime


ALLOWANCE: ContextVar[Allowance | None] = ContextVar("allowance", default=None)
_watched: dict[int, Allowance] = {}  # by thread
_lock = threading.Lock()
_watchdog: threading.Thread | None = None


@contextmanager
def allowing(seconds: float) -> Iterator[Allowance]:
    """Raise OutOfTime in the block once it has used `seconds`. An inner block shares the outer's.

    The work's listener should call `check`, which stops it at a tidy place. Where one thread can
    read another's clock, as on Linux, a watchdog also interrupts work that never reports.
    """
    global _watchdog
    if outer := ALLOWANCE.get():
        yield outer
        return
    allowance, thread = Allowance(seconds), threading.get_ident()
    token = ALLOWANCE.set(allowance)
    with _lock:
        _watched[thread] = allowance
        if _watchdog is None and hasattr(time, "pthread_getcpuclockid"):
            _watchdog = threading.Thread(target=_watch, name="watchdog", daemon=True)
            _watchdog.start()
    try:
        yield allowance
    finally:
        try:
            with _lock:
                _watched.pop(thread, None)
        finally:
            ALLOWANCE.reset(token)


def _watch() -> None:
    global _watchdog
    while True:
        time.sleep(_LOOK)
        with _lock:
            for thread in [t for t, allowance in _watched.items() if allowance.left < -_GRACE]:
                del _watched[thread]  # once, so that its clean-up is left in peace
                interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
                interrupt(ctypes.c_ulong(thread), ctypes.py_object(OutOfTime))
            if not _watched:
                _watchdog = None
                return
