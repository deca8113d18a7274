"""Worker processes, through which a crowded server uses more than one core."""

import math
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from diffusion_core.experiment import Experiment
from diffusion_core.models import needs_training, trained_network
from diffusion_core.numerics.allowance import ALLOWANCE
from diffusion_core.progress import Progress, report
from diffusion_ui.serving.worker import Reply, Task, send, trainings

_MOST_BYTES = 32_000_000  # of arrays that are worth sending
_ROOT = str(Path(__file__).parents[2])


def task_for(call: "partial[Any]") -> Task | None:
    """None for a call that is better made here: one with a visitor's own data, or with much."""
    first, networks = call.args[0], {}
    if sum(getattr(value, "nbytes", 0) for value in call.args) > _MOST_BYTES:
        return None
    if isinstance(first, Experiment):
        if first.own or first.data.private:
            return None
        first.denoiser()  # any training happens now, so that the server keeps the network
        trained = [t if t.kind.trains and not needs_training(t) else None for t in trainings(first)]
        networks = {place: trained_network(t) for place, t in enumerate(trained) if t}
    allowance, name = ALLOWANCE.get(), f"{call.func.__module__}:{call.func.__name__}"
    return Task(name, call.args, call.keywords, networks, allowance.left if allowance else math.inf)


class _Worker:
    def __init__(self, niceness: int) -> None:
        start = f"from diffusion_ui.serving.worker import main; main({niceness})"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import sys; sys.path.insert(0, {_ROOT!r}); {start}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self.is_ready = True  # for a task, and so not in the middle of one

    def outcome(self, task: Task) -> Any:
        """The result or an exception. Reports pass through this thread's listener, so the worker
        pauses while that waits for its turn, and stops if it raises."""
        content = self._ask(task)
        while isinstance(content, Progress):
            try:
                report(content)
            except BaseException:
                with suppress(ChildProcessError):
                    self._ask(False)
                raise
            content = self._ask(True)
        return content

    def _ask(self, order: Task | bool) -> Any:
        assert self.process.stdin and self.process.stdout
        self.is_ready = False
        try:
            send(self.process.stdin, order)
            reply: Reply = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise ChildProcessError from error
        if allowance := ALLOWANCE.get():
            allowance.helped += reply.seconds
        self.is_ready = not isinstance(reply.content, Progress)
        return reply.content

    def end(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


class Pool:
    """Up to `size` workers. Each starts when it is first needed."""

    def __init__(self, size: int, niceness: int = 0) -> None:
        self._niceness = niceness
        self._places = threading.Semaphore(size)
        self._idle: list[_Worker] = []

    def run(self, call: "partial[Any]", task: Task) -> Any:
        """The result. With no worker free, or if one fails, the call is made here."""
        if not self._places.acquire(blocking=False):
            return call()
        worker = None
        try:
            worker = self._idle_worker() or _Worker(self._niceness)
            outcome = worker.outcome(task)
        except OSError:
            outcome = call
        finally:
            if worker and worker.is_ready:
                self._idle.append(worker)
            elif worker:
                worker.end()
            self._places.release()
        if isinstance(outcome, BaseException):
            raise outcome
        return call() if outcome is call else outcome

    def _idle_worker(self) -> _Worker | None:
        """The one that worked last, whose cache is the warmest. So the spare ones time out."""
        with suppress(IndexError):
            while (worker := self._idle.pop()).process.poll() is not None:
                worker.end()
            return worker
        return None
