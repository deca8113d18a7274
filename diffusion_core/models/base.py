"""What every model is: a denoiser D(y, σ) ≈ E[x | y] for y = x + σε."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lattice import Field, tabulate


class Model(ABC):
    finest = 0.0  # the narrowest mode's width; 0 if the model follows single training points

    @abstractmethod
    def at(self, sigma: float, queries: int) -> Field:
        """D(·, σ), prepared for about `queries` points in all."""

    def __call__(self, y: Array, sigma: float) -> Array:
        return self.at(sigma, len(y))(y)

    def score(self, y: Array, sigma: float | Array) -> Array:
        """∇ log q(y) = (D − y)/σ², for one σ or one for each row."""
        by_row = np.broadcast_to(np.ravel(sigma), len(y))
        out = np.empty(y.shape)
        for value in np.unique(by_row).tolist():
            rows = by_row == value
            out[rows] = (self(y[rows], value) - y[rows]) / value**2
        return out

    def slope_span(self, sigma: float) -> float:
        """Half the distance over which ∂D/∂y is measured."""
        return 0.1 * sigma


class Formula(Model):
    """A function denoise(y, sigma), called as it is."""

    def __init__(self, denoise: Callable[[Array, float], Array]) -> None:
        self.denoise = denoise

    def at(self, sigma: float, queries: int) -> Field:
        return lambda y: self.denoise(y, sigma)


class SmoothModel(Formula):
    """A formula for D, tabulated over `box` when many points ask at one σ in 1D or 2D."""

    def __init__(self, denoise: Callable[[Array, float], Array], box: Array, finest: float) -> None:
        super().__init__(denoise)
        self.box = box
        self.finest = finest

    def at(self, sigma: float, queries: int) -> Field:
        formula = super().at(sigma, queries)
        if self.box.shape[1] > 2:
            return formula
        nodes_per_width = 32 if self.box.shape[1] == 1 else 5
        spacing = math.hypot(sigma, self.finest) / nodes_per_width
        reach = self.box + np.array([[-5], [5]]) * sigma
        return tabulate(formula, reach, spacing, queries)
