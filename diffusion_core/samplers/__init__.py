"""Samplers: each states its steps from the noisiest level to the clean data."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import mul
from typing import Any

from diffusion_core.ddpm import Conditional, conditional_distribution, forward_step
from diffusion_core.kinds import Kind
from diffusion_core.numerics.arrays import Array
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.samplers.steps import Denoiser, Step
from diffusion_core.schedules import Level


def gaussian_step(denoiser: Denoiser, level: Level, to: Level, law: Conditional) -> Step:
    """Draw from `law`, with the model's estimate in place of x."""
    return Step(to, lambda z: law.mean(z, denoiser(z, level)), law.variance)


def reverse_step(denoiser: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """Pr(z_{t−1} | z_t) = N(f_t[z_t], σ_t²), with σ_t from the settings' rule."""
    law = conditional_distribution(level, to)

    def optimal(z: Array) -> Array:
        return law.variance + law.from_x**2 * denoiser.posterior_variance(z, level)

    variances: dict[str, float | Callable[[Array], Array]] = {
        "beta": forward_step(level, to)[1],
        "posterior": law.variance,
        "fixed": settings.sigma_t**2,
        "optimal": optimal,
    }
    return replace(gaussian_step(denoiser, level, to, law), variance=variances[settings.sigma_rule])


def ddim_law(level: Level, to: Level, eta: float = 0) -> Conditional:
    """z′ = a′·x + √(s′² − η²β̃)·ε̂ + η√β̃·ε, where ε̂ = (z − a·x)/s."""
    variance = eta**2 * conditional_distribution(level, to).variance
    from_z = math.sqrt(max(to.noise**2 - variance, 0)) / level.noise
    return Conditional(from_z, to.signal - from_z * level.signal, variance)


def langevin_step(denoiser: Denoiser, level: Level, step: float, repeats: int) -> Step:
    """y ← y + (h/2)·score + √h·ε, with h = step·σ² and score = (D − y)/σ²."""
    law = Conditional(1 - step / 2, level.signal * step / 2, step * level.noise**2)
    return replace(
        gaussian_step(denoiser, level, level, law), repeats=repeats, blame="sampler.step"
    )


def ddpm(denoiser: Denoiser, levels: list[Level], settings: SamplerSettings) -> Iterator[Step]:
    """Ancestral sampling (Ho et al., 2020; Prince, algorithm 18.2)."""
    for level, to in pairwise(levels):
        step = reverse_step(denoiser, level, to, settings)
        yield step if to.noise or settings.final_noise else replace(step, variance=0.0)


def ddim(denoiser: Denoiser, levels: list[Level], settings: SamplerSettings) -> Iterator[Step]:
    """Song et al., 2021. With η = 0 it is Euler's method, also for flow matching."""
    for level, to in pairwise(levels):
        yield gaussian_step(denoiser, level, to, ddim_law(level, to, settings.eta))


def heun(denoiser: Denoiser, levels: list[Level], settings: SamplerSettings) -> Iterator[Step]:
    """Heun's method on dy/dσ = (y − D)/σ (Karras et al., 2022). The step to x is Euler's."""

    def step(level: Level, to: Level) -> Step:
        euler = ddim_law(level, to)

        def move(z: Array) -> Array:
            first = denoiser(z, level)
            guess = euler.mean(z, first)
            if not to.noise:
                return guess
            # Averaging the two slopes moves the guess by (σ/σ′ − 1)·(D′ − D)/2.
            gain = to.signal * (level.sigma / to.sigma - 1) / 2
            return guess + gain * (denoiser(guess, to) - first)

        return Step(to, move)

    return (step(level, to) for level, to in pairwise(levels))


def dpmpp_2m(denoiser: Denoiser, levels: list[Level], settings: SamplerSettings) -> Iterator[Step]:
    """DPM-Solver++(2M) (Lu et al., 2022): DDIM, with D extrapolated from the step before."""
    history: list[tuple[Array, Level]] = []

    def step(level: Level, to: Level) -> Step:
        def move(z: Array) -> Array:
            estimate = current = denoiser(z, level)
            if history and to.noise:
                earlier, above = history.pop()
                ratio = (level.log_sigma - to.log_sigma) / (above.log_sigma - level.log_sigma)
                estimate = current + ratio / 2 * (current - earlier)
            history.append((current, level))
            return ddim_law(level, to).mean(z, estimate)

        return Step(to, move)

    return (step(level, to) for level, to in pairwise(levels))


def predictor_corrector(
    denoiser: Denoiser, levels: list[Level], settings: SamplerSettings
) -> Iterator[Step]:
    """An ancestral step to each level, then Langevin steps on it (Song et al., 2021)."""
    for level, to in pairwise(levels):
        yield gaussian_step(denoiser, level, to, conditional_distribution(level, to))
        if to.noise:
            yield langevin_step(denoiser, to, settings.step, settings.steps_per_level)


def langevin_sizes(levels: list[Level], settings: SamplerSettings, finest: float) -> list[float]:
    """h/σ² on each noisy level. The plain chain's step grows with the modes that it sees."""
    if settings.plain:
        return [settings.step * (1 + (finest / levels[-2].sigma) ** 2 / 2)] * (len(levels) - 1)
    return [settings.step] * (len(levels) - 1)


def langevin(denoiser: Denoiser, levels: list[Level], settings: SamplerSettings) -> Iterator[Step]:
    """Annealed Langevin dynamics (Song and Ermon, 2019)."""
    ladder = [levels[-2]] * (len(levels) - 1) if settings.plain else levels[:-1]
    sizes = langevin_sizes(levels, settings, denoiser.model.finest)
    for above, level, size in zip([levels[0], *ladder], ladder, sizes, strict=False):
        if above.signal != level.signal:  # y stays where it is, so z = a·y changes scale
            yield Step(level, partial(mul, level.noise / level.sigma * above.sigma / above.noise))
        yield langevin_step(denoiser, level, size, settings.steps_per_level)
    if settings.final_denoise:
        yield gaussian_step(denoiser, levels[-2], levels[-1], ddim_law(levels[-2], levels[-1]))
    elif levels[-2].signal != 1:
        yield Step(levels[-1], levels[-2].scaled)


@dataclass(frozen=True)
class SamplerKind(Kind):
    steps: Callable[[Denoiser, list[Level], SamplerSettings], Iterator[Step]]
    order: int | None = None  # as an ODE solver; a test measures it


EVERY_SAMPLER = ("placement", "steps", "first_sigma", "last_sigma", "levels", "n_samples", "seed")
_CHAIN = ("steps_per_level", "step")


def _in_log_snr(steps: int) -> dict[str, Any]:
    """Defaults with as many steps as a sampler needs to come near the floor of 50,000 samples."""
    return {"placement": "log_snr", "steps": steps}


SAMPLERS = {
    "ddpm": SamplerKind("DDPM", ("sigma_rule", "sigma_t", "final_noise", *EVERY_SAMPLER), ddpm),
    "ddim": SamplerKind("DDIM", ("eta", *EVERY_SAMPLER), ddim, order=1, defaults=_in_log_snr(200)),
    "heun": SamplerKind("Heun", EVERY_SAMPLER, heun, order=2, defaults=_in_log_snr(50)),
    "dpmpp_2m": SamplerKind(
        "DPM-Solver++(2M)", EVERY_SAMPLER, dpmpp_2m, order=2, defaults=_in_log_snr(70)
    ),
    "pc": SamplerKind(
        "Predictor-corrector",
        (*_CHAIN, *EVERY_SAMPLER),
        predictor_corrector,
        defaults=_in_log_snr(100) | {"steps_per_level": 1, "step": 0.4},
    ),
    "langevin": SamplerKind(
        "Langevin", (*_CHAIN, "start", "final_denoise", "plain", *EVERY_SAMPLER), langevin
    ),
}
