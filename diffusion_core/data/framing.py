"""Working units for a user's model, whose noise is alike on all axes."""

import math
from dataclasses import replace

import numpy as np

from diffusion_core.data.dataset import Dataset
from diffusion_core.data.kinds import load_dataset
from diffusion_core.data.settings import DataSettings
from diffusion_core.numerics.cache import cached

_FINEST = 0.004  # the narrowest width that the default schedules resolve


def framed_dataset(data: DataSettings, own_units: bool) -> Dataset:
    """Linear, with one scale for all axes. Samples are still judged in the data's usual units."""
    usual = load_dataset(data)
    if not usual.estimated:
        return usual
    bent = any(usual.units.logs) or usual.units.slope
    linear = load_dataset(replace(data, scales=("linear",), decorrelate=False)) if bent else usual
    return _framed(linear, usual, own_units)


@cached
def _framed(linear: Dataset, usual: Dataset, own_units: bool) -> Dataset:
    if own_units:
        framed = linear.in_units(np.zeros(linear.dim), np.ones(linear.dim))
    else:
        framed = linear.in_units(linear.centre, np.full(linear.dim, _shared_scale(linear)))
    if framed.key == usual.key:
        return usual
    return replace(framed, key=f"{framed.key} judged by {usual.key}", judge=usual)


def _shared_scale(linear: Dataset) -> float:
    """The widest column's, unless the narrowest would then lie below every noise level."""
    least, most = float(linear.scale.min()), float(linear.scale.max())
    finest = float((linear.truth.widths * linear.scale).min())
    return most if least == most else min(most, max(finest / _FINEST, math.sqrt(least * most)))
