"""Progress on the page. Each update also lets Streamlit stop a run that has been superseded."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import streamlit as st

from diffusion_core.context import holding
from diffusion_core.numerics.portable import run_by
from diffusion_core.progress import Progress, watching
from diffusion_ui.serving.limits import OverrunError, metered
from diffusion_ui.serving.request import Request

_QUIET = 0.5  # seconds before a bar appears
_INTERVAL = 0.1
_request: ContextVar[Request] = ContextVar("request")


@contextmanager
def working(key: str = "progress", about: object = None) -> Iterator[None]:
    """A request's work: it shows progress, takes its turn, and is held to the time limit.

    Any click reruns a page, so a request `about` the same as the last that ran out of time is cut
    short.
    """
    repeat = about is not None and st.session_state.get("overran") == about
    slot = st.container(key=key).empty()
    started = updated = time.monotonic()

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
            request.job.step_aside()
        else:
            request.job.pace()

    try:
        with (
            watching(listen),
            metered(repeat) as allowance,
            Request(lambda: allowance.used, queued) as request,
            run_by(request.run),
            holding(_request, request),
        ):
            yield
    except OverrunError:
        st.session_state["overran"] = about
        raise
    finally:
        slot.empty()


@contextmanager
def stoppable(task: str, stopped: Callable[[], None] | None = None) -> Iterator[None]:
    """Long work that was asked for, inside `working`. It gives way to other visitors' sliders,
    and shows a Stop button. Like any click, that supersedes the run."""
    slot = st.empty()
    slot.button("Stop", key=f"stop {task}", on_click=stopped, icon=":material/stop:")
    try:
        with _request.get().behind():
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
