"""Pairs of a point x and a noise ε whose straight lines cross less than those of random pairs.

A network that learns from them still gives the flow's velocity, (z − D)/u. It no longer gives the
score, because ε is not independent of x.
"""

import math
from itertools import pairwise

import numpy as np

from diffusion_core.models.network import Network, data_std
from diffusion_core.models.settings import ModelSettings
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import normals
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.progress import Progress, report

Pairs = tuple[Array, Array]  # x and ε, each (n, d)

MINIBATCH = 256  # points that are matched at once; the solver's time grows as its cube
REFLOW_STEPS = 24


def pair_count(s: ModelSettings) -> int:
    """Whole minibatches, which training then draws from about 50 times each."""
    return MINIBATCH * int(np.clip(s.iterations * s.batch // (48 * MINIBATCH), 8, 256))


def transport_pairs(points: Array, count: int, rng: np.random.Generator) -> Pairs:
    """In each minibatch, the matching with the least Σ|x − ε|² (Tong et al., 2024)."""
    from scipy.optimize import linear_sum_assignment  # slow to load, and seldom needed
    from scipy.spatial.distance import cdist

    x = points[rng.integers(len(points), size=count)]
    noise = normals(rng, x.shape)
    standard = (x - x.mean(0)) / data_std(points)  # the same matching, found sooner
    for first in range(0, count, MINIBATCH):
        report(Progress("Matching points with noise", first / count))
        rows = slice(first, first + MINIBATCH)
        _, partners = linear_sum_assignment(cdist(standard[rows], noise[rows], "sqeuclidean"))
        noise[rows] = noise[rows][partners]
    return x, noise


def reflow_pairs(teacher: Network, count: int, rng: np.random.Generator) -> Pairs:
    """Each ε with the x to which the teacher's ODE takes it (Liu et al., 2023).

    The solver is DPM-Solver++(2M), on y = x + σε.
    """
    noise = normals(rng, (count, len(teacher.mean)))
    sigmas = (teacher.std * np.geomspace(40, 0.008, REFLOW_STEPS)).tolist()
    y, before = teacher.mean + math.hypot(sigmas[0], teacher.std) * noise, None
    with single_threaded():
        for number, (sigma, to) in enumerate(pairwise(sigmas)):
            report(Progress("Following the first network's flow", number / REFLOW_STEPS))
            x = teacher.denoise(y, sigma)
            aim = x if before is None else 1.5 * x - 0.5 * before
            y, before = aim + to / sigma * (y - aim), x
        return teacher.denoise(y, sigmas[-1]), noise
