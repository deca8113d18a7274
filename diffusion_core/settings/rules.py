"""The one table of settings that make no sense together. Everything else combines freely."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from diffusion_core.errors import SettingError
from diffusion_core.models import MODELS

if TYPE_CHECKING:
    from diffusion_core.experiment import Experiment


def _visits_every_step(e: "Experiment") -> bool:
    s = e.sampler
    return s.kind == "ddpm" and s.placement == "even" and s.steps in (None, e.noise_schedule.T)


# (the key to change, when it is refused, why); the reason is formatted with the experiment
REFUSED: list[tuple[str, Callable[["Experiment"], bool], str]] = [
    (
        "model.kind",
        lambda e: e.model.kind == "table" and e.dataset.dim == 2,
        "table works in one dimension only, and this data has two",
    ),
    (
        "model.target",
        lambda e: e.model.target not in (MODELS[e.model.kind].targets or [e.model.target]),
        "{e.model.target} is not a target of the {e.model.kind}",
    ),
    (
        "model.target",
        lambda e: (
            e.model.target == "previous"
            and not (e.process == "diffusion" and _visits_every_step(e))
        ),
        "previous is too noisy for anything but ddpm on all T steps of a β schedule; "
        "this is {e.sampler.kind} on the {e.schedule.kind} schedule",
    ),
    (
        "sampler.steps",
        lambda e: e.sampler.placement == "even" and (e.sampler.steps or 0) > e.noise_schedule.T,
        "must be from 1 to T = {e.noise_schedule.T} when steps are even in t, "
        "not {e.sampler.steps}",
    ),
    (
        "schedule.sigma_min",
        lambda e: e.schedule.sigma_min > e.schedule.sigma_max,
        "must be at most sigma_max = {e.schedule.sigma_max:g}, not {e.schedule.sigma_min:g}",
    ),
    (
        "sampler.last_sigma",
        lambda e: (e.sampler.last_sigma or 0) > (e.sampler.first_sigma or math.inf),
        "must be at most first_sigma = {e.sampler.first_sigma:g}, not {e.sampler.last_sigma:g}",
    ),
    (
        "data.columns",
        lambda e: len(e.data.columns) not in (0, e.dataset.dim),
        "must have one name for each of the {e.dataset.dim} columns",
    ),
]


def check_combination(e: "Experiment") -> None:
    for key, refused, reason in REFUSED:
        if refused(e):
            raise SettingError(key, reason.format(e=e))
