"""Pictures and long mixtures: sampling, training, and growth with the dimension."""

import tracemalloc
from functools import partial

import numpy as np

from benchmarks.harness import cold, header, row, seconds
from diffusion_core import Experiment, run
from diffusion_core.analysis.cost import sampling_seconds, training_seconds
from diffusion_core.models import make_model
from diffusion_core.sampling.runs import draw_particles


def make(data, model="exact", **sampler):
    return Experiment.from_dict({"data": data, "model": {"kind": model}, "sampler": sampler})


def long_mixture(dim, kind="ddim"):
    means = np.random.default_rng(0).standard_normal((8, dim)).tolist()
    data = {"kind": "mixture", "weights": [1] * 8, "means": means, "stds": [0.2] * 8}
    return make(data, kind=kind, steps=50, n_samples=4000)


def peak_megabytes(action):
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    digits = {"kind": "digits"}
    header("run", "seconds", "target", "cost model")
    for kind in ("ddim", "ddpm"):
        for name, e, target in (
            ("1,000 digits × 30 steps", make(digits, kind=kind, steps=30, n_samples=1000), 0.5),
            ("4,000 samples in 700D × 50 steps", long_mixture(700, kind), 3),
        ):
            row(f"{name}, {kind}", cold(partial(run, e), 3), target, sampling_seconds(e))
    for model in ("exact", "ideal", "gaussian", "network"):
        e = make(digits, model)
        fitting, target = seconds(partial(make_model, e.training)), 15 if model == "network" else ""
        row(f"Digits, {model}: fitting", fitting, target, training_seconds(e))
        sampling = seconds(partial(draw_particles, e))
        row(f"Digits, {model}: the default run", sampling, "", sampling_seconds(e))
    print()
    header("dimensions", "seconds", "ms a dimension", "peak MB", "kB a dimension")
    for dim in (175, 700, 2800):
        draw = partial(draw_particles, long_mixture(dim))
        time, memory = seconds(draw), peak_megabytes(draw)
        row(dim, time, 1000 * time / dim, memory, 1000 * memory / dim)
