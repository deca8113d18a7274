"""Lays out panels and animates them. It writes plain dicts, far quicker than graph objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from diffusion_ui.figures import player
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import Figure, Trace

_MARGIN = {"l": 56, "r": 12, "t": 52, "b": 44}


class Chart:
    """Panels on a grid. `rows` holds each row's share of the height."""

    def __init__(self, height: int, rows: Sequence[float] = (1,), animated: bool = False) -> None:
        self.traces: list[Trace] = []
        self.frames: list[dict[str, Any]] = []
        margin = _MARGIN | {"b": _MARGIN["b"] + animated * player.HEIGHT, "autoexpand": False}
        gap = 76 / (height - margin["t"] - margin["b"])
        heights = np.array(rows) / sum(rows) * (1 - gap * (len(rows) - 1))
        tops = 1 - np.append(0, np.cumsum(heights + gap)[:-1])
        self.rows = np.column_stack([tops - heights, tops]).clip(0, 1).tolist()
        legend = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
        self.layout: dict[str, Any] = {
            "height": height,
            "margin": margin,
            "legend": legend | {"bgcolor": "rgba(0,0,0,0)"},
            "annotations": [],
            "images": [],
            "font": {"size": 13},
        }
        self.panels: list[Panel] = []

    def panel(
        self,
        title: str,
        x: Axis,
        y: Axis,
        cell: tuple[int, int] = (0, 1),
        row: int = 0,
        square: bool = False,
    ) -> Panel:
        """`cell` is (column, columns). A square panel draws working units alike on both axes."""
        suffix = str(len(self.panels) + 1) if self.panels else ""
        column, columns = cell
        gap = 0.075 if columns < 4 else 0.03
        width = (1 - gap * (columns - 1)) / columns
        left = column * (width + gap)
        across = x.layout() | {"domain": [left, min(left + width, 1)], "anchor": f"y{suffix}"}
        up = y.layout() | {"domain": self.rows[row], "anchor": f"x{suffix}"}
        if square:
            across["constrain"] = "domain"
            up |= {
                "scaleanchor": f"x{suffix}",
                "scaleratio": x.scale / y.scale,
                "constrain": "domain",
                "constraintoward": "top",
            }
        self.layout |= {f"xaxis{suffix}": across, f"yaxis{suffix}": up}
        place = {"xref": f"x{suffix} domain", "yref": f"y{suffix} domain", "x": 0, "y": 1}
        anchors = {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
        self.layout["annotations"].append({"text": f"<b>{title}</b>", **place, **anchors})
        self.panels.append(Panel(self.traces, self.layout["images"], suffix, x, y))
        return self.panels[-1]

    def frame(self, label: str, updates: dict[int, Trace], image: str | None = None) -> None:
        """`updates` gives new data for traces, by their numbers, and `image` the first heatmap."""
        frame = {"name": label, "traces": list(updates), "data": list(updates.values())}
        self.frames.append(frame | ({"layout": {"images": [{"source": image}]}} if image else {}))

    def figure(self, shown_frame: int = -1) -> Figure:
        if not self.frames:
            return {"data": self.traces, "layout": self.layout}
        for frame in self.frames:
            frame["traces"] += [panel.anchor for panel in self.panels]
            frame["data"] += [{}] * len(self.panels)
        shown = self.frames[shown_frame]
        for number, update in zip(shown["traces"], shown["data"], strict=True):
            self.traces[number] |= update
        if new_image := "layout" in shown:
            self.layout["images"][0] |= shown["layout"]["images"][0]
        names = [frame["name"] for frame in self.frames]
        controls = player.player(names, shown_frame % len(names), redraw=new_image)
        layout = player.placed(self.layout | controls)
        return {"data": self.traces, "layout": layout, "frames": self.frames}
