"""A figure's look for a projector."""

from diffusion_ui.figures.style import Figure, Trace

_ONE_SCREEN = 520  # pixels; a taller chart is meant to be scrolled
_ROOM, _BAR = 412, 34  # below the larger text on a screen of 720, and the player's share of it


def for_projector(figure: Figure) -> Figure:
    """A copy with large type and thick lines."""

    def thicker(trace: Trace) -> Trace:
        line = trace.get("line", {})
        return trace | {"line": line | {"width": 1.9 * line["width"]}} if "width" in line else trace

    font, margin = {"size": 18}, figure["layout"]["margin"]
    layout = figure["layout"] | {"font": font}
    layout["legend"] = layout["legend"] | {"font": font}
    layout["margin"] = margin | {"l": 76, "t": margin["t"] + 10, "b": margin["b"] + 14}
    if layout["height"] <= _ONE_SCREEN:
        layout["height"] = min(layout["height"], _ROOM - _BAR * ("motion" in figure))
    for name, axis in figure["layout"].items():
        if name.startswith(("xaxis", "yaxis")):
            layout[name] = axis | {
                "tickfont": {"size": 12 if axis["type"] == "category" else 16},
                "title": axis["title"] | {"font": font},
            }
    larger = figure | {"data": [thicker(trace) for trace in figure["data"]], "layout": layout}
    if motion := figure.get("motion"):
        marks = [mark | {"width": 1.9 * mark.get("width", 1)} for mark in motion["marks"]]
        larger["motion"] = motion | {"marks": marks}
    return larger
