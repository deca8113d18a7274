"""Carry a 1D density through a sampler's steps, which gives its output without sampling noise.

The density is a row of weighted points. A move shifts the points; noise puts them back on an
even grid and blurs them there.
"""

import math
from dataclasses import dataclass

import numpy as np

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.blurring import REACH, cell_edges, transition_to
from diffusion_core.progress import Progress, report
from diffusion_core.samplers.steps import History, Step, check_bounded, frame_numbers

_MAX_NODES = 32_768
_NEGLIGIBLE = 1e-13  # a point this light is dropped from either end


@dataclass(frozen=True, eq=False)
class Density:
    positions: Array  # (n,), in the order of the grid that they came from
    weights: Array  # (n,), summing to 1

    @classmethod
    def of(cls, law: Mixture, count: int) -> "Density":
        ticks = np.linspace(-1, 1, count)
        if len(law.weights) == 1:  # most points go where most of the mass is
            ticks = 0.35 * ticks + 0.65 * ticks**3
        positions = np.interp(ticks, [-1, 1], law.box(6.5)[:, 0])
        weights = law.density(positions[:, None]) * np.gradient(positions)
        return cls(positions, weights / weights.sum())

    def cells(self) -> tuple[Array, Array]:
        """Rising edges (n + 1,) and the mass between them (n,)."""
        positions, weights = self.positions, self.weights
        if (np.diff(positions) < 0).any():
            order = np.argsort(positions)
            positions, weights = positions[order], weights[order]
        return cell_edges(positions), weights

    def bin_masses(self, edges: Array) -> Array:
        own, weights = self.cells()
        return np.diff(np.interp(edges, own, np.append(0, np.cumsum(weights))))

    def quantiles(self, shares: Array) -> Array:
        own, weights = self.cells()
        return np.interp(shares, np.append(0, np.cumsum(weights)), own)

    def refined(self, count: int) -> "Density":
        positions = np.linspace(self.positions[0], self.positions[-1], count)
        weights = np.interp(positions, self.positions, self.weights)
        return Density(positions, weights / weights.sum())


def carry_density(
    start: Density, steps: list[Step], nodes: int, support: Array, bound: float
) -> list[Density]:
    """One density for each recorded frame. Grids have at least `nodes` points; `support` is the
    data's range, which a repeated step may drift to."""
    frames = frame_numbers(steps)
    recorded = set(frames)
    recording = [start]
    history: History = ()
    z, weights = start.positions, start.weights
    owed: float | Array = 0.0  # variance too small for any grid so far
    on_grid = False
    done = 0
    for step in steps:
        transition, settled = None, False
        for repeat in range(1, step.repeats + 1):
            if on_grid and not step.variance and len(z) < len(start.positions):
                finer = Density(z, weights).refined(len(start.positions))  # no blur hides gaps now
                z, weights = finer.positions, finer.weights
            if not settled:
                variance = step.variance_at(z[:, None])
                owed = owed + (variance[:, 0] if isinstance(variance, np.ndarray) else variance)
                moved, history = step.advance(z[:, None], history)
                moved = moved[:, 0].astype(float, copy=False)
                check_bounded(moved, bound, step)
                # A repeated step keeps one grid, so its transition is built once.
                settled = transition is not None and _can_reuse(z, moved, owed)
                least = 4 * nodes if done + 1 == frames[-1] else nodes  # the output is read finely
                grid = z if settled else _grid(moved, weights, owed, least, step, support)
                on_grid = grid is not None
                transition = None if grid is None else transition_to(moved, owed, grid)
                z, owed = (moved, owed) if grid is None else (grid, 0.0)
            if transition:
                weights = transition(weights)
                if repeat == step.repeats:
                    heavy = np.flatnonzero(weights > _NEGLIGIBLE)
                    z, weights = z[heavy[0] : heavy[-1] + 1], weights[heavy[0] : heavy[-1] + 1]
            done += 1
            if done in recorded:
                recording.append(Density(z, weights))
                report(Progress("Carrying the density", done / frames[-1]))
    return recording


def _can_reuse(grid: Array, moved: Array, variance: float | Array) -> bool:
    """The grid resolves the blur, and the move pulls its ends inwards, as a stable chain does."""
    resolved = np.min(variance) >= (grid[1] - grid[0]) ** 2
    return bool(resolved and moved.min() >= grid[0] and moved.max() <= grid[-1])


def _grid(
    moved: Array, weights: Array, variance: float | Array, nodes: int, step: Step, support: Array
) -> Array | None:
    """An even grid that holds and resolves the blurred points, or None if the blur is too fine."""
    if isinstance(variance, np.ndarray):
        typical, widest = math.sqrt(weights @ variance), math.sqrt(variance.max())
        precision = float(weights @ (1 / (variance + typical**2 / 100 + 1e-30)))
        narrow = precision**-0.5  # a harmonic mean, which the small variances decide
    else:
        narrow = typical = widest = math.sqrt(variance)
    if not typical:
        return None
    low, high = moved.min() - REACH * widest, moved.max() + REACH * widest
    if step.repeats > 1:
        margin = 8 * math.hypot(step.level.noise, widest)
        ends = step.level.signal * support + np.array([-margin, margin])
        low, high = min(low, ends[0]), max(high, ends[1])
    if high - low > _MAX_NODES * typical:
        return None
    count = min(max(nodes, math.ceil(2 * (high - low) / narrow)), _MAX_NODES)
    return low + np.arange(count) * ((high - low) / (count - 1))
