"""Progress reports from long computations. A listener stops the work by raising."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    task: str
    fraction: float
    losses: Sequence[float] = ()  # the loss curve so far, while a network trains
    waiting: bool = False  # another thread is computing the same thing


Listener = Callable[[Progress], None]
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda progress: None)


def report(progress: Progress) -> None:
    _listener.get()(progress)


@contextmanager
def watching(listener: Listener) -> Iterator[None]:
    """Send every report made inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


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
