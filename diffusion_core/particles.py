"""Carry samples through a sampler's steps."""

import math
from dataclasses import dataclass

import numpy as np

from diffusion_core.arrays import Array
from diffusion_core.noise import normals
from diffusion_core.progress import Progress, report
from diffusion_core.steps import Step, check_bounded, frame_numbers

_KEPT_VALUES = 4000  # coordinates recorded in each frame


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
    for step in steps:
        for _ in range(step.repeats):
            variance = step.variance_at(z)
            z = step.move(z).astype(z.dtype, copy=False)
            if isinstance(variance, np.ndarray):
                z += np.sqrt(variance) * normals(rng, z.shape)
            elif variance:
                z += normals(rng, z.shape, math.sqrt(variance))
            check_bounded(z, bound, step)
            done += 1
            if done == frames[frame]:
                paths[frame] = z[:kept]
                frame += 1
            report(Progress("Sampling", done / frames[-1]))
    return Particles(z, paths)
