"""A process that makes `portable` calls for the server. They talk through its standard streams."""

import inspect
import os
import pickle
import pkgutil
import signal
import sys
import threading
import time
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

from diffusion_core.experiment import Experiment
from diffusion_core.models import Training
from diffusion_core.models.network import Network
from diffusion_core.numerics.allowance import OutOfTime, allowing
from diffusion_core.numerics.cache import NETWORKS, RESULTS
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.progress import Progress, watching
from diffusion_ui.serving.memory import keep_lean

_INTERVAL = 0.3  # seconds between reports
_IDLE = 120  # seconds without work, after which it ends and so gives its memory back
_CACHE = 40_000_000  # bytes, for data and fitted tables: the server keeps the results


@dataclass(frozen=True)
class Task:
    function: str  # "module:name"
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    networks: dict[int, Network]  # by their place in `trainings(args[0])`
    seconds: float  # of processor time


class Reply(NamedTuple):
    """After a Progress, the worker waits to hear whether it is to go on."""

    content: Any  # a Progress, the result, or an exception
    seconds: float  # of processor time, since the last reply


class _Stopped(BaseException):
    pass


def trainings(e: Experiment) -> list[Training]:
    """Those whose networks a run may call."""
    return [e.training, e.training.weaker()]


def send(pipe: IO[bytes], value: object) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _carry_out(task: Task, orders: IO[bytes], replies: IO[bytes]) -> None:
    spoken, charged = time.monotonic(), time.process_time()

    def reply(content: object) -> None:
        nonlocal charged
        before, charged = charged, time.process_time()
        send(replies, Reply(content, charged - before))

    def listen(progress: Progress) -> None:
        nonlocal spoken
        if time.monotonic() - spoken > _INTERVAL:
            reply(progress)
            if not pickle.load(orders):
                raise _Stopped
            spoken = time.monotonic()

    for place, network in task.networks.items():
        NETWORKS.put(trainings(task.args[0])[place].key, network)
    function = inspect.unwrap(pkgutil.resolve_name(task.function))
    try:
        with allowing(task.seconds), watching(listen), single_threaded():
            outcome = function(*task.args, **task.kwargs)
    except (ValueError, OutOfTime) as error:
        outcome = error
    except _Stopped:
        outcome = None
    NETWORKS.clear()
    reply(outcome)


def main(niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends it with the server, and quietly
    if hasattr(os, "nice"):
        os.nice(niceness)
    keep_lean()
    RESULTS.resize(_CACHE)
    orders, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    try:
        while True:
            idle = threading.Timer(_IDLE, os._exit, [0])
            idle.daemon = True  # or a worker that fails would linger, with the server waiting
            idle.start()
            task = pickle.load(orders)
            idle.cancel()
            _carry_out(task, orders, replies)
    except (EOFError, BrokenPipeError):  # the server has gone
        os._exit(0)
