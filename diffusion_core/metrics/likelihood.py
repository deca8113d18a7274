"""The density of a model's continuous ODE, by the change of variables (Chen et al., 2018):

ln p(x) = ln p_start(z at the noisiest level) + ∫ ∇·v du, along the path that leaves x.
"""

import math
from dataclasses import dataclass

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.metrics.quadrature import quadrature
from diffusion_core.mixture import Mixture
from diffusion_core.models import make_model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.sampling import ode
from diffusion_core.sampling.model_trial import why_not_pointwise
from diffusion_core.schedules import CLEAN

_NODES = 600
_STEPS_PER_FOLD = 10  # for each factor of e between the finest mode and the whole data
_SPAN = 0.005  # of the differences in ∇·v, as a share of the finest noisy mode's width
_MOST_EFFORT = 100  # about 16 times the default network's weights


def why_no_likelihood(e: Experiment) -> str | None:
    if e.guidance_kind.keys:
        return "The ODE's likelihood is computed without guidance only."
    if e.dataset.dim > 2:
        return "The ODE's likelihood is computed in 1D and 2D only."
    if e.model_kind.rough:
        return (
            f"The {e.model.kind} model maps whole intervals to single points, so its ODE has no "
            "density."
        )
    if e.model_kind.effort(e.model) > _MOST_EFFORT:
        return "The ODE's likelihood would take too long with so large a network."
    if e.model_kind.own and not np.allclose(first_answers(e), _answers(e), 1e-6, 1e-7):
        return "The model gives different answers for the same point: it is random, or has changed."
    return why_not_pointwise(e)


def _answers(e: Experiment) -> Array:
    y = e.source.truth.sample(3, generator(Stream.REFERENCE))
    return make_model(e.training)(y, e.levels[len(e.levels) // 2 - 1].sigma)


first_answers = cached(_answers)  # by which to tell that a user's model has changed since


def log_likelihood(e: Experiment, x: Array) -> Array:
    """(n,): ln p at x, in working units. The ODE ends in the Gaussian that sampling starts from."""
    model, data, dim = make_model(e.training), e.source, e.source.dim
    nudges = np.concatenate([np.zeros((1, dim)), np.eye(dim), -np.eye(dim)])[:, None]

    def slope(state: Array, u: float) -> Array:
        """Each row holds z, then the integral so far."""
        span = _SPAN * math.hypot(u, (1 - u) * data.finest)
        around = state[:, :dim] + span * nudges
        v = ode.velocity(model, around.reshape(-1, dim), u).reshape(around.shape)
        divergence = np.einsum("ini->n", v[1 : dim + 1] - v[dim + 1 :]) / (2 * span)
        return np.column_stack([v[0], divergence])

    us = ode.times(e, math.ceil(_STEPS_PER_FOLD * (1 + math.log(data.radius / data.finest))) + 12)
    state = np.column_stack([(1 - us[0]) * x, np.full(len(x), dim * math.log1p(-us[0]))])
    with single_threaded():
        end = ode.solve(ode.runge_kutta, slope, state, us)[-1]
    top = e.noise_schedule.levels[-1]
    start = Mixture.of(1, np.zeros((1, dim)), us[-1] * e.noise_schedule.start_std(top) / top.noise)
    return start.log_density(end[:, :dim]) + end[:, dim]


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """At points that stand for the data, in working units."""

    points: Array  # (n, d)
    weights: Array  # (n,)
    true: Array  # (n,): ln q
    model: Array  # (n,): ln p

    @property
    def kl(self) -> float:
        return max(float(self.weights @ (self.true - self.model)), 0.0)


def likelihoods(e: Experiment) -> Likelihoods:
    def compute() -> Likelihoods:
        truth = e.source.truth
        nodes = quadrature(truth, _NODES)
        x, weights = nodes.at(CLEAN)[0], nodes.weights
        if len(x) > 2 * _NODES:  # too many components for each to have nodes of its own
            x = truth.sample(2 * _NODES, generator(Stream.REFERENCE))
            weights = np.full(len(x), 1 / len(x))
        return Likelihoods(x, weights, truth.log_density(x), log_likelihood(e, x))

    return e.cache.get((likelihoods, e.training.key, e.noise_schedule.key), compute)
