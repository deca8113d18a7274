"""Error against model calls, for samplers on the same data, model and noise."""

import math
from bisect import bisect_right

import numpy as np

from diffusion_core.analysis.measure import steady_errors
from diffusion_core.errors import DivergenceError
from diffusion_core.experiment import Experiment
from diffusion_core.progress import part_of
from diffusion_core.sampling.runs import frame_levels, model_calls

_STEP_COUNTS = (2, 4, 8, 16, 32, 64)


def curve_runs(e: Experiment) -> list[Experiment]:
    """`e` with a growing number of steps, where it has that setting."""
    if "steps" not in e.in_effect("sampler"):
        return [e]
    most = e.noise_schedule.T if e.sampler.placement == "even" else max(_STEP_COUNTS)
    counts = sorted({min(count, most) for count in _STEP_COUNTS})
    return [e.replace({"sampler.steps": count}) for count in counts]


def error_curve(e: Experiment, metric: str) -> list[tuple[int, float]]:
    """(model calls, error) as the number of steps grows. A run that diverges is left out."""
    runs = curve_runs(e)
    curve = []
    for number, run in enumerate(runs):
        with part_of("Racing the samplers", number, len(runs)):
            try:
                curve.append((model_calls(run), steady_errors(run)[metric]))
            except DivergenceError:
                continue
    return curve


def within_calls(e: Experiment, calls: int) -> Experiment:
    """`e` with the most steps that these model calls pay for, and at least one.

    A sampler that dwells on each level keeps its ladder, as far as it can, and dwells less.
    """
    most = min(calls, e.noise_schedule.T) if e.sampler.placement == "even" else calls
    if ladder := e.sampler_kind.ladder:
        spare = max(1, calls - e.sampler.final_denoise)
        dwell = math.ceil(spare / min(ladder(e.dataset), most))
        return e.replace({"sampler.steps": spare // dwell, "sampler.steps_per_level": dwell})

    def cost(steps: int) -> int:
        return model_calls(e.replace({"sampler.steps": steps}))

    if cost(most) > calls:
        most = max(1, bisect_right(range(1, most), calls, key=cost))
    return e.replace({"sampler.steps": most})


def frames_reached(e: Experiment, clock: list[int], finish: int) -> list[int]:
    """The last frame that the run has recorded at each time, if it ends at the time `finish`."""
    numbers = np.array(frame_levels(e)[0])
    reached = np.searchsorted(numbers * finish, np.array(clock) * numbers[-1], "right") - 1
    return [int(frame) for frame in reached]
