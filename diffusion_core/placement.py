"""Which noise levels a sampler visits."""

import numpy as np

from diffusion_core.dataset import Dataset
from diffusion_core.schedules import CLEAN, Level, Schedule, distinct_logs, karras_sigmas
from diffusion_core.settings import SamplerSettings

_FAR_END = 10  # data radii: beyond this, steps are wasted and second-order samplers overshoot


def visited_levels(schedule: Schedule, sampler: SamplerSettings, dataset: Dataset) -> list[Level]:
    """From the most noise to the clean data."""
    steps = sampler.steps or schedule.T
    if sampler.placement == "even":  # "trailing" in diffusers
        times = np.round(schedule.T - np.arange(steps) * (schedule.T / steps)).astype(int)
        return [*(schedule.levels[t] for t in times), CLEAN]
    smallest, largest = schedule.levels[1].sigma, schedule.levels[-1].sigma
    if schedule.process != "score":  # there the user has set σ_max
        largest = max(smallest, min(largest, _FAR_END * max(dataset.radius, 1)))
    sigmas = {
        "log_snr": np.geomspace(largest, smallest, steps),
        "karras": karras_sigmas(largest, smallest, steps),
        "list": np.array(sampler.levels),
    }[sampler.placement]
    return [*schedule.at(distinct_logs(sigmas)[::-1]), CLEAN]
