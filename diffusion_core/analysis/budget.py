"""The error budget: switch on one cause at a time, and see what each adds."""

from dataclasses import dataclass, replace

import numpy as np

from diffusion_core.analysis.measure import steady_errors
from diffusion_core.data import own_pictures, own_points
from diffusion_core.experiment import Experiment
from diffusion_core.kinds import Fix
from diffusion_core.metrics.distances import DISTANCES, chosen_distance, floors
from diffusion_core.models.own import Denoise
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.own_code import Loop
from diffusion_core.progress import part_of, shown
from diffusion_core.sampling.density import Density
from diffusion_core.sampling.runs import particles, why_no_density
from diffusion_core.schedules import SCHEDULES

ESTIMATE = "Estimate's misfit"
STEPS = "Steps and step noise"
START = "Start is not noise"
GUIDANCE = "Guidance"
TRAINING_SET = "Finite training set"
MODEL = "Learned model"
SAMPLE = "Finite sample"
_MORE_POINTS = ("data.n_train", "use more training points")


@dataclass(frozen=True)
class Cause:
    name: str
    error: float  # signed: one cause can offset another
    key: str  # the setting that acts on it
    advice: str


@shown()
def error_budget(
    e: Experiment,
    metric: str | None = None,
    *,
    model: Denoise | None = None,
    sampler: Loop | None = None,
) -> list[Cause]:
    """Causes in the order that they are switched on. They sum to the observed `metric`."""
    metric = chosen_distance(e.dataset, metric)
    e = e.using(model, sampler)
    best = _with_best_model(e)
    stages = _paired_stages(e) if e.model.paired else _stages(e, best)
    totals: dict[str, tuple[float, Fix]] = {}
    if e.dataset.estimated:
        misfit = _error_of_estimate(e, metric) - _measuring_noise(e, metric)
        totals[ESTIMATE] = 0.0 if best.model_kind.uses_points else misfit, _estimate_fix(best)
    for number, (name, (stage, fix)) in enumerate(stages.items()):
        with part_of("Switching on each cause", number, len(stages)):
            error = steady_errors(stage, true_start=number == 0)[metric]
            totals[name] = error - _measuring_noise(stage, metric), fix
    totals[SAMPLE] = DISTANCES[metric](e.dataset, particles(e).final), _sample_fix(e)
    errors = np.diff([0, *(total for total, _ in totals.values())]).tolist()
    return [
        Cause(name, error, *totals[name][1]) for name, error in zip(totals, errors, strict=True)
    ]


def _stages(e: Experiment, best: Experiment) -> dict[str, tuple[Experiment, Fix]]:
    faithful = best.replace(e.guidance_kind.faithful)
    key, advice = _start_fix(e)
    stages = {
        STEPS: (faithful, _steps_fix(e)),
        START: (faithful, (key, advice + ", and train your model for it" * e.model_kind.own)),
    }
    if e.guidance_kind.keys:
        stages[GUIDANCE] = best, e.guidance_kind.advice
    if not e.model_kind.own:
        ideal = e.replace({"model.kind": "ideal"}) if e.model_kind.uses_points else e
        stages[TRAINING_SET] = ideal, _MORE_POINTS
    stages[MODEL] = e, _model_fix(e)
    return stages


def _paired_stages(e: Experiment) -> dict[str, tuple[Experiment, Fix]]:
    """The exact model's curved paths need steps that a straightened model's do not. So the model
    comes first, on its ODE solved finely, and the steps are measured on its own paths."""
    solver = {"kind": "dpmpp_2m", "placement": "log_snr", "steps": 100, "last_sigma": None}
    solver["first_sigma"] = e.noise_schedule.levels[-1].sigma
    fine = e.replace({f"sampler.{key}": value for key, value in solver.items()})
    return {
        TRAINING_SET: (fine.replace({"model.kind": "ideal"}), _MORE_POINTS),
        MODEL: (fine, _model_fix(fine)),
        START: (fine.replace({"sampler.first_sigma": e.levels[0].sigma}), _start_fix(e)),
        STEPS: (e, _steps_fix(e)),
    }


def _model_fix(e: Experiment) -> Fix:
    errors = steady_errors(e)
    if "mismatch" in errors:
        return e.model_kind.advice(e.training, errors["mismatch"] > 0.05)
    floor = floors(e.dataset, e.sampler.n_samples)["w1"]
    return e.model_kind.advice(e.training, errors["w1"] > 3 * floor)


def largest_cause(causes: list[Cause]) -> Cause:
    return max(causes, key=lambda cause: cause.error)


def _with_best_model(e: Experiment) -> Experiment:
    """A model that learns from points never sees their estimate, so neither may its stand-in."""
    pool = e.source.pool
    if pool is None or not (e.model_kind.uses_points or e.model_kind.own):
        return e.replace({"model.kind": "exact"})
    return e.replace({"model.kind": "ideal", "data.n_train": max(len(pool), e.data.n_train)})


def _measuring_noise(e: Experiment, metric: str) -> float:
    """What a perfect sampler would score: any sampling noise, and any held-out set's noise."""
    dataset = e.dataset
    if why_no_density(e):
        return floors(dataset, e.sampler.n_samples)[metric]
    return 0.0 if dataset.pool is None else DISTANCES[metric](dataset, dataset.pool)


def _error_of_estimate(e: Experiment, metric: str) -> float:
    dataset = e.dataset
    if not why_no_density(e):
        return DISTANCES[metric](dataset, Density.of(dataset.truth, 50_000))
    rng = generator(Stream.REFERENCE, e.seed)
    return DISTANCES[metric](dataset, dataset.truth.sample(e.sampler.n_samples, rng))


def _steps_fix(e: Experiment) -> Fix:
    key, advice = e.sampler_kind.advice(e.sampler)
    if key == "sampler.sigma_rule" and not e.dataset.space.binned:  # Optimal is too dear there
        key, advice = e.sampler_kind.advice(replace(e.sampler, sigma_rule="optimal"))
    if key == "schedule.T" and "T" not in e.section("schedule"):
        return "sampler.placement", "choose another placement, with more steps"
    return key, advice


def _estimate_fix(e: Experiment) -> Fix:
    if e.model_kind.uses_points:
        return "model.kind", "nothing to do, as this model learns from the points themselves"
    return "model.kind", "choose a model that learns from the points, not from the fitted mixture"


def _sample_fix(e: Experiment) -> Fix:
    held_out = e.dataset.held_out
    what, own = ("pictures", own_pictures) if e.dataset.shape else ("points", own_points)
    if held_out is not None and len(held_out) < min(e.sampler.n_samples, own.MAX_HELD_OUT):
        return f"data.{what}", f"bring more {what}, as few are held out"
    return "sampler.n_samples", "draw more samples"


def _start_fix(e: Experiment) -> Fix:
    if e.levels[0].log_sigma < e.noise_schedule.log_sigmas[-1] - 1e-9:
        key = "first_sigma" if "first_sigma" in e.in_effect("sampler") else "levels"
        return f"sampler.{key}", "start from a larger σ"
    advice = {"beta": "raise β", "beta_end": "raise the last β", "sigma_max": "raise σ max"}
    for key in SCHEDULES[e.schedule.kind].keys:
        if key in advice:
            return f"schedule.{key}", advice[key]
    return "schedule.kind", "choose a schedule that ends in more noise"
