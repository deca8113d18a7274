"""What the figures draw and the lessons quote: an experiment's parts, beside the exact ones."""

import math
from collections.abc import Iterable

import numpy as np

from diffusion_core import ddpm
from diffusion_core.analysis.grids import curve, grid, thin
from diffusion_core.data.dataset import Dataset
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.losses import loss_floor
from diffusion_core.mixture import Mixture
from diffusion_core.models import exact_model
from diffusion_core.models.network import DROPOUT
from diffusion_core.models.principal import principal_floor
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.progress import part_of
from diffusion_core.samplers.chains import langevin_sizes
from diffusion_core.samplers.one_step import reverse_step
from diffusion_core.samplers.steps import Denoiser
from diffusion_core.sampling.runs import densities, particles, why_no_density
from diffusion_core.schedules import Level, Schedule
from diffusion_core.score import denoising_score_matching_loss

Point = tuple[float, ...]


def schedule_values(schedule: Schedule) -> tuple[Array, Array, Array]:
    """β_t, α_t and the log signal-to-noise ratio, for t = 1 … T."""
    levels = schedule.levels
    betas = np.array(list(map(ddpm.forward_step, levels[1:], levels)))[:, 1]
    return betas, np.array([level.signal**2 for level in levels[1:]]), -2 * schedule.log_sigmas


def mode_order(dataset: Dataset) -> list[int] | None:
    """The modes' indices from left to right, and downwards where they tie. None for points, and
    for a shape such as a curve, whose modes are only pieces of it."""
    truth = dataset.truth
    if dataset.estimated or len(set(truth.modes.tolist())) < len(truth.modes):
        return None
    means = truth.means.round(6)
    return [int(mode) for mode in truth.modes[np.lexsort([-means[:, -1], means[:, 0]])]]


def kernel(e: Experiment, t: int, x: Point) -> Mixture:
    """q(z_t | x)."""
    return Mixture.of(1, *ddpm.diffusion_kernel(np.array([x]), e.noise_schedule.levels[t]))


def forward_walks(e: Experiment, x: Point) -> tuple[list[Level], Array, Array]:
    """Up to 101 levels, and (levels, n, d) paths through them: 3 from x, and 1,500 of the data."""
    levels = [e.noise_schedule.levels[t] for t in thin(e.noise_schedule.T + 1, 101)]
    rng = generator(Stream.REFERENCE, e.seed)
    from_x = ddpm.forward_paths(np.tile(x, (3, 1)), levels, rng)
    return levels, from_x, ddpm.forward_paths(e.dataset.truth.sample(1500, rng), levels, rng)


def steps_back(e: Experiment, t: int, z: Point) -> tuple[Mixture, Mixture, Array]:
    """q(z_{t−1} | z_t), the model's Gaussian in its place, and a (2, d) box that holds both."""
    previous, level = e.noise_schedule.levels[t - 1 : t + 1]
    point = np.array([z])
    step = reverse_step(Denoiser(e.denoiser()), level, previous, e.sampler)
    model = Mixture.of(1, step.move(point), np.maximum(np.sqrt(step.variance_at(point)), 1e-3))
    true = ddpm.true_reverse_step(e.dataset.truth, point[0], level, previous)
    reach = 4 * np.sqrt(np.max([true.variance, model.variance])) + abs(true.mean - model.mean)
    return true, model, np.array([true.mean - reach, true.mean + reach])


def step_misfit(e: Experiment, t: int, z: Point) -> float:
    """The total variation between the true reverse step and the model's Gaussian."""
    true, model, box = steps_back(e, t, z)
    return float(abs(true.bin_masses(grid(box, 200)) - model.bin_masses(grid(box, 200))).sum()) / 2


def step_peaks(e: Experiment, t: int, z: Point) -> int:
    """The peaks of the true reverse step along the first axis, down to a twentieth of the top."""
    line = steps_back(e, t, z)[0].projected(np.eye(len(z))[0])
    height = curve(line, grid(line.box(4), 1000)[0])
    inner = height[1:-1]
    return int(((inner > height[:-2]) & (inner >= height[2:]) & (inner > height.max() / 20)).sum())


