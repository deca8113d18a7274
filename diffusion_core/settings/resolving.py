"""From the settings that were given to whole, checked sections."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from diffusion_core.data.dataset import Dataset
from diffusion_core.data.kinds import load_dataset
from diffusion_core.data.settings import DataSettings
from diffusion_core.errors import SettingError
from diffusion_core.guidance_kinds import GUIDANCE
from diffusion_core.kinds import Values, specs
from diffusion_core.models import MODELS
from diffusion_core.models.settings import ModelSettings
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import make_schedule
from diffusion_core.settings import defaults, format_1
from diffusion_core.settings.catalog import FORMAT, SECTIONS, Sections, check_setting
from diffusion_core.settings.rules import conflicts

Given = dict[str, dict[str, Any]]  # by section


def checked(settings: Mapping[str, Any]) -> Given:
    """Each setting checked on its own."""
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


def resolve(
    given: Given,
    version: int = FORMAT,
    load: Callable[[DataSettings], Dataset] = load_dataset,
    usual_schedule: bool = False,
) -> Sections:
    """Fill in the defaults of a format, each section from those before it, and apply the rules.
    They follow the data as `load` gives it, but for a `usual_schedule`."""
    usual = format_1 if version == 1 else defaults
    data = _section("data", given, "book", usual.data_defaults)
    dataset = load(data)
    noised = load_dataset(data) if usual_schedule else dataset
    paired = ModelSettings(**given["model"]).paired
    sampler = _kind("sampler", given["sampler"], "euler" if paired else "ddpm")
    # A source's own schedule may end in noise for its whole data, but not for a part of it.
    whole = not GUIDANCE[_kind("guidance", given["guidance"], "none")].keys
    aim = noised if whole else replace(noised, schedule=None)
    kind = "flow" if paired else usual.schedule_kind(aim, sampler)
    noise = _section(
        "schedule", given, kind, lambda own: usual.schedule_defaults(own, noised, sampler)
    )
    schedule, ode = make_schedule(noise), bool(SAMPLERS[sampler].order)
    model = _section(
        "model",
        given,
        defaults.model_kind(dataset),
        lambda own: MODELS[own["kind"]].adapt(dataset, schedule.process, ode),
    )
    sampling = defaults.paired_sampler_defaults if paired else usual.sampler_defaults
    steps = _section("sampler", given, sampler, lambda own: sampling(own, dataset, schedule))
    judge = dataset.judge or dataset
    guided = _section(
        "guidance", given, "none", lambda own: GUIDANCE[own["kind"]].adapt(own, judge)
    )
    GUIDANCE[guided.kind].target(judge, guided)  # which refuses what does not fit the data
    sections = Sections(data, noise, model, steps, guided)
    for key, problem in conflicts(sections, dataset, schedule):
        raise SettingError(key, problem)
    return sections


def changed(given: Given, sections: Sections, changes: Mapping[str, Any]) -> dict[str, Any]:
    """`given` after `changes`, with the kinds of `sections` unless they change."""
    for key, value in changes.items():
        check_setting(key, value)
    settings: dict[str, Any] = {}
    for (name, (section, kinds)), old in zip(SECTIONS.items(), sections, strict=True):
        new = {k.partition(".")[2]: v for k, v in changes.items() if k.startswith(f"{name}.")}
        kind = new.get("kind", old.kind)
        kept = {key: value for key, value in given[name].items() if key in kinds[kind].keys}
        if kind != old.kind:
            kept.pop("target", None)  # the table and the network differ in these
        settings[name] = kept | _selected(section, new) | new | {"kind": kind}
    return settings


def _selected(section: type, given: Values) -> dict[str, str]:
    """What the given settings imply for their siblings, as σ_t does the rule `fixed`."""
    return dict(filter(None, (specs(section)[key].selects for key in given)))


def _kind(name: str, given: Mapping[str, Any], default: str) -> str:
    """The kind given; otherwise the default, or failing that the first to read all given keys."""
    kinds = SECTIONS[name][1]
    fitting = (kind for kind in (default, *kinds) if set(given) <= set(kinds[kind].keys))
    return str(given.get("kind") or next(fitting, default))


def _section(name: str, given: Given, default_kind: str, adapt: Callable[[Values], Values]) -> Any:
    section, kinds = SECTIONS[name]
    own = given[name] | {"kind": _kind(name, given[name], default_kind)}
    kind = kinds[own["kind"]]
    for key in own:
        if key != "kind" and key not in kind.keys:
            reads = ", ".join(kind.keys) or "no setting"
            problem = f"does not apply to {own['kind']}, which reads {reads}"
            raise SettingError(f"{name}.{key}", problem)
    own = _selected(section, own) | own
    adapted = {**kind.defaults, **adapt(own)}
    return section(**{key: adapted[key] for key in kind.keys if key in adapted} | own)
