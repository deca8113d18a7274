"""Every section with its kinds, and any one setting by its key."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from diffusion_core.data.kinds import DATA_KINDS
from diffusion_core.data.settings import DataSettings
from diffusion_core.errors import SettingError
from diffusion_core.guidance_kinds import GUIDANCE, GuidanceSettings
from diffusion_core.kinds import MAX_SEED, Kind, Spec, check, setting, specs
from diffusion_core.models import MODELS
from diffusion_core.models.settings import ModelSettings
from diffusion_core.samplers import SAMPLERS
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.schedules import SCHEDULES, ScheduleSettings

FORMAT = 2

SECTIONS: dict[str, tuple[type, Mapping[str, Kind]]] = {
    "data": (DataSettings, DATA_KINDS),
    "schedule": (ScheduleSettings, SCHEDULES),
    "model": (ModelSettings, MODELS),
    "sampler": (SamplerSettings, SAMPLERS),
    "guidance": (GuidanceSettings, GUIDANCE),
}


class Sections(NamedTuple):
    data: DataSettings
    schedule: ScheduleSettings
    model: ModelSettings
    sampler: SamplerSettings
    guidance: GuidanceSettings


@dataclass(frozen=True)
class RunSettings:
    seed: int = setting(0, "Seed", "Seeds the data, the training and the sampling.", 0, MAX_SEED)


def spec_of(key: str) -> Spec:
    name, _, own = key.partition(".")
    return specs(RunSettings)[key] if key == "seed" else specs(SECTIONS[name][0])[own]


def check_setting(key: str, value: Any) -> Any:
    """One setting, such as "schedule.beta", checked on its own."""
    name, _, own = str(key).partition(".")
    if key == "seed":
        return check(RunSettings, key, value, key)
    if name not in SECTIONS:
        raise SettingError(key, f"is not a setting; the sections are {', '.join(SECTIONS)}")
    section, kinds = SECTIONS[name]
    if own == "kind" and not (isinstance(value, str) and value in kinds):
        for here, kind in kinds.items():
            if str(value).lower() in (here, *kind.elsewhere):
                raise SettingError(key, f"{value!r} is called {here!r} here")
        raise SettingError(key, f"must be one of {', '.join(kinds)}, not {value!r:.60}")
    return check(section, own, value, key)
