"""A queue in which visitors' jobs take turns, with light ones ahead of heavy ones.

Many jobs at once would fight over the cores, and finish later than they do in turn.
"""

import threading
import time
from collections.abc import Callable

FREE = 0.1  # seconds of processor time that a job may use before it first queues
PATIENCE = 3.0  # a job's next turn is due after this many times the processor time it has used
LIGHT = 3.0  # seconds of processor time; up to here, that counts from the job's start
LONGEST_WAIT = 10.0  # seconds until a turn is due, at most


class Queue:
    """The jobs with the earliest deadlines run. A stuck one holds nobody past their deadline."""

    def __init__(self, lanes: int, turn: float, stuck: float) -> None:
        """`lanes` jobs run at once, each for `turn` seconds of processor time. One that has not
        come back after `stuck` seconds on the clock no longer counts."""
        self.turn, self._stuck = turn, stuck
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
            return sum(now - self._running_since.get(other, now) < self._stuck for other in earlier)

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
    """One request's work. Its place follows from the time used, so no cost has to be foreseen."""

    def __init__(self, queue: Queue, used: Callable[[], float], waiting: Callable[[int], None]):
        self._queue, self._used, self._waiting = queue, used, waiting
        self._started = time.monotonic()
        self._turn_ends = 0.0

    def pace(self) -> None:
        """Call often. It returns once the job may go on."""
        if self._used() > FREE:
            self.take_turn()

    def take_turn(self) -> None:
        if (used := self._used()) >= self._turn_ends:
            waited = time.monotonic() - self._started if used < LIGHT else 0
            self._queue.wait(self, min(PATIENCE * used, LONGEST_WAIT) - waited, self._waiting)
            self._turn_ends = used + self._queue.turn

    def step_aside(self) -> None:
        self._queue.leave(self)
        self._turn_ends = 0.0
