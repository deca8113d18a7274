"""A figure's looks for a projector and for a phone."""

from diffusion_ui.figures.player import placed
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
    layout["height"] = min(layout["height"], 490)  # the larger text above takes the rest
    for name, axis in figure["layout"].items():
        if name.startswith(("xaxis", "yaxis")):
            layout[name] = axis | {
                "tickfont": {"size": 12 if axis["type"] == "category" else 16},
                "title": axis["title"] | {"font": font},
            }
    return figure | {"data": [thicker(trace) for trace in figure["data"]], "layout": placed(layout)}


def for_phone(figure: Figure) -> Figure:
    """A copy with the panels one above another, where a swipe scrolls the page."""
    layout = figure["layout"] | {"dragmode": False}
    suffixes = [name.removeprefix("xaxis") for name in layout if name.startswith("xaxis")]
    gap, panel = 76, 250 if "scaleanchor" in layout["yaxis"] else 170
    inner = len(suffixes) * (panel + gap) - gap
    for number, suffix in enumerate(suffixes):
        top = 1 - number * (panel + gap) / inner
        x, y = f"xaxis{suffix}", f"yaxis{suffix}"
        layout[x] = layout[x] | {"domain": [0, 1]}
        rows = [max(top - panel / inner, 0), top]
        layout[y] = layout[y] | {"domain": rows, "showticklabels": True}
        if "dtick" in layout[y]:  # there is room for whole decades only
            layout[y]["dtick"] = 1
        if layout[x]["type"] == "category":
            layout[x] |= {"tickfont": {"size": 9}}
    names = sum(trace["showlegend"] for trace in figure["data"])
    layout["margin"] = layout["margin"] | {"t": 30 + 26 * ((names + 1) // 2)}
    layout["height"] = inner + layout["margin"]["t"] + layout["margin"]["b"]
    return figure | {"layout": placed(layout)}
