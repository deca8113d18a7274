"""Progress on the page. Each update also lets Streamlit stop a run that has been superseded."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from diffusion_core.progress import Progress, watching
from diffusion_ui.serving.job_queue import Job, Queue
from diffusion_ui.serving.limits import OverrunError, metered

_QUEUE = Queue()
_QUIET = 0.5  # seconds before a bar appears
_INTERVAL = 0.1


@contextmanager
def working(key: str = "progress", request: object = None) -> Iterator[None]:
    """A request's work: it shows progress, takes its turn, and is held to the time limit.

    Any click reruns a page, so a `request` equal to the last that ran out of time is cut short.
    """
    repeat = request is not None and st.session_state.get("overran") == request
    slot = st.container(key=key).empty()
    job, started = Job(_QUEUE), time.monotonic()
    updated = started

    def queued(ahead: int) -> None:
        slot.progress(0, f"Waiting for {ahead} job{'s' * (ahead > 1)} of other visitors")

    def listen(progress: Progress) -> None:
        nonlocal updated
        now = time.monotonic()
        if now - updated < _INTERVAL:
            return
        updated = now
        if now - started > _QUIET:
            slot.progress(progress.fraction, progress.task)
        else:
            st.session_state.get("visitor")  # a superseded run stops here
        if progress.waiting:  # the job that it waits for may need the turn
            job.step_aside()
        else:
            job.pace(queued)

    try:
        with watching(listen), metered(repeat):
            yield
    except OverrunError:
        st.session_state["overran"] = request
        raise
    finally:
        job.step_aside()
        slot.empty()


@contextmanager
def stoppable(task: str, stopped: Callable[[], None] | None = None) -> Iterator[None]:
    """Show a Stop button during the block. Like any click, it supersedes the run."""
    slot = st.empty()
    slot.button("Stop", key=f"stop {task}", on_click=stopped, icon=":material/stop:")
    try:
        yield
    finally:
        slot.empty()


def every(seconds: float, action: Callable[[Progress], None]) -> Callable[[Progress], None]:
    """`action`, at most this often."""
    last = time.monotonic()

    def throttled(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            action(progress)
            last = time.monotonic()

    return throttled
