"""A visitor's settings as one flat mapping, which address.py writes as a link.

    data.kind, seed                    shared by all pages
    diffusion.schedule.beta            a scope (a process or a pinned run) has its own schedule,
    diffusion.model.kind               model,
    diffusion.guidance.scale           guidance,
    diffusion.sampler                  choice of sampler,
    diffusion.ddpm.sigma_rule          and settings for each kind of sampler
    pin1.data.kind, pin1.seed          a pinned run has its own data and seed too
    data.book.n_train                  training points that a lesson or file chose for its data
    data.points.labels                 the points' labels, apart from the mixture's data.labels
    data.pictures.labels               and the pictures'
    view.t                             what the pages show

Only what the visitor has set is stored, so that everything else follows the data.
"""

import contextlib
import csv
import re
from typing import Any

from diffusion_core.data.kinds import DATA_KINDS
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.kinds import Spec, check, specs
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import PROCESSES, SCHEDULES
from diffusion_core.settings.catalog import SECTIONS, check_setting, spec_of
from diffusion_core.settings.rules import needs_score
from diffusion_ui.state.view import View

Values = dict[str, Any]

PINS = ("pin1", "pin2", "pin3", "pin4")
UPLOADS = ("points", "pictures")  # kinds of data, each held in the setting of its name
# Their settings, which never enter a link.
_PRIVATE = tuple(f"data.{name}" for name in (*UPLOADS, "columns", "scales", "decorrelate"))
PRIVATE = (*_PRIVATE, "data.labels")
_PRIVATE_ENDS = (*_PRIVATE, *(f"data.{kind}.labels" for kind in UPLOADS))
N_TRAIN = ("data.n_train", *(f"data.{kind}.n_train" for kind in DATA_KINDS))
USUAL_SAMPLER = {"diffusion": "ddpm", "score": "langevin", "flow": "euler"}
_USUAL_SCHEDULE = {"diffusion": "cosine", "score": "geometric", "flow": "flow"}
SHARED = ("data", "seed")
_ENTRY = re.compile(r"[^\s,;\[\]]+")  # of a list in a text
_WORDS = ("guidance.label", "guidance.guide")  # in these, "all" and "auto" stand for themselves


def is_private(flat: str) -> bool:
    return flat.startswith("work.") or flat.endswith(_PRIVATE_ENDS)


def flat_key(key: str, scope: str, sampler: str) -> str:
    """Where a scope stores an experiment's `key`, such as "schedule.beta"."""
    section, _, name = key.partition(".")
    if section == "sampler":
        return f"{scope}.sampler" if name == "kind" else f"{scope}.{sampler}.{name}"
    return key if section in SHARED and scope not in PINS else f"{scope}.{key}"


def stored_key(flat: str, values: Values) -> str:
    """`flat`, unless the data in use has training points of its own."""
    own = f"data.{values.get('data.kind')}.n_train"
    return own if flat == "data.n_train" and own in values else flat


def experiment_key(flat: str) -> str:
    """The inverse of `flat_key`."""
    for kind in UPLOADS:
        flat = flat.replace(f"data.{kind}.labels", "data.labels")
    scope, _, rest = flat.partition(".")
    if scope in SHARED:
        return "data.n_train" if flat in N_TRAIN else flat
    section, _, name = rest.partition(".")
    if scope not in (*PROCESSES, *PINS) or (section in SHARED and scope not in PINS):
        raise SettingError(flat[:60], "is not a setting")
    if rest == "sampler":
        return "sampler.kind"
    return f"sampler.{name}" if section in SAMPLERS and name != "kind" else rest


def overruled(flat: str, values: Values) -> list[str]:
    """The stored choice that gives way when `flat` is set, as in `Experiment.replace`."""
    if not (selects := flat_spec(flat).selects):
        return []
    sibling = f"{flat.rpartition('.')[0]}.{selects[0]}"
    return [sibling] if values.get(sibling, selects[1]) != selects[1] else []


def flatten(e: Experiment, scope: str, spelled_out: bool) -> Values:
    """Every setting of `e`, or only its kinds and the settings that were given."""
    values = {flat_key("seed", scope, ""): e.seed}
    for section in SECTIONS:
        for name, value in e.section(section).items():
            if spelled_out or name == "kind" or name in e.given.get(section, {}):
                values[flat_key(f"{section}.{name}", scope, e.sampler.kind)] = value
    if e.data.private:
        own = f"data.{e.data.kind}.labels"
        return {key.replace("data.labels", own): v for key, v in values.items()}
    return values


