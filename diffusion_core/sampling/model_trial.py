"""A trial of whether a user's model is a function of the point alone, as a density needs."""

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.models import make_model
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator

_LEVELS, _POINTS = 12, 16
_ROUNDING = 1e-4  # of y's size; float32 sums differ by far less from one batch to another


def why_not_pointwise(e: Experiment) -> str | None:
    return _tried(e.unsampled()) if e.model_kind.own else None


@cached
def _tried(e: Experiment) -> str | None:
    """The same points are asked about twice, then in other rows among other companions."""
    model = e.denoiser() if e.guidance_kind.labelled else make_model(e.training)
    data, rng = e.source, generator(Stream.REFERENCE)
    offset = 1e-6 * np.abs(data.centre / data.scale)  # float32's rounding in the data's own units
    for number in np.unique(np.linspace(0, len(e.levels) - 2, _LEVELS).round().astype(int)):
        sigma = e.levels[number].sigma
        y = data.truth.sample(_POINTS, rng) + sigma * rng.standard_normal((_POINTS, data.dim))
        size, alone = sigma + data.radius, model(y, sigma)
        if not np.allclose(alone, model(y, sigma), 1e-6, 1e-7):
            return "The model gives different answers for the same point."
        crowd = np.concatenate([y / 4 + size, 3 * y, y[::-1]])
        among = model(crowd, sigma)[::-1][:_POINTS]
        if (np.abs(among - alone) > _ROUNDING * size + offset).any():
            return "The model's answer for a point depends on the batch that it is in."
    return None
