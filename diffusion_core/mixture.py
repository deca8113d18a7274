"""Gaussian mixtures with diagonal covariances, for which everything has a closed form."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from diffusion_core.numerics.arrays import BLOCK, Array


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Array  # (K,), summing to 1
    means: Array  # (K, d)
    stds: Array  # (K, d)
    modes: Array  # (K,): the mode that each component belongs to; a curve is many components
    labels: Array | None = None  # (K,): the name of each component's class

    @classmethod
    def of(
        cls,
        weights: ArrayLike,
        means: ArrayLike,
        stds: ArrayLike,
        modes: ArrayLike | None = None,
        labels: ArrayLike | None = None,
    ) -> "Mixture":
        """Weights and stds may be one number for all; a std may be one number for both axes."""
        centres = np.asarray(means, float)
        count = len(centres)
        centres = centres.reshape(count, -1)
        shares = np.broadcast_to(np.asarray(weights, float), count)
        widths = np.atleast_1d(np.asarray(stds, float))
        widths = np.broadcast_to(widths.reshape(len(widths), -1), centres.shape)
        parts = np.arange(count) if modes is None else np.asarray(modes)
        names = None if labels is None else np.asarray(labels, str)
        return cls(shares / shares.sum(), centres, widths, parts, names)

    @property
    def dim(self) -> int:
        return int(self.means.shape[1])

    @cached_property
    def mean(self) -> Array:
        return self.weights @ self.means

    @cached_property
    def variance(self) -> Array:
        return self.weights @ (self.stds**2 + (self.means - self.mean) ** 2)

    def box(self, widths: float) -> Array:
        """(2, d): the corners of a box that reaches `widths` stds beyond every component."""
        margin = widths * self.stds
        return np.array([(self.means - margin).min(0), (self.means + margin).max(0)])

    def noised(self, signal: float, noise: float) -> "Mixture":
        """The law of z = signal·x + noise·ε."""
        return replace(self, means=signal * self.means, stds=np.hypot(signal * self.stds, noise))

    def projected(self, direction: Array) -> "Mixture":
        """The law of direction·x."""
        stds = np.sqrt(self.stds**2 @ direction**2)
        return replace(self, means=(self.means @ direction)[:, None], stds=stds[:, None])

    def part(self, kept: Array) -> "Mixture":
        """The law given that x comes from one of the `kept` components, a mask."""
        modes = np.unique(self.modes[kept], return_inverse=True)[1]
        labels = None if self.labels is None else self.labels[kept]
        return Mixture.of(self.weights[kept], self.means[kept], self.stds[kept], modes, labels)

    def components(self, count: int, rng: np.random.Generator) -> Array:
        """Those that `sample` draws from, given a generator in the same state."""
        return np.searchsorted(np.cumsum(self.weights)[:-1], rng.random(count))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        component = self.components(count, rng)
        noise = rng.standard_normal((count, self.dim))
        return self.means.take(component, 0) + self.stds.take(component, 0) * noise

    def log_density(self, x: Array) -> Array:
        blocks = self._joint(np.asarray(x, float), self.stds**2)
        return np.concatenate([peak + np.log(joint.sum(0)) for _, joint, peak in blocks])

    def density(self, x: Array) -> Array:
        return np.exp(self.log_density(x))

    def responsibilities(self, x: Array) -> Iterator[tuple[slice, Array]]:
        """Pr(component | x) as (K, rows), a block of rows at a time."""
        for rows, joint, _ in self._joint(x, self.stds**2):
            yield rows, joint / joint.sum(0)

    def denoise(self, y: Array, sigma: float) -> Array:
        """E[x | y] for y = x + σε: Σ_k r_k(y)·(μ_k + g_k·(y − μ_k)), g_k = c_k²/(c_k² + σ²)."""
        variances = self.stds**2 + sigma**2
        gain = self.stds**2 / variances
        terms = np.concatenate([self.means * (1 - gain), gain, np.ones((len(gain), 1))], axis=1).T
        out = np.empty(y.shape, np.result_type(y, np.float32))
        for rows, joint, _ in self._joint(y, variances):
            sums = terms.astype(joint.dtype) @ joint
            out[rows] = ((sums[: self.dim] + sums[self.dim : -1] * y[rows].T) / sums[-1]).T
        return out

    def score(self, x: Array) -> Array:
        """∇ log density = Σ_k r_k(x)·(μ_k − x)/c_k²."""
        precision = self.stds**-2
        pull = self.means * precision
        blocks = self.responsibilities(np.asarray(x, float))
        return np.concatenate([r.T @ pull - x[rows] * (r.T @ precision) for rows, r in blocks])

    def cdf(self, x: Array) -> Array:
        """Of a 1D mixture, at the values x."""
        return self.weights @ ndtr((x - self.means) / self.stds)

    def bin_masses(self, edges: Sequence[Array]) -> Array:
        """The exact mass in each cell of a grid, given each axis's edges."""
        along = [
            np.diff(ndtr((axis_edges - self.means[:, [axis]]) / self.stds[:, [axis]]))
            for axis, axis_edges in enumerate(edges)
        ]
        if self.dim == 1:
            return self.weights @ along[0]
        return (along[0].T * self.weights) @ along[1]

    def _joint(self, y: Array, variances: Array) -> Iterator[tuple[slice, Array, Array]]:
        """Blocks of w_k·N(y; μ_k, variances_k)/exp(peak), shaped (K, rows), with their peak.

        The log is a quadratic in y, so all components take one matrix product. It cancels
        where a component is far narrower than its offset, and there float64 is used.
        """
        offsets = self.means - self.mean
        pull = offsets / variances
        distance = pull * offsets
        constant = np.log(self.weights) - 0.5 * (distance + np.log(2 * math.pi * variances)).sum(1)
        quadratic = np.concatenate([-0.5 / variances, pull, constant[:, None]], axis=1)
        dtype = np.float32 if y.dtype == np.float32 and distance.max() < 1e4 else np.float64
        quadratic = quadratic.astype(dtype, copy=False)
        size = max(128, BLOCK // (len(constant) + 8))
        for first in range(0, len(y), size):
            rows = slice(first, first + size)
            powers = np.ones((2 * self.dim + 1, len(y[rows])), dtype)
            centred = np.subtract(y[rows].T, self.mean[:, None], out=powers[self.dim : -1])
            np.square(centred, out=powers[: self.dim])
            joint = quadratic @ powers
            peak = joint.max(0)
            joint -= peak
            np.maximum(joint, -60, out=joint)  # denormal numbers are slow
            yield rows, np.exp(joint, out=joint), peak
