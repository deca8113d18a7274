"""The error budget: switch on one cause at a time, and see what each adds."""

from dataclasses import dataclass

import numpy as np

from diffusion_core.analysis.measure import steady_errors
from diffusion_core.data.dataset import MAX_HELD_OUT
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import DISTANCES, floors
from diffusion_core.models import trained_network
from diffusion_core.models.settings import ModelSettings
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.progress import part_of
from diffusion_core.samplers import SAMPLERS
from diffusion_core.sampling.density import Density
from diffusion_core.sampling.runs import particles
from diffusion_core.schedules import SCHEDULES

Fix = tuple[str, str]  # the setting, and the advice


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
    best = _with_best_model(e)
    ideal = e if e.model.kind == "exact" else e.replace({"model.kind": "ideal"})
    noise = _measuring_noise(e, metric)
    totals = [0.0]
    if e.dataset.estimated:
        totals.append(_error_of_estimate(e, metric) - noise if e.model.kind == "exact" else 0.0)
    for number, stage in enumerate([best, best, ideal, e]):
        with part_of("Switching on each cause", number, 4):
            totals.append(steady_errors(stage, true_start=number == 0)[metric] - noise)
    totals.append(DISTANCES[metric](e.dataset, particles(e).final))
    errors = np.diff(totals).tolist()
    fixes = _fixes(e).items()
    return [Cause(name, error, *fix) for error, (name, fix) in zip(errors, fixes, strict=True)]


def largest_cause(causes: list[Cause]) -> Cause:
    return max(causes, key=lambda cause: cause.error)


def _with_best_model(e: Experiment) -> Experiment:
    """A model that learns from points never sees their estimate, so neither may its stand-in."""
    pool = e.dataset.pool
    if pool is None or e.model.kind == "exact":
        return e.replace({"model.kind": "exact"})
    return e.replace({"model.kind": "ideal", "data.n_train": max(len(pool), e.data.n_train)})


def _measuring_noise(e: Experiment, metric: str) -> float:
    """What a perfect sampler would score: sampling noise in 2D, and any held-out set's noise."""
    dataset = e.dataset
    if dataset.dim > 1:
        return floors(dataset, e.sampler.n_samples)[metric]
    return 0.0 if dataset.pool is None else DISTANCES[metric](dataset, dataset.pool)


def _error_of_estimate(e: Experiment, metric: str) -> float:
    dataset = e.dataset
    if dataset.dim == 1:
        return DISTANCES[metric](dataset, Density.of(dataset.truth, 50_000))
    rng = generator(Stream.REFERENCE, e.seed)
    return DISTANCES[metric](dataset, dataset.truth.sample(e.sampler.n_samples, rng))


def _fixes(e: Experiment) -> dict[str, Fix]:
    """Each cause, in order, with the setting that acts on it and what to do."""
    estimate = {"Estimate's misfit": _estimate_fix(e)} if e.dataset.estimated else {}
    return estimate | {
        "Steps and step noise": _sampler_fix(e),
        "Start is not noise": _start_fix(e),
        "Finite training set": ("data.n_train", "use more training points"),
        "Learned model": _model_fix(e),
        "Finite sample": _sample_fix(e),
    }


def _estimate_fix(e: Experiment) -> Fix:
    if e.model.kind != "exact":
        return "model.kind", "nothing to do, as this model learns from the points themselves"
    return "model.kind", "choose a model that learns from the points, not from the fitted mixture"


def _model_fix(e: Experiment) -> Fix:
    if e.model.kind == "table":
        return "model.bin_width", "change the bin width"
    if e.model.kind != "network":
        return "model.kind", "nothing to do, as this model is not learned"
    # Gaussian data needs nothing from the units, so they may fall silent and do no harm.
    if trained_network(e.training).ruined and steady_errors(e)["mismatch"] > 0.05:
        return "model.learning_rate", "lower the learning rate, which has ruined the network"
    if e.model.learning_rate < ModelSettings.learning_rate / 10:
        return "model.learning_rate", "raise the learning rate, or train for far longer"
    return "model.iterations", "train for more iterations"


def _sample_fix(e: Experiment) -> Fix:
    held_out = e.dataset.held_out
    if held_out is not None and len(held_out) < min(e.sampler.n_samples, MAX_HELD_OUT):
        return "data.points", "bring more points, as few are held out"
    return "sampler.n_samples", "draw more samples"


def _sampler_fix(e: Experiment) -> Fix:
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


def _start_fix(e: Experiment) -> Fix:
    if e.levels[0].log_sigma < e.noise_schedule.log_sigmas[-1] - 1e-9:
        key = "first_sigma" if "first_sigma" in e.in_effect("sampler") else "levels"
        return f"sampler.{key}", "start from a larger σ"
    advice = {"beta": "raise β", "beta_end": "raise the last β", "sigma_max": "raise σ max"}
    for key in SCHEDULES[e.schedule.kind].keys:
        if key in advice:
            return f"schedule.{key}", advice[key]
    return "schedule.kind", "choose a schedule that ends in more noise"
