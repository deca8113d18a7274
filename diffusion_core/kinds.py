"""How a setting is declared. Widgets, links, files and error messages all read these specs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from diffusion_core.errors import SettingError

MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Spec:
    label: str
    help: str
    low: float | None = None
    high: float | None = None
    log: bool = False  # a slider should move in ratios
    choices: Mapping[str, Any] | None = None  # value → its label, or an entry that has one
    longest: int | None = None  # of a list
    when: tuple[str, ...] = ()  # a sibling, then its values under which this one has an effect
    convert: Callable[[Any], Any] | None = None  # replaces the usual checks


def setting(default: Any, label: str, help: str, *bounds: float, **options: Any) -> Any:
    """A dataclass field with a Spec; `bounds` are the lowest and highest value."""
    spec = Spec(label, help, *bounds, **options)  # type: ignore[arg-type]
    return field(default=default, metadata={"spec": spec})


@cache
def specs(section: type) -> dict[str, Spec]:
    return {entry.name: entry.metadata["spec"] for entry in fields(section)}


@cache
def type_of(section: type, name: str) -> Any:
    return get_type_hints(section)[name]


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def check(section: type, name: str, value: Any, key: str) -> Any:
    """`value` as the setting's type, or a SettingError that names `key` and what is allowed."""
    if name not in specs(section):
        raise SettingError(key, f"is not a setting; choose from {', '.join(specs(section))}")
    spec, annotation = specs(section)[name], type_of(section, name)
    if spec.convert:
        return spec.convert(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    try:
        typed = _adapter(annotation).validate_python(value)
        if _allowed(spec, typed) and (annotation is bool or not isinstance(value, bool)):
            return typed
    except (ValueError, OverflowError):
        pass
    raise SettingError(key, f"must be {_describe(spec, annotation)}, not {value!r:.60}")


def _allowed(spec: Spec, value: Any) -> bool:
    if value is None:
        return True
    if spec.longest and not 1 <= len(value) <= spec.longest:
        return False
    if spec.choices:
        return set(value if isinstance(value, tuple) else [value]) <= set(spec.choices)
    if spec.low is not None and spec.high is not None:
        numbers = np.asarray(value, float)
        return bool(((numbers >= spec.low) & (numbers <= spec.high)).all())
    return True


def _describe(spec: Spec, annotation: Any) -> str:
    if annotation is bool:
        return "true or false"
    if spec.choices:
        return f"{'a list from' if spec.longest else 'one of'} {', '.join(spec.choices)}"
    if spec.low is None:
        return "text"
    span = f"from {spec.low:,.10g} to {spec.high:,.10g}"
    if spec.longest:
        return f"a list of 1 to {spec.longest} entries of one shape, with numbers {span}"
    return f"a number {span}" if annotation in (float, float | None) else f"a whole number {span}"


@dataclass(frozen=True)
class Kind:
    """An entry in a section's table of kinds."""

    label: str
    keys: tuple[str, ...]  # the settings that it reads
    defaults: Mapping[str, Any] = field(default_factory=dict, kw_only=True)


class Section:
    kind: str

    @property
    def key(self) -> tuple[Any, ...]:
        """Identifies the section in a cache without holding on to its points."""
        return tuple(getattr(value, "key", value) for value in vars(self).values())
