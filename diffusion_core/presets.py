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


def _shape(std: float, *modes: tuple[str, Array]) -> Mixture:
    """Equal components. Each mode is a class's name and an array of centres."""
    labels, centres = zip(*modes, strict=True)
    places = np.repeat(np.arange(len(modes)), [len(part) for part in centres])
    return Mixture.of(1, np.concatenate(centres), std, places, np.array(labels)[places])


def _spiral() -> Mixture:
    angle = np.sqrt(np.linspace(1.5**2, 12.5**2, 104))  # even in arc length
    centres = 0.165 * angle[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return _shape(0.07, *zip(["inner"] * 4 + ["outer"] * 4, np.split(centres, 8), strict=True))


def _checkerboard() -> Mixture:
    dark = [corner for corner in _square(4, 1.0) if round(corner.sum()) % 2 == 0]
    names = ["centre" if abs(corner).max() < 1 else "rim" for corner in dark]
    return _shape(0.125, *zip(names, (corner + _square(4, 0.22) for corner in dark), strict=True))


def _branches() -> Mixture:
    """Two trees, back to back, that fork three times into ever thinner and rarer twigs."""
    parts = []  # the weight, place (a complex number), width and mode of each component

    def grow(start: complex, reach: complex, depth: int, mode: int) -> None:
        count, width = (5, 5, 4, 4)[depth], (0.075, 0.06, 0.045, 0.035)[depth]
        for along in (np.arange(count) + 0.5) / count:
            parts.append((0.4**depth, start + along * reach, width, mode))
        if depth < 3:
            for side, turn in enumerate((0.62, -0.55), 1):
                grow(start + reach, 0.72 * reach * np.exp(1j * turn), depth + 1, mode or side)

    grow(0.1 - 0.25j, 0.3 + 0.6j, 0, 0)
    weights, places, widths, modes = map(np.array, zip(*parts, strict=True))
    tree = np.column_stack([places.real, places.imag])
    return Mixture.of(
        np.tile(weights, 2),
        np.concatenate([tree, -tree]),
        np.tile(widths, 2),
        np.concatenate([modes, modes + 3]),
        np.repeat(["upper", "lower"], len(tree)),
    )


_PAIR = ("rare", "common")

PRESETS = {
    "book": Preset(
        "The book's mixture",
        Mixture.of(
            [0.2, 0.3, 0.35, 0.15],
            [1.5, -0.216, 0.45, -1.875],
            [0.3, 0.15, 0.525, 0.075],
            labels=["broad", "narrow", "broad", "narrow"],
        ),
        span=(-3, 3),
        schedule="constant",
    ),
    "pair": Preset("Far-apart pair", Mixture.of([0.2, 0.8], [-5, 5], 1, labels=_PAIR)),
    # With one class, guidance has nothing to push against, at any scale.
    "gaussian": Preset("Single Gaussian", Mixture.of(1, [0.5], 0.6, labels=["only"])),
    "comb": Preset(
        "Comb of narrow modes",
        Mixture.of(1, np.linspace(-1.8, 1.8, 7), 0.06, labels=np.resize(["odd", "even"], 7)),
    ),
    "overlap": Preset("Overlapping classes", Mixture.of(1, [-1, 1], 0.8, labels=["left", "right"])),
    "pair_2d": Preset("80/20 pair", Mixture.of([0.2, 0.8], [(-5, -5), (5, 5)], 1, labels=_PAIR)),
    "ring": Preset(
        "Ring of eight",
        Mixture.of(1, _arc(0, 0, 1.6, 0, 315, 8), 0.12, labels=np.repeat(["upper", "lower"], 4)),
    ),
    "grid": Preset(
        "Grid of 25",
        Mixture.of(1, _square(5, 0.8), 0.08, labels=[f"column {k // 5 + 1}" for k in range(25)]),
    ),
    "moons": Preset(
        "Two moons",
        _shape(
            0.1,
            ("upper", _arc(-0.6, -0.3, 1.2, 0, 180, 24)),
            ("lower", _arc(0.6, 0.3, 1.2, 180, 360, 24)),
        ),
    ),
    "spiral": Preset("Spiral", _spiral()),
    "checkerboard": Preset("Checkerboard", _checkerboard()),
    "smiley": Preset(
        "Smiley",
        _shape(
            0.09,
            ("outline", _arc(0, 0, 1.9, 0, 355, 72)),
            ("eyes", _arc(-0.65, 0.6, 0.1, 0, 300, 6)),
            ("eyes", _arc(0.65, 0.6, 0.1, 0, 300, 6)),
            ("mouth", _arc(0, 0, 1.1, 205, 335, 18)),
        ),
    ),
    "branches": Preset("Fine branches", _branches()),
}
