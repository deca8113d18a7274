"""How straight a flow's paths are, and what that saves in model calls."""

import numpy as np

from diffusion_core.analysis.measure import steady_errors
from diffusion_core.experiment import Experiment
from diffusion_core.models.settings import COUPLINGS
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.progress import part_of
from diffusion_core.sampling.runs import frame_levels, particles

CALLS = (1, 2, 4, 8, 16, 32)
PATH_STEPS = 64
_PATHS = 1000


def each_coupling(e: Experiment) -> dict[str, Experiment]:
    return {name: e.replace({"model.coupling": name}) for name in COUPLINGS}


def in_calls(e: Experiment, calls: int) -> Experiment:
    """`e` on the flow's even steps from pure noise, by Euler's method: one call a step."""
    flow = {"schedule.kind": "flow", "schedule.T": calls}
    euler = {"sampler.kind": "euler", "sampler.placement": "even", "sampler.steps": calls}
    return e.replace(flow | euler)


def euler_paths(e: Experiment, calls: int = PATH_STEPS) -> tuple[Array, Array]:
    """u in each frame, and z as (frames, n, d). The noise is the same for any model and calls."""
    run = in_calls(e, calls).replace({"sampler.n_samples": _PATHS})
    return np.array([level.noise for level in frame_levels(run)[1]]), particles(run).paths


def path_straightness(u: Array, z: Array) -> float:
    """E|z(0) − z(1)|² / E∫|dz/du|² du: 1 only for straight paths at constant speed.

    The denominator less the numerator is the S of Liu et al., 2023.
    """
    chord = np.square(z[-1] - z[0]).sum() / np.ptp(u)
    action = (np.square(np.diff(z, axis=0)).sum((1, 2)) / np.abs(np.diff(u))).sum()
    return float(chord / action) if action else 1.0


@cached
def straightness(e: Experiment) -> float:
    """Of the model's flow, whatever the experiment's sampler: from 0 to 1, which is straight."""
    return path_straightness(*euler_paths(e))


def errors_by_calls(e: Experiment, metric: str) -> list[float]:
    """The error after each number of `CALLS`."""
    errors = []
    for number, calls in enumerate(CALLS):
        with part_of("Counting calls", number, len(CALLS)):
            errors.append(steady_errors(in_calls(e, calls))[metric])
    return errors
