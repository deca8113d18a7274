"""Expectations under the forward process, by quadrature: the ELBO, the entropy, the prior KL."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from diffusion_core.arrays import Array, single_threaded
from diffusion_core.cache import cached
from diffusion_core.dataset import Dataset
from diffusion_core.ddpm import conditional_distribution, diffusion_loss, forward_step, marginal
from diffusion_core.driver import start_gaussian
from diffusion_core.experiment import Experiment
from diffusion_core.mixture import Mixture
from diffusion_core.models import make_model
from diffusion_core.progress import Progress, report
from diffusion_core.samplers import reverse_step
from diffusion_core.schedules import CLEAN, Level
from diffusion_core.steps import Denoiser


@dataclass(frozen=True, eq=False)
class Quadrature:
    """Nodes for an expectation over a mixture, which follow its components as noise widens them."""

    weights: Array  # (n,)
    means: Array  # (n, d): of each node's component
    stds: Array  # (n, d)
    offsets: Array  # (n, d): in its component's standard deviations

    def at(self, level: Level) -> tuple[Array, Array, Array]:
        """z, and the mean (n, d) and summed variance (n,) of x given z and the component."""
        variance = (level.signal * self.stds) ** 2 + level.noise**2
        shift = np.sqrt(variance) * self.offsets
        gain = self.stds**2 / variance
        x = self.means + level.signal * gain * shift
        return level.signal * self.means + shift, x, level.noise**2 * gain.sum(1)


def quadrature(mixture: Mixture, nodes: int) -> Quadrature:
    """An even grid for each component in 1D; a sunflower of equal-mass points in 2D."""
    count = len(mixture.weights)
    each = max(nodes // count, 32 if mixture.dim == 1 else 8) // 2 * 2
    if mixture.dim == 1:
        offsets = np.tile(np.linspace(-5.5, 5.5, each), (count, 1))[..., None]
        weights = np.exp(-(offsets[..., 0] ** 2) / 2)
    else:
        half = np.arange(count * each // 2).reshape(-1, count).T
        angle = half * math.pi * (3 - math.sqrt(5))
        radius = np.sqrt(-2 * np.log((half + 0.5) / half.size))
        offsets = radius[..., None] * np.stack([np.cos(angle), np.sin(angle)], axis=-1)
        offsets = np.concatenate([offsets, -offsets], axis=1)
        offsets /= np.sqrt(np.mean(offsets**2, axis=1, keepdims=True))  # exact second moments
        weights = np.ones((count, each))
    weights = weights / weights.sum(1, keepdims=True) * mixture.weights[:, None]
    means, stds = (np.repeat(values, each, axis=0) for values in (mixture.means, mixture.stds))
    return Quadrature(weights.ravel(), means, stds, offsets.reshape(-1, mixture.dim))


@cached
def entropy(dataset: Dataset) -> float:
    """In nats, for the data in its own units."""
    nodes = quadrature(dataset.truth, 16_384)
    x, _, _ = nodes.at(CLEAN)
    return float(np.log(dataset.scale).sum() - nodes.weights @ dataset.truth.log_density(x))


def prior_kl(e: Experiment) -> float:
    """KL[q(z_T) ‖ start]: the part of the prior term that harms the samples."""
    nodes = quadrature(e.dataset.truth, 2048)
    z, _, _ = nodes.at(e.levels[0])
    log_ratio = marginal(e.dataset.truth, e.levels[0]).log_density(z)
    gap = float(nodes.weights @ (log_ratio - start_gaussian(e).log_density(z)))
    return gap if gap > 1e-7 else 0.0  # below that, the quadrature's own error shows


def prior_term(e: Experiment) -> float:
    """E KL[q(z_T | x) ‖ start] = I(x; z_T) + prior_kl."""
    first = e.levels[0]
    start = e.noise_schedule.start_std(first) ** 2
    spread = first.noise**2 / start
    offset = (first.signal * e.dataset.radius) ** 2 / start
    return e.dataset.dim * (offset + spread - 1 - math.log(spread)) / 2


@dataclass(frozen=True, eq=False)
class Elbo:
    """−ELBO by term, in nats. Arrays run over the visited levels, from t = 1 upwards."""

    terms: Array  # the reconstruction term, then each step's KL
    losses: Array  # ‖m_t − f_t‖²/(2σ_t²): the part of each term that training can lower
    prior: float

    @property
    def reconstruction(self) -> float:
        return float(self.terms[0])

    @property
    def steps(self) -> float:
        return float(self.terms[1:].sum())

    @property
    def total(self) -> float:
        return self.reconstruction + self.steps + self.prior


def negative_elbo(e: Experiment) -> Elbo:
    """Of ancestral sampling on the visited levels. The decoder always has σ_1 > 0."""
    steady = replace(e.sampler, n_samples=1, seed=0, final_noise=True)  # none changes the bound
    return _negative_elbo(replace(e, sampler=steady))


@cached
def _negative_elbo(e: Experiment) -> Elbo:
    dim = e.dataset.dim
    nodes = quadrature(e.dataset.truth, 1024)
    denoiser = Denoiser(make_model(e))
    terms, losses = [], []
    with single_threaded():
        for previous, level in pairwise(e.levels[::-1]):
            z, x, spread = nodes.at(level)
            law = conditional_distribution(previous, level)
            variance = np.ravel(reverse_step(denoiser, level, previous, e.sampler).variance_at(z))
            if previous is CLEAN:
                beta = forward_step(previous, level)[1]
                variance = np.where(variance > 1e-6 * beta, variance, beta)
                rest = np.log(2 * math.pi * variance) / 2 + np.log(e.dataset.scale).mean()
            else:
                rest = (law.variance / variance - 1 - np.log(law.variance / variance)) / 2
            squared_error = ((x - denoiser(z, level)) ** 2).sum(1) + spread
            loss = diffusion_loss(law, squared_error, variance)
            losses.append(nodes.weights @ loss)
            terms.append(nodes.weights @ (loss + dim * rest))
            report(Progress("Integrating the ELBO", len(terms) / len(e.levels)))
    return Elbo(np.array(terms), np.array(losses), prior_term(e))
