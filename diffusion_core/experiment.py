"""An experiment: frozen, checked settings, with every default filled in."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from diffusion_core.data.dataset import Dataset, data_defaults, load_dataset
from diffusion_core.data.points import Points
from diffusion_core.data.settings import DataSettings
from diffusion_core.errors import SettingError
from diffusion_core.kinds import specs
from diffusion_core.models import MODELS, ModelKind, Training
from diffusion_core.models.settings import ModelSettings
from diffusion_core.samplers import SAMPLERS, SamplerKind
from diffusion_core.samplers.placement import visited_levels
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.schedules import SCHEDULES, Level, Schedule, ScheduleSettings, make_schedule
from diffusion_core.settings import defaults, format_1
from diffusion_core.settings.catalog import FORMAT, SECTIONS, check_setting
from diffusion_core.settings.rules import check_combination

BOOK_SETTINGS: dict[str, Any] = {
    "data": {"kind": "book", "n_train": 100_000},
    "schedule": {"kind": "constant", "T": 100, "beta": 0.01511},
    "model": {"kind": "table", "target": "previous", "bin_width": 0.01},
    "sampler": {
        "kind": "ddpm",
        "sigma_rule": "fixed",
        "sigma_t": 0.12288,
        "final_noise": True,
        "n_samples": 100_000,
    },
}

Given = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Experiment:
    """Build one with `from_dict`, and vary it with `replace`."""

    data: DataSettings = field(default_factory=DataSettings)
    schedule: ScheduleSettings = field(default_factory=ScheduleSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    sampler: SamplerSettings = field(default_factory=SamplerSettings)
    seed: int = 0
    given: Given = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> "Experiment":
        """Every key is optional. A bad value or an unknown key raises a ValueError naming it."""
        given = _checked_sections(settings)
        seed = check_setting("seed", settings.get("seed", 0))
        old = settings.get("format") == 1
        rules = format_1 if old else defaults
        data = _resolve("data", given, "book", format_1.data_defaults if old else data_defaults)
        dataset = load_dataset(data)
        sampler_kind = _kind("sampler", given["sampler"], "ddpm")
        schedule = _resolve(
            "schedule",
            given,
            rules.schedule_kind(data, dataset, sampler_kind),
            lambda own: rules.schedule_defaults(own, dataset, sampler_kind),
        )
        process, T = SCHEDULES[schedule.kind].process, make_schedule(schedule).T
        model = _resolve(
            "model",
            given,
            defaults.model_kind(dataset),
            lambda own: defaults.model_defaults(own, dataset, process, sampler_kind),
        )
        presets = rules.sampler_presets(sampler_kind, dataset, process, T)
        sampler = _resolve(
            "sampler",
            given,
            sampler_kind,
            lambda own: defaults.sampler_defaults(own, dataset, presets, T),
        )
        experiment = cls(data, schedule, model, sampler, seed, given)
        check_combination(experiment)
        return _upgraded(experiment) if old else experiment

    def to_dict(self) -> dict[str, Any]:
        """The saved-file format, with every setting spelled out."""
        sections = {name: _plain(self.section(name)) for name in SECTIONS}
        return {"format": FORMAT, **sections, "seed": self.seed}

    def section(self, name: str) -> dict[str, Any]:
        """A section's kind, and the settings which that kind reads."""
        section = getattr(self, name)
        keys = SECTIONS[name][1][section.kind].keys
        return {key: getattr(section, key) for key in ("kind", *keys)}

    def in_effect(self, name: str) -> dict[str, Any]:
        """`section`, without the settings that another one has switched off."""
        values, declared = self.section(name), specs(SECTIONS[name][0])
        if values.get("placement") == "list":
            del values["steps"]
        conditions = {key: declared[key].when or (key, value) for key, value in values.items()}
        return {
            key: values[key] for key, (on, *states) in conditions.items() if values[on] in states
        }

    def replace(self, changes: Mapping[str, Any]) -> "Experiment":
        """A copy with `changes` such as {"schedule.beta": 0.02}.

        The kinds stay unless changed. Settings that were never given follow their defaults
        again, and a new kind drops the settings that it does not read.
        """
        settings: dict[str, Any] = {"seed": changes.get("seed", self.seed)}
        for key, value in changes.items():
            check_setting(key, value)
        for name, (_, kinds) in SECTIONS.items():
            kind = changes.get(f"{name}.kind", getattr(self, name).kind)
            kept = {k: v for k, v in self.given.get(name, {}).items() if k in kinds[kind].keys}
            settings[name] = kept | {"kind": kind}
        if "model.kind" in changes and changes["model.kind"] != self.model.kind:
            settings["model"].pop("target", None)  # the table and the network differ in these
        for implied, by in (("sigma_rule", "sampler.sigma_t"), ("placement", "sampler.levels")):
            if by in changes:
                settings["sampler"].pop(implied, None)
        for key, value in changes.items():
            name, _, setting = key.partition(".")
            if setting:
                settings[name][setting] = value
        return Experiment.from_dict(settings)

    @cached_property
    def key(self) -> Hashable:
        own = (self.schedule.key, self.model.key, self.sampler.key, self.data.columns)
        return (self.dataset.key, self.data.n_train, self.seed, *own)

    @cached_property
    def dataset(self) -> Dataset:
        return load_dataset(self.data)

    @cached_property
    def noise_schedule(self) -> Schedule:
        return make_schedule(self.schedule)

    @cached_property
    def training(self) -> Training:
        return Training(self.dataset, self.data.n_train, self.seed, self.model, self.noise_schedule)

    @property
    def model_kind(self) -> ModelKind:
        return MODELS[self.model.kind]

    @property
    def sampler_kind(self) -> SamplerKind:
        return SAMPLERS[self.sampler.kind]

    @cached_property
    def levels(self) -> list[Level]:
        """The levels that the sampler visits, from the noisiest to the clean data."""
        return visited_levels(self.noise_schedule, self.sampler, self.dataset)

    @property
    def process(self) -> str:
        return SCHEDULES[self.schedule.kind].process

    @property
    def columns(self) -> tuple[str, ...]:
        return self.data.columns or (("x",) if self.dataset.dim == 1 else ("x1", "x2"))


