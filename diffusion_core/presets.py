"""The built-in data sets. Each is a mixture, so its truth is known at every noise level."""

from dataclasses import dataclass, field

import numpy as np

from diffusion_core.kinds import Kind
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Preset(Kind):
    keys: tuple[str, ...] = field(default=("n_train",), init=False)
    mixture: Mixture
    span: tuple[float, float] | None = None  # the histogram's range, where a source fixes it
    schedule: str | None = None  # the kind of β schedule that its source uses


def _arc(x: float, y: float, radius: float, start: float, stop: float, count: int) -> Array:
    angle = np.radians(np.linspace(start, stop, count))
    return np.column_stack([x + radius * np.cos(angle), y + radius * np.sin(angle)])


def _square(side: int, pitch: float) -> Array:
    ticks = (np.arange(side) - (side - 1) / 2) * pitch
    return np.array([(x, y) for x in ticks for y in ticks])


def _shape(std: float, *modes: Array) -> Mixture:
    """Equal components at the given centres; each array of centres counts as one mode."""
    labels = np.repeat(np.arange(len(modes)), [len(centres) for centres in modes])
    return Mixture.of(1, np.concatenate(modes), std, labels)


def _spiral() -> Mixture:
    angle = np.sqrt(np.linspace(1.5**2, 12.5**2, 104))  # even in arc length
    centres = 0.165 * angle[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return _shape(0.07, *np.split(centres, 8))


def _checkerboard() -> Mixture:
    dark = [corner for corner in _square(4, 1.0) if round(corner.sum()) % 2 == 0]
    return _shape(0.125, *(corner + _square(4, 0.22) for corner in dark))


PRESETS = {
    "book": Preset(
        "The book's mixture",
        Mixture.of([0.2, 0.3, 0.35, 0.15], [1.5, -0.216, 0.45, -1.875], [0.3, 0.15, 0.525, 0.075]),
        span=(-3, 3),
        schedule="constant",
    ),
    "pair": Preset("Far-apart pair", Mixture.of([0.2, 0.8], [-5, 5], 1)),
    "gaussian": Preset("Single Gaussian", Mixture.of(1, [0.5], 0.6)),
    "comb": Preset("Comb of narrow modes", Mixture.of(1, np.linspace(-1.8, 1.8, 7), 0.06)),
    "pair_2d": Preset("80/20 pair", Mixture.of([0.2, 0.8], [(-5, -5), (5, 5)], 1)),
    "ring": Preset("Ring of eight", Mixture.of(1, _arc(0, 0, 1.6, 0, 315, 8), 0.12)),
    "grid": Preset("Grid of 25", Mixture.of(1, _square(5, 0.8), 0.08)),
    "moons": Preset(
        "Two moons",
        _shape(0.1, _arc(-0.6, -0.3, 1.2, 0, 180, 24), _arc(0.6, 0.3, 1.2, 180, 360, 24)),
    ),
    "spiral": Preset("Spiral", _spiral()),
    "checkerboard": Preset("Checkerboard", _checkerboard()),
    "smiley": Preset(
        "Smiley",
        _shape(
            0.09,
            _arc(0, 0, 1.9, 0, 355, 72),
            _arc(-0.65, 0.6, 0.1, 0, 300, 6),
            _arc(0.65, 0.6, 0.1, 0, 300, 6),
            _arc(0, 0, 1.1, 205, 335, 18),
        ),
    ),
}
