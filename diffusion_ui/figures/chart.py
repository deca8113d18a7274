"""Lays out panels. It writes plain dicts, far quicker than graph objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from diffusion_core.numerics.arrays import Array
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import Figure, Trace
from diffusion_ui.figures.ticks import decade_ticks

_MARGIN = {"l": 56, "r": 12, "t": 52, "b": 44}


class Chart:
    """Panels on a grid. `rows` holds each row's share of the height."""

    def __init__(self, height: int, rows: Sequence[float] = (1,)) -> None:
        self.traces: list[Trace] = []
        margin = _MARGIN | {"autoexpand": False}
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

    def picture_panel(
        self,
        title: str,
        count: int,
        shape: tuple[int, int],
        columns: int,
        cell: tuple[int, int] = (0, 1),
        row: int = 0,
    ) -> Panel:
        """Room for a grid of pictures, in pixels and without axes."""
        sizes = columns * (shape[1] + 1), -(-count // columns) * (shape[0] + 1)
        across, up = (Axis("", (0, size), ticks=False) for size in sizes)
        panel = self.panel(title, across, up, cell, row, square=True)
        for axis in "xy":
            self.layout[f"{axis}axis{panel.suffix}"] |= {
                "showline": False,
                "fixedrange": True,
                "tickvals": [],
            }
        return panel

    def figure(self, labels: Sequence[str] = (), shown: int = -1) -> Figure:
        """With a label for each frame, it moves, and opens on the frame `shown`."""
        for panel in self.panels:
            for name, axis in ("x", panel.x), ("y", panel.y):
                if axis.log:
                    key = f"{name}axis{panel.suffix}"
                    self.layout[key] |= decade_ticks(panel.reach(name))
        figure: Figure = {"data": self.traces, "layout": self.layout}
        if labels:
            marks = [mark for panel in self.panels for mark in panel.marks]
            figure["motion"] = {
                "labels": list(labels),
                "shown": shown % len(labels),
                "marks": marks,
            }
        if listening := [panel for panel in self.panels if panel.gesture]:
            figure["gestures"] = {panel.suffix: panel.gesture for panel in listening}
            figure["units"] = {
                panel.suffix: [(axis.shift, axis.scale, axis.log) for axis in (panel.x, panel.y)]
                for panel in listening
            }
        return figure


@dataclass(frozen=True, eq=False)
class Gesture:
    panel: int  # counted from 0
    points: Array  # (k, 2), in working units: a click, a line's two ends, or a stroke
    frame: int

    @classmethod
    def on(cls, figure: Figure, reported: Any) -> "Gesture | None":
        """What the browser reported, if it makes sense."""
        try:
            shift, scale, log = np.array(figure["units"][reported["panel"]], float).T
            points = np.array(reported["points"][:1000], float).reshape(-1, 2)
            frame = int(reported["frame"])
        except (KeyError, TypeError, ValueError, OverflowError):
            return None
        points = (np.where(log, 10 ** points.clip(-99, 99), points) - shift) / scale
        frames = len(figure["motion"]["labels"]) if "motion" in figure else 1
        sound = len(points) and np.isfinite(points).all() and 0 <= frame < frames
        return cls(int(reported["panel"] or 1) - 1, points, frame) if sound else None
