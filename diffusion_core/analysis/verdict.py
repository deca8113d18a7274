"""A run in one line: how far its error is above the floor, why, and a change that lowers it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from diffusion_core.analysis import budget
from diffusion_core.analysis.cost import sampling_seconds
from diffusion_core.analysis.measure import steady_errors
from diffusion_core.errors import DivergenceError, SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import DISTANCES, distances_of, floors, leading_distance
from diffusion_core.numerics.cache import cached, dispensable
from diffusion_core.sampling.runs import particles, why_no_density

_NEAR = 1.5  # floors; a smaller error is not worth a remark
_FAR = 3.0  # floors that another distance must reach to overrule the leading one, as W1 is noisy
_SECONDS = 1.0  # the estimated cost of the dearest run that a verdict may start
_TRIALS = 4

Changes = dict[str, Any]


@dataclass(frozen=True)
class Standing:
    metric: str
    error: float
    floor: float

    @property
    def ratio(self) -> float:
        return self.error / max(self.floor, 1e-12)

    @property
    def near_floor(self) -> bool:
        return self.ratio < _NEAR


@dataclass(frozen=True)
class Blame:
    cause: str  # its name in the error budget
    mostly: bool  # it adds more than the other causes together


@dataclass(frozen=True)
class Remedy:
    label: str
    changes: Changes
    after: Standing  # measured, on the run that the changes give


def standing(e: Experiment, metric: str | None = None) -> Standing:
    """By default in the leading distance, unless that one misses what another sees."""
    if metric:
        return _standing(e, metric)
    leading = _standing(e, leading_distance(e.dataset))
    worst = max(
        (_standing(e, name) for name in distances_of(e.dataset)), key=lambda found: found.ratio
    )
    return worst if leading.near_floor and worst.ratio > _FAR else leading


def blame(e: Experiment, metric: str) -> Blame | None:
    """The budget's largest cause, unless the error is near its floor or the runs are slow."""
    if _standing(e, metric).near_floor or sampling_seconds(e, steady=True) > _SECONDS:
        return None
    return _largest_cause(e, metric)


@dispensable
def _largest_cause(e: Experiment, metric: str) -> Blame | None:
    now = _standing(e, metric)
    try:
        causes = [c for c in budget.error_budget(e, now.metric) if c.name != budget.SAMPLE]
    except (SettingError, DivergenceError):  # a stand-in model may fail where the run did not
        return None
    largest = budget.largest_cause(causes)
    added = max(sum(max(cause.error, 0) for cause in causes), now.error - now.floor)
    return Blame(largest.name, largest.error > added / 2) if largest.error > 0 else None


def remedy(e: Experiment, metric: str) -> Remedy | None:
    """The first change that halves the error above the floor, or else the best clear gain.

    It keeps the data, the model and the kind of sampler, and never needs a network trained.
    """
    blamed = blame(e, metric)
    return _best_trial(e, metric, blamed.cause) if blamed else None


@dispensable
def _best_trial(e: Experiment, metric: str, cause: str) -> Remedy | None:
    now, found = _standing(e, metric), []
    for label, changes, trial in islice(_trials(e, cause), _TRIALS):
        try:
            if not _gains(e, trial, now):
                continue
        except (SettingError, DivergenceError):
            continue
        found.append(Remedy(label, changes, _standing(trial, now.metric)))
        if found[-1].after.error < (now.error + now.floor) / 2:
            break
    return min(found, key=lambda option: option.after.error, default=None)


@cached
def _standing(e: Experiment, metric: str) -> Standing:
    error = DISTANCES[metric](e.dataset, particles(e).final)
    return Standing(metric, error, floors(e.dataset, e.sampler.n_samples)[metric])


def _gains(e: Experiment, trial: Experiment, now: Standing) -> bool:
    """The error falls by a fifth and by half a floor, and no other distance clearly rises."""
    goal = now.error - max(now.error / 5, now.floor / 2)
    if not why_no_density(trial) and steady_errors(trial)[now.metric] > goal:
        return False  # the density says so without noise, and sooner than samples
    pairs = [(_standing(e, name), _standing(trial, name)) for name in distances_of(e.dataset)]
    return _standing(trial, now.metric).error < goal and all(
        new.error < old.error + old.floor for old, new in pairs
    )


