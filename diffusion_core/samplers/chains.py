"""Samplers that run Langevin chains on their levels."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from operator import mul

from diffusion_core.ddpm import conditional_distribution
from diffusion_core.numerics.arrays import Array
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.samplers.steps import Denoiser, Step, gaussian_step
from diffusion_core.schedules import Level


def langevin_step(denoise: Denoiser, level: Level, step: float, repeats: int) -> Step:
    """z′ = z + (h/2)·score + √h·ε, with h = step·s² and score = (a·D − z)/s²."""

    def move(z: Array) -> Array:
        return z + step / 2 * (level.signal * denoise(z, level) - z)

    return Step(level, move, step * level.noise**2, repeats, blame="sampler.step")


def predictor_corrector(
    denoise: Denoiser, levels: list[Level], settings: SamplerSettings
) -> Iterator[Step]:
    """Song et al., 2021: draw z′ from q(z′ | z, x = D), then take Langevin steps on its level."""
    for level, to in pairwise(levels):
        yield gaussian_step(denoise, level, to, conditional_distribution(level, to))
        if to.noise:
            yield langevin_step(denoise, to, settings.step, settings.steps_per_level)


def langevin(denoise: Denoiser, levels: list[Level], settings: SamplerSettings) -> Iterator[Step]:
    """Annealed Langevin dynamics (Song and Ermon, 2019): a chain on each level, largest first."""
    *noisy, clean = levels
    last = noisy[-1]
    ladder = [last] * len(noisy) if settings.plain else noisy
    sizes = langevin_sizes(levels, settings, denoise.model.finest)
    for above, level, size in zip([noisy[0], *ladder], ladder, sizes, strict=False):
        if above.signal != level.signal:  # y stays where it is, so z = a·y changes scale
            yield Step(level, partial(mul, level.noise / level.sigma * above.sigma / above.noise))
        yield langevin_step(denoise, level, size, settings.steps_per_level)
    if settings.final_denoise:
        yield Step(clean, lambda z: denoise(z, last))
    elif last.signal != 1:
        yield Step(clean, last.scaled)


def langevin_sizes(levels: list[Level], settings: SamplerSettings, finest: float) -> list[float]:
    """h/σ² on each noisy level. The plain chain's step grows with the modes that it sees."""
    if settings.plain:
        return [settings.step * (1 + (finest / levels[-2].sigma) ** 2 / 2)] * (len(levels) - 1)
    return [settings.step] * (len(levels) - 1)
