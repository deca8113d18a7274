"""Steps that gain accuracy from the estimates of earlier levels, at no further model call.

Each goes from `level`, with signal a and noise s, `to` the next, with a′ and s′. Its length is
h = log σ − log σ′, and D is the model's estimate of x.
"""

import math

from diffusion_core.numerics.arrays import Array
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.samplers.steps import Denoiser, History, Step, Visit
from diffusion_core.schedules import Level


def dpmpp_2m(denoise: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """DPM-Solver++(2M) (Lu et al., 2022): z′ = (s′/s)·z + a′·(1 − e⁻ʰ)·D̄."""

    def move(z: Array, history: History) -> tuple[Array, History]:
        now = Visit(level, z, denoise(z, level))
        return _euler(now, to, _halfway(now, to, history)), (now,)

    return Step(to, move, history=True)


def dpmpp_2m_sde(denoise: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """The same for the SDE: z′ = (s′/s)·e⁻ʰ·z + a′·(1 − e⁻²ʰ)·D̄ + s′·√(1 − e⁻²ʰ)·ε."""
    h = level.log_sigma - to.log_sigma
    fresh = -math.expm1(-2 * h)

    def move(z: Array, history: History) -> tuple[Array, History]:
        now = Visit(level, z, denoise(z, level))
        kept = to.noise / level.noise * math.exp(-h) * z
        return kept + to.signal * fresh * _halfway(now, to, history), (now,)

    return Step(to, move, to.noise**2 * fresh, history=True)


def unipc(denoise: Denoiser, level: Level, to: Level, settings: SamplerSettings) -> Step:
    """UniPC (Zhao et al., 2023), with two estimates and B(h) = eʰ − 1.

    With D known at its end too, the last step is taken again. A DPM-Solver++ step follows.
    """

    def move(z: Array, history: History) -> tuple[Array, History]:
        x = denoise(z, level)
        if history:
            z = _euler(history[0], level, _in_hindsight(x, level, history))
        now = Visit(level, z, x)
        return _euler(now, to, _halfway(now, to, history)), (now, *history[:1])

    return Step(to, move, history=True)


def _euler(start: Visit, to: Level, x: Array) -> Array:
    """(s′/s)·z + a′·(1 − e⁻ʰ)·x, which is exact while D stays at x."""
    h = start.level.log_sigma - to.log_sigma
    return to.noise / start.level.noise * start.z - to.signal * math.expm1(-h) * x


def _halfway(now: Visit, to: Level, history: History) -> Array:
    """D̄ = D + (h/2)·(D − D_before)/h_before. The first and the last step take D itself."""
    if not history or not to.noise:
        return now.x
    h = now.level.log_sigma - to.log_sigma
    h_before = history[0].level.log_sigma - now.level.log_sigma
    return now.x + h / (2 * h_before) * (now.x - history[0].x)


def _in_hindsight(x: Array, level: Level, history: History) -> Array:
    """The mean of D over the step that ended at `level`, on the parabola through the estimates.

    The mean is weighted by e^(h·τ), where τ runs from 0 to 1 along the step.
    """
    start = history[0]
    if len(history) == 1:
        return (start.x + x) / 2
    h = start.level.log_sigma - level.log_sigma
    r = (start.level.log_sigma - history[1].level.log_sigma) / h  # τ of the estimate before
    mean = -1 / math.expm1(-h) - 1 / h  # of τ
    square = -1 / math.expm1(-h) - 2 * mean / h  # of τ²
    back = (mean - square) / (1 - r)
    return start.x + back / r * (history[1].x - start.x) + (mean - back) * (x - start.x)
