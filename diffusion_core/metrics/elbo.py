"""The ELBO, and what it is held against: the entropy and the prior KL."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diffusion_core.data.dataset import Dataset
from diffusion_core.ddpm import conditional_distribution, diffusion_loss, forward_step, marginal
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.quadrature import quadrature
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.portable import portable
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.progress import Progress, report
from diffusion_core.samplers.one_step import reverse_step
from diffusion_core.samplers.steps import Denoiser
from diffusion_core.sampling.runs import start_gaussian
from diffusion_core.schedules import CLEAN


@cached
def entropy(dataset: Dataset) -> float:
    """In nats, for the data in its own units."""
    nodes = quadrature(dataset.truth, 16_384)
    x, _, _ = nodes.at(CLEAN)
    return float(_log_jacobian(dataset) - nodes.weights @ dataset.truth.log_density(x))


@cached
def _log_jacobian(dataset: Dataset) -> float:
    """E ln |det dx/dz|, which turns nats in working units into nats in the data's own."""
    nodes = quadrature(dataset.truth, 16_384)
    return float(nodes.weights @ dataset.units.log_jacobian(nodes.at(CLEAN)[0]))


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
    return _negative_elbo(e.unsampled(final_noise=True))


@cached
@portable
def _negative_elbo(e: Experiment) -> Elbo:
    dim = e.dataset.dim
    nodes = quadrature(e.dataset.truth, 1024)
    denoiser = Denoiser(e.denoiser())
    terms, losses = [], []
    with single_threaded():
        for previous, level in pairwise(e.levels[::-1]):
            z, x, spread = nodes.at(level)
            law = conditional_distribution(level, previous)
            variance = np.ravel(reverse_step(denoiser, level, previous, e.sampler).variance_at(z))
            if previous is CLEAN:
                beta = forward_step(level, previous)[1]
                variance = np.where(variance > 1e-6 * beta, variance, beta)
                rest = np.log(2 * math.pi * variance) / 2 + _log_jacobian(e.dataset) / dim
            else:
                rest = (law.variance / variance - 1 - np.log(law.variance / variance)) / 2
            squared_error = ((x - denoiser(z, level)) ** 2).sum(1) + spread
            loss = diffusion_loss(law, squared_error, variance)
            losses.append(nodes.weights @ loss)
            terms.append(nodes.weights @ (loss + dim * rest))
            report(Progress("Integrating the ELBO", len(terms) / len(e.levels)))
    return Elbo(np.array(terms), np.array(losses), prior_term(e))
