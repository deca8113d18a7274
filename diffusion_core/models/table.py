"""The book's model: at each noise level, the mean of a target in each bin of z."""

import math
import zlib
from collections.abc import Hashable

import numpy as np
from scipy.special import ndtri

from diffusion_core.ddpm import conditional_distribution, training_pairs
from diffusion_core.models.base import Model
from diffusion_core.models.settings import ModelSettings
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached, is_cached
from diffusion_core.numerics.lattice import Field, bin_means, interpolant
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.schedules import Schedule

_MIN_PAIRS = 100_000  # a smaller training set is reused with fresh noise
_MAX_BINS = 200_000
_GOLDEN = (math.sqrt(5) - 1) / 2
_PURE_NOISE = 50  # from this σ on, other targets divide by a vanishing signal: x is used


class Table(Model):
    """Fitted one level at a time, on demand. Bins are in z of a β schedule: y/√(1 + σ²)."""

    def __init__(
        self, key: Hashable, points: Array, settings: ModelSettings, seed: int, schedule: Schedule
    ) -> None:
        self.key = key
        self.points = points[:, 0]
        self.settings = settings
        self.seed = seed
        self.schedule = schedule  # read by the target `previous` alone

    def at(self, sigma: float, queries: int) -> Field:
        return _fit(self, sigma)

    def is_fitted(self, sigma: float) -> bool:
        return is_cached(_fit, self, sigma)

    def slope_span(self, sigma: float) -> float:
        return max(0.4 * sigma, 3 * self.settings.bin_width * math.hypot(1, sigma))


@cached
def _material(table: Table) -> tuple[Array, Array]:
    """The sorted points, and two cycles of noise, each written out twice.

    A level pairs the points with a random rotation of the cycles, so it draws no normals of its
    own. The first cycle steps through the normal's quantiles by the golden ratio: neighbouring
    points get well-spread noise, which makes a bin's mean far steadier than independent draws.
    """
    x = np.sort(np.tile(table.points, -(-_MIN_PAIRS // len(table.points))))
    count = len(x)
    quantiles = ndtri((np.arange(count) + 0.5) / count).astype(np.float32)
    stride = next(n for n in range(round(_GOLDEN * count), count) if math.gcd(n, count) == 1)
    spread = quantiles[np.arange(count) * stride % count]
    shuffled = generator(Stream.TRAINING, table.seed, table.settings.seed).permutation(quantiles)
    return x, np.tile([spread, shuffled], 2)


@cached
def _fit(table: Table, sigma: float) -> Field:
    x, cycles = _material(table)
    level_seed = zlib.crc32(f"{sigma:.9g}".encode())
    rng = generator(Stream.TRAINING, table.seed, table.settings.seed, level_seed)
    noise = [cycle[rng.integers(len(x)) :][: len(x)] for cycle in cycles]
    stretch = math.hypot(1, sigma)
    width = table.settings.bin_width * stretch
    target = table.settings.target if sigma < _PURE_NOISE else "x"
    if target == "previous":
        t = 1 + int(np.abs(table.schedule.log_sigmas - math.log(sigma)).argmin())
        previous, level = table.schedule.levels[t - 1 : t + 1]
        z, before = training_pairs(x, level, previous, noise)
        y, values = z * stretch, before - z
    else:
        y = noise[0] * sigma
        y += x
        values = x if target == "x" else noise[0]

    low, high = float(y.min()), float(y.max())
    width = max(width, (high - low) / _MAX_BINS)
    low = (math.floor(low / width) - 1) * width
    y -= low
    y *= 1 / width
    bins = int((high - low) / width) + 2
    filled, means = bin_means(y.astype(np.intp), values, bins, bound=max(-x[0], x[-1]) + 20)

    centres = low + (filled + 0.5) * width
    if target == "noise":
        means = centres - sigma * means
    elif target == "previous":  # solve z + mean move = m_t(z, D) for D
        step = conditional_distribution(level, previous)
        means = (means + (1 - step.from_z) * centres / stretch) / step.from_x
    denoised = np.interp(np.arange(filled[-1] + 2), filled, means)  # gaps follow neighbours
    return interpolant(np.array([low + width / 2]), width, denoised[:, None])
