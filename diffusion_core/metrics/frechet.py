"""The Fréchet distance: how far two sets' means and covariances are from each other.

The covariances are compared in full along a few given directions, and by their total variance
across them, so the work grows in proportion to the dimension.
"""

import math
from dataclasses import dataclass

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Moments:
    mean: Array  # (d,)
    along: Array  # (m, m): the covariance along the directions
    variance: float  # summed over all d coordinates

    @classmethod
    def of_points(cls, x: Array, directions: Array) -> "Moments":
        mean = x.mean(0, float)
        centred = x - mean.astype(x.dtype)
        seen = (centred @ directions.T.astype(x.dtype)).astype(float)
        variance = np.einsum("ij,ij->i", centred, centred).mean(dtype=float)
        return cls(mean, seen.T @ seen / len(x), float(variance))

    @classmethod
    def of_mixture(cls, mixture: Mixture, directions: Array) -> "Moments":
        along = directions @ mixture.total_covariance_times(directions.T)
        return cls(mixture.mean, along, float(mixture.variance.sum()))

    @property
    def across(self) -> float:
        return max(self.variance - float(np.trace(self.along)), 0)


def frechet(a: Moments, b: Moments) -> float:
    """√(‖μ_a − μ_b‖² + tr(Σ_a + Σ_b − 2(Σ_a^½ Σ_b Σ_a^½)^½))."""
    variances, axes = np.linalg.eigh(a.along)
    root = axes * np.sqrt(variances.clip(0))
    shared = np.sqrt(np.linalg.eigvalsh(root.T @ b.along @ root).clip(0)).sum()
    shared += math.sqrt(a.across * b.across)
    return math.sqrt(max(np.sum((a.mean - b.mean) ** 2) + a.variance + b.variance - 2 * shared, 0))
