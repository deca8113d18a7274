"""Names as a message lists them."""

from collections.abc import Iterable


def listed(names: Iterable[str], most: int = 12) -> str:
    """As in "'a', 'b' and 'c'", or "'a', 'b' and 3 more"."""
    words = [repr(str(name)) for name in names]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    if len(words) < 2:
        return words[0] if words else "none"
    return f"{', '.join(words[:-1])} and {words[-1]}"
