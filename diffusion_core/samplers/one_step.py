"""Steps that need only the current point.

Each goes from `level`, with signal a and noise s, `to` the next, with a′ and s′. σ = s/a, and D is
the model's estimate of x.
"""

import math
from dataclasses import replace

from diffusion_core.ddpm import conditional_distribution, forward_step
from diffusion_core.numerics.arrays import Array
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.samplers.steps import Denoiser, Step
from diffusion_core.schedules import Level


def ddpm(denoise: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """Ancestral sampling (Ho et al., 2020; Prince, algorithm 18.2).

    z′ = f_t[z] + σ_t·ε, where f_t[z] = m_t(z, D) is the mean of q(z_{t−1} | z_t, x) at x = D.
    """
    q = conditional_distribution(level, to)

    def move(z: Array) -> Array:
        return q.from_z * z + q.from_x * denoise(z, level)

    def optimal(z: Array) -> Array:
        return q.variance + q.from_x**2 * denoise.posterior_variance(z, level)

    if not to.noise and not settings.final_noise:
        return Step(to, move)
    if settings.sigma_rule == "optimal":
        return Step(to, move, optimal)
    return Step(to, move, step_variance(level, to, settings))


def step_variance(level: Level, to: Level, settings: SamplerSettings) -> float:
    """σ_t² under the settings' rule. That of `optimal` depends on z, and this is its least."""
    if settings.sigma_rule == "fixed":
        return settings.sigma_t**2
    if settings.sigma_rule == "beta":
        return forward_step(level, to)[1]
    return conditional_distribution(level, to).variance


def reverse_step(denoise: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """The decoder Pr(z_{t−1} | z_t) = N(f_t[z_t], σ_t²), which has its noise on every step."""
    return ddpm(denoise, level, to, replace(settings, final_noise=True))


def ddim(denoise: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """Song et al., 2021: z′ = a′·D + √(s′² − η²β̃)·ε̂ + η√β̃·ε, where ε̂ = (z − a·D)/s.

    With η = 0 this is Euler's method on dy/dσ = (y − D)/σ, and on a flow's velocity.
    """
    variance = settings.eta**2 * conditional_distribution(level, to).variance
    kept = math.sqrt(max(to.noise**2 - variance, 0))

    def move(z: Array) -> Array:
        x = denoise(z, level)
        noise = (z - level.signal * x) / level.noise
        return to.signal * x + kept * noise

    return Step(to, move, variance)


def euler_ancestral(denoise: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """An Euler step down to σ′²/σ, then fresh noise back up to σ′. That is DDIM with η = 1."""
    return ddim(denoise, level, to, replace(settings, eta=1.0))


def euler_maruyama(denoise: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """Euler's step on the ODE, plus a Langevin step, which leaves every marginal as it is.

    z′ = a′·D + s′·ε̂ + (h/2)·score + √h·ε, where score = −ε̂/s and h = λ·(s² − s′²).
    """
    h = langevin_share(level, to, settings)

    def move(z: Array) -> Array:
        x = denoise(z, level)
        noise = (z - level.signal * x) / level.noise
        return to.signal * x + (to.noise - h / (2 * level.noise)) * noise

    return Step(to, move, h, blame="sampler.diffusion")


def langevin_share(level: Level, to: Level, settings: SamplerSettings) -> float:
    """h. Nothing could remove the noise of the step to x, so that has none."""
    return settings.diffusion * max(level.noise**2 - to.noise**2, 0) if to.noise else 0.0


def heun(denoise: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """Karras et al., 2022: an Euler step, taken again with the mean of the ε̂ at its two ends.

    z′ = a′·D + s′·ε̂ + a′·(σ/σ′ − 1)·(D′ − D)/2, where D′ is the estimate at Euler's point.
    The step to x is Euler's alone.
    """

    def move(z: Array) -> Array:
        x = denoise(z, level)
        euler = to.signal * x + to.noise / level.noise * (z - level.signal * x)
        if not to.noise:
            return euler
        return euler + to.signal * (level.sigma / to.sigma - 1) / 2 * (denoise(euler, to) - x)

    return Step(to, move)
