"""How far samples, or a density, are from the truth: the mixture, or the held-out points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np
from scipy.special import ndtr

from diffusion_core.data.dataset import Dataset
from diffusion_core.metrics.frechet import Moments, frechet
from diffusion_core.metrics.mismatch import ModeFit, hellinger
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.sampling.density import Density

_SLICES = 16
_PRINCIPAL = 32  # directions along which the Fréchet distance compares whole covariances
_FINE = 2**17  # quantiles that stand for a density
_SHARES = (np.arange(8192) + 0.5) / 8192


def histogram(x: Array, edges: Sequence[Array]) -> Array:
    """The share of the points x in each cell of an even grid."""
    index = np.zeros(len(x), np.intp)
    for column, ticks in zip(x.T, edges, strict=True):
        cell = (column - float(ticks[0])) * float(1 / (ticks[1] - ticks[0])) + 1
        index = index * (len(ticks) + 1) + cell.clip(0, len(ticks)).astype(np.intp)
    shape = [len(ticks) + 1 for ticks in edges]
    counts = np.bincount(index, minlength=math.prod(shape)).reshape(shape)
    return counts[(slice(1, -1),) * len(edges)] / len(x)


def mode_masses(mixture: Mixture, x: Array) -> Array:
    """Each mode's share of the points. Where modes overlap, a point counts in part for each."""
    return np.bincount(mixture.modes, mixture.shares(x))


@dataclass(frozen=True, eq=False)
class Reference:
    directions: Array  # (slices, d); above 2D, the truth's principal ones come first
    cdfs: list[tuple[Array, Array]]  # along each direction: (shares, the values at them)
    modes: Array


@cached
def reference(dataset: Dataset) -> Reference:
    truth, held_out, directions = dataset.truth, dataset.held_out, _slices(dataset)
    if held_out is None:
        cdfs = [_cdf_table(truth.projected(direction)) for direction in directions]
        return Reference(directions, cdfs, np.bincount(truth.modes, truth.weights))
    steps = np.repeat(np.arange(len(held_out) + 1) / len(held_out), 2)[1:-1]  # a staircase
    cdfs = [(steps, np.repeat(np.sort(along), 2)) for along in directions @ held_out.T]
    return Reference(directions, cdfs, mode_masses(truth, held_out))


def _slices(dataset: Dataset) -> Array:
    """Principal directions see the modes; random ones give every axis a part."""
    if dataset.dim == 1:
        return np.eye(1)
    if dataset.dim == 2:
        angles = np.arange(_SLICES) * math.pi / _SLICES
        return np.column_stack([np.cos(angles), np.sin(angles)])
    random = generator(Stream.REFERENCE).standard_normal((_SLICES, dataset.dim))
    random /= np.linalg.norm(random, axis=1, keepdims=True)
    return np.concatenate([principal_directions(dataset)[:_SLICES], random])


@cached
def principal_directions(dataset: Dataset) -> Array:
    """(up to 32, d): those along which the truth varies most, widest first."""
    return dataset.truth.principal(_PRINCIPAL)


@cached
def _true_masses(dataset: Dataset) -> Array:
    if dataset.held_out is None:
        return dataset.truth.bin_masses(dataset.edges)
    return histogram(dataset.held_out, dataset.edges)


@cached
def _true_fit(dataset: Dataset) -> ModeFit:
    if dataset.held_out is None:
        return ModeFit.perfect(dataset.truth)
    return ModeFit.of(dataset.truth, dataset.held_out)


@cached
def _true_moments(dataset: Dataset) -> Moments:
    if dataset.held_out is None:
        return Moments.of_mixture(dataset.truth, principal_directions(dataset))
    return Moments.of_points(dataset.held_out, principal_directions(dataset))


