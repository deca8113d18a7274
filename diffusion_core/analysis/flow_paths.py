"""A flow's conditional paths and marginal ones, and how a model's velocity differs from it."""

import numpy as np
from scipy.integrate import solve_ivp

from diffusion_core import flow
from diffusion_core.data.dataset import Dataset
from diffusion_core.metrics.quadrature import quadrature
from diffusion_core.mixture import Mixture
from diffusion_core.models import Training, make_model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.progress import part_of

PATH_TIMES = np.linspace(1, 0, 51)
FIELD_TIMES = np.linspace(0.975, 0.025, 20).round(3)  # the middles of equal parts of [0, 1]


@cached
def both_paths(dataset: Dataset, seed: int, count: int) -> tuple[Array, Array]:
    """(PATH_TIMES, count, d), twice: from the same noise, straight to independent data points,
    and along the exact marginal velocity."""
    truth, rng = dataset.truth, generator(Stream.REFERENCE, seed)
    noise, x = rng.standard_normal((count, truth.dim)), truth.sample(count, rng)

    def velocity(u: float, z: Array) -> Array:
        u = min(max(u, 0), 1)  # the solver's rounding may overshoot
        return flow.marginal_velocity(truth.denoise, z.reshape(x.shape), u).ravel()

    solved = solve_ivp(velocity, (1, 0), noise.ravel(), t_eval=PATH_TIMES, rtol=1e-6, atol=1e-7)
    straight = flow.conditional_path(x, noise, PATH_TIMES[:, None, None])
    return straight, solved.y.T.reshape(straight.shape)


def ends_through(truth: Mixture, z: Array, u: float, count: int, seed: int) -> Array:
    """(count, d) draws of x given z at 0 < u < 1: the ends of straight paths through that point."""
    y, sigma, eye = z / (1 - u), u / (1 - u), np.eye(truth.dim)
    ((_, shares),) = truth.noised(1, sigma).responsibilities(y[None])
    chosen = np.searchsorted(np.cumsum(shares[:-1, 0]), (np.arange(count) + 0.5) / count)
    means, covariances = truth.means[chosen], truth.covariance_times(eye)[chosen]
    gains = covariances @ np.linalg.inv(covariances + sigma**2 * eye)
    variances, axes = np.linalg.eigh(sigma**2 * gains)  # within the component
    draws = generator(Stream.REFERENCE, seed).standard_normal(means.shape)
    scatter = axes @ (np.sqrt(variances.clip(0)) * draws)[..., None]
    ends: Array = means + (gains @ (y - means)[..., None] + scatter)[..., 0]
    return ends


def velocities(training: Training, z: Array, u: float) -> tuple[Array, Array]:
    """The exact marginal velocity at the points z, and the model's."""
    exact = flow.marginal_velocity(training.dataset.truth.denoise, z, u)
    return exact, flow.marginal_velocity(make_model(training), z, u)


@cached
def losses(training: Training) -> tuple[Array, Array]:
    """The model's loss on unseen data at each of FIELD_TIMES, and its floor.

    The loss is the floor plus E (v̂ − v)², so quadrature gives both without sampling noise.
    """
    truth = training.dataset.truth
    nodes, excess = quadrature(truth, 1024), []
    for number, u in enumerate(FIELD_TIMES.tolist()):
        with part_of("Measuring the loss", number, len(FIELD_TIMES)):
            exact, learned = velocities(training, nodes.at(flow.level_at(u))[0], u)
            excess.append(nodes.weights @ ((learned - exact) ** 2).mean(1))
    floor = _floors(training.dataset)
    return floor + excess, floor


@cached
def _floors(dataset: Dataset) -> Array:
    return np.array([flow.loss_floor(dataset.truth, u) for u in FIELD_TIMES.tolist()])
