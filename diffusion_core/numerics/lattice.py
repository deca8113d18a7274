"""Functions stored on a regular grid and read by linear interpolation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from diffusion_core.numerics.arrays import BLOCK, Array

Field = Callable[[Array], Array]  # (n, d) → (n, d)


def interpolant(
    origin: Array, spacing: float, values: Array, elsewhere: Field | None = None
) -> Field:
    """The function with `values`, (nodes, 1) or (nodes, nodes, 2), on a grid from `origin`.

    Points beyond the grid, or next to a NaN node, go to `elsewhere`. Without it, which 1D allows,
    the values at the ends carry on outwards.
    """
    if values.ndim == 2:
        return _Line(float(origin[0]), spacing, values[:, 0], elsewhere)
    return _Plane(origin.tolist(), spacing, values, elsewhere)


class _Lattice(ABC):
    elsewhere: Field | None

    @abstractmethod
    def _read(self, y: Array, out: Array) -> None: ...

    def __call__(self, y: Array) -> Array:
        out = np.empty(y.shape, np.float32)
        for first in range(0, len(y), BLOCK):
            self._read(y[first : first + BLOCK], out[first : first + BLOCK])
        if self.elsewhere and np.isnan(out.min()):
            missing = np.isnan(out[:, 0])
            out[missing] = self.elsewhere(y[missing])
        return out


class _Line(_Lattice):
    """A slope and an intercept for each cell, with one more cell for all beyond either end."""

    def __init__(
        self, origin: float, spacing: float, values: Array, elsewhere: Field | None
    ) -> None:
        self.origin, self.spacing, self.elsewhere = origin - spacing, spacing, elsewhere
        slopes, intercepts = self.slopes, self.intercepts = np.zeros((2, len(values) + 1), "f4")
        slopes[1:-1] = (values[1:] - values[:-1]) / spacing
        nodes = origin + spacing * np.arange(len(values) - 1)
        intercepts[1:-1] = values[:-1] - slopes[1:-1] * nodes
        intercepts[0], intercepts[-1] = (np.nan, np.nan) if elsewhere else (values[0], values[-1])

    def _read(self, y: Array, out: Array) -> None:
        position = y - self.origin
        position *= 1 / self.spacing
        cell = position.astype(np.intp)
        np.multiply(self.slopes.take(cell, mode="clip"), y, out=out)
        out += self.intercepts.take(cell, mode="clip")


class _Plane(_Lattice):
    def __init__(
        self, origin: list[float], spacing: float, values: Array, elsewhere: Field | None
    ) -> None:
        self.origin, self.spacing, self.elsewhere = origin, spacing, elsewhere
        self.shape = values.shape[:2]
        # One complex number holds both coordinates, which reads 1.5× as fast as rows of two.
        # A NaN border marks the points clipped onto it.
        packed = np.array(values, np.float32, order="C").view(np.complex64)
        packed[[0, -1]] = packed[:, [0, -1]] = complex(math.nan, math.nan)
        self.values = packed.ravel()

    def _locate(self, y: Array, axis: int) -> tuple[Array, Array]:
        position = y[:, axis] - self.origin[axis]
        position *= 1 / self.spacing
        position.clip(0, self.shape[axis] - 1.01, out=position)
        node = np.floor(position)
        return node.astype(np.intp), position - node

    def _read(self, y: Array, out: Array) -> None:
        (row, across), (node, along) = self._locate(y, 0), self._locate(y, 1)
        node += row * self.shape[1]
        shifts = 0, 1, self.shape[1], self.shape[1] + 1
        near, near_next, far, far_next = (self.values[shift:].take(node) for shift in shifts)
        near += along * (near_next - near)
        far += along * (far_next - far)
        out.view(np.complex64)[:, 0] = near + across * (far - near)


def node_counts(box: Array, spacing: float) -> tuple[int, ...]:
    return tuple(math.ceil((high - low) / spacing) + 2 for low, high in box.T.tolist())


def tabulate(function: Field, box: Array, spacing: float, queries: int) -> Field:
    """`function` through a lattice over `box`, or as it is where that would be no quicker."""
    shape = node_counts(box, spacing)
    if math.prod(shape) > min(queries / 2, 1_000_000):
        return function
    nodes = box[0] + spacing * np.indices(shape).reshape(len(shape), -1).T
    values = function(nodes.astype(np.float32)).reshape(*shape, -1)
    return interpolant(box[0], spacing, values, function)


def bin_means(index: Array, values: Array, bins: int, bound: float) -> tuple[Array, Array]:
    """The bins that are not empty, and their means, for |values| < bound.

    One pass finds counts and sums together: each value carries a tally larger than any sum.
    """
    tally = 2 * len(values) * float(bound)
    totals = np.zeros(bins)
    np.add.at(totals, index, np.add(values, tally, dtype=float))  # twice as quick as bincount
    filled = np.flatnonzero(totals)
    counts = np.rint(totals[filled] / tally)
    return filled, totals[filled] / counts - tally