def mean_moves(e: Experiment, t: int, z: Array) -> list[Array]:
    """f_t[z] − z, of the exact model and of the experiment's."""
    previous, level = e.noise_schedule.levels[t - 1 : t + 1]
    law = ddpm.conditional_distribution(level, previous)
    models = exact_model(e.dataset), e.denoiser()
    return [law.mean(z, Denoiser(model)(z, level)) - z for model in models]


def training_moves(e: Experiment, t: int) -> tuple[Array, Array]:
    """z_t and z_{t−1} − z_t of 900 training pairs. A small training set is reused."""
    previous, level = e.noise_schedule.levels[t - 1 : t + 1]
    x = np.resize(e.training.points, (900, e.dataset.dim))
    noise = generator(Stream.REFERENCE, e.seed).standard_normal((2, *x.shape))
    noisy, before = ddpm.training_pairs(x, level, previous, list(noise))
    return noisy, before - noisy


def scores(e: Experiment, sigma: float, y: Array) -> tuple[Array, Array, Array]:
    """The exact score at y, the learned one, and the error σ·‖learned − exact‖."""
    exact = e.dataset.truth.noised(1, sigma).score(y)
    learned = e.denoiser().score(y, sigma)
    return exact, learned, sigma * np.linalg.norm(learned - exact, axis=1)


@cached
def level_losses(e: Experiment) -> tuple[Array, Array, Array]:
    """σ, and the σ²-weighted loss of the model and of the exact score, on unseen data."""
    sigmas = [float(f"{e.levels[i].sigma:.12g}") for i in thin(len(e.levels) - 1, 20)]
    count = 20_000 if e.dataset.dim == 1 else min(4000, 64_000 // e.dataset.dim)
    x = e.dataset.truth.sample(count, generator(Stream.REFERENCE, e.seed))
    models, losses = (e.denoiser(), exact_model(e.dataset)), []
    for number, sigma in enumerate(sigmas):
        with part_of("Measuring the loss", number, len(sigmas)):
            losses.append([denoising_score_matching_loss(m.score, x, [sigma]) for m in models])
    own, floor = np.array(losses).T
    return np.array(sigmas), own, floor


def lowest_level_share(e: Experiment, power: int) -> float:
    """The lowest level's share of the loss, when each level's is multiplied by σ^power."""
    sigmas, losses, _ = level_losses(e)
    return float(losses[-1] * sigmas[-1] ** power / (losses @ sigmas**power))


@cached
def training_floor(e: Experiment) -> float:
    """Of the exact model, told the class as often as the network is."""
    truth, points = e.source.truth, e.training.points
    floor = loss_floor if e.source.space.binned else principal_floor
    plain = floor(truth, points, e.model)
    if not e.training.labelled:
        return plain
    masks = [np.asarray(truth.labels) == label for label in e.source.classes]
    told = sum(truth.weights[m].sum() * floor(truth.part(m), points, e.model) for m in masks)
    return float(DROPOUT * plain + (1 - DROPOUT) * told)


def langevin_steps(e: Experiment) -> tuple[Array, Array]:
    """Each level's σ and step h. The plain chain stays on the lowest level."""
    sigmas = np.array([e.levels[-2].sigma if e.sampler.plain else v.sigma for v in e.levels[:-1]])
    return sigmas, sigmas**2 * langevin_sizes(e.levels, e.sampler, e.denoiser().finest)


def narrowest_width(e: Experiment) -> float:
    """The std, along the first axis, of the samples around the truth's narrowest component."""
    truth, x = e.dataset.truth, particles(e).final
    narrowest = truth.stds.min(1).argmin()
    near = (np.abs(x - truth.means[narrowest]) < 6 * truth.stds[narrowest]).all(1)
    return float(x[near, 0].std() * e.dataset.scale[0]) if near.any() else math.nan


def model_marginals(e: Experiment, frames: Iterable[int], edges: Array) -> Array:
    """(frames, bins): the sampler's 1D density, noise-free if it can be, else of its particles."""
    if why_no_density(e):
        return np.array([curve(cloud, edges) for cloud in particles(e).paths[list(frames)]])
    history = densities(e)
    return np.array([history[frame].bin_masses(edges) for frame in frames]) / np.diff(edges)
