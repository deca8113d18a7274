"""How a setting is declared. Widgets, links, files and error messages all read these specs."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from diffusion_core.errors import SettingError
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lazy import cached_property

MAX_SEED = 2**32 - 1
_REFUSED = object()
_RAGGED = "must have as many numbers in each entry as in the first"

Values = Mapping[str, Any]
Fix = tuple[str, str]  # the setting that acts on an error, and the advice


@dataclass(frozen=True)
class Spec:
    label: str
    help: str
    low: float | None = None
    high: float | None = None
    log: bool = False  # a slider should move in ratios
    choices: Mapping[str, Any] | None = None  # value → its label, or an entry that has one
    longest: int | None = None  # of a list
    widest: int | None = None  # of a list's entries, where they may be longer than pairs
    when: tuple[str, ...] = ()  # a sibling, then its values under which this one has an effect
    selects: tuple[str, str] | None = None  # giving it gives a sibling this value, unless given too
    may_end_in_zero: bool = False  # as other libraries print their σ's; the 0 is dropped
    convert: Callable[[Any], Any] | None = None  # replaces the usual checks


class LongRows(tuple[tuple[float, ...], ...]):
    """Checked rows of more than two numbers, which are not walked again to check or hash them."""

    @cached_property
    def array(self) -> Array:
        values = np.array(self)
        values.flags.writeable = False
        return values

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(repr(self.array.shape).encode() + self.array.tobytes()).hexdigest()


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
    if spec.widest and (rows := _long_rows(spec, value, key)):
        return rows
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if spec.longest and type(value) in (int, float):
        value = [value]
    if spec.longest and isinstance(value, list | tuple):
        return _checked_list(spec, annotation, value, key)
    typed = _typed(spec, annotation, value)
    if typed is _REFUSED:
        wanted = f"{'a list, each entry ' * bool(spec.longest)}{_describe(spec, annotation)}"
        raise SettingError(key, f"must be {wanted}, not {value!r:.60}")
    return typed


def _long_rows(spec: Spec, value: Any, key: str) -> LongRows | None:
    """None for anything but a table of numbers with more than two columns."""
    try:
        x = value.array if isinstance(value, LongRows) else np.asarray(value, float)
    except (TypeError, ValueError, OverflowError):
        if isinstance(value, list | tuple) and len({len(v) for v in value if type(v) is list}) > 1:
            raise SettingError(key, _RAGGED) from None
        return None
    if x.ndim != 2 or x.shape[1] <= 2:
        return None
    if not 1 <= len(x) <= (spec.longest or 0) or x.shape[1] > (spec.widest or 0):
        most = f"1 to {spec.longest:,} entries of at most {spec.widest:,} numbers"
        raise SettingError(key, f"must have {most}, not {len(x):,} of {x.shape[1]:,}")
    if not (allowed := (x >= (spec.low or 0)) & (x <= (spec.high or 0))).all():
        row, column = np.argwhere(~allowed)[0]
        problem = f"has {x[row, column]:g} in place {row + 1}"
        raise SettingError(key, f"{problem}, which must be {_describe(spec, float)}")
    return value if isinstance(value, LongRows) else LongRows(map(tuple, x.tolist()))


def _checked_list(spec: Spec, annotation: Any, entries: Sequence[Any], key: str) -> Any:
    if spec.may_end_in_zero and len(entries) > 1 and str(entries[-1]) in ("0", "0.0", "0."):
        entries = entries[:-1]
    if not 1 <= len(entries) <= (spec.longest or 0):
        raise SettingError(key, f"must have 1 to {spec.longest:,} entries, not {len(entries):,}")
    typed = _typed(spec, annotation, entries)
    if typed is not _REFUSED:
        return typed
    for number, entry in enumerate(entries, 1):
        if _typed(spec, annotation, [entry]) is _REFUSED:
            wanted = _describe(spec, annotation)
            raise SettingError(key, f"has {entry!r:.60} in place {number}, which must be {wanted}")
    raise SettingError(key, _RAGGED)


def _typed(spec: Spec, annotation: Any, value: Any) -> Any:
    try:
        typed = _adapter(annotation).validate_python(value)
        fits = _allowed(spec, typed) and (annotation is bool or not isinstance(value, bool))
    except (ValueError, OverflowError):
        return _REFUSED
    return typed if fits else _REFUSED


def _allowed(spec: Spec, value: Any) -> bool:
    if value is None:
        return True
    if spec.longest and not 1 <= len(value) <= spec.longest:
        return False
    if spec.choices:
        return set(value if isinstance(value, tuple) else [value]) <= set(spec.choices)
    if spec.low is not None and spec.high is not None:
        numbers = np.asarray(value, float)
        return numbers.size > 0 and bool(((numbers >= spec.low) & (numbers <= spec.high)).all())
    return True


def _describe(spec: Spec, annotation: Any) -> str:
    if annotation is bool:
        return "true or false"
    if spec.choices:
        return f"one of {', '.join(spec.choices)}"
    if spec.low is None:
        return "text"
    if spec.high == 1e100:
        return "a finite number" + " above 0" * (spec.low > 0)
    whole = "whole " * (annotation in (int, int | None))
    return f"a {whole}number from {spec.low:,.10g} to {spec.high:,.10g}"


def two_digits(value: float) -> float:
    """A default that follows the data is rounded, so that it reads well."""
    return float(f"{value:.2g}")


@dataclass(frozen=True, eq=False)
class Kind:
    """An entry in a section's table. It carries its own facts: code asks it, never its name."""

    label: str
    keys: tuple[str, ...]  # the settings that it reads
    defaults: Values = field(default_factory=dict, kw_only=True)
    elsewhere: tuple[str, ...] = field(default=(), kw_only=True)  # its names in other libraries


class Section:
    kind: str

    @property
    def key(self) -> tuple[Any, ...]:
        """Identifies the section in a cache without holding on to its points."""
        return tuple(getattr(value, "key", value) for value in vars(self).values())
