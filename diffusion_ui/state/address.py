"""A visitor's settings as the query string of a link, and back. Private data never enters one."""

import csv
import io
from collections.abc import Mapping
from typing import Any

from diffusion_core.data.kinds import PICTURE_PRESETS, load_dataset
from diffusion_core.data.labels import Labels
from diffusion_core.data.settings import DataSettings
from diffusion_core.errors import SettingError
from diffusion_core.kinds import LongRows
from diffusion_core.presets import PRESETS
from diffusion_core.schedules import PROCESSES
from diffusion_core.settings import format_1
from diffusion_core.settings.catalog import FORMAT, SECTIONS
from diffusion_ui.state.links import (
    PINS,
    SHARED,
    UPLOADS,
    Values,
    as_text,
    build,
    check_flat,
    flat_key,
    is_private,
    sections_of,
    without_data,
)

_MIXTURE = ("data.weights", "data.means", "data.stds", "data.labels")
_MOST_LINKED = 800  # numbers in a mixture's means: as many as the largest in 2D has
_RETIRED = "view.typed"  # format 1 had a switch for typing values
_OMITTED = "omitted"  # stands in a link for longer means


def _labels_text(labels: Labels) -> str:
    """One row of CSV, whose quoting lets a label hold any text."""
    csv.writer(row := io.StringIO()).writerow(labels.tolist())
    return row.getvalue().removesuffix("\r\n")


def _without_private_classes(values: Values) -> Values:
    """A chosen class may be named only if a preset or a mixture has it, not an upload alone."""
    known = [preset.mixture.labels for preset in PRESETS.values()]
    known += [v.names for key, v in values.items() if key.endswith("data.labels") and v]
    public = {name for names in known if names is not None for name in names}

    def may_be_named(key: str, label: str) -> bool:
        scope = key.partition(".")[0]
        kind = values.get(flat_key("data.kind", scope, ""))
        return label in public or (
            kind in PICTURE_PRESETS and label in load_dataset(DataSettings(kind)).classes
        )

    return {
        k: v for k, v in values.items() if not k.endswith("guidance.label") or may_be_named(k, v)
    }


def _too_long(means: Any) -> bool:
    return isinstance(means, LongRows) and means.array.size > _MOST_LINKED


def _without_long_mixtures(values: Values) -> Values:
    """One that is in use leaves a mark, so that the link can say what it lacks."""
    for key in [k for k, v in values.items() if k.endswith("data.means") and _too_long(v)]:
        scope = key.removesuffix("data.means")
        values = {k: v for k, v in values.items() if k not in [scope + name for name in _MIXTURE]}
        if values.get(f"{scope}data.kind", "mixture") == "mixture":
            values[key] = _OMITTED
    return values


def left_out(values: Values) -> str | None:
    """Why the data in use is not in the link."""
    if (kind := values.get("data.kind", "mixture")) in UPLOADS:
        return f"Your {kind} never enter a link."
    if kind == "mixture" and _too_long(values.get("data.means")):
        return "Your mixture is too long for a link."
    return None


def to_query(values: Values) -> dict[str, str]:
    public = {key: value for key, value in values.items() if not is_private(key)}
    values = _without_private_classes(_without_long_mixtures(public))
    query = {
        key: _labels_text(value) if isinstance(value, Labels) else as_text(value)
        for key, value in values.items()
        if value or not key.endswith("data.labels")
    }
    return {"format": str(FORMAT), **query} if query else {}


def from_query(query: Mapping[str, str]) -> tuple[Values, list[str]]:
    """The link's good values, and a note on each bad one."""
    values, notes = {}, []
    omitted = [
        key for key, text in query.items() if key.endswith("data.means") and text == _OMITTED
    ]
    for key, text in query.items():
        try:
            if key not in ("format", _RETIRED, *omitted):
                values[key] = check_flat(key, text)
            elif key == "format" and text not in map(str, range(1, FORMAT + 1)):
                raise SettingError(key, f"must be from 1 to {FORMAT}, not {text!r:.60}")
        except SettingError as error:
            notes.append(f"In the link, {error}. The rest of the link applies.")
    for key, kind in [
        (k, v) for k, v in values.items() if k.endswith("data.kind") and v in UPLOADS
    ]:
        values = without_data(values, key)
        notes.append(
            f"These settings were for uploaded {kind}, which never enter a link. "
            "Upload them again on the Data page, or open a saved experiment."
        )
    for key in omitted:
        values = without_data(values, key)
        notes.append(
            "These settings were for a mixture that is too long for a link. "
            "Open its saved experiment."
        )
    if query.get("format") != str(FORMAT):
        values = _with_kinds(values)
    if query.get("format") == "1":
        values = _from_format_1(values)
    return values, list(dict.fromkeys(notes))[:8]


def _with_kinds(values: Values) -> Values:
    """An older or hand-written link may leave a kind to be told from its settings."""
    found: Values = {}
    for scope in PROCESSES:
        for name in ("schedule", "model"):
            own = set(sections_of(values, scope, "")[name])
            if own and "kind" not in own and own - set(build(values, scope)[0].section(name)):
                for key, kind in SECTIONS[name][1].items():
                    if own <= set(kind.keys) and getattr(kind, "process", scope) == scope:
                        found.setdefault(f"{scope}.{name}.kind", key)
    return values | found


def _from_format_1(values: Values) -> Values:
    """Give each pin the data and seed that it shared, and spell out the ends that the link's
    placements had. The race takes those of `ddim`, and was at equal steps. A flow ran `ddim`."""
    if values.get("view.process") == "flow" or any(key.startswith("flow.") for key in values):
        values = {"flow.sampler": "ddim"} | values
    if any(f"view.{name}" in values for name in ("samplers", "samplers_tab", "steps", "placement")):
        values = {"view.equal": "steps"} | values
    shared = {key: value for key, value in values.items() if key.startswith(SHARED)}
    for pin in (pin for pin in PINS if f"{pin}.sampler" in values):
        values = values | {f"{pin}.{key}": value for key, value in shared.items()}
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
