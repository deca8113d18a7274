"""The truth as a user asks for it: in the data's own units."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from diffusion_core.data.dataset import Dataset
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array, as_array
from diffusion_core.numerics.lazy import cached_property
from diffusion_core.numerics.streams import Stream, generator


def checked_rows(
    values: ArrayLike, dim: int, name: str, picture: tuple[int, int] | None = None
) -> Array:
    """An array or a tensor as (n, dim) finite numbers. Pictures may keep their own shape."""
    try:
        x = as_array(values).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers, in rows of equal length") from None
    if not x.size or (x.shape[1:] not in ((dim,), picture) and (x.ndim, dim) != (1, 1)):
        wanted = "(n,) or (n, 1)" if dim == 1 else f"(n, {dim})"
        raise ValueError(f"{name} must be shaped {wanted}, as the data is, not {x.shape}")
    x = x.reshape(len(x), dim)
    if len(bad := np.flatnonzero(~np.isfinite(x).all(1))):
        raise ValueError(f"{name} must be finite, but {len(bad):,} are not, from row {bad[0] + 1}")
    return x


class Truth:
    """The data's law, and that of y = x + σε. For points it is their estimate."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def __repr__(self) -> str:
        what = "Estimate" if self._dataset.estimated else "Truth"
        return f"{what}: {len(self._dataset.truth.weights)} Gaussians in {self._dataset.dim}D"

    def sample(self, n: int, seed: int = 0) -> Array:
        """(n, d)."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise ValueError(f"n must be a whole number of samples, not {n!r:.60}")
        rng = generator(Stream.TRUTH, seed)
        return self._dataset.to_units(self._dataset.truth.sample(n, rng))

    def denoise(self, y: ArrayLike, sigma: float) -> Array:
        """E[x | y], shaped like y."""
        return self._mixture.denoise(self._rows(y), _level(sigma)).reshape(np.shape(y))

    def score(self, y: ArrayLike, sigma: float) -> Array:
        """∇ log q_σ(y), shaped like y."""
        return self._mixture.noised(1, _level(sigma)).score(self._rows(y)).reshape(np.shape(y))

    def log_density(self, y: ArrayLike, sigma: float = 0) -> Array:
        """(n,): log q_σ(y)."""
        if _level(sigma):
            return self._mixture.noised(1, _level(sigma)).log_density(self._rows(y))
        with np.errstate(invalid="ignore", divide="ignore"):  # a log scale has no mass below 0
            z = self._dataset.from_units(self._rows(y))
            found = self._dataset.truth.log_density(z) - self._dataset.units.log_jacobian(z)
        return np.where(np.isnan(found), -np.inf, found)

    def _rows(self, y: ArrayLike) -> Array:
        return checked_rows(y, self._dataset.dim, "y")

    @cached_property
    def _mixture(self) -> Mixture:
        data = self._dataset
        if any(data.units.logs) or data.units.slope:
            raise ValueError(
                "These points are estimated on a log-like or decorrelated scale, where noise in "
                'their own units has no closed form. Set data.scales to ["linear"] and '
                "data.decorrelate to false."
            )
        means = data.centre + data.scale * data.truth.means
        if data.truth.axes is None or not np.ptp(data.scale):
            stds = data.scale[: data.truth.stds.shape[1]] * data.truth.stds
            return replace(data.truth, means=means, stds=stds, rest=data.scale[0] * data.truth.rest)
        covariances = data.scale[:, None] * data.truth.covariance_times(np.diag(data.scale))
        return replace(data.truth, means=means).with_covariances(covariances)


def _level(sigma: float) -> float:
    values = np.unique(as_array(sigma))
    if len(values) != 1 or not 0 <= values[0] < np.inf:
        raise ValueError(f"sigma must be one number, 0 or more, not {sigma!r:.60}")
    return float(values[0])
