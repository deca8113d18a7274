"""The caller's BLAS gets its threads back, however our calls overlap."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import permutations

import pytest
from helpers import experiment
from threadpoolctl import threadpool_limits

from diffusion_core import sweep
from diffusion_core.arrays import _thread_pools, single_threaded


def blas_threads():
    return {pool["num_threads"] for pool in _thread_pools().select(user_api="blas").info()}


@pytest.fixture(autouse=True)
def three_threads():
    if not blas_threads():
        pytest.skip("this BLAS has no thread setting")
    with threadpool_limits(3, user_api="blas"):
        yield


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_the_limit_holds_until_the_last_holder_leaves(order):
    holders = [ExitStack() for _ in order]
    for holder in holders:
        holder.enter_context(single_threaded())
    seen = []
    for index in order:
        seen.append(blas_threads())
        holders[index].close()
    assert [*seen, blas_threads()] == [{1}, {1}, {1}, {3}]


def test_threads_that_fail_give_the_limit_back():
    def fail(_):
        with single_threaded():
            raise KeyboardInterrupt(blas_threads())

    with ThreadPoolExecutor(8) as pool:
        jobs = [pool.submit(fail, number) for number in range(400)]
    assert all(job.exception().args == ({1},) for job in jobs)
    assert blas_threads() == {3}


def test_a_sweep_on_threads_leaves_blas_as_it_was():
    e = experiment(model={"kind": "exact"}, sampler={"n_samples": 2000})
    with ThreadPoolExecutor(4) as pool:
        sweep(e, {"schedule.T": list(range(20, 32))}, executor=pool)
    assert blas_threads() == {3}
