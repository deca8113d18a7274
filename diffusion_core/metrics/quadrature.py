"""Expectations over a mixture and its noise, without sampling."""

import math
from dataclasses import dataclass

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.schedules import Level


@dataclass(frozen=True, eq=False)
class Quadrature:
    """Nodes for an expectation over a mixture, which follow its components as noise widens them."""

    weights: Array  # (n,)
    means: Array  # (n, d): of each node's component
    stds: Array  # (n, d)
    offsets: Array  # (n, d): in its component's standard deviations
    axes: Array | None = None  # (n, d, d): along which those lie

    def at(self, level: Level) -> tuple[Array, Array, Array]:
        """z, and the mean (n, d) and summed variance (n,) of x given z and the component."""
        variance = (level.signal * self.stds) ** 2 + level.noise**2
        shift = np.sqrt(variance) * self.offsets
        gain = self.stds**2 / variance
        moves = np.array([shift, level.signal * gain * shift])
        shift, pull = moves if self.axes is None else np.einsum("mnr,nrd->mnd", moves, self.axes)
        return level.signal * self.means + shift, self.means + pull, level.noise**2 * gain.sum(1)


def quadrature(mixture: Mixture, nodes: int) -> Quadrature:
    """An even grid for each component in 1D; a sunflower of equal-mass points in 2D."""
    count = len(mixture.weights)
    each = max(nodes // count, 32 if mixture.dim == 1 else 8) // 2 * 2
    if mixture.dim == 1:
        offsets = np.tile(np.linspace(-5.5, 5.5, each), (count, 1))[..., None]
        weights = np.exp(-(offsets[..., 0] ** 2) / 2)
    else:
        half = np.arange(count * each // 2).reshape(-1, count).T
        angle = half * math.pi * (3 - math.sqrt(5))
        radius = np.sqrt(-2 * np.log((half + 0.5) / half.size))
        offsets = radius[..., None] * np.stack([np.cos(angle), np.sin(angle)], axis=-1)
        offsets = np.concatenate([offsets, -offsets], axis=1)
        offsets /= np.sqrt(np.mean(offsets**2, axis=1, keepdims=True))  # exact second moments
        weights = np.ones((count, each))
    weights = weights / weights.sum(1, keepdims=True) * mixture.weights[:, None]
    means, stds = (np.repeat(values, each, axis=0) for values in (mixture.means, mixture.stds))
    axes = None if mixture.axes is None else np.repeat(mixture.axes, each, axis=0)
    return Quadrature(weights.ravel(), means, stds, offsets.reshape(-1, mixture.dim), axes)
