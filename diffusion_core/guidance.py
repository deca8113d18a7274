"""Guidance: a model's estimate, bent towards a class or towards an observation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from diffusion_core.errors import SettingError
from diffusion_core.mixture import Mixture
from diffusion_core.models.base import Model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lattice import Field
from diffusion_core.numerics.lazy import cached_property
from diffusion_core.uneven import Shared, Uneven, principal_axes

_FAR = 10  # stds from every component, for each row, beyond which an observation is refused
_NEGLIGIBLE = 1e-9  # of the heaviest component's weight
_DPS_STEP = 2.0


class Guided(Model):
    """D = D_guide + scale·(D_class − D_guide) for σ in `sigmas`, and D_class outside them.

    The guide is the model without the class (Ho and Salimans, 2022), or a weaker one with it
    (Karras et al., 2024).
    """

    def __init__(self, given: Model, guide: Model, scale: float, sigmas: tuple[float, ...]) -> None:
        self.given, self.guide, self.scale, self.sigmas = given, guide, scale, sigmas
        self.finest = given.finest

    def slope_span(self, sigma: float) -> float:
        return self.given.slope_span(sigma)

    def at(self, sigma: float, queries: int) -> Field:
        inside = min(self.sigmas) <= sigma * (1 + 1e-9) and sigma <= max(self.sigmas) * (1 + 1e-9)
        scale = self.scale if inside else 1
        if scale in (0, 1):
            return (self.given if scale else self.guide).at(sigma, queries)
        given, guide = self.given.at(sigma, queries), self.guide.at(sigma, queries)
        return lambda y: scale * given(y) + (1 - scale) * guide(y)


def class_share(data: Mixture, label: str, x: Array) -> float:
    """The mean of Pr(class | x) over the points x."""
    return float(data.shares(x)[data.labels == label].sum())


def tilted_density(data: Mixture, label: str, scale: float, x: Array) -> Array:
    """p(x | class)^scale·p(x)^(1 − scale) over its peak: what guidance is said to sample."""
    given = data.part(np.asarray(data.labels) == label)
    log = scale * given.log_density(x) + (1 - scale) * data.log_density(x)
    return np.exp(log - log.max())


@dataclass(frozen=True, eq=False)
class Observation:
    """o = A·x + noise·ε."""

    matrix: Array  # A, (rows, d)
    value: Array  # o, (rows,)
    noise: float
    variance: float  # of the data, for each coordinate
    orthogonal: bool = False  # A's rows are, which spares its SVD

    def residual(self, x: Array) -> Array:
        return self.value - x @ self.matrix.T

    def weighted_residual(self, x: Array, sigma: float) -> tuple[Array, Array]:
        """C⁻¹·(o − A·x) and log N(o; A·x, C) up to a constant, where C = noise²·I + r²·AAᵀ.

        r² = σ²·v/(v + σ²) is what Gaussian data of variance v leaves unknown of x at σ.
        """
        left, singular, _ = self.svd
        unknown = sigma**2 * self.variance / (self.variance + sigma**2)
        residual = self.residual(x)
        gain = 1 / (self.noise**2 + unknown * singular**2) - 1 / self.noise**2
        weighted = residual / self.noise**2 + (residual @ left * gain) @ left.T
        return weighted, -np.vecdot(residual, weighted) / 2

    @cached_property
    def longest_row(self) -> float:
        return float(np.linalg.norm(self.matrix, axis=1).max())

    @cached_property
    def inverse(self) -> Array:
        """A⁺, without the directions that the noise drowns far more than the best one."""
        left, singular, right = self.svd
        clear = singular >= min(self.noise / math.sqrt(self.variance), singular.max() / 2)
        return right[clear].T / singular[clear] @ left[:, clear].T

    @cached_property
    def svd(self) -> tuple[Array, Array, Array]:
        if self.orthogonal:
            lengths = np.linalg.norm(self.matrix, axis=1)
            return np.eye(len(lengths)), lengths, self.matrix / lengths[:, None]
        return np.linalg.svd(self.matrix, full_matrices=False)


def posterior(data: Mixture, seen: Observation) -> Mixture:
    """Pr(x | o), a component at a time: with S = A·Σ·Aᵀ + noise²·I and K = Σ·Aᵀ·S⁻¹, its weight is
    w·N(o; A·μ, S), its mean μ + K·(o − A·μ) and its covariance Σ − K·A·Σ."""
    if data.axes is not None and 0 < data.rest <= data.stds.min():
        return _low_rank_posterior(data, data.axes, seen)
    cross = data.covariance_times(seen.matrix.T)
    spread = seen.matrix @ cross + seen.noise**2 * np.eye(len(seen.value))
    residual = seen.residual(data.means)[..., None]
    weighted = np.linalg.solve(spread, residual)
    weights = _weights(data, seen, (residual * weighted).sum((1, 2)), spread)
    kept = weights > _NEGLIGIBLE
    means = data.means + (cross @ weighted)[..., 0]
    found = replace(data, weights=weights, means=means).part(kept)
    known = cross[kept] @ np.linalg.solve(spread[kept], cross[kept].mT)
    return found.with_covariances(found.covariance_times(np.eye(data.dim)) - known)


def _low_rank_posterior(data: Mixture, axes: Array, seen: Observation) -> Mixture:
    """The same for x = μ + Wᵀ·u + rest·ε, with r × r matrices: first u given o, then x given both.

    Along A's singular directions, rest·ε and the noise add up to independent errors.
    """
    left, singular, right = seen.svd
    error = np.hypot(seen.noise, data.rest * singular)
    factors = np.sqrt(data.stds**2 - data.rest**2)[..., None] * axes  # W, (K, r, d)
    effect = np.tensordot(factors, right.T, 1) * singular / error  # of u on o, in errors
    whole = seen.residual(data.means)
    residual = whole @ left / error
    precision = np.eye(axes.shape[1]) + effect @ effect.mT
    u = np.linalg.solve(precision, effect @ residual[..., None])
    unexplained = residual - (u * effect).sum(1)
    outside = ((whole - whole @ left @ left.T) ** 2).sum(1) / seen.noise**2  # of A's range
    weights = _weights(data, seen, np.vecdot(residual, unexplained) + outside, precision)
    gain = (data.rest**2 * singular / error)[:, None] * right  # from an error to its rest·ε
    means = data.means + (u * factors).sum(1) + unexplained @ gain
    factors -= np.tensordot(effect, gain, 1)
    stds, axes = principal_axes(np.linalg.inv(np.linalg.cholesky(precision)) @ factors)
    shared = Shared(right, (data.rest * seen.noise / error) ** 2, data.rest**2)
    found = Uneven(weights, means, stds, data.modes, data.labels, axes, shared=shared)
    return found.part(weights > _NEGLIGIBLE)


def _weights(data: Mixture, seen: Observation, distances: Array, spread: Array) -> Array:
    """w·exp(−distance/2)/√det(spread), over the largest."""
    if distances.min() > _FAR**2 * len(seen.value):
        problem = f"lies {distances.min() ** 0.5:,.0f} standard deviations from all of the data"
        raise SettingError("guidance.value", f"{problem}. Move it closer, or raise the noise")
    log_weights = np.log(data.weights) - (distances + np.linalg.slogdet(spread)[1]) / 2
    return np.exp(log_weights - log_weights.max())


@dataclass(frozen=True, eq=False)
class Estimate:
    """A model's estimate x = D(y, σ), which a method corrects by σ²·∇ log p(o | y)."""

    y: Array
    sigma: float
    denoise: Field
    span: float  # over which the slope is measured

    @cached_property
    def x(self) -> Array:
        return self.denoise(self.y)

    def slope_times(self, v: Array) -> Array:
        """(∂D/∂y)ᵀ·v. The slope is Cov[x | y]/σ², and so symmetric: one more call gives it."""
        length = np.linalg.norm(v, axis=1, keepdims=True).clip(1e-30) / self.span
        return (self.denoise((self.y + v / length).astype(self.y.dtype)) - self.x) * length


