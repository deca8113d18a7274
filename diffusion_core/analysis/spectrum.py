"""Pictures as sums of cosine waves, from coarse to fine.

The transform is orthonormal, so noise of std σ puts the same variance σ² into every wave.
"""

import numpy as np
from scipy.fft import dctn, idctn

from diffusion_core.data.dataset import Dataset
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.mixture import Mixture
from diffusion_core.models import make_model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator

Shape = tuple[int, int]
BANDS = ("coarse", "fine")
_TRIALS = 256


def shape_of(dataset: Dataset) -> Shape:
    if dataset.shape is None:
        raise SettingError("data.kind", "must be pictures to have a spectrum")
    return dataset.shape


def waves(x: Array, shape: Shape) -> Array:
    """(..., h·w) pixels as the amplitudes of as many waves."""
    return np.reshape(dctn(x.reshape(-1, *shape), axes=(1, 2), norm="ortho"), x.shape)


def pixels(amplitudes: Array, shape: Shape) -> Array:
    """The inverse of `waves`."""
    grids = idctn(amplitudes.reshape(-1, *shape), axes=(1, 2), norm="ortho")
    return np.reshape(grids, amplitudes.shape)


def frequencies(shape: Shape) -> Array:
    """(h·w,): each wave's cycles along the picture's longer side, to the nearest half."""
    down, across = (np.arange(size) / size for size in shape)
    return np.rint(max(shape) * np.hypot(down[:, None], across)).ravel() / 2


def wave_variances(truth: Mixture, shape: Shape) -> Array:
    """(h·w,): the diagonal of W·Cov[x]·Wᵀ, where the rows of W are the waves."""
    basis = pixels(np.eye(truth.dim), shape).T
    return (basis * truth.total_covariance_times(basis)).sum(0)


@cached
def spectrum(dataset: Dataset) -> tuple[Array, Array]:
    """Each frequency, and the mean variance of the data's waves that have it."""
    shape = shape_of(dataset)
    cycles, ring = np.unique(frequencies(shape), return_inverse=True)
    return cycles, np.bincount(ring, wave_variances(dataset.truth, shape)) / np.bincount(ring)


def above_noise(dataset: Dataset, x: Array, sigma: float) -> Array:
    """The pictures x, with each frequency whose variance is under σ² taken from the mean."""
    shape, mean = shape_of(dataset), dataset.truth.mean
    kept = np.interp(frequencies(shape), *spectrum(dataset)) > sigma**2
    return mean + pixels(kept * waves(x - mean, shape), shape)


def in_band(shape: Shape, band: str) -> Array:
    """A mask of waves: coarse ones are 8 pixels long or more, and fine ones under 4."""
    per_pixel = frequencies(shape) / max(shape)
    return per_pixel <= 1 / 8 if band == "coarse" else per_pixel > 1 / 4


def drowning_sigma(dataset: Dataset, band: str) -> float:
    """The noise level whose variance is the mean of the band's waves."""
    shape = shape_of(dataset)
    variances = np.interp(frequencies(shape), *spectrum(dataset))
    return float(np.sqrt(variances[in_band(shape, band)].mean()))


@cached
def recovered(e: Experiment, sigma: float) -> dict[str, float]:
    """In each band, the share of the variance that the model's guess from x + σε explains."""
    shape, truth, rng = shape_of(e.source), e.source.truth, generator(Stream.REFERENCE)
    x = truth.sample(_TRIALS, rng)
    guess = make_model(e.training)(x + sigma * rng.standard_normal(x.shape), sigma)
    missed, total = ((waves(x - other, shape) ** 2).sum(0) for other in (guess, truth.mean))
    masks = {band: in_band(shape, band) for band in BANDS}
    return {band: float(1 - missed[m].sum() / total[m].sum()) for band, m in masks.items()}
