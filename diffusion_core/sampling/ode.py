"""A model's ODE, dz/du = (z − D)/u, in either direction.

For every process it is written as a flow: z = (1 − u)·y and σ = u/(1 − u).
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.models.base import Model
from diffusion_core.numerics.arrays import Array

Slope = Callable[[Array, float], Array]  # d(state)/du at (state, u)
Solver = Callable[[Slope, Array, float, float], Array]


def velocity(model: Model, z: Array, u: float) -> Array:
    return (z - model(z / (1 - u), u / (1 - u))) / u


def times(e: Experiment, steps: int, until: float = 1.0) -> Array:
    """(steps + 1,): u from the data to `until`, or to the schedule's noisiest level.

    The velocity is 0/0 at u = 0, so the data stands at a σ that widens its finest mode by 0.02%.
    Steps are even in ln((σ + c)/(σ + R)): in σ below the finest width c, in ln σ from there to
    the data's reach R, and in 1/σ beyond, where paths are straight.
    """
    c, reach = e.source.finest, 3 * e.source.extent
    top = e.noise_schedule.levels[-1].sigma
    top = top if until == 1 else min(top, until / (1 - until))
    ends = np.array([min(c / 50, top / 2), top])
    first, last = (ends + c) / (ends + reach)
    ratio = np.geomspace(first, last, steps + 1)
    sigmas = (ratio * reach - c) / (1 - ratio)
    return sigmas / (1 + sigmas)


def euler(slope: Slope, z: Array, u: float, to: float) -> Array:
    return z + (to - u) * slope(z, u)


def heun(slope: Slope, z: Array, u: float, to: float) -> Array:
    first = slope(z, u)
    return z + (to - u) * (first + slope(z + (to - u) * first, to)) / 2


def runge_kutta(slope: Slope, z: Array, u: float, to: float) -> Array:
    h = to - u
    k1 = slope(z, u)
    k2 = slope(z + h / 2 * k1, u + h / 2)
    k3 = slope(z + h / 2 * k2, u + h / 2)
    return z + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(z + h * k3, to))


def solve(solver: Solver, slope: Slope, z: Array, us: Array) -> Array:
    """(len(us), *z.shape): the state at each time."""
    path = [z]
    for u, to in pairwise(us.tolist()):
        path.append(solver(slope, path[-1], u, to))
    return np.array(path)
