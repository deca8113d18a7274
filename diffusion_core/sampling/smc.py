"""Sequential Monte Carlo for an observation (Wu et al., 2023).

Each particle takes the plain sampler's step, shifted along ∇ log p̃(o | y), where p̃ is ΠGDM's
Gaussian. Its weight undoes both the shift and the error of p̃, so the method is exact as the
particles grow, but for the plain sampler's own error.
"""

import math
from collections.abc import Callable

import numpy as np

from diffusion_core.guidance import Estimate, Observed
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import normals
from diffusion_core.progress import Progress, report
from diffusion_core.samplers.steps import Denoiser, Step, check_bounded, frame_numbers
from diffusion_core.sampling.particles import Particles, kept_paths
from diffusion_core.schedules import Level


class _Known(Denoiser):
    """Gives a step the estimate that the weights have already paid for."""

    x: Array

    def __call__(self, z: Array, level: Level) -> Array:
        return self.x


def carry_weighted(
    z: Array,
    level: Level,
    sampler: Callable[[Denoiser], list[Step]],
    guided: Observed,
    rng: np.random.Generator,
    bound: float,
) -> Particles:
    known, seen, kept = _Known(guided.model), guided.seen, kept_paths(z.shape[1])
    steps = sampler(known)
    frames, paths, shares = frame_numbers(steps), [z[:kept]], [1.0]
    log_weights, share = np.zeros(len(z)), 1.0  # without the current log p̃
    for done, step in enumerate((s for s in steps for _ in range(s.repeats)), 1):
        field = guided.model.at(level.sigma, 2 * len(z))
        d = Estimate(level.scaled(z), level.sigma, field, guided.slope_span(level.sigma))
        gradient = (guided.method(d, seen) - d.x) / level.sigma**2
        log_twist = seen.weighted_residual(d.x, level.sigma)[1]
        known.x, share = d.x, min(share, now := _effective_share(log_weights + log_twist))
        if now < 0.5:
            rows = _resampled(log_weights + log_twist, rng)
            z, known.x, gradient, log_weights = z[rows], d.x[rows], gradient[rows], -log_twist[rows]
        z, level = step.move(z), step.level
        if std := math.sqrt(step.variance_at(z)):
            shift = std * (level.scaled(gradient) if level.noise else gradient)  # in stds
            noise = normals(rng, z.shape)
            z = (z + std * (shift + noise)).astype(np.float32)
            log_weights -= np.vecdot(shift, shift / 2 + noise)  # log of plain step over shifted
        check_bounded(z, bound, step)
        if done == frames[-1]:
            log_weights += seen.weighted_residual(z, 0)[1]
            z, share = z[_resampled(log_weights, rng)], min(share, _effective_share(log_weights))
        if done in frames:
            paths.append(z[:kept].copy())
            shares.append(share)
            share = 1.0
        report(Progress("Sampling", done / frames[-1]))
    return Particles(z, np.array(paths), ess=np.array(shares))


def _effective_share(log_weights: Array) -> float:
    """(Σw)²/Σw², over the number of particles."""
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.mean() ** 2 / np.mean(weights**2))


def _resampled(log_weights: Array, rng: np.random.Generator) -> Array:
    """Systematic resampling. A survivor keeps its row, so that its path goes on."""
    count, cumulative = len(log_weights), np.cumsum(np.exp(log_weights - log_weights.max()))
    copies = np.diff(np.floor(cumulative / cumulative[-1] * count + rng.random()), prepend=0)
    rows = np.arange(count)
    rows[copies == 0] = rng.permutation(np.repeat(rows, (copies - 1).clip(0).astype(int)))
    return rows
