"""A queue for heavy jobs, so that they take turns and leave room for ordinary reruns."""

import threading
import time
from collections import deque
from collections.abc import Callable

HEAVY = 0.6  # seconds of processor time, after which a job must queue
SLICE = 3.0  # seconds, after which it lets the others have a turn


class Queue:
    """First come, first served; the job at the head runs."""

    def __init__(self) -> None:
        self._jobs: deque[object] = deque()
        self._changed = threading.Condition()

    def wait(self, job: object, waiting: Callable[[int], None]) -> None:
        """Join at the back, and call `waiting` with the number of jobs ahead until none are."""
        with self._changed:
            self._jobs.append(job)
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: self._jobs[0] is job, timeout=0.3):
                    return
                ahead = self._jobs.index(job)
            waiting(ahead)

    def leave(self, job: object) -> None:
        with self._changed:
            if job in self._jobs:
                self._jobs.remove(job)
                self._changed.notify_all()


class Job:
    """One thread's work. It runs freely until it proves heavy, so no cost has to be foreseen."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._started = time.thread_time()
        self._turn_began: float | None = None

    def pace(self, waiting: Callable[[int], None]) -> None:
        """Call often. It returns once the job may go on."""
        if self._turn_began and time.monotonic() - self._turn_began > SLICE:
            self.step_aside()
        if not self._turn_began and time.thread_time() - self._started > HEAVY:
            self._queue.wait(self, waiting)
            self._turn_began = time.monotonic()

    def step_aside(self) -> None:
        self._queue.leave(self)
        self._turn_began = None
