"""The error budget: switch on one cause at a time, and see what each adds."""

from dataclasses import dataclass

import numpy as np

from diffusion_core.analysis.measure import steady_errors
from diffusion_core.density import Density
from diffusion_core.distances import DISTANCES
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import particles
from diffusion_core.noise import Stream, generator
from diffusion_core.progress import part_of
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import SCHEDULES


@dataclass(frozen=True)
class Cause:
    name: str
    error: float  # signed: one cause can offset another
    key: str  # the setting that acts on it
    advice: str


def error_budget(e: Experiment, metric: str = "tv") -> list[Cause]:
    """Causes in the order that they are switched on. They sum to the observed `metric`."""
    if metric not in DISTANCES:
        raise ValueError(f"metric must be one of {', '.join(DISTANCES)}, not {metric!r}")
    exact = e.replace({"model.kind": "exact"})
    ideal = exact if e.model.kind == "exact" else e.replace({"model.kind": "ideal"})
    baseline = _error_of_truth(e, metric)
    totals = [0.0]
    for number, stage in enumerate([exact, exact, ideal, e]):
        with part_of("Switching on each cause", number, 4):
            totals.append(steady_errors(stage, true_start=number == 0)[metric] - baseline)
    totals.append(DISTANCES[metric](e.dataset, particles(e).final))
    errors = np.diff(totals).tolist()
    return [Cause(name, error, *fix) for error, (name, fix) in zip(errors, _fixes(e), strict=True)]


def largest_cause(causes: list[Cause]) -> Cause:
    return max(causes, key=lambda cause: cause.error)


def _error_of_truth(e: Experiment, metric: str) -> float:
    """What the measurement itself adds: sampling noise in 2D, and any held-out set's noise."""
    dataset = e.dataset
    if dataset.dim > 1:
        rng = generator(Stream.REFERENCE, e.seed)
        return DISTANCES[metric](dataset, dataset.truth.sample(e.sampler.n_samples, rng))
    if not dataset.estimated:
        return 0.0
    return DISTANCES[metric](dataset, Density.of(dataset.truth, 50_000))


def _fixes(e: Experiment) -> list[tuple[str, tuple[str, str]]]:
    learned = {
        "table": ("model.bin_width", "change the bin width"),
        "network": ("model.iterations", "train for more iterations"),
    }.get(e.model.kind, ("model.kind", "nothing to do, as this model is not learned"))
    sample = ("sampler.n_samples", "draw more samples")
    if e.dataset.estimated and e.dataset.held_out is not None:
        scarce = len(e.dataset.held_out) < e.sampler.n_samples
        sample = ("data.points", "bring more points, as few are held out") if scarce else sample
    return [
        ("Steps and step noise", _sampler_fix(e)),
        ("Start is not noise", _start_fix(e)),
        ("Finite training set", ("data.n_train", "use more training points")),
        ("Learned model", learned),
        ("Finite sample", sample),
    ]


def _sampler_fix(e: Experiment) -> tuple[str, str]:
    s = e.sampler
    if s.plain:
        return "sampler.plain", "turn off plain Langevin"
    if s.kind == "ddpm" and s.sigma_rule != "optimal":
        if s.final_noise:
            return "sampler.final_noise", "turn off the noise on the last step"
        return "sampler.sigma_rule", "set the σₜ rule to Optimal"
    if "step" in SAMPLERS[s.kind].keys:
        return "sampler.step", "lower the step size, and take more steps a level"
    if s.steps is None and s.placement == "even":
        return "schedule.T", "take more, smaller steps (raise T)"
    return "sampler.steps", "take more sampler steps, or change their placement"


def _start_fix(e: Experiment) -> tuple[str, str]:
    if e.levels[0].log_sigma < e.noise_schedule.log_sigmas[-1] - 1e-9:
        return "sampler.levels", "start from a larger σ, with a typed list of levels"
    advice = {"beta": "raise β", "beta_end": "raise the last β", "sigma_max": "raise σ max"}
    for key in SCHEDULES[e.schedule.kind].keys:
        if key in advice:
            return f"schedule.{key}", advice[key]
    return "schedule.kind", "choose a schedule that ends in more noise"
