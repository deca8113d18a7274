"""A queue in which visitors' jobs take turns, with light ones ahead of heavy ones.

NumPy releases the interpreter inside its loops, so two jobs can use two cores. Many at once fight
over it, and finish later than they would in turn.
"""

import threading
import time
from collections.abc import Callable

LANES = 2  # jobs that run at once
FREE = 0.1  # seconds of processor time that a job may use before it first queues
TURN = 0.2  # seconds
STUCK = 1.0  # seconds after which a turn counts as overrun
PATIENCE = 4.0  # a job's next turn is due after this many times the processor time it has used
LONGEST_WAIT = 10.0  # seconds until a turn is due, at most


class Queue:
    """The jobs with the earliest deadlines run. A stuck one holds nobody past their deadline."""

    def __init__(self, lanes: int = LANES) -> None:
        self._lanes = lanes
        self._deadlines: dict[object, float] = {}
        self._running_since: dict[object, float] = {}
        self._changed = threading.Condition()

    def wait(self, job: object, patience: float, waiting: Callable[[int], None]) -> None:
        """Return at the job's turn. Until then, call `waiting` with the number of jobs ahead."""
        deadline = time.monotonic() + patience

        def ahead() -> int:
            now = time.monotonic()
            earlier = [other for other, due in self._deadlines.items() if due < deadline]
            if now < deadline:
                return len(earlier)
            return sum(now - self._running_since.get(other, now) < STUCK for other in earlier)

        with self._changed:
            self._deadlines[job] = deadline
            self._running_since.pop(job, None)
            self._changed.notify_all()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: ahead() < self._lanes, timeout=0.5)
                if (count := ahead()) < self._lanes:
                    self._running_since[job] = time.monotonic()
                    return
            waiting(count)

    def leave(self, job: object) -> None:
        with self._changed:
            self._deadlines.pop(job, None)
            self._running_since.pop(job, None)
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
