"""Functions stored on a regular grid and read by linear interpolation."""

import math
from collections.abc import Callable

import numpy as np

from diffusion_core.arrays import BLOCK, Array

Field = Callable[[Array], Array]  # (n, d) → (n, d)


class Lattice:
    """`values` is (nodes, 1) or (nodes, nodes, 2), with node 0 at `origin`.

    Points beyond the grid, or next to a NaN node, go to `elsewhere`. Without it, the values at
    the grid's border carry on outwards.
    """

    def __init__(
        self, origin: Array, spacing: float, values: Array, elsewhere: Field | None = None
    ) -> None:
        self.origin: list[float] = origin.tolist()
        self.spacing = spacing
        self.shape = values.shape[:-1]
        self.elsewhere = elsewhere
        if elsewhere:  # a NaN border marks every point that is clipped onto it
            for axis in range(len(self.shape)):
                np.moveaxis(values, axis, 0)[[0, -1]] = np.nan
        # One complex number holds both coordinates, so 2D reads as cheaply as 1D.
        packed = np.ascontiguousarray(values, np.float32)
        self.values = (packed if len(self.shape) == 1 else packed.view(np.complex64)).ravel()
        self.rises = np.diff(self.values, append=self.values[-1:])

    def __call__(self, y: Array) -> Array:
        out = np.empty(y.shape, np.float32)
        packed = out.view(self.values.dtype)[:, 0]
        for first in range(0, len(y), BLOCK):
            self._interpolate(y[first : first + BLOCK], packed[first : first + BLOCK])
        if self.elsewhere and np.isnan(out.min()):
            missing = np.isnan(out[:, 0])
            out[missing] = self.elsewhere(y[missing])
        return out

    def _locate(self, y: Array, axis: int) -> tuple[Array, Array]:
        position = y[:, axis] - self.origin[axis]
        position *= 1 / self.spacing
        position.clip(0, self.shape[axis] - 1.01, out=position)
        node = np.floor(position)
        position -= node
        return node.astype(np.intp), position

    def _along(self, node: Array, fraction: Array, out: Array) -> Array:
        np.multiply(self.rises.take(node, mode="wrap"), fraction, out=out)
        out += self.values.take(node, mode="wrap")
        return out

    def _interpolate(self, y: Array, out: Array) -> None:
        node, fraction = self._locate(y, -1)
        if len(self.shape) == 1:
            self._along(node, fraction, out)
            return
        row, across = self._locate(y, 0)
        node += row * self.shape[1]
        self._along(node, fraction, out)
        out += across * (self._along(node + self.shape[1], fraction, np.empty_like(out)) - out)


def node_counts(box: Array, spacing: float) -> tuple[int, ...]:
    return tuple(math.ceil((high - low) / spacing) + 2 for low, high in box.T.tolist())


def tabulate(function: Field, box: Array, spacing: float, queries: int) -> Field:
    """`function` through a lattice over `box`, or as it is where that would be no quicker."""
    shape = node_counts(box, spacing)
    if math.prod(shape) > min(queries / 2, 1_000_000):
        return function
    nodes = box[0] + spacing * np.indices(shape).reshape(len(shape), -1).T
    values = function(nodes.astype(np.float32)).reshape(*shape, -1)
    return Lattice(box[0], spacing, values, function)
