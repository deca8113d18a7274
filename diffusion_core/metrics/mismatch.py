"""Mode mismatch: each component's share, centre and width, compared in its own widths.

Every point is dealt out among a mixture's components by its responsibilities, and a Gaussian is
fitted to what each component receives. Points from the mixture itself give back the mixture, so
any difference is error. No grid is involved, so neither narrow modes nor dimensions matter.
"""

import math
from dataclasses import dataclass

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array

_REACH = 6  # widths; a point further out counts by its share, and not as a vast width
_BLUR = 0.05  # added to each variance, so that a few points or a repeated value have a width


@dataclass(frozen=True, eq=False)
class ModeFit:
    """What each component received, measured from its own mean and in its own widths."""

    shares: Array  # (K,)
    centres: Array  # (K, d)
    covariances: Array  # (K, d, d)
    stray: float  # the share that no component reaches

    @property
    def spike_share(self) -> float:
        """The share that has next to no width along some axis, as repeated values do."""
        return float(self.shares @ (self.covariances.diagonal(0, 1, 2).min(1) < _BLUR))

    @classmethod
    def perfect(cls, mixture: Mixture) -> "ModeFit":
        unit = np.tile(np.eye(mixture.dim), (len(mixture.weights), 1, 1))
        return cls(mixture.weights, np.zeros(mixture.means.shape), unit, 0.0)

    @classmethod
    def of(cls, mixture: Mixture, x: Array, weights: Array | None = None) -> "ModeFit":
        """Of the points x, (n, d), whose `weights` sum to 1 and are equal unless given."""
        weights = np.full(len(x), 1 / len(x)) if weights is None else weights
        # With p = (1, x), component k's own coordinates are (1, u) = A_k·p.
        size = 1 + mixture.dim
        own = np.zeros((len(mixture.weights), size, size))
        axes = np.eye(mixture.dim) if mixture.axes is None else mixture.axes
        own[:, 0, 0], own[:, 1:, 1:] = 1, axes / mixture.stds[..., None]
        own[:, 1:, :1] = own[:, 1:, 1:] @ (mixture.mean - mixture.means)[..., None]
        lengths = (own.transpose(0, 2, 1) @ own).reshape(-1, size**2)  # 1 + ‖u‖², from p·pᵀ
        sums, stray = np.zeros(lengths.shape), 0.0
        for rows, shares in mixture.responsibilities(x):
            shares = shares.astype(float, copy=False)
            p = np.ones((size, shares.shape[1]))
            p[1:] = x[rows].T - mixture.mean[:, None]
            products = (p[:, None] * p).reshape(size**2, -1)
            near = np.einsum("ij,ij->j", lengths.T @ shares, products) < size + _REACH**2
            sums += shares @ (products * (weights[rows] * near)).T
            stray += float(weights[rows][~near].sum())
        moments = own @ sums.reshape(own.shape) @ own.transpose(0, 2, 1)  # Σ r·(1, u)·(1, u)ᵀ
        shares = moments[:, 0, 0].clip(0)
        received = shares[:, None, None] > 1e-12
        moments = np.divide(moments, moments[:, :1, :1], np.zeros(own.shape), where=received)
        centres = moments[:, 1:, 0]
        return cls(
            shares, centres, moments[:, 1:, 1:] - centres[:, None] * centres[..., None], stray
        )


def hellinger(a: ModeFit, b: ModeFit) -> float:
    """H = √(1 − Σ_k √(a_k·b_k)·overlap_k), with Bhattacharyya's overlap of two Gaussians."""
    blur = _BLUR * np.eye(a.centres.shape[1])
    first, second = a.covariances + blur, b.covariances + blur
    middle, shift = (first + second) / 2, (a.centres - b.centres)[..., None]
    apart = (shift * np.linalg.solve(middle, shift)).sum((1, 2))
    log_first, log_second, log_middle = np.linalg.slogdet(np.array([first, second, middle]))[1]
    overlaps = np.exp((log_first + log_second) / 4 - log_middle / 2 - apart / 8)
    common = np.sqrt(a.shares * b.shares) @ overlaps + math.sqrt(a.stray * b.stray)
    total = (a.shares.sum() + a.stray + b.shares.sum() + b.stray) / 2  # 1, but for rounding
    return math.sqrt(abs(1 - common / total))
