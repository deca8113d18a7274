"""A queue in which visitors' jobs take turns, with light ones ahead of heavy ones.

Threads that compute at once fight over the interpreter, and finish later than they would in turn.
"""

import threading
import time
from collections.abc import Callable

FREE = 0.1  # seconds of processor time that a job may use before it first queues
TURN = 0.2  # seconds
PATIENCE = 4.0  # a job waits for a turn at most this many times the processor time it has used
LONGEST_WAIT = 10.0  # seconds


class Queue:
    """The job with the earliest deadline runs, and so does any whose deadline has come."""

    def __init__(self) -> None:
        self._deadlines: dict[object, float] = {}
        self._changed = threading.Condition()

    def wait(self, job: object, at_most: float, waiting: Callable[[int], None]) -> None:
        """Return at the job's turn. Until then, call `waiting` with the number of jobs ahead."""
        deadline = time.monotonic() + at_most

        def ahead() -> int:
            due = time.monotonic() >= deadline
            return 0 if due else sum(other < deadline for other in self._deadlines.values())

        with self._changed:
            self._deadlines[job] = deadline
            self._changed.notify_all()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: not ahead(), timeout=0.5)
                if not (count := ahead()):
                    return
            waiting(count)

    def leave(self, job: object) -> None:
        with self._changed:
            self._deadlines.pop(job, None)
            self._changed.notify_all()


class Job:
    """One thread's work. Its place follows from the time used, so no cost has to be foreseen."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._started = time.thread_time()
        self._turn_ends = 0.0

    def pace(self, waiting: Callable[[int], None]) -> None:
        """Call often. It returns once the job may go on."""
        used = time.thread_time() - self._started
        if used > FREE and time.monotonic() >= self._turn_ends:
            self._queue.wait(self, min(PATIENCE * used, LONGEST_WAIT), waiting)
            self._turn_ends = time.monotonic() + TURN

    def step_aside(self) -> None:
        self._queue.leave(self)
        self._turn_ends = 0.0
