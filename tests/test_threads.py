"""The caller's BLAS gets its threads back, however our calls overlap."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import permutations

import pytest
from helpers import experiment
from threadpoolctl import threadpool_limits

from diffusion_core import Experiment, sweep
from diffusion_core.numerics.threads import _blas_libraries, _is_per_thread, single_threaded


def blas_threads():
    return {library.num_threads for library in _blas_libraries()}


@pytest.fixture(autouse=True)
def three_threads():
    if all(map(_is_per_thread, _blas_libraries())):
        pytest.skip("this BLAS has no process-wide limit")
    with threadpool_limits(3, user_api="blas"):
        yield


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_the_limit_holds_until_the_last_holder_leaves(order):
    holders = [(ThreadPoolExecutor(1), ExitStack()) for _ in order]
    for thread, held in holders:
        thread.submit(held.enter_context, single_threaded()).result()
    seen = []
    for index in order:
        seen.append(blas_threads())
        thread, held = holders[index]
        thread.submit(held.close).result()
    assert [*seen, blas_threads()] == [{1}, {1}, {1}, {3}]


def test_threads_that_fail_give_the_limit_back():
    def fail(_):
        with single_threaded():
            raise KeyboardInterrupt(blas_threads())

    with ThreadPoolExecutor(8) as pool:
        jobs = [pool.submit(fail, number) for number in range(400)]
    assert all(job.exception().args == ({1},) for job in jobs)
    assert blas_threads() == {3}


def test_a_limit_that_is_per_thread_is_set_and_lifted_in_each(monkeypatch):
    class Mkl(threading.local):
        internal_api, num_threads = "mkl", 4

        def set_num_threads(self, count):
            self.num_threads = count

    def visit():
        with single_threaded():
            inside = library.num_threads
        return inside, library.num_threads

    library = Mkl()
    monkeypatch.setattr("diffusion_core.numerics.threads._blas_libraries", lambda: [library])
    with single_threaded(), ThreadPoolExecutor(1) as pool:
        assert (pool.submit(visit).result(), library.num_threads) == ((1, 4), 1)
    assert library.num_threads == 4


def test_a_sweep_on_threads_leaves_blas_as_it_was():
    e = experiment(model={"kind": "exact"}, sampler={"n_samples": 2000})
    with ThreadPoolExecutor(4) as pool:
        sweep(e, {"schedule.T": list(range(20, 32))}, executor=pool)
    assert blas_threads() == {3}


def test_data_that_is_slow_to_load_holds_up_no_other_experiment(monkeypatch):
    slow, other = (Experiment.from_dict({"seed": seed}) for seed in (1, 2))
    data, loading, done = other.source, threading.Event(), threading.Event()

    def load(settings):
        if threading.current_thread() is not threading.main_thread():
            loading.set()
            done.wait(10)
        return data

    monkeypatch.setattr("diffusion_core.experiment.load_dataset", load)
    for e in (slow, other):
        vars(e).pop("source", None)
    thread = threading.Thread(target=lambda: slow.source)
    thread.start()
    loading.wait(10)
    assert other.source is data and "source" not in vars(slow)
    done.set()
    thread.join()
