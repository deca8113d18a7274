"""A small builder of Plotly figures. It writes plain dicts, far quicker than graph objects."""

import base64
import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from diffusion_core.arrays import Array

Figure = dict[str, Any]
Trace = dict[str, Any]

# Each keeps its meaning on every page, and reads on light and dark.
TRUTH, MODEL, SAMPLES, GUIDE = "#3585dd", "#e8820c", "#17a38b", "#8b8f99"
SERIES = ("#a865d6", "#d9a521", "#e0567c", "#7d8794", "#6a9f2e", "#a9744a")  # several runs
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")

_MARGIN = {"l": 56, "r": 12, "t": 52, "b": 44}
_PLAYER_HEIGHT = 48


def fade(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def _packed(values: Array) -> dict[str, str]:
    packed = {"dtype": values.dtype.str[1:], "bdata": base64.b64encode(values.tobytes()).decode()}
    return packed | ({"shape": f"{len(values)},{values.shape[1]}"} if values.ndim == 2 else {})


def shades(values: Array, peak: float) -> dict[str, str]:
    """(x, y) intensities as bytes. The square root keeps faint regions visible."""
    return _packed((255 * np.sqrt((values.T / peak).clip(0, 1))).astype(np.uint8))


def joined(x: Array, y: Array) -> tuple[Array, Array]:
    """Columns end to end with gaps between, as one trace draws far quicker than many."""
    gap = np.full((1, np.broadcast(x, y).shape[1]), np.nan)
    x, y = (np.vstack([values, gap]).T.ravel() for values in np.broadcast_arrays(x, y))
    return x, y


@dataclass(frozen=True)
class Axis:
    """Values are given in working units, and shown as shift + scale·value."""

    title: str = ""
    span: Sequence[float] | Array | None = None
    shift: float = 0.0
    scale: float = 1.0
    log: bool = False
    ticks: bool = True

    def shown(self, values: ArrayLike) -> Array:
        return self.shift + self.scale * np.asarray(values, float)

    def pack(self, values: ArrayLike) -> dict[str, str]:
        compact = abs(self.shift) < 100 * self.scale and 1e-20 < self.scale < 1e20
        return _packed(self.shown(values).astype("<f4" if compact else "<f8"))

    def layout(self) -> dict[str, Any]:
        layout: dict[str, Any] = {
            "title": {"text": html.escape(self.title, quote=False), "standoff": 4},
            "type": "log" if self.log else "linear",
            "showticklabels": self.ticks,
            "showgrid": False,
            "zeroline": False,
            "showline": True,
            "linecolor": fade(GUIDE, 0.5),
            "automargin": False,
            "exponentformat": "SI" if self.scale >= 1 else "e",
        }
        if self.log:
            layout |= {"tickformat": "~g", "dtick": "D2"}
        if self.span is not None:
            ends = self.shown(self.span)
            layout["range"] = (np.log10(ends) if self.log else ends).tolist()
        return layout


class Panel:
    """One pair of axes. Each method adds a trace and returns its number, for animation."""

    def __init__(self, chart: "Chart", suffix: str, x: Axis, y: Axis) -> None:
        self.chart, self.suffix, self.x, self.y = chart, suffix, x, y

    def xy(self, x: ArrayLike, y: ArrayLike) -> Trace:
        return {"x": self.x.pack(x), "y": self.y.pack(y)}

    def add(self, trace: Trace, name: str = "") -> int:
        traces = self.chart.traces
        first = bool(name) and all(other["name"] != name for other in traces)
        axes = {"xaxis": f"x{self.suffix}", "yaxis": f"y{self.suffix}"}
        legend = {"name": name, "legendgroup": name, "showlegend": first}
        traces.append({"type": "scatter", "hoverinfo": "x+y", **axes, **legend, **trace})
        return len(traces) - 1

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str, name: str = "", width: float = 2, **line: Any
    ) -> int:
        style = {"color": colour, "width": width, **line}
        return self.add({**self.xy(x, y), "mode": "lines", "line": style}, name)

    def lines(self, x: Array, y: Array, colour: str, name: str = "", width: float = 1.3) -> int:
        """A line for each column of (points, lines) arrays."""
        return self.line(*joined(x, y), colour, name, width)

    def rule(self, x: float, colour: str = GUIDE, name: str = "") -> int:
        """A vertical line."""
        return self.line([x, x], np.asarray(self.y.span), colour, name, 1.3, dash="dot")

    def area(self, x: Array, y: Array, colour: str, name: str = "", stepped: bool = False) -> int:
        line = {"color": colour, "width": 0.8, "shape": "hvh" if stepped else "linear"}
        fill = {"fill": "tozeroy", "fillcolor": fade(colour, 0.4)}
        return self.add({**self.xy(x, y), "mode": "lines", "line": line, **fill}, name)

    def dots(
        self, x: ArrayLike, y: ArrayLike, colour: str, name: str = "", size: float = 3, **marker: Any
    ) -> int:
        style = {"color": colour, "size": size, **marker}
        hover = "x+y" if size > 5 else "skip"
        return self.add({**self.xy(x, y), "mode": "markers", "marker": style, "hoverinfo": hover}, name)

    def arrows(self, tails: Array, moves: Array, colour: str, name: str) -> int:
        tips, side = tails + moves, moves[:, ::-1] * [0.16, -0.16]
        strokes = np.array([tails, tips, tips - 0.3 * moves + side, tips, tips - 0.3 * moves - side])
        return self.lines(strokes[..., 0], strokes[..., 1], colour, name, 1.4)

    def shade(self, x: Array, y: Array, values: Array, peak: float, colour: str, top: float = 0.9) -> int:
        """A heatmap of `values` (len(x), len(y)), from clear to `colour`."""
        scale = [[0, fade(colour, 0)], [1, fade(colour, top)]]
        image = {"type": "heatmap", "z": shades(values, peak), "zmin": 0, "zmax": 255}
        style = {"colorscale": scale, "showscale": False, "hoverinfo": "skip", "zsmooth": "fast"}
        return self.add({**self.xy(x, y), **image, **style})

    def contours(self, x: Array, y: Array, values: Array, colour: str, name: str) -> int:
        levels = {"coloring": "none", "start": 60, "end": 200, "size": 130}
        style = {"contours": levels, "line": {"color": colour, "width": 1.2}, "hoverinfo": "skip"}
        image = {"type": "contour", "z": shades(values, float(values.max()) or 1), "showscale": False}
        return self.add({**self.xy(x, y), **image, **style}, name)

    def waterfall(self, names: list[str], values: list[float], colour: str) -> int:
        """Signed bars that follow on from each other; the last is their total."""
        self.chart.layout[f"xaxis{self.suffix}"] |= {"type": "category", "tickangle": 0}
        paint = {"increasing": colour, "decreasing": fade(colour, 0.4), "totals": GUIDE}
        bars = {part: {"marker": {"color": shade}} for part, shade in paint.items()}
        size = max(map(abs, values)) or 1
        digits = f"{max(0, 2 - math.floor(math.log10(size)))}f" if size > 1e-4 else "2g"
        labels = [f"{value:+z.{digits}}" for value in values[:-1]] + [f"{values[-1]:.{digits}}"]
        text = {"text": labels, "textposition": "outside", "cliponaxis": False}
        measure = ["relative"] * (len(values) - 1) + ["total"]
        shape = {"type": "waterfall", "x": names, "y": values, "measure": measure}
        return self.add(shape | bars | text | {"connector": {"line": {"color": GUIDE, "width": 1}}})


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
        self, title: str, x: Axis, y: Axis, cell: tuple[int, int] = (0, 1), row: int = 0, square: bool = False
    ) -> Panel:
        """`cell` is (column, columns). A square panel gives working units one length on both axes."""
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
            up |= {"scaleanchor": f"x{suffix}", "scaleratio": x.scale / y.scale, "constrain": "domain"}
        self.layout |= {f"xaxis{suffix}": across, f"yaxis{suffix}": up}
        place = {"xref": f"x{suffix} domain", "yref": f"y{suffix} domain", "x": 0, "y": 1}
        anchors = {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
        self.layout["annotations"].append({"text": f"<b>{title}</b>", **place, **anchors})
        return Panel(self, suffix, x, y)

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
        for number, update in zip(*(self.frames[shown][k] for k in ("traces", "data")), strict=True):
            self.traces[number] |= update
        redraw = any(update["type"] != "scatter" for update in self.frames[0]["data"])

        def go(frames: list[str | None] | None, duration: float) -> Trace:
            timing = {"frame": {"duration": duration, "redraw": redraw}, "transition": {"duration": 0}}
            return {"method": "animate", "args": [frames, {"mode": "immediate", **timing}]}

        below = {"y": -(_MARGIN["b"] + 4) / self.inner, "yanchor": "top", "x": 0, "xanchor": "left"}
        play = go(None, min(400, 4000 / len(self.frames))) | {"label": "▶ Play"}
        buttons = {"buttons": [play, go([None], 0) | {"label": "Pause"}], "showactive": False}
        look = {"bgcolor": "#e9edf3", "bordercolor": GUIDE, "font": {"color": "#1c2330", "size": 13}}
        self.layout["updatemenus"] = [{"type": "buttons", "direction": "right", **buttons, **below, **look}]
        steps = [go([frame["name"]], 0) | {"label": frame["name"]} for frame in self.frames]
        self.layout["sliders"] = [
            {
                **below,
                "y": -(_MARGIN["b"] - 14) / self.inner,
                "steps": steps,
                "active": shown,
                "pad": {"l": 150},
                "currentvalue": {"xanchor": "right", "offset": 4, "font": {"color": GUIDE, "size": 13}},
                "font": {"color": "rgba(0,0,0,0)", "size": 1},
                "ticklen": 0,
                "minorticklen": 0,
                "tickwidth": 0,
                "bgcolor": fade(GUIDE, 0.5),
                "bordercolor": GUIDE,
            }
        ]


def for_projector(figure: Figure) -> Figure:
    """A copy with large type and thick lines."""

    def thicker(trace: Trace) -> Trace:
        line = trace.get("line", {})
        return trace | {"line": line | {"width": 1.9 * line["width"]}} if "width" in line else trace

    font = {"size": 18}
    layout = figure["layout"] | {"font": font, "legend": figure["layout"]["legend"] | {"font": font}}
    layout["margin"] = layout["margin"] | {"l": 76, "t": 62, "b": layout["margin"]["b"] + 14}
    for name, axis in figure["layout"].items():
        if name.startswith(("xaxis", "yaxis")):
            layout[name] = axis | {"tickfont": {"size": 16}, "title": axis["title"] | {"font": font}}
    return figure | {"data": [thicker(trace) for trace in figure["data"]], "layout": layout}