def _cdf_table(mixture: Mixture) -> tuple[Array, Array]:
    """Nodes follow the components, so that narrow modes far apart are resolved."""
    count = len(mixture.weights)
    offsets = np.linspace(-6, 6, max(7, (8192 if count <= 8 else 1024) // count))
    values = np.sort(mixture.means + mixture.stds * offsets, axis=None)
    return mixture.cdf(values), values


@cached
def _true_quantiles(dataset: Dataset, count: int) -> Array:
    shares = (np.arange(count) + 0.5) / count
    return np.array([np.interp(shares, *cdf) for cdf in reference(dataset).cdfs], np.float32)


def _judged(distance: Callable[[Dataset, Any], float]) -> Callable[[Dataset, Any], float]:
    """Measured in the data's usual units, whichever the model works in."""

    @wraps(distance)
    def measure(dataset: Dataset, output: Array | Density) -> float:
        if not dataset.judge:
            return distance(dataset, output)
        if isinstance(output, Density):  # its cells would not stay even on another scale
            output = output.quantiles((np.arange(_FINE) + 0.5) / _FINE)[:, None]
        return distance(*dataset.judged(output))

    return measure


@_judged
def total_variation(dataset: Dataset, output: Array | Density) -> float:
    """Half the summed difference of the bins' masses; all outside the bins is one more bin."""
    if isinstance(output, Density):
        masses = output.bin_masses(dataset.edges[0])
    else:
        masses = histogram(output, dataset.edges)
    difference = masses - _true_masses(dataset)
    return float(np.abs(difference).sum() + abs(difference.sum())) / 2


@_judged
def wasserstein(dataset: Dataset, output: Array | Density) -> float:
    """The mean gap between quantiles, in the data's units. Above 1D, the mean over several
    directions, in working units, as the columns' own units may differ."""
    if isinstance(output, Density):
        quantiles = output.quantiles(_SHARES)[None]
    else:
        quantiles = np.sort(reference(dataset).directions.astype(np.float32) @ output.T)
        quantiles = np.repeat(quantiles, -(-2000 // len(output)), axis=1)  # a few make a staircase
    gap = np.abs(quantiles - _true_quantiles(dataset, quantiles.shape[1])).mean(dtype=float)
    return float(gap * (dataset.scale[0] if dataset.dim == 1 else 1))


@_judged
def mode_error(dataset: Dataset, samples: Array) -> float:
    """The share of the samples that would have to change mode."""
    gaps = mode_masses(dataset.truth, samples) - reference(dataset).modes
    return round(float(np.abs(gaps).sum()) / 2, 7)  # below that it is float32's rounding


@_judged
def mode_mismatch(dataset: Dataset, output: Array | Density) -> float:
    """How far each component's share, centre and width are from the truth's, from 0 to 1."""
    if isinstance(output, Density):
        fit = ModeFit.of(dataset.truth, output.positions[:, None], output.weights)
    else:
        fit = ModeFit.of(dataset.truth, output)
    return hellinger(fit, _true_fit(dataset))


@_judged
def frechet_distance(dataset: Dataset, samples: Array) -> float:
    """Between Gaussians with the samples' and the truth's moments, in working units."""
    found = Moments.of_points(samples, principal_directions(dataset))
    return frechet(_true_moments(dataset), found)


Distances = dict[str, Callable[..., float]]

_BINNED: Distances = {"tv": total_variation, "w1": wasserstein, "mismatch": mode_mismatch}
_UNBINNED: Distances = {"w1": wasserstein, "frechet": frechet_distance}
DISTANCES = _BINNED | _UNBINNED


def distances_of(dataset: Dataset) -> Distances:
    """Those that have a meaning in the data's dimension."""
    return _BINNED if dataset.space.binned else _UNBINNED


def every_distance(dataset: Dataset, output: Array | Density) -> dict[str, float]:
    return {name: distance(dataset, output) for name, distance in distances_of(dataset).items()}


def sample_metrics(dataset: Dataset) -> Distances:
    """Those with a floor."""
    return distances_of(dataset) | {"mode_error": mode_error}


def chosen_distance(dataset: Dataset, name: str | None) -> str:
    """By default tv, or w1 above two dimensions."""
    known = distances_of(dataset)
    if name is not None and name not in known:
        raise ValueError(f"metric must be one of {', '.join(known)}, not {name!r}")
    return name or next(iter(known))


def leading_distance(dataset: Dataset) -> str:
    """The distance to show first: tv, unless its bins are too many to fill, as in 2D, or so wide
    that one of them can hide a mode."""
    dataset = dataset.judge or dataset
    if not dataset.space.binned:
        return "w1"
    if _true_fit(dataset).spike_share > 0.1:  # beside a spike, any width would be gross
        return "tv"
    bin_width = np.diff(dataset.edges[0]).max()
    return "tv" if dataset.dim == 1 and bin_width <= 2 * dataset.finest else "mismatch"


def distances_in_order(dataset: Dataset) -> list[str]:
    return list(dict.fromkeys([leading_distance(dataset), *distances_of(dataset)]))


def kl_divergence(truth: Mixture, output: Density) -> float:
    """KL[truth ‖ output], over the output's own cells."""
    edges, weights = output.cells()
    standard = (np.concatenate([[-np.inf], edges[1:-1], [np.inf]]) - truth.means) / truth.stds
    masses = truth.weights @ np.diff(ndtr(standard))
    ratio = np.maximum(masses, 1e-300) / np.maximum(weights, 1e-16)
    return max(0.0, float(masses @ np.log(ratio)))


@cached
def floors(dataset: Dataset, count: int) -> dict[str, float]:
    """What `count` perfect samples score, averaged over a few draws. For points, perfect samples
    are training points, so this includes the held-out set's own noise."""
    if dataset.judge:
        return floors(dataset.judge, count)
    rng = generator(Stream.REFERENCE)
    measures, scores = sample_metrics(dataset), []
    draws = 400_000 // dataset.dim**3 if dataset.space.binned else 1_100_000 // dataset.dim
    for _ in range(int(np.clip(draws // count, 1, 8))):
        if dataset.pool is None:
            x = dataset.truth.sample(count, rng).astype(np.float32)
        else:
            x = dataset.pool[rng.integers(len(dataset.pool), size=count)]
        scores.append([measure(dataset, x) for measure in measures.values()])
    return dict(zip(measures, np.mean(scores, axis=0).tolist(), strict=True))
