"""Put weighted points on an even grid and blur them, without a sum over every pair."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import next_fast_len

from diffusion_core.numerics.arrays import Array

REACH = 6  # of a blur, in standard deviations
_WIDE = 160  # cells: a blur that reaches this far is quicker by FFT
_CELLS = 3  # in a standard deviation, which resolve a blur
_VARIANCE_RATIO = 1.5  # between the blurs that stand in for a variance that varies with z


def cell_edges(positions: Array) -> Array:
    return np.concatenate([positions[:1], (positions[1:] + positions[:-1]) / 2, positions[-1:]])


def transition_to(moved: Array, variance: float | Array, grid: Array) -> Callable[[Array], Array]:
    """The linear map from the points' weights to the grid's, after adding noise."""
    # A wide blur hides where exactly the points were, so they go on every `stride`-th node.
    stride = max(1, int(math.sqrt(np.min(variance)) / (grid[1] - grid[0]) / _CELLS))
    count, spacing = -(-(len(grid) - 1) // stride) + 1, stride * (grid[1] - grid[0])
    position = (moved - grid[0]) / spacing
    blur = variance / spacing**2 - 0.25  # in cells²; the deposit below adds a quarter itself
    source, position, share = _subdivide(position, np.sqrt(np.maximum(blur, 1)))
    node = np.rint(position).clip(1, count - 2)
    offset = (position - node).clip(-0.5, 0.5)
    index = node.astype(np.intp) + np.array([[-1], [0], [1]])
    deposit = share * np.array([(0.5 - offset) ** 2, 1.5 - 2 * offset**2, (0.5 + offset) ** 2]) / 2
    blurs = [blur]
    if isinstance(blur, np.ndarray):  # share each point between the two nearest of a few blurs
        blur = np.maximum(blur[source], 0.3)
        rung = (np.log(blur / blur.min()) / math.log(_VARIANCE_RATIO)).astype(np.intp)
        ladder = blur.min() * _VARIANCE_RATIO ** np.arange(rung.max() + 2)
        upper = ((blur / ladder[rung] - 1) / (_VARIANCE_RATIO - 1)).clip(0, 1)
        index = np.concatenate([index + rung * count, index + (rung + 1) * count])
        deposit = np.concatenate([deposit * (1 - upper), deposit * upper])
        blurs = ladder.tolist()
    filters = [_filter(float(value), count, stride) for value in blurs]
    flat = index.ravel()

    def apply(weights: Array) -> Array:
        rows = np.bincount(flat, (deposit * weights[source]).ravel(), count * len(filters))
        parts = (
            blurred(row) for row, blurred in zip(rows.reshape(-1, count), filters, strict=True)
        )
        out = reduce(np.add, parts)[: len(grid)]
        return out * (1 / out.sum())

    return apply


def _subdivide(position: Array, blur: float | Array) -> tuple[Array | slice, Array, float | Array]:
    """Split points that a move has pulled further apart than the blur can bridge."""
    if (np.abs(position[1:] - position[:-1]) <= 1.5 * np.min(blur)).all():
        return slice(None), position, 1.0
    edges = cell_edges(position)
    widths = np.diff(edges)
    pieces = np.ceil(np.abs(widths) / (1.5 * blur)).clip(1, 64).astype(np.intp)
    source = np.repeat(np.arange(len(position)), pieces)
    within = (np.arange(len(source)) - (np.cumsum(pieces) - pieces)[source] + 0.5) / pieces[source]
    return source, position[source] + widths[source] * (within - 0.5), 1 / pieces[source]


def _filter(variance: float, count: int, stride: int) -> Callable[[Array], Array]:
    """A Gaussian blur of `count` values, read `stride` times in each cell. The variance is in
    cells²."""
    radius = min(math.ceil(REACH * math.sqrt(variance)), (count - 1) // 2)
    distances = np.arange(-radius, radius + 2)[:, None] - np.arange(stride) / stride
    kernel = np.exp(distances**2 * (-0.5 / variance))
    kernel /= kernel.sum()
    if stride == 1 and radius >= _WIDE:
        return _by_fft(kernel[:-1, 0], count)
    padded = np.zeros(count + len(kernel) - 1)
    windows = sliding_window_view(padded, len(kernel))

    def blurred(row: Array) -> Array:
        padded[radius : radius + count] = row
        if stride == 1:
            return np.correlate(padded, kernel[:, 0])
        return (windows.copy() @ kernel).ravel()

    return blurred


def _by_fft(kernel: Array, count: int) -> Callable[[Array], Array]:
    radius = len(kernel) // 2
    size = next_fast_len(count + radius, real=True)  # what wraps around is cut off below
    spectrum = np.fft.rfft(kernel, size)

    def blurred(row: Array) -> Array:
        out = np.fft.irfft(np.fft.rfft(row, size) * spectrum, size)[radius : radius + count]
        return np.where(out > 1e-15 * out.max(), out, 0)  # anything less is rounding error

    return blurred
