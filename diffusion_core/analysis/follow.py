"""One particle, dropped into a run and followed to its end."""

from dataclasses import replace

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.samplers.steps import Denoiser, Step
from diffusion_core.sampling.particles import carry_particles
from diffusion_core.sampling.runs import divergence_bound, frame_levels, sampler_steps


@cached
def follow(e: Experiment, frame: int, z: tuple[float, ...]) -> tuple[Array, Array]:
    """The path of a particle that is put at z in this frame, and the model's guess x̂ along it.

    Both are (frames, d), and wait at their first value until the particle is dropped. It takes
    the run's own steps, with noise of its own and no history.
    """
    numbers, levels = frame_levels(e)
    steps = _idle_at_first(sampler_steps(e), numbers[frame])
    rng = generator(Stream.REFERENCE, e.seed, e.sampler.seed)
    path = carry_particles(np.array([z]), steps, rng, divergence_bound(e)).paths
    denoise = Denoiser(e.denoiser())
    guesses = [
        denoise(point, level) if level.noise else point
        for point, level in zip(path[frame:], levels[frame:], strict=True)
    ]
    return path[:, 0], np.concatenate(guesses[:1] * frame + guesses)


def _idle_at_first(steps: list[Step], count: int) -> list[Step]:
    """As many steps, so that the frames are the run's, but the first `count` do nothing."""
    changed = []
    for step in steps:
        idle = min(count, step.repeats)
        count -= idle
        changed.append(Step(step.level, lambda z: z, repeats=idle))
        changed.append(replace(step, repeats=step.repeats - idle))
    return changed
