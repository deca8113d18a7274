"""Lays out panels and animates them. It writes plain dicts, far quicker than graph objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import GUIDE, Figure, Trace, fade

_MARGIN = {"l": 56, "r": 12, "t": 52, "b": 44}
_PLAYER_HEIGHT = 48


class Chart:
    """Panels on a grid. `rows` holds each row's share of the height."""

    def __init__(self, height: int, rows: Sequence[float] = (1,), player: bool = False) -> None:
        self.traces: list[Trace] = []
        self.frames: list[dict[str, Any]] = []
        margin = _MARGIN | {"b": _MARGIN["b"] + player * _PLAYER_HEIGHT, "autoexpand": False}
        self.inner = height - margin["t"] - margin["b"]
        gap = 72 / self.inner
        heights = np.array(rows) / sum(rows) * (1 - gap * (len(rows) - 1))
        tops = 1 - np.append(0, np.cumsum(heights + gap)[:-1])
        self.rows = np.column_stack([tops - heights, tops]).clip(0, 1).tolist()
        legend = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
        self.layout: dict[str, Any] = {
            "height": height,
            "margin": margin,
            "legend": legend | {"bgcolor": "rgba(0,0,0,0)"},
            "annotations": [],
            "font": {"size": 13},
        }
        self.count = 0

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
        self.count += 1
        suffix = str(self.count) if self.count > 1 else ""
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
            }
        self.layout |= {f"xaxis{suffix}": across, f"yaxis{suffix}": up}
        place = {"xref": f"x{suffix} domain", "yref": f"y{suffix} domain", "x": 0, "y": 1}
        anchors = {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
        self.layout["annotations"].append({"text": f"<b>{title}</b>", **place, **anchors})
        return Panel(self.traces, suffix, x, y)

    def frame(self, label: str, updates: dict[int, Trace]) -> None:
        """`updates` gives new data for traces, by their numbers."""
        data = [{"type": self.traces[number]["type"], **new} for number, new in updates.items()]
        self.frames.append({"name": label, "traces": list(updates), "data": data})

    def figure(self, shown_frame: int = -1) -> Figure:
        figure: Figure = {"data": self.traces, "layout": self.layout}
        if self.frames:
            self._add_player(shown_frame % len(self.frames))
            figure["frames"] = self.frames
        return figure

    def _add_player(self, shown: int) -> None:
        """Play and scrub in the browser. Only heatmaps and contours need a full redraw."""
        for number, update in zip(
            *(self.frames[shown][k] for k in ("traces", "data")), strict=True
        ):
            self.traces[number] |= update
        redraw = any(update["type"] != "scatter" for update in self.frames[0]["data"])

        def go(frames: list[str | None] | None, duration: float) -> Trace:
            timing = {
                "frame": {"duration": duration, "redraw": redraw},
                "transition": {"duration": 0},
            }
            return {"method": "animate", "args": [frames, {"mode": "immediate", **timing}]}

        below = {"y": -(_MARGIN["b"] + 4) / self.inner, "yanchor": "top", "x": 0, "xanchor": "left"}
        play = go(None, min(400, 4000 / len(self.frames))) | {"label": "▶ Play"}
        buttons = {"buttons": [play, go([None], 0) | {"label": "Pause"}], "showactive": False}
        look = {
            "bgcolor": "#e9edf3",
            "bordercolor": GUIDE,
            "font": {"color": "#1c2330", "size": 13},
        }
        self.layout["updatemenus"] = [
            {"type": "buttons", "direction": "right", **buttons, **below, **look}
        ]
        steps = [go([frame["name"]], 0) | {"label": frame["name"]} for frame in self.frames]
        self.layout["sliders"] = [
            {
                **below,
                "y": -(_MARGIN["b"] - 14) / self.inner,
                "steps": steps,
                "active": shown,
                "pad": {"l": 150},
                "currentvalue": {
                    "xanchor": "right",
                    "offset": 4,
                    "font": {"color": GUIDE, "size": 13},
                },
                "font": {"color": "rgba(0,0,0,0)", "size": 1},
                "ticklen": 0,
                "minorticklen": 0,
                "tickwidth": 0,
                "bgcolor": fade(GUIDE, 0.5),
                "bordercolor": GUIDE,
            }
        ]
