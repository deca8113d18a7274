"""Flow matching: straight paths from noise ε at u = 1 to data x at u = 0, and their mean flow."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from diffusion_core.data.truth import checked_rows
from diffusion_core.metrics.quadrature import quadrature
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array, as_array
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.schedules import Level

Denoise = Callable[[Array, float], Array]  # D(y, σ) ≈ E[x | y], for y = x + σε
Velocity = Callable[[Array, float], Array]  # v(z, u)

_LEAST_SIGNAL = 1e-4  # σ = u/(1 − u) has no value at u = 1, so a denoiser is asked just short of it


def conditional_path(x: Array, noise: Array, u: float | Array) -> Array:
    """z = (1 − u)·x + u·ε."""
    return (1 - u) * x + u * noise


def conditional_velocity(x: Array, noise: Array) -> Array:
    """dz/du = ε − x, the same all along the path."""
    return noise - x


def marginal_velocity(denoise: Denoise, z: Array, u: float) -> Array:
    """v(z, u) = E[ε − x | z] = (z − D)/u: the mean velocity of the paths that pass through z."""
    if not 0 <= u <= 1:
        raise ValueError(f"u must be from 0 to 1, not {u}")
    if u == 0:  # x is z, which says nothing of ε
        return -z
    signal = max(1 - u, _LEAST_SIGNAL)
    return (z - denoise(z / signal, u / signal)) / u


def flow_matching_loss(velocity: Velocity, x0: ArrayLike, u: ArrayLike, *, seed: int = 0) -> float:
    """E (v(z, u) − (ε − x))² over points, coordinates and the times `u`.

    `velocity` is called once for each time, with z as (n, d) and u as a number.
    """
    times, shape = np.ravel(u).astype(float), np.shape(x0)
    if not (times.size and ((times >= 0) & (times <= 1)).all()):
        raise ValueError("u must be one or more times from 0 to 1")
    x = checked_rows(x0, shape[1] if len(shape) > 1 else 1, "x0")
    rng, losses = generator(Stream.TRAINING, seed), []
    for time in times.tolist():
        noise = rng.standard_normal(x.shape)
        guess = as_array(velocity(conditional_path(x, noise, time), time))
        guess = checked_rows(guess, x.shape[1], "The velocity")
        if len(guess) != len(x):
            raise ValueError(f"The velocity must have a row for each point, not {len(guess):,}")
        losses.append(np.mean((guess - conditional_velocity(x, noise)) ** 2))
    return float(np.mean(losses))


def loss_floor(truth: Mixture, u: float) -> float:
    """The least loss at u that any model can have: Var[ε − x | z] = Var[x | z]/u², on average.

    It is not 0, because paths that cross at z ask for different velocities there.
    """
    if not 0 <= u <= 1:
        raise ValueError(f"u must be from 0 to 1, not {u}")
    if u == 0:
        return 1.0  # the variance of ε
    nodes = quadrature(truth, 2048)
    z, x, spread = nodes.at(level_at(u))  # the mean and variance of x, given z and the component
    between = (marginal_velocity(truth.denoise, z, u) - (z - x) / u) ** 2
    return float(nodes.weights @ (between.sum(1) + spread / u**2)) / truth.dim


def level_at(u: float) -> Level:
    """The flow's time u > 0 as an amount of noise, on no schedule."""
    return Level(u, 1 - u, u, math.log(u / max(1 - u, _LEAST_SIGNAL)))
