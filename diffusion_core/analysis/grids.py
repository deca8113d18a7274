"""Even grids over a box, and densities averaged over their cells."""

import numpy as np

from diffusion_core.metrics.distances import histogram
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array


def grid(box: Array, cells: int) -> list[Array]:
    return [np.linspace(low, high, cells + 1) for low, high in box.T]


def centres(edges: Array) -> Array:
    return (edges[1:] + edges[:-1]) / 2


def cell_centres(edges: list[Array]) -> Array:
    """(*cells, d), given each axis's edges."""
    return np.stack(np.meshgrid(*map(centres, edges), indexing="ij"), -1)


def grid_points(box: Array, cells: int) -> Array:
    """(cellsᵈ, d): the centres of a grid's cells."""
    return cell_centres(grid(box, cells)).reshape(-1, box.shape[1])


def curve(law: Mixture | Array, edges: Array) -> Array:
    """The 1D density of a mixture or of points, by bins, so that no narrow mode is missed."""
    masses = law.bin_masses([edges]) if isinstance(law, Mixture) else histogram(law, [edges])
    return masses / np.diff(edges)


def thin(count: int, most: int) -> list[int]:
    """Up to `most` evenly spread indices, with the first and the last."""
    return [round(index) for index in np.linspace(0, count - 1, min(count, most))]
