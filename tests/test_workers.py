import pickle
from concurrent.futures import Executor, Future

import numpy as np
import pytest
from cachetools import LRUCache

from diffusion_core import Experiment, sweep
from diffusion_core.numerics import workers


class Cluster(Executor):
    """Workers with memories of their own, which take tasks in turn. It counts the bytes sent."""

    def __init__(self, size):
        self.memories, self.sent = [LRUCache(2) for _ in range(size)], []

    def submit(self, *call):
        self.sent.append(len(message := pickle.dumps(call)))
        worker, future = len(self.sent) % len(self.memories), Future()
        function, *args = pickle.loads(message)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(workers, "_kept", self.memories[worker])
            patch.setattr(workers, "_HOST", worker)
            future.set_result(function(*args))
        return future


@pytest.mark.parametrize("size", [1, 3])
def test_a_sweep_sends_its_data_once_to_each_worker(size):
    points = np.random.default_rng(0).normal(size=20_000)
    e = Experiment.from_dict({"data": {"points": points}, "sampler": {"kind": "ddim"}})
    grid, cluster = {"sampler.steps": range(12)}, Cluster(size)
    assert sweep(e, grid, executor=cluster) == sweep(e, grid)
    assert size <= sum(cluster.sent) / len(pickle.dumps(e)) < size + 0.1
