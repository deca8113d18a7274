"""The equations of chapter 18 of Prince's *Understanding Deep Learning*.

They take levels rather than times, so they hold between any two levels of any process. For
neighbouring steps of a β schedule, `level.signal` is √α_t and `level.noise` is √(1 − α_t).
Wherever two levels are given, the noisier comes first.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.schedules import Level


def diffusion_kernel(x: Array, level: Level) -> tuple[Array, float]:
    """The mean and std of q(z_t | x) = N(√α_t·x, 1 − α_t)."""
    return level.signal * x, level.noise


def marginal(data: Mixture, level: Level) -> Mixture:
    """q(z_t) = ∫ q(z_t | x)·Pr(x) dx."""
    return data.noised(level.signal, level.noise)


def forward_step(level: Level, previous: Level) -> tuple[float, float]:
    """(√(1 − β_t), β_t) of q(z_t | z_{t−1}) = N(√(1 − β_t)·z_{t−1}, β_t)."""
    log_ratio = previous.log_sigma - level.log_sigma
    keep = level.noise / previous.noise * math.exp(log_ratio) if previous.noise else level.signal
    return keep, -(level.noise**2) * math.expm1(2 * log_ratio)


@dataclass(frozen=True)
class Conditional:
    """N(from_z·z_t + from_x·x, variance)."""

    from_z: float
    from_x: float
    variance: float

    def mean(self, z: Array, x: Array) -> Array:
        """m_t(z_t, x). With a model's estimate in place of x, this is f_t[z_t]."""
        mean = self.from_x * x
        mean += self.from_z * z
        return mean


def conditional_distribution(level: Level, previous: Level) -> Conditional:
    """q(z_{t−1} | z_t, x) = N(m_t(z_t, x), β̃_t), written in r = σ_{t−1}/σ_t, which is finite."""
    log_ratio = previous.log_sigma - level.log_sigma
    fresh = -math.expm1(2 * log_ratio)  # 1 − r²: the share of the noise that this step added
    from_z = previous.noise / level.noise * math.exp(log_ratio)
    return Conditional(from_z, previous.signal * fresh, previous.noise**2 * fresh)


def true_reverse_step(data: Mixture, z: Array, level: Level, previous: Level) -> Mixture:
    """q(z_{t−1} | z_t) ∝ q(z_t | z_{t−1})·q(z_{t−1}), for one point z_t of shape (d,)."""
    keep, beta = forward_step(level, previous)
    before, after = marginal(data, previous), marginal(data, level)
    _, weights = next(after.responsibilities(np.asarray(z, float)[None]))
    shrink = (before.stds / after.stds) ** 2
    pull = shrink * (z - after.means)
    if data.axes is not None:  # the same along each component's own axes
        pull = np.einsum("kr,krd,kre,ke->kd", shrink, data.axes, data.axes, z - after.means)
    means, stds = before.means + keep * pull, np.sqrt(beta * shrink)
    return replace(data, weights=weights[:, 0], means=means, stds=stds)


def training_pairs(
    x: Array, level: Level, previous: Level, noise: Sequence[Array]
) -> tuple[Array, Array]:
    """(z_t, z_{t−1}) for each x; `noise` holds two standard normal arrays shaped like x."""
    mean, std = diffusion_kernel(x, previous)
    before = mean + std * noise[0]
    keep, beta = forward_step(level, previous)
    return keep * before + math.sqrt(beta) * noise[1], before


def forward_paths(x: Array, levels: list[Level], rng: np.random.Generator) -> Array:
    """(len(levels), n, d): run q(z_t | z_{t−1}) from x through `levels`, clean first."""
    path = [x]
    for previous, level in pairwise(levels):
        keep, beta = forward_step(level, previous)
        path.append(keep * path[-1] + math.sqrt(beta) * rng.standard_normal(x.shape))
    return np.array(path)


def diffusion_loss(step: Conditional, squared_error: Array, variance: float | Array) -> Array:
    """‖m_t − f_t‖²/(2σ_t²), given ‖x − D‖²: the two means differ only through x."""
    return step.from_x**2 * squared_error / (2 * variance)
