"""Progress reports from long computations. A listener stops the work by raising."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from diffusion_core.context import holding

_QUIET = 1.0  # seconds before a bar appears


@dataclass(frozen=True)
class Progress:
    task: str
    fraction: float
    losses: Sequence[float] = ()  # the loss curve so far, while a network trains
    waiting: bool = False  # another thread is computing the same thing
    denoise: Callable[..., Any] | None = None  # that network's D(y, σ), as it stands


Listener = Callable[[Progress], None]


def _nobody(progress: Progress) -> None:
    pass


_listener: ContextVar[Listener] = ContextVar("listener", default=_nobody)


def report(progress: Progress) -> None:
    _listener.get()(progress)


@contextmanager
def watching(listener: Listener) -> Iterator[None]:
    """Send every report made inside the block to `listener`."""
    with holding(_listener, listener):
        yield


@contextmanager
def also_watching(listener: Listener) -> Iterator[None]:
    """Like `watching`, but the listener outside the block still hears each report."""
    outer = _listener.get()

    def both(progress: Progress) -> None:
        listener(progress)
        outer(progress)

    with watching(both):
        yield


@contextmanager
def part_of(task: str, done: int, total: int) -> Iterator[None]:
    """Report the block as one of `total` parts of a larger task."""
    outer = _listener.get()
    fraction = min(done / total, 1.0)
    outer(Progress(task, fraction))
    with watching(lambda inner: outer(replace(inner, task=task, fraction=fraction, losses=()))):
        yield


@contextmanager
def shown() -> Iterator[None]:
    """Draw a bar for long work in a terminal or a notebook, unless someone is watching already.

    As a decorator, it is written `@shown()`.
    """
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    in_terminal = sys.stderr is not None and sys.stderr.isatty()
    in_background = threading.current_thread() is not threading.main_thread()  # as in a server
    if _listener.get() is not _nobody or in_background or not (in_notebook or in_terminal):
        yield
        return
    started = time.monotonic()
    bar: Any = None

    def advance(progress: Progress) -> None:
        nonlocal bar
        if bar is not None:
            bar.set_description_str(progress.task, refresh=False)
            bar.update(progress.fraction - bar.n)
        elif time.monotonic() - started >= _QUIET:
            from tqdm import tqdm

            bar = tqdm(
                desc=progress.task,
                initial=progress.fraction,
                total=1,
                file=sys.stdout if in_notebook else sys.stderr,  # notebooks paint stderr red
                bar_format="{l_bar}{bar:30}|",
                miniters=0,
                leave=False,
            )

    try:
        with watching(advance):
            yield
    finally:
        if bar is not None:
            bar.close()
