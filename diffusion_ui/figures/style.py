"""The colours that every figure shares."""

from typing import Any

Figure = dict[str, Any]
Trace = dict[str, Any]

# Each keeps its meaning on every page, and reads on light and dark.
TRUTH, MODEL, SAMPLES, GUIDE = "#3585dd", "#e8820c", "#17a38b", "#8b8f99"
SERIES = ("#a865d6", "#d9a521", "#e0567c", "#7d8794", "#6a9f2e", "#a9744a")  # several runs
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")


def fade(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