def replaced(d: Estimate, seen: Observation) -> Array:
    """D + A⁺·(o − A·D). The observed part of y then follows the noised observation."""
    return d.x + seen.residual(d.x) @ seen.inverse.T


def dps(d: Estimate, seen: Observation) -> Array:
    """p(o | y) = N(A·D, noise²), with a step over the residual's norm (Chung et al., 2023).

    The step is in proportion to σ and the norm is a root mean square, so that it serves any number
    of levels and of rows. It is never longer than the Gaussian's own.
    """
    residual = seen.residual(d.x)
    norm = np.sqrt(np.mean(residual**2, axis=1, keepdims=True)) * seen.longest_row
    weighted = residual / np.maximum(seen.noise**2, d.sigma * norm / _DPS_STEP)
    return d.x + d.sigma**2 * d.slope_times(weighted @ seen.matrix)


def pigdm(d: Estimate, seen: Observation) -> Array:
    """p(o | y) = N(A·D, noise² + r²·AAᵀ) (Song et al., 2023).

    Rows that vary together, as pixels do, are counted as independent, so their step overshoots
    and can diverge. With several rows it is therefore no longer than the data is wide.
    """
    weighted, _ = seen.weighted_residual(d.x, d.sigma)
    step = d.sigma**2 * d.slope_times(weighted @ seen.matrix)
    if len(seen.value) > 1:
        width = 2 * math.sqrt(seen.variance * step.shape[1])
        step *= width / np.linalg.norm(step, axis=1, keepdims=True).clip(width)
    return d.x + step


Method = Callable[[Estimate, Observation], Array]


class Observed(Model):
    """A model whose estimates a method corrects."""

    def __init__(self, model: Model, seen: Observation, method: Method) -> None:
        self.model, self.seen, self.method, self.finest = model, seen, method, model.finest

    def slope_span(self, sigma: float) -> float:
        return self.model.slope_span(sigma)

    def at(self, sigma: float, queries: int) -> Field:
        denoise, span = self.model.at(sigma, queries), self.model.slope_span(sigma)
        return lambda y: self.method(Estimate(y, sigma, denoise, span), self.seen).astype(y.dtype)
