"""The ideal denoiser of a training set: D(y, σ) = Σ_i x_i·softmax_i(−‖y − x_i‖²/2σ²).

In 1D and 2D there are too many points and samples to take that sum directly, so the points are
binned and blurred. Where the grid would be too fine, or y is far from every point, the nearest
points are summed instead. In more dimensions it is two matrix products.
"""

import itertools
import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.models.base import Model, SmoothModel
from diffusion_core.numerics.arrays import BLOCK, Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.lattice import Field, interpolant, node_counts
from diffusion_core.numerics.lazy import cached_property

_DIRECT_POINTS = 200  # a training set this small is summed in full
_REACH = 6  # the blur's radius, in σ


def ideal_model(key: Hashable, points: Array, box: Array) -> Model:
    if points.shape[1] > 2:
        return DirectIdeal(points)
    if len(points) <= _DIRECT_POINTS:
        return SmoothModel(Mixture.of(1, points, 0).denoise, box, finest=0.0)
    return BinnedIdeal(key, points, box)


class DirectIdeal(Model):
    def __init__(self, points: Array) -> None:
        self.points = points

    def at(self, sigma: float, queries: int) -> Field:
        return lambda y: self._sum(y, sigma)

    @cached_property
    def _squares(self) -> Array:
        return np.einsum("nd,nd->n", self.points, self.points, dtype=float)

    def _sum(self, y: Array, sigma: float) -> Array:
        """The exponent is (y·x − ‖x‖²/2)/σ², which cancels too far for float32 at a small σ."""
        out = np.empty(y.shape, np.result_type(y, np.float32))
        dtype = out.dtype if self._squares.max() < 1e6 * sigma**2 else np.dtype(float)
        x, halves = self.points.astype(dtype, copy=False), (self._squares / 2).astype(dtype)
        size = max(64, 8 * BLOCK // len(x))
        for first in range(0, len(y), size):
            weights = y[first : first + size].astype(dtype, copy=False) @ x.T
            weights -= halves
            weights -= weights.max(1, keepdims=True)
            near = weights.max(0) > -40 * sigma**2
            kept = near if near.mean() < 0.5 else slice(None)  # at a small σ, few points count
            weights = weights[:, kept] * sigma**-2
            np.exp(np.maximum(weights, -40, out=weights), out=weights)  # denormal numbers are slow
            out[first : first + size] = weights @ x[kept] / weights.sum(1, keepdims=True)
        return out


def _power_of_two(length: float) -> float:
    """Cells come in octaves, so that many noise levels share one binning."""
    return float(2.0 ** math.floor(math.log2(length)))


class BinnedIdeal(Model):
    def __init__(self, key: Hashable, points: Array, box: Array) -> None:
        self.key = key
        self.points = points
        self.box = box
        self.dim = points.shape[1]

    def at(self, sigma: float, queries: int) -> Field:
        def nearest(y: Array) -> Array:
            return self._sum_nearest(y, sigma)

        cells_per_sigma = 10 if self.dim == 1 else 2.5
        cell = _power_of_two(sigma / cells_per_sigma)
        margin = math.ceil(2 * cells_per_sigma * (_REACH + 1)) * cell
        reach = self.box + np.array([[-margin], [margin]])
        shape = node_counts(reach, cell)
        if math.prod(shape) > min(max(60 * queries, 100_000), 2_000_000):
            return nearest
        from scipy.ndimage import correlate1d  # slow to import, and only needed here

        # Linear binning has already blurred each point by a variance of cell²/6.
        width = math.sqrt((sigma / cell) ** 2 - 1 / 6)
        sums = _binned(self, cell, tuple(reach[0]), shape)
        radius = round(_REACH * width)
        kernel = np.exp(np.arange(-radius, radius + 1) ** 2 * (-0.5 / width**2))
        kernel /= kernel.sum()
        for axis in range(1, self.dim + 1):
            sums = correlate1d(sums, kernel, axis, mode="constant")
        # Beyond about 4.5σ from every point, the blur's cut-off would show.
        trusted = sums[0] > 4e-5 / (2.5 * width) ** self.dim
        values = sums[1:] / np.where(trusted, sums[0], np.float32("nan"))
        rim = math.ceil(4 * width)  # there, points outside the grid would count
        values = np.moveaxis(values, 0, -1)[(slice(rim, -rim),) * self.dim]
        return interpolant(reach[0] + rim * cell, cell, values, nearest)

    def _sum_nearest(self, y: Array, sigma: float) -> Array:
        cell = _power_of_two(sigma * (0.5 if self.dim == 1 else 1.2))
        centres, counts, tree = _merged(self, cell)
        neighbours = min(32 if self.dim == 1 else 48, len(counts))
        out = np.empty(y.shape, np.float32)
        for first in range(0, len(y), 4096):
            distance, index = tree.query(y[first : first + 4096], range(1, neighbours + 1))
            weights = counts[index] * np.exp((distance[:, :1] ** 2 - distance**2) / (2 * sigma**2))
            sums = (weights[:, None] @ centres[index])[:, 0]
            out[first : first + 4096] = sums / weights.sum(1, keepdims=True)
        return out


@cached
def _binned(
    model: BinnedIdeal, cell: float, origin: tuple[float, ...], shape: tuple[int, ...]
) -> Array:
    """(1 + d, *shape): each node's count and coordinate sums, by linear binning."""
    x = np.ascontiguousarray(model.points.T, float)
    position = (x - np.array(origin)[:, None]) / cell
    inside = ((position >= 0) & (position < np.array(shape)[:, None] - 1)).all(0)
    if not inside.all():
        x, position = x[:, inside], position[:, inside]
    node = position.astype(np.intp)
    upper = position - node
    shares = (1 - upper, upper)
    index = node[0] if model.dim == 1 else node[0] * shape[1] + node[1]
    sums = np.zeros((1 + model.dim, math.prod(shape)))
    for corner in itertools.product((0, 1), repeat=model.dim):
        weight = math.prod(shares[side][axis] for axis, side in enumerate(corner))
        target = index + np.ravel_multi_index(corner, shape)
        for row, values in zip(sums, (weight, *(weight * x)), strict=True):
            np.add.at(row, target, values)
    return sums.reshape(-1, *shape).astype(np.float32)


@cached
def _merged(model: BinnedIdeal, cell: float) -> tuple[Array, Array, Any]:
    """The centroid and count of the points in each occupied cell, and a tree over them."""
    from scipy.spatial import KDTree  # slow to import, and only needed here

    x = model.points.astype(float)
    node = ((x - x.min(0)) / cell).astype(np.int64)
    flat = np.ravel_multi_index(tuple(node.T), node.max(0) + 1)
    _, group, counts = np.unique(flat, return_inverse=True, return_counts=True)
    centres = np.column_stack([np.bincount(group, column) / counts for column in x.T])
    return centres, counts, KDTree(centres, balanced_tree=False)
