"""Low-rank Gaussians over a shared covariance that is narrower in some directions.

That is what a linear observation leaves of a low-rank mixture. No component holds a (d, d) matrix.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Shared:
    """A covariance with the variances `along` its directions, and `across` in all others."""

    directions: Array  # (m, d), with orthonormal rows
    along: Array  # (m,)
    across: float

    def times(self, x: Array, power: float = 1) -> Array:
        """x·covariance^power, for (…, d) rows."""
        rows, even = x.reshape(-1, x.shape[-1]), self.across**power
        excess = (rows @ self.directions.T * (self.along**power - even)) @ self.directions
        return even * x + excess.reshape(x.shape)

    def changed(self, change: Callable[[Array], Array]) -> "Shared":
        return Shared(self.directions, change(self.along), float(change(np.array(self.across))))

    @property
    def diagonal(self) -> Array:
        return self.across + (self.along - self.across) @ self.directions**2

    @property
    def log_determinant(self) -> float:
        others = self.directions.shape[1] - len(self.along)
        return float(np.log(self.along).sum() + others * np.log(self.across))


@dataclass(frozen=True, eq=False, kw_only=True)
class Uneven(Mixture):
    """Σ_k = axesᵀ·stds²·axes + shared. The shared covariance stands in for `rest`, which is 0."""

    shared: Shared

    @cached_property
    def widths(self) -> Array:
        return np.sqrt((self._factors**2).sum(1) + self.shared.diagonal)

    @property
    def finest(self) -> float:
        return float(self.shared.along.min() ** 0.5)

    def covariance_times(self, matrix: Array) -> Array:
        return super().covariance_times(matrix) + self.shared.times(matrix.T).T

    def total_covariance_times(self, matrix: Array) -> Array:
        return super().total_covariance_times(matrix) + self.shared.times(matrix.T).T

    def noised(self, signal: float, noise: float) -> "Uneven":
        shared = self.shared.changed(lambda variance: signal**2 * variance + noise**2)
        return replace(self, means=signal * self.means, stds=signal * self.stds, shared=shared)

    def part(self, kept: Array) -> "Uneven":
        return Uneven(**vars(super().part(kept)), shared=self.shared)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        x = super().sample(count, rng)
        return x + self.shared.times(rng.standard_normal(x.shape), 0.5)

    def denoise(self, y: Array, sigma: float) -> Array:
        x = y + sigma**2 * self.noised(1, sigma).score(y)
        return x.astype(np.result_type(y, np.float32))

    def score(self, x: Array) -> Array:
        return self._whiten(self._whitened.score(self._whiten(x)))

    def _joint(self, y: Array, sigma: float = 0) -> Iterator[tuple[slice, Array, Array]]:
        law = self.noised(1, sigma) if sigma else self
        for rows, joint, peak in law._whitened._joint(law._whiten(y)):
            yield rows, joint, peak - law.shared.log_determinant / 2

    @property
    def _factors(self) -> Array:
        assert self.axes is not None
        return self.stds[..., None] * self.axes

    def _whiten(self, x: Array) -> Array:
        return self.shared.times(np.asarray(x, float), -0.5)

    @cached_property
    def _whitened(self) -> Mixture:
        """In units in which the shared covariance is I, it is a plain low-rank mixture."""
        stds, axes = principal_axes(self._whiten(self._factors))
        means = self._whiten(self.means)
        return Mixture(self.weights, means, np.hypot(stds, 1), self.modes, None, axes, 1.0)


def principal_axes(factors: Array) -> tuple[Array, Array]:
    """The (K, r) stds and (K, r, d) axes of the covariances factorsᵀ·factors."""
    axes, stds, _ = np.linalg.svd(factors.mT, full_matrices=False)
    return stds, axes.mT
