"""Work that gives the same result in any process, so that a server may hand it to another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from diffusion_core.context import holding

P = ParamSpec("P")
T = TypeVar("T")

Runner = Callable[["partial[Any]"], Any]  # makes the call, here or elsewhere

_runner: ContextVar[Runner] = ContextVar("runner", default=lambda call: call())


@contextmanager
def run_by(runner: Runner) -> Iterator[None]:
    """Inside the block, each `portable` call goes to `runner`."""
    with holding(_runner, runner):
        yield


def portable(function: Callable[P, T]) -> Callable[P, T]:
    """For a module's function whose arguments and result can be pickled."""

    @wraps(function)
    def hand_over(*args: P.args, **kwargs: P.kwargs) -> T:
        return _runner.get()(partial(function, *args, **kwargs))

    return hand_over
