"""Gaussian mixtures, for which everything has a closed form.

A component's stds lie along the coordinates, or along `axes` of its own. With fewer axes than
dimensions, it has the std `rest` in all other directions.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from diffusion_core.numerics.arrays import BLOCK, Array
from diffusion_core.numerics.lazy import cached_property
from diffusion_core.numerics.tilted import Tilted, plane_masses


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Array  # (K,), summing to 1
    means: Array  # (K, d)
    stds: Array  # (K, d), or (K, r) along `axes`
    modes: Array  # (K,): the mode that each component belongs to; a curve is many components
    labels: Array | None = None  # (K,): the name of each component's class
    axes: Array | None = None  # (K, r, d), with orthonormal rows
    rest: float = 0.0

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

    def with_covariances(self, covariances: Array) -> "Mixture":
        """The same weights and means with these (K, d, d)."""
        variances, axes = np.linalg.eigh(covariances)
        stds = np.sqrt(np.maximum(variances, 1e-14 * variances.max()))
        return replace(self, stds=stds, axes=None if self.dim == 1 else axes.mT, rest=0.0)

    @property
    def dim(self) -> int:
        return int(self.means.shape[1])

    @cached_property
    def mean(self) -> Array:
        return self.weights @ self.means

    @cached_property
    def variance(self) -> Array:
        return self.weights @ (self.widths**2 + (self.means - self.mean) ** 2)

    @cached_property
    def widths(self) -> Array:
        """(K, d): each component's std along the coordinates."""
        if self.axes is None:
            return self.stds
        excess = (self.stds**2 - self.rest**2)[..., None] * self.axes**2
        return np.sqrt(self.rest**2 + excess.sum(1))

    @property
    def finest(self) -> float:
        """The narrowest component's least std."""
        return float(min(self.stds.min(), self.rest or math.inf))

    def covariance_times(self, matrix: Array) -> Array:
        """(K, d, m): Σ_k·matrix, for a (d, m) matrix."""
        if self.axes is None:
            return self.stds[..., None] ** 2 * matrix
        excess = (self.stds**2 - self.rest**2)[..., None]
        return self.rest**2 * matrix + self.axes.mT @ (excess * (self.axes @ matrix))

    def box(self, widths: float) -> Array:
        """(2, d): the corners of a box that reaches `widths` stds beyond every component."""
        margin = widths * self.widths
        return np.array([(self.means - margin).min(0), (self.means + margin).max(0)])

    def noised(self, signal: float, noise: float) -> "Mixture":
        """The law of z = signal·x + noise·ε."""
        stds, rest = np.hypot(signal * self.stds, noise), math.hypot(signal * self.rest, noise)
        return replace(self, means=signal * self.means, stds=stds, rest=rest if self.rest else 0.0)

    def projected(self, direction: Array) -> "Mixture":
        """The law of direction·x."""
        stds = np.sqrt(direction @ self.covariance_times(direction[:, None]))
        return Mixture(
            self.weights, (self.means @ direction)[:, None], stds, self.modes, self.labels
        )

    def onto(self, directions: Array) -> "Mixture":
        """The law of directions·x, for (m, d) directions."""
        flat = Mixture.of(self.weights, self.means @ directions.T, 1, self.modes, self.labels)
        return flat.with_covariances(directions @ self.covariance_times(directions.T))

    def total_covariance_times(self, matrix: Array) -> Array:
        """Cov[x]·matrix, for a (d, m) matrix, without the (d, d) covariance itself."""
        offsets = self.means - self.mean
        between = (offsets.T * self.weights) @ (offsets @ matrix)
        if self.axes is None:
            return between + (self.weights @ self.stds**2)[:, None] * matrix
        rows = self.axes.reshape(-1, self.dim)
        excess = (self.weights[:, None] * (self.stds**2 - self.rest**2)).ravel()
        return between + self.rest**2 * matrix + (rows.T * excess) @ (rows @ matrix)

    def principal(self, count: int) -> Array:
        """(count, d): the directions of most variance, by subspace iteration."""
        basis = np.random.default_rng(0).standard_normal((self.dim, min(count + 8, self.dim)))
        for _ in range(8):
            basis = np.linalg.qr(self.total_covariance_times(basis))[0]
        turn = np.linalg.eigh(basis.T @ self.total_covariance_times(basis))[1]
        found = (basis @ turn).T[::-1][:count]
        return found * np.sign(np.take_along_axis(found, abs(found).argmax(1)[:, None], 1))

    def part(self, kept: Array) -> "Mixture":
        """The law given that x comes from one of the `kept` components, a mask."""
        modes = np.unique(self.modes[kept], return_inverse=True)[1]
        labels = None if self.labels is None else self.labels[kept]
        axes = None if self.axes is None else self.axes[kept]
        weights = self.weights[kept] / self.weights[kept].sum()
        return Mixture(weights, self.means[kept], self.stds[kept], modes, labels, axes, self.rest)

    def components(self, count: int, rng: np.random.Generator) -> Array:
        """Those that `sample` draws from, given a generator in the same state."""
        return np.searchsorted(np.cumsum(self.weights)[:-1], rng.random(count))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        component = self.components(count, rng)
        noise = rng.standard_normal((count, self.dim))
        if self.axes is None:
            return self.means.take(component, 0) + self.stds.take(component, 0) * noise
        x = self.means.take(component, 0) + self.rest * noise
        for k, axes in enumerate(self.axes):
            own = component == k
            x[own] += (noise[own] @ axes.T * (self.stds[k] - self.rest)) @ axes
        return x

    def log_density(self, x: Array) -> Array:
        blocks = self._joint(np.asarray(x, float))
        return np.concatenate([peak + np.log(joint.sum(0)) for _, joint, peak in blocks])

    def density(self, x: Array) -> Array:
        return np.exp(self.log_density(x))

    def responsibilities(self, x: Array) -> Iterator[tuple[slice, Array]]:
        """Pr(component | x) as (K, rows), a block of rows at a time."""
        for rows, joint, _ in self._joint(x):
            yield rows, joint / joint.sum(0)

    def shares(self, x: Array) -> Array:
        """(K,): the mean of Pr(component | x) over the points x."""
        return np.sum([r.sum(1, dtype=float) for _, r in self.responsibilities(x)], 0) / len(x)

    def denoise(self, y: Array, sigma: float) -> Array:
        """E[x | y] for y = x + σε: Σ_k r_k(y)·(μ_k + g_k·(y − μ_k)), g_k = c_k²/(c_k² + σ²)."""
        if self.axes is not None:
            noisy = self._tilted(sigma)
            return y + noisy.pull(y, sigma**2 / noisy.along, sigma**2 / noisy.across)
        gain = self.stds**2 / (self.stds**2 + sigma**2)
        terms = np.concatenate([self.means * (1 - gain), gain, np.ones((len(gain), 1))], axis=1).T
        out = np.empty(y.shape, np.result_type(y, np.float32))
        for rows, joint, _ in self._joint(y, sigma):
            sums = np.empty((len(terms), joint.shape[1]), joint.dtype, self._order)
            np.matmul(terms.astype(joint.dtype), joint, out=sums)
            out[rows] = ((sums[: self.dim] + sums[self.dim : -1] * y[rows].T) / sums[-1]).T
        return out

    def score(self, x: Array) -> Array:
        """∇ log density = Σ_k r_k(x)·(μ_k − x)/c_k²."""
        if self.axes is not None:
            own = self._tilted(0)
            return own.pull(np.asarray(x, float), 1 / own.along, 1 / own.across)
        precision = self.stds**-2
        pull = self.means * precision
        blocks = self.responsibilities(np.asarray(x, float))
        return np.concatenate([r.T @ pull - x[rows] * (r.T @ precision) for rows, r in blocks])

    def cdf(self, x: Array) -> Array:
        """Of a 1D mixture, at the values x."""
        return self.weights @ ndtr((x - self.means) / self.stds)

    def bin_masses(self, edges: Sequence[Array]) -> Array:
        """The exact mass in each cell of a grid, given each axis's edges."""
        if not len(edges) == self.dim <= 2:
            raise ValueError(f"a grid of {len(edges)} axes cannot hold {self.dim} dimensions")
        if self.axes is not None:
            return plane_masses(self.weights, self.means, self.covariance_times(np.eye(2)), edges)
        along = [
            np.diff(ndtr((axis_edges - self.means[:, [axis]]) / self.stds[:, [axis]]))
            for axis, axis_edges in enumerate(edges)
        ]
        if self.dim == 1:
            return self.weights @ along[0]
        return (along[0].T * self.weights) @ along[1]

    @property
    def _order(self) -> Literal["C", "F"]:
        """The memory layout of a (d, rows) block, in which its long side is contiguous."""
        return "F" if self.dim > 16 else "C"

    def _tilted(self, sigma: float) -> Tilted:
        assert self.axes is not None
        along = self.stds**2 + sigma**2
        # With as many axes as dimensions, any variance across them serves.
        across = np.full(len(along), self.rest**2 + sigma**2) if self.rest else along.max(1)
        return Tilted(self.weights, self.means, self.axes, along, across)

    def _joint(self, y: Array, sigma: float = 0) -> Iterator[tuple[slice, Array, Array]]:
        """Blocks of w_k·N(y; μ_k, Σ_k + σ²I)/exp(peak), shaped (K, rows), with their peak.

        The log is a quadratic in y, so all components take one matrix product. It cancels
        where a component is far narrower than its offset, and there float64 is used.
        """
        if self.axes is not None:
            yield from (block[:3] for block in self._tilted(sigma).blocks(y))
            return
        variances, offsets = self.stds**2 + sigma**2, self.means - self.mean
        pull = offsets / variances
        distance = pull * offsets
        constant = np.log(self.weights) - 0.5 * (distance + np.log(2 * math.pi * variances)).sum(1)
        quadratic = np.concatenate([-0.5 / variances, pull, constant[:, None]], axis=1)
        mild = distance.max() < 1e4 and distance.sum(1).max() < 2e4
        dtype = np.float32 if y.dtype == np.float32 and mild else np.float64
        quadratic = quadratic.astype(dtype, copy=False)
        size = max(128 if self.dim <= 2 else 8, BLOCK // max(len(constant) + 8, 4 * self.dim))
        for first in range(0, len(y), size):
            rows = slice(first, first + size)
            powers = np.ones((2 * self.dim + 1, len(y[rows])), dtype, self._order)
            centred = np.subtract(y[rows].T, self.mean[:, None], out=powers[self.dim : -1])
            np.square(centred, out=powers[: self.dim])
            joint = quadratic @ powers
            peak = joint.max(0)
            joint -= peak
            joint.clip(-60, 0, out=joint)  # denormal numbers are slow
            yield rows, np.exp(joint, out=joint), peak
