"""The best linear denoiser of a training set: D(y, σ) = μ + C·(C + σ²I)⁻¹·(y − μ).

It is exact for the Gaussian with the set's mean μ and covariance C, and so it samples that.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.threads import single_threaded

_ROWS = 2048  # held in float64 at once


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: Array  # (d,)
    axes: Array  # (r, d), orthonormal: the directions in which the points vary, widest first
    variances: Array  # (r,)

    def narrowed(self, count: int) -> "Gaussian":
        """Along its `count` leading axes alone."""
        return Gaussian(self.mean, self.axes[:count], self.variances[:count])

    def coordinates(self, y: Array) -> Array:
        """(n, r), in y's precision."""
        dtype = np.result_type(y, np.float32)
        return (y - self.mean.astype(dtype)) @ self.axes.T.astype(dtype)

    def point(self, coordinates: Array) -> Array:
        dtype = coordinates.dtype
        return self.mean.astype(dtype) + coordinates @ self.axes.astype(dtype)

    def gains(self, sigma: float) -> Array:
        """The share of each coordinate of y that is kept."""
        return self.variances / (self.variances + sigma**2)

    def denoise(self, y: Array, sigma: float) -> Array:
        coordinates = self.coordinates(y)
        coordinates *= self.gains(sigma)
        return self.point(coordinates)


def fit_gaussian(points: Array) -> Gaussian:
    count, dim = points.shape
    mean = points.mean(0, dtype=float)
    with single_threaded():
        if count < dim:  # the points span less than the space, so C itself is never formed
            _, singular, axes = np.linalg.svd(points - mean, full_matrices=False)
            variances = singular**2 / count
        else:
            scatter = sum(block.T @ block for block in _centred_blocks(points, mean))
            variances, columns = np.linalg.eigh(scatter / count)
            variances, axes = variances[::-1], columns.T[::-1]
    varies = variances > 1e-14 * variances[0]
    return Gaussian(mean, axes[varies], variances[varies])


def _centred_blocks(points: Array, mean: Array) -> Iterator[Array]:
    return (points[first : first + _ROWS] - mean for first in range(0, len(points), _ROWS))
