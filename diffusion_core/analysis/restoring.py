"""What an observed picture may have been: exact draws, and the odds of each class."""

import numpy as np

from diffusion_core.data.dataset import Dataset
from diffusion_core.experiment import Experiment
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.sampling.runs import particles

_FLOOR_DRAWS = 8


def exact_draws(posterior: Dataset, count: int) -> Array:
    return posterior.truth.sample(count, generator(Stream.REFERENCE))


def true_odds(e: Experiment) -> Array:
    """Pr(class | observation), in the order of the source's classes."""
    return _members(e.source, e.dataset.truth) @ e.dataset.truth.weights


@cached
def sample_odds(e: Experiment) -> Array:
    return _class_shares(e.source, particles(e).final)


def odds_error(e: Experiment) -> float:
    """The share of the samples that would have to change class."""
    return float(abs(sample_odds(e) - true_odds(e)).sum() / 2)


@cached
def odds_floor(e: Experiment) -> float:
    """`odds_error` for as many exact draws, averaged over a few sets of them."""
    sets = np.split(exact_draws(e.dataset, _FLOOR_DRAWS * e.sampler.n_samples), _FLOOR_DRAWS)
    shares = np.array([_class_shares(e.source, x) for x in sets])
    return float(abs(shares - true_odds(e)).sum(1).mean() / 2)


def _class_shares(source: Dataset, x: Array) -> Array:
    """The mean of Pr(class | x), under all the data: a sample may be of a class ruled out."""
    return _members(source, source.truth) @ source.truth.shares(x)


def _members(source: Dataset, law: Mixture) -> Array:
    """(classes, K): whether each component belongs to each class."""
    return np.array([law.labels == label for label in source.classes])
