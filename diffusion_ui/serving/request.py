"""When and where a request's work runs: in which queue, and in the server or in a worker."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from diffusion_ui.serving.crowd import CROWD
from diffusion_ui.serving.job_queue import Job, Queue
from diffusion_ui.serving.worker_pool import Pool, task_for

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_LANES = min(_CORES, 4)  # the server's own share of the work could feed no more


class _Track(NamedTuple):
    queue: Queue
    pool: Pool  # with spare workers, as a job that waits for its next turn keeps its own


# Part of a job is the server's own, which runs on one core. One more job keeps the others busy.
_FRONT = _Track(Queue(_LANES + 1, turn=0.8, stuck=4), Pool(_LANES + 2))
_BACK = _Track(Queue(_LANES, turn=5, stuck=120), Pool(_LANES + 1, niceness=10))


class Request:
    def __init__(self, used: Callable[[], float], waiting: Callable[[int], None]) -> None:
        """`used` gives its processor time so far, and `waiting` hears how many jobs are ahead."""
        self._new_job = partial(Job, used=used, waiting=waiting)
        self._track, self.job = _FRONT, self._new_job(_FRONT.queue)

    def __enter__(self) -> "Request":
        return self

    def __exit__(self, *error: object) -> None:
        self.job.step_aside()

    def run(self, call: "partial[Any]") -> Any:
        """Make a `portable` call. A few visitors do best without the way to a worker and back."""
        if not (CROWD.is_dense() and (task := task_for(call))):
            return call()
        self.job.take_turn()
        return self._track.pool.run(call, task)

    @contextmanager
    def behind(self) -> Iterator[None]:
        """The block queues apart from ordinary requests, and its workers give way to theirs."""
        outer = self._track, self.job
        self.job.step_aside()
        self._track, self.job = _BACK, self._new_job(_BACK.queue)
        try:
            yield
        finally:
            self.job.step_aside()
            self._track, self.job = outer
