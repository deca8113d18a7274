"""What a network would sample at each stage of its training."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from diffusion_core.data.dataset import Dataset
from diffusion_core.models import Training, trained_network
from diffusion_core.models.base import SmoothModel
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.progress import Progress, report
from diffusion_core.samplers.multistep import dpmpp_2m
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.samplers.steps import Denoiser, History
from diffusion_core.schedules import CLEAN, Level, karras_sigmas

PREVIEW_STEPS = 16
_SAMPLES, _SAMPLE_VALUES = 800, 16_384  # in all, and their coordinates


def preview(dataset: Dataset, denoise: Callable[[Array, float], Array]) -> Array:
    """A few quick samples by DPM-Solver++(2M). The start is always the same, so that they move
    only as the denoiser changes. In 1D it is even in its quantiles, for a smooth histogram."""
    if dataset.dim == 1:
        noise = ndtri((np.arange(_SAMPLES)[:, None] + 0.5) / _SAMPLES)
    else:
        count = min(_SAMPLES, max(_SAMPLE_VALUES // dataset.dim, 64))
        noise = generator(Stream.REFERENCE).standard_normal((count, dataset.dim))
    spread = math.sqrt(np.mean(dataset.truth.variance))
    widest = spread if dataset.dim <= 2 else dataset.extent
    sigmas = karras_sigmas(8 * widest, dataset.finest / 3, PREVIEW_STEPS)
    levels = [Level(0, 1, sigma, math.log(sigma)) for sigma in sorted(sigmas.tolist())[::-1]]
    model = Denoiser(SmoothModel(denoise, dataset.box, dataset.finest))
    z = dataset.truth.mean + math.hypot(levels[0].sigma, spread) * noise
    history: History = ()
    with single_threaded(), np.errstate(over="ignore", invalid="ignore"):
        for level, to in pairwise([*levels, CLEAN]):
            z, history = dpmpp_2m(model, level, to, SamplerSettings()).advance(z, history)
    return np.nan_to_num(z, nan=1e6).clip(-1e6, 1e6)  # a ruined network's are off any chart


@cached
def previews(training: Training) -> tuple[list[int], Array]:
    """The iterations that were kept, and the (stages, n, d) samples after each."""
    network = trained_network(training)
    clouds: list[Array] = []
    for iteration in network.stages:
        report(Progress("Replaying the training", len(clouds) / len(network.stages)))
        clouds.append(preview(training.dataset, network.after(iteration).denoise))
    return list(network.stages), np.array(clouds)
