"""Particles and densities through a user's loop, which can only be watched from outside."""

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import Stream, generator, normals
from diffusion_core.own_code import Loop
from diffusion_core.sampling.density import Density
from diffusion_core.sampling.dry_run import DryRun, guided_calls
from diffusion_core.sampling.own_sampler import run_loop
from diffusion_core.sampling.particles import Particles, kept_paths
from diffusion_core.schedules import CLEAN


def loop_particles(
    e: Experiment, loop: Loop, z: Array, rng: np.random.Generator, kept: int = 0
) -> Particles:
    """The frames are the start, the levels that the loop asked about, and the samples."""
    kept = kept or kept_paths(z.shape[1])
    sigmas = np.array([level.sigma for level in e.levels])
    run = run_loop(loop, e.denoiser(), e.levels[0].scaled(z), sigmas, rng, kept)
    calls = guided_calls(run.calls, z.shape[1], e.denoiser) if e.guidance_kind.keys else run.calls
    visits = run.visits[1:]
    numbers = np.unique(np.linspace(0, len(visits) - 1, min(len(visits), 99)).round()).astype(int)
    levels = e.noise_schedule.at(np.log([visits[number][0] for number in numbers]))
    between = [level.signal * visits[n][1] for n, level in zip(numbers, levels, strict=True)]
    frames = [0, *(numbers + 1).tolist(), len(visits) + 1]
    record = DryRun(calls, False, False, frames, [e.levels[0], *levels, CLEAN])
    return Particles(run.final, np.array([z[:kept], *between, run.final[:kept]], z.dtype), record)


def rehearse_loop(e: Experiment, loop: Loop) -> DryRun:
    """A loop is traceable if a point's fate depends neither on the noise nor on other points.
    The points change rows, as a loop that seeds its own generator ties its noise to the row."""
    z = normals(generator(Stream.REFERENCE), (128, e.dataset.dim))
    z *= e.noise_schedule.start_std(e.levels[0])
    others = np.concatenate([z[64:] / 2, z[:64]])
    first, second = (
        loop_particles(e, loop, start, generator(Stream.REFERENCE, seed))
        for seed, start in enumerate([z, others], 1)
    )
    same = np.allclose(first.final[:64], second.final[64:], 0, 1e-4 * e.dataset.finest)
    assert first.record
    return DryRun(first.record.calls, not same, same, first.record.frames, first.record.levels)


def loop_densities(e: Experiment, loop: Loop, start: Density) -> list[Density]:
    z = start.positions[:, None]
    paths = loop_particles(e, loop, z, generator(Stream.REFERENCE), kept=len(z)).paths
    return [Density(frame[:, 0], start.weights) for frame in paths]
