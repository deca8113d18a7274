"""Error against model calls, for samplers on the same data, model and noise."""

from diffusion_core.analysis.measure import steady_errors
from diffusion_core.errors import DivergenceError
from diffusion_core.experiment import Experiment
from diffusion_core.progress import part_of
from diffusion_core.sampling.runs import model_calls

_STEP_COUNTS = (2, 4, 8, 16, 32, 64)


def error_curve(e: Experiment, metric: str) -> list[tuple[int, float]]:
    """(model calls, error) as the number of steps grows. A run that diverges is left out."""
    runs = [e]
    if "steps" in e.in_effect("sampler"):
        most = e.noise_schedule.T if e.sampler.placement == "even" else max(_STEP_COUNTS)
        counts = sorted({min(count, most) for count in _STEP_COUNTS})
        runs = [e.replace({"sampler.steps": count}) for count in counts]
    curve = []
    for number, run in enumerate(runs):
        with part_of("Racing the samplers", number, len(runs)):
            try:
                curve.append((model_calls(run), steady_errors(run)[metric]))
            except DivergenceError:
                continue
    return curve
