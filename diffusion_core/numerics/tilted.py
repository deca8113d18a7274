"""Sums over Gaussians with axes of their own, as two matrix products for all of them at once.

Component k has the covariance Uᵀ·diag(v)·U + v₀·(I − UᵀU), for orthonormal rows U, (r, d).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from diffusion_core.numerics.arrays import BLOCK, Array

_SLICES = 12  # of a cell's mass along the first axis


@dataclass(frozen=True, eq=False)
class Tilted:
    weights: Array  # (K,)
    means: Array  # (K, d)
    axes: Array  # (K, r, d)
    along: Array  # (K, r): v
    across: Array  # (K,): v₀

    def blocks(self, y: Array) -> Iterator[tuple[slice, Array, Array, Array]]:
        """w_k·N(y; k)/exp(peak) as (K, rows), the peak, and U·(y − μ) as (rows, K, r)."""
        count, rank, dim = self.axes.shape
        centre = self.weights @ self.means
        offsets = self.means - centre
        lengths = (offsets**2).sum(1)
        # The squares cancel where a component is narrow, which float32 bears only so far.
        steep = (lengths + self.along.sum(1)).max() / min(self.along.min(), self.across.min())
        dtype = np.float32 if y.dtype == np.float32 and steep < 2e3 * dim else np.float64
        onto = np.concatenate([self.axes.reshape(-1, dim), offsets]).astype(dtype)
        own = (self.axes @ offsets[..., None])[..., 0].astype(dtype)
        excess: Array = (1 / self.along - 1 / self.across[:, None]).astype(dtype)
        logs = np.log(self.along).sum(1) + (dim - rank) * np.log(self.across)
        constant = np.log(self.weights) - (logs + dim * math.log(2 * math.pi)) / 2
        size = max(64, 2 * BLOCK // max(count * rank, dim))
        for first in range(0, len(y), size):
            rows = slice(first, first + size)
            centred = (y[rows] - centre.astype(dtype)).astype(dtype, copy=False)
            products = centred @ onto.T
            p = products[:, :-count].reshape(-1, count, rank) - own
            squares = np.vecdot(centred, centred)[:, None] - 2 * products[:, -count:] + lengths
            quadratic = squares / self.across + np.einsum("nkr,nkr,kr->nk", p, p, excess)
            joint = (constant - quadratic / 2).T
            peak = joint.max(0)
            yield rows, np.exp(np.maximum(joint - peak, -60)).astype(dtype), peak, p

    def pull(self, y: Array, along: Array, across: Array) -> Array:
        """Σ_k r_k(y)·G_k·(μ_k − y), where G_k has these eigenvalues along and across its axes."""
        out = np.empty(y.shape, np.result_type(y, np.float32))
        stack = np.concatenate([self.axes.reshape(-1, y.shape[1]), self.means])
        for rows, joint, _, p in self.blocks(y):
            stack = stack.astype(p.dtype, copy=False)
            shares = (joint / joint.sum(0)).T
            shares *= shares > 1e-12  # denormal numbers are slow
            p *= (across[:, None] - along).astype(p.dtype)
            p *= shares[..., None]
            even = shares * across.astype(p.dtype)
            out[rows] = np.hstack([p.reshape(len(p), -1), even]) @ stack
            out[rows] -= even.sum(1, keepdims=True) * y[rows]
        return out


def plane_masses(weights: Array, means: Array, covariances: Array, edges: Sequence[Array]) -> Array:
    """Each cell's mass in 2D: exact along the first axis, and by equal-mass slices across it."""
    masses = np.zeros((len(edges[0]) - 1, len(edges[1]) - 1))
    for weight, (x, y), ((xx, xy), (_, yy)) in zip(weights, means, covariances, strict=True):
        below = ndtr((edges[0] - x) / math.sqrt(xx))
        columns = np.diff(below)
        held = np.flatnonzero(weight * columns > 1e-8)
        shares = below[held, None] + columns[held, None] * (np.arange(_SLICES) + 0.5) / _SLICES
        centres = y + xy / math.sqrt(xx) * ndtri(shares)
        width = math.sqrt(max(yy - xy**2 / xx, 1e-12 * yy))
        across = np.diff(ndtr((edges[1] - centres[..., None]) / width).mean(1))
        masses[held] += weight * columns[held, None] * across
    return masses
