"""An experiment: frozen, checked settings, with every default filled in."""

import copy
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from diffusion_core.data.dataset import Dataset
from diffusion_core.data.kinds import load_dataset
from diffusion_core.data.labels import Labels
from diffusion_core.data.pictures import Pictures
from diffusion_core.data.points import Points
from diffusion_core.data.settings import DataSettings
from diffusion_core.data.truth import Truth
from diffusion_core.errors import SettingError
from diffusion_core.guidance_kinds import GUIDANCE, GuidanceKind, GuidanceSettings
from diffusion_core.kinds import specs
from diffusion_core.models import MODELS, ModelKind, Training, make_model
from diffusion_core.models.base import Model
from diffusion_core.models.own import AdaptedNetwork, Denoise
from diffusion_core.models.settings import ModelSettings
from diffusion_core.numerics.cache import RESULTS, Cache
from diffusion_core.numerics.lazy import cached_property
from diffusion_core.own_code import NO_WEAKER_GUIDE, Loop, OwnCode
from diffusion_core.samplers import SAMPLERS, SamplerKind
from diffusion_core.samplers.placement import visited_levels
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.schedules import Level, Schedule, ScheduleSettings, make_schedule
from diffusion_core.settings import format_1
from diffusion_core.settings.catalog import FORMAT, SECTIONS, Sections, check_setting
from diffusion_core.settings.resolving import Given, changed, checked, resolve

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
    "guidance": {"kind": "none"},
}


