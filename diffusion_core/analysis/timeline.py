"""Where a run's frames lie on a time axis that gives its room to the levels that show structure."""

import numpy as np

from diffusion_core.data.dataset import Dataset
from diffusion_core.numerics.arrays import Array
from diffusion_core.schedules import Level

_EVEN = 0.12  # the share of the axis that is spread evenly, so that every step has some room


def places(dataset: Dataset, levels: list[Level]) -> Array:
    """From 0 at the first level to 1 at the last, following log σ.

    Little changes below the finest width c or above the data's spread r, so the scale is
    log((σ² + c²)/(σ² + r²)), which levels off at both. Frames on one level share its stretch.
    """
    spread = float(np.sqrt(np.mean(dataset.truth.variance)))
    fine = min(1.5 * dataset.finest, spread / 3)
    squares = np.array([level.sigma for level in levels]) ** 2
    moved = np.cumsum(abs(np.diff(np.log((squares + fine**2) / (squares + spread**2)))))
    even = np.linspace(0, 1, len(levels))
    leaves = np.append(np.diff(moved) > 0, True)  # the last frame on each level
    along = np.interp(even, np.append(0, even[1:][leaves]), np.append(0, moved[leaves]))
    return _EVEN * even + (1 - _EVEN) * along / along[-1] if along[-1] else even


def spread_frames(at: Array, most: int) -> list[int]:
    """Up to `most` frames, about evenly spread over their places, with the first and the last."""
    if len(at) <= most:
        return list(range(len(at)))
    pace = (at + np.linspace(0, 1, len(at))) / 2  # a quiet stretch still gets a few
    nearest = np.interp(np.linspace(0, 1, most), pace, np.arange(len(at)))
    return sorted({round(frame) for frame in nearest})


def resampled(at: Array, values: Array, wanted: Array) -> Array:
    """Rows of `values`, which lie at the rising places `at`, blended to the `wanted` places."""
    return np.column_stack([np.interp(wanted, at, column) for column in values.T])
