"""A visitor's settings as one flat mapping, which is also the query string of a link.

    data.kind, seed                    shared by all pages
    diffusion.schedule.beta            a scope (a process or a pinned run) has its own schedule,
    diffusion.model.kind               model,
    diffusion.sampler                  choice of sampler,
    diffusion.ddpm.sigma_rule          and settings for each kind of sampler
    view.t                             what the pages show

Only what the visitor has set is stored, so that everything else follows the data.
"""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.kinds import Spec, check, specs
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import PROCESSES, SCHEDULES
from diffusion_core.settings import format_1
from diffusion_core.settings.catalog import FORMAT, SECTIONS, check_setting, spec_of
from diffusion_ui.state.view import View

Values = dict[str, Any]

PINS = ("pin1", "pin2", "pin3", "pin4")
PRIVATE = ("data.points", "data.columns", "data.scales", "data.decorrelate")  # never in a link


def flat_key(key: str, scope: str, sampler: str) -> str:
    """Where a scope stores an experiment's `key`, such as "schedule.beta"."""
    section, _, name = key.partition(".")
    if section in ("data", "seed"):
        return key
    if section == "sampler":
        return f"{scope}.sampler" if name == "kind" else f"{scope}.{sampler}.{name}"
    return f"{scope}.{key}"


def experiment_key(flat: str) -> str:
    """The inverse of `flat_key`."""
    scope, _, rest = flat.partition(".")
    if scope in ("data", "seed"):
        return flat
    section, _, name = rest.partition(".")
    if scope not in (*PROCESSES, *PINS) or section not in (
        "schedule",
        "model",
        "sampler",
        *SAMPLERS,
    ):
        raise SettingError(flat[:60], "is not a setting")
    if rest == "sampler":
        return "sampler.kind"
    return f"sampler.{name}" if section in SAMPLERS and name != "kind" else rest


def flatten(e: Experiment, scope: str, spelled_out: bool) -> Values:
    """Every setting of `e`, or only its kinds and the settings that were given."""
    values = {"seed": e.seed}
    for section in SECTIONS:
        for name, value in e.section(section).items():
            if spelled_out or name == "kind" or name in e.given.get(section, {}):
                values[flat_key(f"{section}.{name}", scope, e.sampler.kind)] = value
    return values


def build(values: Values, scope: str, sampler: str | None = None) -> tuple[Experiment, list[str]]:
    """A scope's experiment. A setting that does not fit the others is set aside, with a note."""
    if sampler is None:
        usual = {"score": "langevin", "flow": "ddim"}.get(scope, "ddpm")
        sampler = values.get(f"{scope}.sampler", usual)
    prefixes = {name: flat_key(f"{name}.", scope, sampler) for name in SECTIONS}
    settings: dict[str, Any] = {
        name: {key.removeprefix(prefix): v for key, v in values.items() if key.startswith(prefix)}
        for name, prefix in prefixes.items()
    }
    settings["sampler"]["kind"] = sampler
    if scope in ("score", "flow") or (scope == "diffusion" and sampler == "langevin"):
        usual = {"score": "geometric", "flow": "flow", "diffusion": "cosine"}[scope]
        settings["schedule"].setdefault("kind", usual)
    for name, (_, kinds) in SECTIONS.items():  # another kind's settings wait, unused
        if kind := settings[name].get("kind"):
            read = ("kind", *kinds[kind].keys)
            settings[name] = {key: v for key, v in settings[name].items() if key in read}
    notes: list[str] = []
    while True:
        try:
            return Experiment.from_dict(settings | {"seed": values.get("seed", 0)}), notes
        except SettingError as error:
            section, _, name = error.key.partition(".")
            if not settings.get(section):
                raise
            notes.append(f"{explain(error)} Using the default instead.")
            if name == "kind" or settings[section].pop(name, error) is error:
                settings[section] = {}


def flat_spec(flat: str) -> Spec:
    return specs(View)[flat[5:]] if flat.startswith("view.") else spec_of(experiment_key(flat))


def explain(error: ValueError) -> str:
    """The error as a sentence, with a setting under its control's label as well as its key."""
    text = f"{str(error).rstrip('.')}."
    if isinstance(error, SettingError):
        for find in (spec_of, flat_spec):
            with contextlib.suppress(KeyError, SettingError):
                return text.replace(error.key, f"“{find(error.key).label}” ({error.key})", 1)
    return text


def check_flat(flat: str, value: Any) -> Any:
    """The one check for a value from a widget or a link. Lists may be given as text."""
    key = flat if flat.startswith("view.") else experiment_key(flat)
    if key in PRIVATE:
        raise SettingError(key, "cannot come from a link")
    try:
        is_list = flat_spec(flat).longest
    except KeyError:
        raise SettingError(flat[:60], "is not a setting") from None
    if is_list and isinstance(value, str):
        entries = re.findall(r"[^\s,;\[\]]+", value.replace(" to ", " "))
        value = [entry.split(":") if ":" in entry else entry for entry in entries]
    if flat.startswith("view."):
        return check(View, flat[5:], value, flat)
    try:
        value = check_setting(key, None if value in ("all", "auto") else value)
    except SettingError as error:
        raise SettingError(flat, error.problem) from None
    scope = flat.partition(".")[0]
    if key == "schedule.kind" and scope in PROCESSES and SCHEDULES[value].process != scope:
        raise SettingError(flat, f"cannot be {value}, which belongs to another process")
    return value


def as_text(value: Any, between: str = ",") -> str:
    if isinstance(value, tuple):
        return between.join(as_text(entry, ":") for entry in value)
    if isinstance(value, bool):
        return str(value).lower()
    return "auto" if value is None else str(value).removesuffix(".0")


def to_query(values: Values) -> dict[str, str]:
    query = {key: as_text(value) for key, value in values.items() if key not in PRIVATE}
    return {"format": str(FORMAT), **query} if query else {}


def from_query(query: Mapping[str, str]) -> tuple[Values, list[str]]:
    """The link's good values, and a note on each bad one."""
    values, notes = {}, []
    for key, text in query.items():
        try:
            if key != "format":
                values[key] = check_flat(key, text)
            elif text not in map(str, range(1, FORMAT + 1)):
                raise SettingError(key, f"must be from 1 to {FORMAT}, not {text!r:.60}")
        except SettingError as error:
            notes.append(f"In the link, {error}. The rest of the link applies.")
    if values.get("data.kind") == "points":
        del values["data.kind"]
        notes.append(
            "These settings were for uploaded points, which never enter a link. "
            "Upload them again on the Data page, or open a saved experiment."
        )
    return (_from_format_1(values) if query.get("format") == "1" else values), notes[:8]


def _from_format_1(values: Values) -> Values:
    """Spell out the ends that the link's placements had. The race takes those of `ddim`."""
    race = [values.get("view.process", "diffusion"), "ddim"]
    placed = [
        race if key == "view.placement" else key.split(".")[:2]
        for key, value in values.items()
        if key.endswith(".placement") and value in ("karras", "log_snr")
    ]
    ends: Values = {}
    for scope, sampler in placed:
        e, _ = build(values, scope, sampler)
        old = format_1.placement_ends(e.noise_schedule, e.dataset)
        ends |= {f"{scope}.{sampler}.{name}": sigma for name, sigma in old.items()}
    return values | ends
