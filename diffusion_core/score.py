"""Denoising score matching and annealed Langevin sampling, for any `score_fn(x, sigma)`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from diffusion_core.kinds import check
from diffusion_core.models.base import Formula
from diffusion_core.models.settings import ModelSettings
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.samplers.chains import langevin
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.samplers.steps import Denoiser
from diffusion_core.sampling.particles import carry_particles
from diffusion_core.schedules import CLEAN, Schedule, ScheduleSettings

ScoreFn = Callable[[Array, Any], Array]


def denoising_score_matching_loss(
    score_fn: ScoreFn, x0: ArrayLike, sigmas: ArrayLike, *, weighting: str = "sigma2", seed: int = 0
) -> float:
    """E σ²·(s(x + σε, σ) + ε/σ)² over points and coordinates, so the zero model scores 1.

    Each row of `x0` gets one σ, drawn uniformly from `sigmas`. `score_fn` is called once, with x
    as (n, d) and σ as (n, 1). `weighting="none"` drops the factor σ².
    """
    weighting = check(ModelSettings, "weighting", weighting, "weighting")
    x, rng = _rows(x0, "x0"), generator(Stream.TRAINING, seed)
    noise = rng.standard_normal(x.shape)
    sigma = rng.choice(_ladder(sigmas), (len(x), 1))
    squares = (_score(score_fn, x + sigma * noise, sigma) + noise / sigma) ** 2
    return float(np.mean(sigma**2 * squares if weighting == "sigma2" else squares))


def langevin_sampling(
    score_fn: ScoreFn,
    sigmas: ArrayLike,
    x_init: ArrayLike,
    *,
    steps_per_level: int = 100,
    step: float = 0.2,
    final_denoise: bool = False,
    seed: int = 0,
) -> Array:
    """For each σ, largest first, repeat x ← x + (h/2)·s(x, σ) + √h·ε with h = step·σ².

    `score_fn` gets x as (n, d) and σ as a number. The samples have the shape of `x_init`.
    """
    given = {"steps_per_level": steps_per_level, "step": step, "final_denoise": final_denoise}
    settings = SamplerSettings(**{k: check(SamplerSettings, k, v, k) for k, v in given.items()})
    x, ladder = _rows(x_init, "x_init"), _ladder(sigmas)
    levels = [*Schedule("score", np.log(ladder)).levels[:0:-1], CLEAN]
    model = Formula(lambda y, sigma: y + sigma**2 * _score(score_fn, y, sigma))
    steps = list(langevin(Denoiser(model), levels, settings))
    bound = 1e6 * (1 + np.abs(x).max() + ladder[-1])
    particles = carry_particles(x, steps, generator(Stream.SAMPLING, seed), bound)
    return particles.final.reshape(np.shape(x_init))


def stability_limit(sigma: Array, mode_width: float) -> Array:
    """The step h beyond which a chain on a mode of this width diverges: 4(c² + σ²)."""
    return 4 * (mode_width**2 + sigma**2)


def _score(score_fn: ScoreFn, x: Array, sigma: float | Array) -> Array:
    score = np.asarray(score_fn(x, sigma))
    if score.ndim and score.size != x.size:
        raise ValueError(f"score_fn must return the shape of x, {x.shape}, not {score.shape}")
    if np.isnan(score).any():
        raise ValueError("score_fn returned NaN")
    return score.reshape(x.shape) if score.ndim else score


def _rows(points: ArrayLike, name: str) -> Array:
    x = np.array(points, float)
    if x.ndim not in (1, 2) or not x.size or not np.isfinite(x).all():
        raise ValueError(f"{name} must be finite numbers, shaped (n,) or (n, d)")
    return x.reshape(len(x), -1)


def _ladder(sigmas: ArrayLike) -> Array:
    return np.unique(check(ScheduleSettings, "sigmas", np.ravel(sigmas), "sigmas"))
