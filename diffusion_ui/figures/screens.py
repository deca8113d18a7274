"""A figure's look for a projector."""

from diffusion_ui.figures.style import Figure, Trace


def for_projector(figure: Figure) -> Figure:
    """A copy with large type and thick lines."""

    def thicker(trace: Trace) -> Trace:
        line = trace.get("line", {})
        return trace | {"line": line | {"width": 1.9 * line["width"]}} if "width" in line else trace

    font, margin = {"size": 18}, figure["layout"]["margin"]
    layout = figure["layout"] | {"font": font}
    layout["legend"] = layout["legend"] | {"font": font}
    layout["margin"] = margin | {"l": 76, "t": margin["t"] + 10, "b": margin["b"] + 14}
    layout["height"] = min(layout["height"], 450)  # the larger text above takes the rest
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
