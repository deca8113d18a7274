"""The colours that every figure shares."""

from typing import Any

Figure = dict[str, Any]
Trace = dict[str, Any]

# Each keeps its meaning on every page, and reads on light and dark.
TRUTH, MODEL, SAMPLES, GUIDE = "#3585dd", "#e8820c", "#17a38b", "#8b8f99"
INK = "#101010"  # of pictures, which lie on pale paper in both themes
SERIES: tuple[str, ...] = ("#a865d6", "#d9a521", "#e0567c", "#7d8794", "#6a9f2e")
SERIES += ("#a9744a", "#1fb5d4", "#d63a26", "#5a5fe0", "#e68fd2", "#3f6f6a")
DROPPED, GUESS = SERIES[0], SERIES[2]  # a particle that is followed, and the model's x̂ for it
TILTED = SERIES[7]  # the density that guidance is often said to sample
_SYMBOLS: tuple[str, ...] = ("circle", "square", "diamond", "triangle-up", "x")
_SYMBOLS += ("star", "triangle-down", "cross", "hourglass", "bowtie", "pentagon")


def series(number: int) -> Trace:
    """A line with a colour and a marker of its own."""
    line = {"color": SERIES[number % len(SERIES)], "width": 2}
    marker = {"symbol": _SYMBOLS[number % len(_SYMBOLS)], "size": 8}
    return {"mode": "lines+markers", "line": line, "marker": marker}


def fade(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


HEAT: Trace = {  # a heatmap of errors
    "colorscale": [[0, fade(MODEL, 0.03)], [0.25, fade(MODEL, 0.55)], [1, MODEL]],
    "colorbar": {"thickness": 12},
}
