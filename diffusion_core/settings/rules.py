"""The settings that make no sense together. Everything else combines freely."""

import math
from collections.abc import Iterator

from diffusion_core.data.dataset import Dataset
from diffusion_core.guidance_kinds import METHODS
from diffusion_core.models import MODELS
from diffusion_core.samplers import SAMPLERS, SamplerKind
from diffusion_core.samplers.placement import visits_every_step
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.schedules import Schedule
from diffusion_core.settings.catalog import Sections

NEEDS_GAUSSIAN_STEPS = (
    "weighs each step's noise, so it needs ddpm (under any σₜ rule but optimal), euler_ancestral, "
    "euler_maruyama, pc, or ddim with η above 0"
)
NOISE_SETTINGS = ("eta", "diffusion")  # above 0, they add noise to an ODE solver


def no_score(coupling: str) -> str:
    return f"needs the score, which a model with the coupling {coupling} does not give"


def needs_score(kind: SamplerKind) -> bool:
    """Whether it does more than solve the ODE, with its settings as they come."""
    dials = (key for key in kind.keys if key in NOISE_SETTINGS)
    return not kind.order or any(kind.defaults.get(k, getattr(SamplerSettings, k)) for k in dials)


def has_gaussian_steps(kind: SamplerKind, s: SamplerSettings) -> bool:
    """Whether each step takes one call on the current level, and adds a known noise."""
    silent = (kind.order and not s.eta) or (s.sigma_rule, s.sigma_t) == ("fixed", 0)
    silent = silent or not s.diffusion
    return not (silent or kind.history or kind.ladder or kind.loop or s.sigma_rule == "optimal")


def conflicts(s: Sections, dataset: Dataset, schedule: Schedule) -> Iterator[tuple[str, str]]:
    """Each key that has to change, and why."""
    model, sampler, target = MODELS[s.model.kind], s.sampler, s.model.target
    kind = SAMPLERS[sampler.kind]
    if dataset.dim > model.most_dims:
        yield "model.kind", f"{s.model.kind} works in one dimension only, not in {dataset.dim}"
    if model.targets and target not in model.targets:
        yield "model.target", f"{target} is not a target of the {s.model.kind}"
    if s.model.paired:
        yield from _paired_conflicts(s, dataset.dim, schedule)
    as_in_book = kind.ancestral and visits_every_step(schedule, sampler)
    if target == "previous" and not as_in_book:
        problem = "previous is too noisy for anything but ddpm on all T steps of a β schedule"
        yield "model.target", f"{problem}; this is {sampler.kind} on the {s.schedule.kind} schedule"
    if sampler.placement == "even" and (sampler.steps or 0) > schedule.T:
        problem = f"must be from 1 to T = {schedule.T} when steps are even in t"
        yield "sampler.steps", f"{problem}, not {sampler.steps}"
    if (low := s.schedule.sigma_min) > (high := s.schedule.sigma_max):
        yield "schedule.sigma_min", f"must be at most σ max, {high:g}, not {low:g}"
    if (low := sampler.last_sigma or 0) > (high := sampler.first_sigma or math.inf):
        yield "sampler.last_sigma", f"must be at most the first level's σ, {high:g}, not {low:g}"
    if METHODS[s.guidance.method].resamples and not has_gaussian_steps(kind, sampler):
        yield "guidance.method", f"{s.guidance.method} {NEEDS_GAUSSIAN_STEPS}, not {sampler.kind}"
    if len(s.data.columns) not in (0, dataset.dim):
        yield "data.columns", f"must have one name for each of the {dataset.dim} columns"


def _paired_conflicts(s: Sections, dim: int, schedule: Schedule) -> Iterator[tuple[str, str]]:
    coupling, kind = s.model.coupling, SAMPLERS[s.sampler.kind]
    if dim > 2:
        yield "model.coupling", f"{coupling} works in 1D and 2D only, not in {dim}D"
    if schedule.process != "flow":
        yield "model.coupling", f"{coupling} needs the flow schedule, not {s.schedule.kind}"
    if s.guidance.kind != "none":
        yield "model.coupling", f"{coupling} gives no score, which {s.guidance.kind} guidance needs"
    if needs_score(kind):
        yield "sampler.kind", f"{s.sampler.kind} {no_score(coupling)}. Choose an ODE solver"
    for key in kind.keys:
        if key in NOISE_SETTINGS and getattr(s.sampler, key):
            yield f"sampler.{key}", f"must be 0, as adding noise {no_score(coupling)}"