@dataclass(frozen=True, repr=False)
class Experiment:
    """Build one with `from_dict`, and vary it with `replace`.

    Built directly from sections, it is checked alike, and all their settings count as given.
    """

    data: DataSettings = field(default_factory=DataSettings)
    schedule: ScheduleSettings = field(default_factory=ScheduleSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    sampler: SamplerSettings = field(default_factory=SamplerSettings)
    seed: int = 0
    guidance: GuidanceSettings = field(default_factory=GuidanceSettings)
    given: Given = field(init=False, compare=False, repr=False)
    own: OwnCode | None = field(default=None, kw_only=True)  # see `using`

    def __post_init__(self) -> None:
        if self.own:  # whole sections do not say whether a built-in kind should take its place
            raise TypeError('an experiment with your own code is changed by e.replace({"seed": 1})')
        settings = {}
        for name, (section, _) in SECTIONS.items():
            own = getattr(self, name)
            if not isinstance(own, section):
                raise TypeError(f"{name} must be a {section.__name__}: use Experiment.from_dict")
            check_setting(f"{name}.kind", vars(own)["kind"])
            unusual = {k: v for k, v in vars(own).items() if v != getattr(section, k)}
            settings[name] = unusual | self.section(name)
        vars(self).update(vars(self.from_dict(settings | {"seed": self.seed})))

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> "Experiment":
        """Every key is optional. A bad value or an unknown key raises a ValueError naming it."""
        given, version = checked(settings), settings.get("format", FORMAT)
        seed = check_setting("seed", settings.get("seed", 0))
        e = object.__new__(cls)  # the sections are checked already
        vars(e).update(resolve(given, version)._asdict(), seed=seed, given=given)
        return e if version == FORMAT else _upgraded(e)

    def __getstate__(self) -> dict[str, Any]:
        """A worker derives the rest again, which is quicker than sending it."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    def __repr__(self) -> str:
        points = f", {len(self.data.points.values):,} points" if self.data.points else ""
        return (
            f"Experiment: {self.data.kind} ({self.dataset.dim}D{points}), "
            f"{self.schedule.kind} schedule with T = {self.noise_schedule.T}, "
            f"{self.model_kind.label} model, {self.sampler_kind.label} on {len(self.levels) - 1} "
            f"levels from σ = {self.levels[0].sigma:.3g} to {self.levels[-2].sigma:.3g}, "
            f"{self.sampler.n_samples:,} samples"
        ) + f", guided by {self.guidance_kind.label.lower()}" * bool(self.guidance_kind.keys)

    def using(self, model: Denoise | None = None, sampler: Loop | None = None) -> "Experiment":
        """A copy that carries a user's code, and starts afresh with any that it has already."""
        if model is None and sampler is None and not self.own:
            return self
        changes: dict[str, Any] = {} if model is None else {"model.kind": "exact"}
        had = self.own or OwnCode.of(None, None)
        sampler = sampler or (had.sampler.loop if had.sampler else None)
        uses_model = model is not None or bool(had.model)
        own = OwnCode.of(had.denoise if model is None else model, sampler, uses_model)
        return self._changed(changes, own)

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
        conditions = {key: declared[key].when or (key, value) for key, value in values.items()}
        return {
            key: values[key] for key, (on, *states) in conditions.items() if values[on] in states
        }

    def replace(self, changes: Mapping[str, Any]) -> "Experiment":
        """A copy with `changes` such as {"schedule.beta": 0.02}.

        The kinds stay unless changed. Settings that were never given follow their defaults
        again, and a new kind drops the settings that it does not read.
        """
        own, changes = self.own.changed(changes) if self.own else (None, changes)
        return self._changed(changes, own)

    def _changed(self, changes: Mapping[str, Any], own: OwnCode | None) -> "Experiment":
        sections = Sections(*(getattr(self, name) for name in SECTIONS))
        given = checked(changed(self.given, sections, changes))
        seed = check_setting("seed", changes.get("seed", self.seed))
        sections = resolve(given, FORMAT, own.load, own.has_schedule) if own else resolve(given)
        if own and own.model and sections.guidance.guide == "weaker":
            raise SettingError("guidance.guide", NO_WEAKER_GUIDE)
        e = object.__new__(Experiment)
        vars(e).update(sections._asdict(), seed=seed, given=given, own=own)
        return e

    def unsampled(self, **changes: Any) -> "Experiment":
        """For what depends neither on the number of samples nor on their seed, so that all such
        runs share it in the cache. The sampler's other `changes` are not checked."""
        e = copy.copy(self)
        vars(e)["sampler"] = replace(self.sampler, n_samples=1, seed=0, **changes)
        return e

    @property
    def cache(self) -> Cache:
        return self.own.cache if self.own else RESULTS

    @property
    def key(self) -> Hashable:
        """It holds the table entries themselves, so a replaced entry never gets old results."""
        sampling = (self.noise_schedule.key, self.schedule.key, self.sampler_kind, self.sampler.key)
        return (
            self.training.key,
            *sampling,
            self.guidance_kind,
            self.guidance.key,
            self.data.columns,
        )

    @cached_property
    def source(self) -> Dataset:
        """The data that the model learns from."""
        return self.own.load(self.data) if self.own else load_dataset(self.data)

    @cached_property
    def dataset(self) -> Dataset:
        """What the samples are judged against: the source, a class of it, or a posterior."""
        target, judge = self.guidance_kind.target, self.source.judge
        dataset = target(self.source, self.guidance)
        return replace(dataset, judge=target(judge, self.guidance)) if judge else dataset

    @property
    def guidance_kind(self) -> GuidanceKind:
        return GUIDANCE[self.guidance.kind]

    def denoiser(self, stand_in: Model | None = None) -> Model:
        """The model that samplers call, with its guidance."""

        def models(label: str | None = None, weaker: bool = False) -> Model:
            return stand_in or make_model(
                self.training.weaker() if weaker else self.training, label
            )

        return self.guidance_kind.wrap(models, self.source, self.guidance)

    @property
    def truth(self) -> Truth:
        return Truth(self.dataset)

    @cached_property
    def noise_schedule(self) -> Schedule:
        return make_schedule(self.schedule)

    @property
    def training(self) -> Training:
        data = self.source, self.data.n_train, self.seed
        return Training(
            *data, self.model_kind, self.model, self.noise_schedule, self.guidance_kind.labelled
        )

    @property
    def model_kind(self) -> ModelKind:
        return (self.own and self.own.model) or MODELS[self.model.kind]

    @property
    def sampler_kind(self) -> SamplerKind:
        return (self.own and self.own.sampler) or SAMPLERS[self.sampler.kind]

    @cached_property
    def levels(self) -> list[Level]:
        """The levels that the sampler visits, from the noisiest to the clean data."""
        return visited_levels(self.noise_schedule, self.sampler, self.source)

    @property
    def process(self) -> str:
        return self.noise_schedule.process

    @property
    def columns(self) -> tuple[str, ...]:
        dim = self.dataset.dim
        return self.data.columns or tuple(f"x{n + 1}" if dim > 1 else "x" for n in range(dim))


def as_denoiser(
    net: Callable[..., Any],
    experiment: Experiment,
    predicts: str = "noise",
    time: str | Callable[[Level], float] | None = None,
    *,
    tensors: bool | None = None,
) -> AdaptedNetwork:
    """denoise(y, sigma) from a function or PyTorch module net(z, t) on the experiment's schedule.

    It `predicts` "x", "noise", "v", "score" or "velocity". `time` says what t is: "t" (1 … T),
    "index" (0 … T − 1), "fraction" (t/T), "sigma", "log_sigma", "u" (a flow's, 0 at the data) or a
    function of the level. By default it is "t", "sigma" or "u", by the process. With `tensors`, a
    plain function gets tensors, as a module does.
    """
    return AdaptedNetwork(net, experiment.noise_schedule, predicts, time, tensors)


def _upgraded(e: Experiment) -> Experiment:
    """A format 1 experiment with all spelled out, so that no later default reaches it."""
    sections = {name: e.section(name) for name in SECTIONS}
    if "first_sigma" in e.in_effect("sampler"):
        sections["sampler"] |= format_1.placement_ends(e.noise_schedule, e.dataset)
    return Experiment.from_dict(sections | {"seed": e.seed})


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _plain(entry) for k, entry in value.items() if entry or k != "labels"}
    if isinstance(value, Labels | Pictures):
        return value.plain()
    if isinstance(value, Points):
        return value.values.tolist()
    return [_plain(entry) for entry in value] if isinstance(value, tuple) else value