def _upgraded(e: Experiment) -> Experiment:
    """A format 1 experiment with all spelled out, so that no later default reaches it."""
    sections = {name: e.section(name) for name in SECTIONS}
    if "first_sigma" in e.in_effect("sampler"):
        sections["sampler"] |= format_1.placement_ends(e.noise_schedule, e.dataset)
    return Experiment.from_dict(sections | {"seed": e.seed})


def _checked_sections(settings: Mapping[str, Any]) -> Given:
    if not isinstance(settings, Mapping):
        raise SettingError("an experiment", f"must be a mapping of {', '.join(SECTIONS)}")
    if settings.get("format", FORMAT) not in range(1, FORMAT + 1):
        raise SettingError("format", f"must be from 1 to {FORMAT}, not {settings['format']!r:.60}")
    known = (*SECTIONS, "seed", "format")
    for name in settings:
        if name not in known:
            raise SettingError(f"{name!s:.60}", f"is not a key; choose from {', '.join(known)}")
    given = {}
    for name in SECTIONS:
        values = settings.get(name, {})
        if not isinstance(values, Mapping):
            raise SettingError(name, 'must be a mapping, such as {"kind": ...}')
        given[name] = {key: check_setting(f"{name}.{key}", value) for key, value in values.items()}
    return given


def _kind(name: str, given: Mapping[str, Any], default: str) -> str:
    """The kind given; otherwise the default, or failing that the first to read all given keys."""
    kinds = SECTIONS[name][1]
    fitting = (kind for kind in (default, *kinds) if set(given) <= set(kinds[kind].keys))
    return str(given.get("kind") or next(fitting, default))


def _resolve(
    name: str, given: Given, default_kind: str, adapt: Callable[[Mapping[str, Any]], Any]
) -> Any:
    section, kinds = SECTIONS[name]
    own = given[name] | {"kind": _kind(name, given[name], default_kind)}
    kind = kinds[own["kind"]]
    for key in own:
        if key != "kind" and key not in kind.keys:
            problem = f"does not apply to {own['kind']}, which reads {', '.join(kind.keys)}"
            raise SettingError(f"{name}.{key}", problem)
    adapted = {**kind.defaults, **adapt(own)}
    return section(**{key: adapted[key] for key in kind.keys if key in adapted} | own)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, Points):
        return value.values.tolist()
    return [_plain(entry) for entry in value] if isinstance(value, tuple) else value
