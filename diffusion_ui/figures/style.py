"""Colours, and a figure's looks for a projector and a phone."""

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


def for_phone(figure: Figure) -> Figure:
    """A copy with the panels one above another, where a swipe scrolls the page."""
    layout = figure["layout"] | {"dragmode": False}
    suffixes = [name.removeprefix("xaxis") for name in layout if name.startswith("xaxis")]
    old_inner = layout["height"] - layout["margin"]["t"] - layout["margin"]["b"]
    gap, panel = 76, 250 if "scaleanchor" in layout["yaxis"] else 170
    inner = len(suffixes) * (panel + gap) - gap
    for number, suffix in enumerate(suffixes):
        top = 1 - number * (panel + gap) / inner
        layout[f"xaxis{suffix}"] = layout[f"xaxis{suffix}"] | {"domain": [0, 1]}
        rows = [max(top - panel / inner, 0), top]
        layout[f"yaxis{suffix}"] = layout[f"yaxis{suffix}"] | {
            "domain": rows,
            "showticklabels": True,
        }
        if layout[f"xaxis{suffix}"]["type"] == "category":
            layout[f"xaxis{suffix}"] |= {"tickfont": {"size": 9}}
    for part in {"sliders", "updatemenus"} & set(layout):
        layout[part] = [entry | {"y": entry["y"] * old_inner / inner} for entry in layout[part]]
    names = sum(trace["showlegend"] for trace in figure["data"])
    layout["margin"] = layout["margin"] | {"t": 30 + 20 * ((names + 1) // 2)}
    layout["height"] = inner + layout["margin"]["t"] + layout["margin"]["b"]
    return figure | {"layout": layout}