def build(
    values: Values, scope: str, sampler: str | None = None, guided: bool = False
) -> tuple[Experiment, list[str]]:
    """A scope's experiment. A setting that does not fit the others is set aside, with a note.

    A process's guidance waits unused unless the caller shows it. A pin's always applies.
    """
    if not (guided or scope in PINS):
        values = values | {f"{scope}.guidance.kind": "none"}
    if sampler and needs_score(SAMPLERS[sampler]):  # the page's choice, so a coupling waits unused
        values = {key: v for key, v in values.items() if key != f"{scope}.model.coupling"}
    sampler = sampler or values.get(f"{scope}.sampler", USUAL_SAMPLER.get(scope, "ddpm"))
    settings = sections_of(values, scope, sampler)
    if scope not in PINS and (key := stored_key("data.n_train", values)) in values:
        settings["data"]["n_train"] = values[key]
    notes: list[str] = []
    # First the kinds alone, so that no other setting sways them. Another kind's settings wait.
    kinds = {
        name: {k: v for k, v in own.items() if k == "kind" or name == "data"}
        for name, own in settings.items()
    }
    bare = _fitted(kinds, notes)
    if scope in PROCESSES and bare.process != scope:
        bare = _fitted(kinds | {"schedule": {"kind": _USUAL_SCHEDULE[scope]}}, notes)
    settings = {name: own | {"kind": getattr(bare, name).kind} for name, own in settings.items()}
    e = _fitted(settings, notes, values.get(flat_key("seed", scope, sampler), 0))
    return e, list(dict.fromkeys(notes))


def sections_of(values: Values, scope: str, sampler: str) -> dict[str, Values]:
    prefixes = {name: flat_key(f"{name}.", scope, sampler) for name in SECTIONS}
    settings = {
        name: {key.removeprefix(prefix): v for key, v in values.items() if key.startswith(prefix)}
        for name, prefix in prefixes.items()
    }
    if (kind := settings["data"].get("kind")) in UPLOADS:
        settings["data"]["labels"] = settings["data"].get(f"{kind}.labels")
    unused = () if kind else _PRIVATE  # an upload that the tab keeps must not choose the kind
    data = settings["data"].items()
    settings["data"] = {k: v for k, v in data if "." not in k and f"data.{k}" not in unused}
    settings["sampler"]["kind"] = sampler
    return settings


def _fitted(sections: dict[str, Values], notes: list[str], seed: int = 0) -> Experiment:
    settings = {}
    for name, own in sections.items():
        read = ("kind", *SECTIONS[name][1][own["kind"]].keys) if "kind" in own else own
        settings[name] = {key: value for key, value in own.items() if key in read}
    while True:
        try:
            return Experiment.from_dict({**settings, "seed": seed})
        except SettingError as error:
            section, _, name = error.key.partition(".")
            if not settings.get(section):
                raise
            notes.append(explain(error))
            if name == "kind" or settings[section].pop(name, error) is error:
                settings[section] = {}


def flat_spec(flat: str) -> Spec:
    return specs(View)[flat[5:]] if flat.startswith("view.") else spec_of(experiment_key(flat))


def explain(error: ValueError) -> str:
    """The error as a sentence, with each setting under its control's label."""
    if isinstance(error, SettingError):
        for find in (experiment_key, str):
            with contextlib.suppress(KeyError, SettingError):
                key = find(error.key)
                label = (flat_spec if key.startswith("view.") else spec_of)(key).label
                colon = ":" * key.endswith(
                    (".kind", ".target", ".coupling")
                )  # these start with the choice
                return f"“{label}”{colon} {error.problem.rstrip('.')}."
    return f"{str(error).rstrip('.')}."


def check_flat(flat: str, value: Any) -> Any:
    """The one check for a value from a widget or a link. Lists may be given as text."""
    key = flat if flat.startswith("view.") else experiment_key(flat)
    if is_private(flat):
        raise SettingError(key, "cannot come from a link")
    if key == "data.labels" and isinstance(value, str):
        value = _labels_in(value)
    try:
        is_list = flat_spec(flat).longest
    except KeyError:
        raise SettingError(flat[:60], "is not a setting") from None
    if is_list and isinstance(value, str):
        if value.count("[") > 1:  # rows in brackets, as in JSON
            value = re.sub(r"\[([^][]*)\]", lambda row: ":".join(_ENTRY.findall(row[1])), value)
        entries = _ENTRY.findall(value.replace(" to ", " "))
        value = [entry.split(":") if ":" in entry else entry for entry in entries]
    if flat.startswith("view."):
        return check(View, flat[5:], value, flat)
    try:
        unset = value in ("all", "auto") and key not in _WORDS
        value = check_setting(key, None if unset else value)
    except SettingError as error:
        raise SettingError(flat, error.problem) from None
    scope = flat.partition(".")[0]
    if key == "schedule.kind" and scope in PROCESSES and SCHEDULES[value].process != scope:
        raise SettingError(flat, f"cannot be {value}, which belongs to another process")
    return value


def as_text(value: Any, between: str = ",") -> str:
    if isinstance(value, tuple):
        return between.join(as_text(entry, ":") for entry in value)
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return "auto" if value is None else str(value).removesuffix(".0")


def _labels_in(text: str) -> list[str]:
    try:
        return next(csv.reader([text], strict=True))
    except csv.Error:
        raise SettingError("data.labels", "must be labels with commas between them") from None


def without_data(values: Values, key: str) -> Values:
    """After the loss of the data that `key` belongs to. A pin goes whole."""
    if scope := key.partition("data.")[0]:
        return {k: v for k, v in values.items() if not k.startswith(scope)}
    return {k: v for k, v in values.items() if k != "data.kind"}
