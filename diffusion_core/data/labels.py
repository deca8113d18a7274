"""Labels: the class of each component or point. A label is always text."""

import re
from collections.abc import Iterable


def in_natural_order(labels: Iterable[str]) -> tuple[str, ...]:
    """The distinct labels, with "class 2" before "class 10"."""

    def key(label: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold()), label

    return tuple(sorted(set(labels), key=key))
