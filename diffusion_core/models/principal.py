"""The network for many dimensions: an MLP that corrects the best linear denoiser.

It sees and corrects only the leading principal coordinates, so its cost hardly grows with the
dimension. A coordinate of variance λ is scaled as in Karras et al., 2022: the input is
y/√(λ + σ²), and D = λ/(λ + σ²)·y + σ·√(λ/(λ + σ²))·F.
"""

import math

import numpy as np

from diffusion_core.errors import SettingError
from diffusion_core.mixture import Mixture
from diffusion_core.models.gaussian import fit_gaussian
from diffusion_core.models.network import Network, dropped_labels, loss_weight
from diffusion_core.models.settings import ModelSettings
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import Stream, generator, normals

COORDINATES = 64
_LEVEL_RATES = np.array([0.5, 1.0, 2.0], np.float32)


class PrincipalNetwork(Network):
    # With many coordinates to go by, the hard choices are made at a higher noise.
    log_sigmas = (math.log(0.04), math.log(1.2), math.log(25))
    stage_bytes = 8_000_000

    def _prepare(
        self, points: Array, settings: ModelSettings, rng: np.random.Generator
    ) -> tuple[int, int]:
        self.linear = fit = fit_gaussian(points)
        if not len(fit.variances):
            raise SettingError("data.n_train", "is too small: a network needs points that differ")
        self.leading = fit.narrowed(COORDINATES)
        variances = self.leading.variances
        self.std = math.sqrt(variances.mean())
        self.variances = (variances / self.std**2).astype(np.float32)
        return len(variances) + 1 + 2 * len(_LEVEL_RATES), len(variances)

    def seen(self, points: Array) -> Array:
        return self.leading.coordinates(points) / self.std

    def features(self, y: Array, sigma: Array, labels: Array | int = -1) -> Array:
        """Coordinates of unit variance, Fourier features of log σ, and a 1 for the class."""
        least, commonest, most = self.log_sigmas
        level = np.broadcast_to(np.log(sigma).clip(least, most) - commonest, (len(y), 1))
        beat = level * _LEVEL_RATES
        label = np.arange(self.classes) == np.broadcast_to(labels, len(y))[:, None]
        parts = [y / np.sqrt(self.variances + sigma**2), level / 2, np.sin(beat), np.cos(beat)]
        return np.concatenate([*parts, label], axis=1, dtype=np.float32)

    def denoise(self, y: Array, sigma: float, label: int | None = None) -> Array:
        coordinates, count = self.linear.coordinates(y), len(self.variances)
        output = self._output(coordinates[:, :count] / self.std, sigma / self.std, label)
        coordinates *= self.linear.gains(sigma)
        coordinates[:, :count] += sigma * np.sqrt(self.leading.gains(sigma)) * output
        return self.linear.point(coordinates)

    def examples(
        self,
        points: Array,
        classes: Array | None,
        count: int,
        settings: ModelSettings,
        rng: np.random.Generator,
        noises: Array | None = None,
    ) -> tuple[Array, Array, Array]:
        rows = rng.integers(len(points), size=count)
        x, labels = points.take(rows, 0), dropped_labels(classes, rows, rng)
        sigma = np.exp(rng.triangular(*self.log_sigmas, (count, 1))).astype(np.float32)
        y = x + sigma * normals(rng, x.shape)
        gain = self.variances / (self.variances + sigma**2)
        scale = sigma * np.sqrt(gain)
        weight = loss_weight(sigma, settings) * scale**2
        return self.features(y, sigma, labels), (x - gain * y) / scale, weight


def principal_floor(truth: Mixture, points: Array, settings: ModelSettings) -> float:
    """The training loss of the truth's own denoiser of the same coordinates, by Monte Carlo."""
    leading = fit_gaussian(points).narrowed(COORDINATES)
    law, std = truth.onto(leading.axes), math.sqrt(leading.variances.mean())
    rng, levels = generator(Stream.REFERENCE), PrincipalNetwork.log_sigmas
    log_sigmas = np.linspace(levels[0], levels[-1], 26)[1:-1]
    errors = []
    for sigma in (std * np.exp(log_sigmas)).tolist():
        x = law.sample(200, rng)
        errors.append(np.mean((law.denoise(x + sigma * normals(rng, x.shape), sigma) - x) ** 2))
    losses = loss_weight(np.exp(log_sigmas), settings) * errors / std**2
    return float(np.average(losses, weights=np.interp(log_sigmas, levels, [0, 1, 0])))
