"""Which noise levels a sampler visits."""

import math

import numpy as np

from diffusion_core.data.dataset import Dataset
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.schedules import CLEAN, MIN_SIGMA, Level, Schedule, distinct_logs, karras_sigmas


def visited_levels(schedule: Schedule, sampler: SamplerSettings, dataset: Dataset) -> list[Level]:
    """From the most noise to the clean data."""
    steps = sampler.steps or schedule.T
    if sampler.placement == "even":  # "trailing" in diffusers
        times = np.round(schedule.T - np.arange(steps) * (schedule.T / steps)).astype(int)
        return [*(schedule.levels[t] for t in times), CLEAN]
    first, last = placement_ends(schedule, sampler, dataset)
    sigmas = {
        "log_snr": np.geomspace(first, last, steps),
        "karras": karras_sigmas(first, last, steps),
        "list": np.array(sampler.levels),
    }[sampler.placement]
    return [*schedule.at(distinct_logs(sigmas)[::-1]), CLEAN]


def placement_ends(
    schedule: Schedule, sampler: SamplerSettings, dataset: Dataset
) -> tuple[float, float]:
    """The first and last σ. Unless they are set, they widen with the steps.

    Starting at σ costs an error of about r/σ, and ending at σ one of about (σ/c)², for data of
    radius r and finest width c. Both then fall as 1/steps, and few steps are not spread thin.
    """
    first, last = schedule.levels[-1].sigma, schedule.levels[1].sigma
    if schedule.process != "score":  # there the user has set both
        reach = 2 * (sampler.steps or schedule.T)
        first = min(first, reach * max(dataset.extent, 1))
        last = max(dataset.finest / math.sqrt(reach), MIN_SIGMA)
    first = sampler.first_sigma or max(first, sampler.last_sigma or 0)
    return first, sampler.last_sigma or min(last, first)


def visits_every_step(schedule: Schedule, sampler: SamplerSettings) -> bool:
    """Whether this is the book's setting: all T steps of a β schedule."""
    every = sampler.placement == "even" and sampler.steps in (None, schedule.T)
    return every and schedule.process == "diffusion"
