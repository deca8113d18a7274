"""A user's points: checked once, read-only, and identified by a digest."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from diffusion_core.errors import SettingError
from diffusion_core.numerics.arrays import Array

MAX_ROWS = 1_000_000
_PART = 20_000


@dataclass(frozen=True)
class Points:
    values: Array = field(compare=False, repr=False)  # (n, d) float64
    key: str

    @classmethod
    def of(cls, points: "ArrayLike | Points") -> "Points":
        if isinstance(points, Points):
            return points
        try:
            values = _as_array(points).astype(float, order="C", casting="same_kind")
        except (TypeError, ValueError):
            raise SettingError("data.points", "must be numbers, in rows of equal length") from None
        if values.ndim == 1:
            values = values[:, None]
        if problem := _problem(values):
            raise SettingError("data.points", problem)
        values.flags.writeable = False
        return cls(values, f"{values.shape}{hashlib.sha256(values.data).hexdigest()}")


def _as_array(points: ArrayLike) -> Array:
    """A long list is converted in parts, as NumPy lets no other thread run meanwhile."""
    if not isinstance(points, list) or len(points) <= _PART:
        return np.asarray(points)
    return np.concatenate([np.array(points[n : n + _PART]) for n in range(0, len(points), _PART)])


def _problem(values: Array) -> str | None:
    if values.ndim != 2 or values.shape[1] not in (1, 2):
        return f"must have one or two columns, not the shape {values.shape}"
    if not 2 <= len(values) <= MAX_ROWS:
        return f"must hold from 2 to {MAX_ROWS:,} points, not {len(values):,}"
    usable = np.abs(values) < 1e100
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        return f"must be finite and below 1e100, but point {row + 1:,} holds {values[row, column]}"
    for number, column in enumerate(values.T, 1):
        if np.ptp(column) < 1e-100:
            return f"must vary, but column {number} is constant (always {column[0]:g})"
    return None
