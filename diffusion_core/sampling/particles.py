"""Carry samples through a sampler's steps."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np

from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import normal_draws
from diffusion_core.progress import Progress, report
from diffusion_core.samplers.steps import Step, check_bounded, frame_numbers

_KEPT_VALUES = 4000  # coordinates recorded in each frame
_BATCH = 1_500_000  # normals drawn at once: threads overlap only in long NumPy calls


@dataclass(frozen=True, eq=False)
class Particles:
    final: Array  # (n, d)
    paths: Array  # (frames, kept, d)


def carry_particles(
    z: Array, steps: list[Step], rng: np.random.Generator, bound: float
) -> Particles:
    """Raises DivergenceError once a coordinate passes `bound`."""
    frames = frame_numbers(steps)
    kept = min(len(z), max(1, _KEPT_VALUES // z.shape[1]))
    paths = np.empty((len(frames), kept, z.shape[1]), z.dtype)
    paths[0] = z[:kept]
    done, frame = 0, 1
    noises = _noises(steps, rng, z.shape)
    for step in steps:
        for _ in range(step.repeats):
            std = np.sqrt(step.variance(z)) if callable(step.variance) else None
            z = step.move(z).astype(z.dtype, copy=False)
            if step.variance:
                z += next(noises) if std is None else std * next(noises)
            check_bounded(z, bound, step)
            done += 1
            if done == frames[frame]:
                paths[frame] = z[:kept]
                frame += 1
            report(Progress("Sampling", done / frames[-1]))
    return Particles(z, paths)


def _noises(steps: list[Step], rng: np.random.Generator, shape: tuple[int, ...]) -> Iterator[Array]:
    """Each noisy step's noise; of unit size where its variance depends on z."""
    stds = [
        1 if callable(step.variance) else math.sqrt(step.variance)
        for step in steps
        for _ in range(step.repeats if step.variance else 0)
    ]
    draws = max(1, _BATCH // max(math.prod(shape), 2048))
    starts = range(0, len(stds), draws)
    batches = (normal_draws(rng, shape, stds[first : first + draws]) for first in starts)
    return chain.from_iterable(_one_ahead(batches) if len(starts) > 1 else batches)


def _one_ahead(arrays: Iterator[Array]) -> Iterator[Array]:
    """The same arrays, each made on a second thread while the one before is in use."""
    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(next, arrays, None)
        while (array := coming.result()) is not None:
            coming = helper.submit(next, arrays, None)
            yield array
