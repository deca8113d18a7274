"""Roughly how many seconds of one core an experiment takes. It depends on the settings alone."""

import math

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.sampling.runs import model_calls, rehearsal, why_no_density


def fitting_seconds(e: Experiment) -> float:
    return e.model_kind.fitting_work(e.training) * 5e-11 if e.dataset.dim > 2 else 0.0


def training_seconds(e: Experiment) -> float:
    work = e.model_kind.training_work
    return fitting_seconds(e) + (work(e.model) * 5e-11 if work else 0.0)


def sampling_seconds(e: Experiment, steady: bool = False) -> float:
    """A `steady` run carries a density in place of samples, where it can."""
    calls, effort = model_calls(e), e.model_kind.effort(e.model)
    prepared = min(calls, 3 * len(e.levels))  # a chain on one level reuses its tabulated model
    samples = 0 if steady and not why_no_density(e) else e.sampler.n_samples
    if e.dataset.dim > 2:
        call = e.dataset.dim * 1.2e-8 + e.model_kind.call_work(e.training) * 3e-11
        return calls * (samples * call + 3e-4)
    searching = _searching_calls(e, samples) * samples * 3e-6
    if e.dataset.space.gridded:
        return calls * max(samples, 14_000) * 5e-9 + prepared * effort * 1e-4 + searching
    return (calls * 2e-8 + prepared * max(effort / 6, 1) * 2e-7) * max(samples, 1000) + searching


def _searching_calls(e: Experiment, samples: int) -> int:
    """Calls at a σ so small beside the data's range that no lattice holds the ideal model. It then
    searches for each sample's nearest points, which takes over a hundred times as long."""
    if not e.model_kind.rough:
        return 0
    volume, dim = math.prod(np.ptp(e.dataset.box, axis=0).tolist()), e.dataset.dim
    cells_per_sigma = 14 if dim == 1 else 3.5
    return sum(
        calls
        for sigma, calls in rehearsal(e).calls.items()
        if volume * cells_per_sigma**dim > min(max(60 * samples * calls, 1e5), 2e6) * sigma**dim
    )
