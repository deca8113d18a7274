"""Labels: the class of each component or point. A label is always text."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from diffusion_core.errors import SettingError
from diffusion_core.numerics.arrays import Array

MAX_CLASSES = 50
MAX_LENGTH = 200
MOST_LISTED = 400  # more labels than this are saved as names and codes


def in_natural_order(labels: Iterable[str]) -> tuple[str, ...]:
    """The distinct labels, with "class 2" before "class 10"."""

    def key(label: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold()), label

    return tuple(sorted(set(labels), key=key))


@dataclass(frozen=True)
class Labels:
    """Checked once, read-only, and identified by a digest. Each takes one byte."""

    names: tuple[str, ...]  # of the classes, in natural order
    codes: Array = field(compare=False, repr=False)  # (n,) uint8: places in `names`
    key: str

    @classmethod
    def of(cls, labels: Any) -> "Labels | None":
        """From texts or whole numbers, or from what `plain` gives."""
        if labels is None or isinstance(labels, Labels):
            return labels
        if isinstance(labels, Mapping) and set(labels) == {"names", "codes"}:
            return cls.coded(labels["names"], labels["codes"])
        entries = labels.tolist() if hasattr(labels, "tolist") else labels
        try:
            if not isinstance(entries, list | tuple):
                raise TypeError
            places = {entry: place for place, entry in enumerate(dict.fromkeys(entries))}
        except TypeError:
            raise _refusal("must be a list of texts or whole numbers") from None
        return cls.coded(list(places), np.fromiter(map(places.__getitem__, entries), int))

    @classmethod
    def coded(cls, names: Sequence[Any], codes: Any) -> "Labels":
        """The labels names[code]. Names that no code refers to are dropped."""
        try:
            codes = np.asarray(codes).astype(int, casting="same_kind")
            used = np.flatnonzero(np.bincount(codes.clip(max=len(names)))).tolist()
            given = [names[code] for code in used]
        except (TypeError, ValueError, LookupError):
            raise _refusal("must have codes that are places in its names, from 0") from None
        if not 1 <= len(given) <= MAX_CLASSES:
            raise _refusal(f"must name from 1 to {MAX_CLASSES} classes, not {len(given):,}")
        texts = [_text(name) for name in given]
        ordered, places = in_natural_order(texts), np.zeros(len(names), np.uint8)
        places[used] = [ordered.index(text) for text in texts]
        codes = places[codes]
        codes.flags.writeable = False
        digest = hashlib.sha256(ascii(ordered).encode() + codes.tobytes()).hexdigest()
        return cls(ordered, codes, digest)

    def __str__(self) -> str:
        return ", ".join(self.names)

    def tolist(self) -> list[str]:
        return [self.names[code] for code in self.codes.tolist()]

    def plain(self) -> list[str] | dict[str, list[Any]]:
        """For JSON."""
        if len(self.codes) <= MOST_LISTED:
            return self.tolist()
        return {"names": list(self.names), "codes": self.codes.tolist()}

    def check_count(self, count: int, what: str) -> None:
        if len(self.codes) != count:
            problem = f"must have one label for each of the {count:,} {what}"
            raise _refusal(f"{problem}, not {len(self.codes):,}")


def _text(label: Any) -> str:
    if isinstance(label, float | np.floating) and float(label).is_integer():
        label = int(label)
    if not isinstance(label, str | int | np.integer):
        raise _refusal(f"must be texts or whole numbers, not {label!r:.60}")
    text = str(label)
    if not 1 <= len(text) <= MAX_LENGTH or re.search("[\0\ud800-\udfff]", text):
        raise _refusal(f"must each be 1 to {MAX_LENGTH} characters of text, not {text!r:.60}")
    return text


def _refusal(problem: str) -> SettingError:
    return SettingError("data.labels", problem)
