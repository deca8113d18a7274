"""Colours, and the projector's look."""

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


def for_projector(figure: Figure) -> Figure:
    """A copy with large type and thick lines."""

    def thicker(trace: Trace) -> Trace:
        line = trace.get("line", {})
        return trace | {"line": line | {"width": 1.9 * line["width"]}} if "width" in line else trace

    font = {"size": 18}
    layout = figure["layout"] | {
        "font": font,
        "legend": figure["layout"]["legend"] | {"font": font},
    }
    layout["margin"] = layout["margin"] | {"l": 76, "t": 62, "b": layout["margin"]["b"] + 14}
    for name, axis in figure["layout"].items():
        if name.startswith(("xaxis", "yaxis")):
            layout[name] = axis | {
                "tickfont": {"size": 16},
                "title": axis["title"] | {"font": font},
            }
    return figure | {"data": [thicker(trace) for trace in figure["data"]], "layout": layout}