def _trials(e: Experiment, cause: str) -> Iterator[tuple[str, Changes, Experiment]]:
    """The proposals that apply to this experiment, change it, and are quick to run."""
    by_cause = {budget.STEPS: _on_steps, budget.START: _on_start, budget.GUIDANCE: _on_guidance}
    proposals = by_cause.get(cause, _on_training)
    for label, changes in proposals(e):
        names = (key.split(".") for key in changes)
        if any(name not in e.section(section) for section, name in names):
            continue
        try:
            trial = e.replace(changes)
        except SettingError:
            continue
        if trial != e and sampling_seconds(trial) <= _SECONDS:
            yield label, changes, trial


def _on_guidance(e: Experiment) -> Iterator[tuple[str, Changes]]:
    yield "Set the scale to 1", {"guidance.scale": 1.0}
    yield "Use SMC", {"guidance.method": "smc"}


def _on_steps(e: Experiment) -> Iterator[tuple[str, Changes]]:
    s, schedule = e.sampler, e.schedule
    if s.plain:
        yield "Anneal the chain", {"sampler.plain": False}
    if not s.final_denoise:
        yield "End with a denoising step", {"sampler.final_denoise": True}
    if s.sigma_rule != "optimal":
        stays_off = e.given.get("sampler", {}).get("final_noise") is False
        last_step = {"sampler.final_noise": True} if stays_off else {}
        yield "Use the optimal σₜ", {"sampler.sigma_rule": "optimal", **last_step}
    if schedule.sigma_min > e.dataset.finest / 2:
        yield "Lower σ min", {"schedule.sigma_min": _round(e.dataset.finest / 4)}
    if s.step > 0.5:
        yield "Take smaller steps", {"sampler.step": _round(s.step / 4)}
    elif s.step < 0.1:
        yield "Take larger steps", {"sampler.step": 0.3}
    longer = {"sampler.steps_per_level": 4 * s.steps_per_level}
    yield "Take more, smaller steps", longer | {"sampler.step": _round(s.step / 2)}
    yield "Run each level longer", longer
    if s.placement == "list":
        return
    if s.steps is None:
        betas = (name for name in e.section("schedule") if name.startswith("beta"))
        smaller = {f"schedule.{name}": _round(getattr(schedule, name) / 4) for name in betas}
        yield "Take 4× the steps", {"schedule.T": 4 * schedule.T, **smaller}
    else:
        yield "Take 4× the steps", {"sampler.steps": 4 * s.steps}
    yield "Space the steps in log-SNR", {"sampler.placement": "log_snr"}


def _on_start(e: Experiment) -> Iterator[tuple[str, Changes]]:
    first, schedule = e.levels[0].sigma, e.schedule
    drowning = _round(max(3 * first, e.sampler_kind.reach[0] * e.dataset.extent))
    if "first_sigma" in e.in_effect("sampler"):
        yield "Start from more noise", {"sampler.first_sigma": drowning}
    yield "Raise σ max", {"schedule.sigma_max": drowning}
    # α_T ≈ exp(−Σβ) = 1/(1 + σ²), so this many times the steps, or the β, reach about σ = 12 radii.
    factor = max(2.0, math.log1p((12 * e.dataset.extent) ** 2) / math.log1p(first**2))
    if factor * schedule.T <= 400:
        yield "Raise T", {"schedule.T": math.ceil(factor * schedule.T)}
    for name, label in (("beta", "Raise β"), ("beta_end", "Raise the last β")):
        beta = 1 - (1 - getattr(schedule, name)) ** factor
        yield label, {f"schedule.{name}": _round(min(beta, 0.9))}
    if e.process == "diffusion":
        yield "Use the cosine schedule", {"schedule.kind": "cosine"}


def _on_training(e: Experiment) -> Iterator[tuple[str, Changes]]:
    if e.model_kind.trains or not e.model_kind.uses_points:
        return
    if e.data.n_train < 100_000 and not e.dataset.estimated:
        yield "Train on 100,000 points", {"data.n_train": 100_000}
    if e.model.bin_width > e.dataset.finest / 2:
        yield "Use narrower bins", {"model.bin_width": _round(e.dataset.finest / 8)}
    else:
        yield "Use wider bins", {"model.bin_width": _round(4 * e.model.bin_width)}


def _round(value: float) -> float:
    return float(f"{value:.3g}")
