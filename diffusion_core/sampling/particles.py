"""Carry samples through a sampler's steps."""

import math
from dataclasses import dataclass

import numpy as np

from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import noise_stream
from diffusion_core.progress import Progress, report
from diffusion_core.samplers.steps import History, Step, check_bounded, frame_numbers
from diffusion_core.sampling.dry_run import DryRun


def kept_paths(dim: int) -> int:
    """How many particles are recorded: 4,000 coordinates in each frame, or a grid of pictures."""
    return max(64, 4000 // dim)


@dataclass(frozen=True, eq=False)
class Particles:
    final: Array  # (n, d)
    paths: Array  # (frames, kept, d)
    record: DryRun | None = None  # of a loop, which may decide its steps as it goes
    ess: Array | None = None  # (frames,): the least effective share of weighted particles


def carry_particles(
    z: Array, steps: list[Step], rng: np.random.Generator, bound: float
) -> Particles:
    """Raises DivergenceError once a coordinate passes `bound`."""
    frames = frame_numbers(steps)
    kept = min(len(z), kept_paths(z.shape[1]))
    paths = np.empty((len(frames), kept, z.shape[1]), z.dtype)
    paths[0] = z[:kept]
    done, frame = 0, 1
    noises = noise_stream(rng, z.shape, _stds(steps))
    history: History = ()
    for step in steps:
        for _ in range(step.repeats):
            std = np.sqrt(step.variance(z)) if callable(step.variance) else None
            z, history = step.advance(z, history)
            z = z.astype(paths.dtype, copy=False)
            if step.variance:
                z += next(noises) if std is None else std * next(noises)
            check_bounded(z, bound, step)
            done += 1
            if done == frames[frame]:
                paths[frame] = z[:kept]
                frame += 1
            report(Progress("Sampling", done / frames[-1]))
    return Particles(z, paths)


def _stds(steps: list[Step]) -> list[float]:
    """Of each noisy step's noise; 1 where its variance depends on z."""
    return [
        1 if callable(step.variance) else math.sqrt(step.variance)
        for step in steps
        for _ in range(step.repeats if step.variance else 0)
    ]
