"""Digits drawn from strokes, as a low-rank mixture. Nothing here is random or read from a font.

Each component is one digit in one hand. Its axes are what small changes of that hand do to the
pixels, so a sample is the digit a little moved, leaned, bent or inked.
"""

from itertools import pairwise

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array

SHAPE = (16, 16)
GRAIN = 0.03  # the std in every direction that no axis covers, on pixels in [−1, 1]
_SOFTNESS = 1.5  # pixels over which a stroke's edge fades


def _arc(x: float, y: float, wide: float, tall: float, start: int, stop: int) -> list[complex]:
    angle = np.radians(np.linspace(start, stop, 2 + abs(stop - start) // 30))
    return list(x + wide * np.cos(angle) + 1j * (y + tall * np.sin(angle)))


_SIX = [_arc(0, -0.42, 0.9, 0.58, 0, 360), _arc(0.4, -0.3, 1.3, 1.3, 80, 185)]
_CURLED_SIX = [_SIX[0], _arc(0.1, -0.1, 1, 1.1, 55, 200)]
_BELLY = _arc(-0.1, -0.45, 1, 0.55, 90, -145)
_FIVE_BELLY = _arc(-0.1, -0.38, 1, 0.62, 130, -140)

# Two ways to write each digit. A stroke is a list of points x + iy in [−1, 1]², with y upwards.
_GLYPHS: list[list[list[list[complex]]]] = [
    [[_arc(0, 0, 1, 1, 0, 360)], [_arc(0, 0, 0.85, 1, 0, 360)]],
    [[[-0.6 + 0.55j, 0.15 + 1j, 0.15 - 1j]], [[-0.7 + 0.55j, 1j, -1j], [-0.75 - 1j, 0.75 - 1j]]],
    [
        [[*_arc(0, 0.48, 0.85, 0.52, 160, -35), -0.9 - 1j, 1 - 1j]],
        [[*_arc(-0.05, 0.45, 0.85, 0.55, 145, -50), -0.6 - 0.5j, -0.9 - 1j, 0.95 - 0.92j]],
    ],
    [
        [_arc(-0.1, 0.54, 0.88, 0.46, 145, -90), _BELLY],
        [[-0.8 + 1j, 0.8 + 1j, *_arc(-0.1, -0.42, 1, 0.58, 90, -145)]],
    ],
    [
        [[0.55 - 1j, 0.55 + 1j, -1.1 - 0.42j, 1.1 - 0.42j]],
        [[-0.65 + 1j, -1 - 0.25j, 1 - 0.25j], [0.55 + 0.75j, 0.55 - 1j]],
    ],
    [[[0.8 + 1j, -0.65 + 1j, *_FIVE_BELLY]], [[0.95 + 1j, -0.45 + 0.95j, *_FIVE_BELLY]]],
    [_SIX, _CURLED_SIX],
    [[[-0.95 + 1j, 0.95 + 1j, -0.3 - 1j]], [[-0.95 + 0.9j, 0.9 + 1j, 0.15, -0.1 - 1j]]],
    [
        [_arc(0, 0.54, 0.78, 0.46, 0, 360), _arc(0, -0.46, 0.95, 0.54, 0, 360)],
        [_arc(0, 0.5, 0.85, 0.5, 0, 360), _arc(0, -0.5, 0.85, 0.5, 0, 360)],
    ],
    [[[-point for point in stroke] for stroke in six] for six in (_SIX, _CURLED_SIX)],
]

# A hand, in pixels: shift in x and y, half width and height, lean, tilt, bend, the pen's radius.
_HANDS = np.array(
    [
        [0.0, 0.0, 3.7, 5.5, 0.0, 0.0, 0.0, 0.85],
        [0.2, 0.0, 3.4, 5.6, 1.3, 0.2, 0.0, 0.80],
        [-0.2, 0.2, 4.1, 5.4, -0.8, -0.3, 0.0, 1.05],
        [0.0, -0.2, 3.9, 5.3, 0.2, 0.0, 0.3, 1.05],
        [-0.3, 0.0, 3.6, 5.5, 1.5, 0.4, -0.3, 0.95],
        [0.3, 0.2, 3.3, 5.1, -0.6, -0.2, 0.0, 0.75],
    ]
)
_WOBBLE = np.array([0.22, 0.2, 0.2, 0.16, 0.3, 0.25, 0.25, 0.08])  # the std of each within a hand


def _drawn(strokes: list[list[complex]], hands: Array) -> Array:
    """(hands, pixels) in [−1, 1]: ink wherever a stroke is nearer than the pen's radius."""
    ends = np.array([pair for stroke in strokes for pair in pairwise(stroke)]).T[:, None]
    x, y = ends.real, ends.imag
    right, up, wide, tall, lean, tilt, bend, pen = hands.T[..., None]
    placed = right + wide * x + lean * y + bend * (2 * y**2 - 1) + 1j * (up + tall * y + tilt * x)
    start, stop = placed.astype(np.complex64)[..., None]  # each (hands, segments, 1)
    ticks = np.arange(SHAPE[0], dtype=np.float32) - (SHAPE[0] - 1) / 2
    offset = (ticks - 1j * ticks[:, None]).ravel() - start
    along = (offset * (1 / (stop - start))).real.clip(0, 1)
    distance = abs(offset - along * (stop - start)).min(1)
    return np.clip(2 * (pen - distance) / _SOFTNESS, -1, 1)


def digits() -> Mixture:
    nudges = 1.5 * np.diag(_WOBBLE)
    means, changes = [], []
    for ways in _GLYPHS:
        for number, hand in enumerate(_HANDS):
            pictures = _drawn(ways[number % 2], np.vstack([hand + nudges, hand - nudges]))
            more, less = np.split(pictures, 2)
            means.append(pictures.mean(0))
            changes.append((more - less) / 3)  # for one std
    _, sizes, axes = np.linalg.svd(np.array(changes), full_matrices=False)
    classes = np.repeat(np.arange(10), len(_HANDS))
    weights, stds = np.full(len(means), 1 / len(means)), np.hypot(sizes, GRAIN)
    return Mixture(weights, np.array(means), stds, classes, classes.astype(str), axes, GRAIN)
