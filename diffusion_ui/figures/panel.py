"""A pair of axes, and the traces that can be drawn on it."""

import base64
import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike
from PIL import Image

from diffusion_core.data.units import LogScale
from diffusion_core.numerics.arrays import Array
from diffusion_ui.figures import motion
from diffusion_ui.figures.motion import joined, png_address
from diffusion_ui.figures.style import GUIDE, INK, Trace, fade
from diffusion_ui.figures.ticks import log_ticks

_GREYS = 32  # few enough that frames of noise stay small


def heatmap_image(values: Array, peak: float, colour: str, top: float) -> str:
    """(x, y) values as a PNG address, from clear to `colour` at an opacity of `top`.

    The square root keeps faint regions visible.
    """
    image = Image.fromarray((255 * np.sqrt((values.T[::-1] / peak).clip(0, 1))).astype(np.uint8))
    image.putpalette(bytes.fromhex(colour[1:]) * 256)
    return png_address(image, transparency=(top * np.arange(256)).astype(np.uint8).tobytes())


def _tiled(pictures: Array, columns: int, ink: str = INK) -> Image.Image:
    """(frames, n, h, w) as grids, one below another, with a clear pixel around each picture."""
    frames, count, height, width = pictures.shape
    rows = math.ceil(count / columns)
    shades = np.zeros((frames, rows * columns, height + 1, width + 1), np.uint8)
    shades[:, :count, :-1, :-1] = 1.5 + (_GREYS - 1) * (pictures.clip(-1, 1) + 1) / 2
    grid = shades.reshape(frames * rows, columns, height + 1, width + 1).transpose(0, 2, 1, 3)
    image = Image.fromarray(grid.reshape(-1, columns * (width + 1)))
    palette = np.linspace([244] * 3, list(bytes.fromhex(ink[1:])), _GREYS)
    image.putpalette(bytes(3) + palette.astype(np.uint8).tobytes())
    image.info["transparency"] = 0
    return image


def _unpacked(values: Any) -> Array:
    if isinstance(values, dict):
        return np.frombuffer(base64.b64decode(values["bdata"]), f"<{values['dtype']}")
    return np.array(values, float)


@dataclass(frozen=True)
class Axis:
    """Values are given in working units, and shown as shift + scale·value."""

    title: str = ""
    span: Sequence[float] | Array | None = None
    shift: float = 0.0
    scale: float = 1.0
    log: bool = False
    ticks: bool = True
    named: bool = False  # it holds names, not numbers
    log_like: LogScale | None = None  # shown values are on this scale, and ticks lead back from it

    def shown(self, values: ArrayLike) -> Array:
        return self.shift + self.scale * np.asarray(values, float)

    def pack(self, values: ArrayLike) -> dict[str, str]:
        compact = abs(self.shift) < 100 * self.scale and 1e-20 < self.scale < 1e20
        dtype = "f4" if compact else "f8"
        content = self.shown(values).astype(f"<{dtype}").tobytes()
        return {"dtype": dtype, "bdata": base64.b64encode(content).decode()}

    def pack_frames(self, values: ArrayLike) -> dict[str, Any]:
        """(frames, n) or (n,), for the player. It takes a log axis's values as their logs."""
        place = (lambda v: np.log10(self.shown(v))) if self.log else self.shown
        span = None if self.span is None else place(self.span)
        return motion.pack(np.atleast_2d(place(values)), span)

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
        if self.named:
            layout |= {"type": "category", "tickangle": 0}
        if self.span is not None:
            ends = self.shown(self.span)
            layout["range"] = (np.log10(ends) if self.log else ends).tolist()
            if self.log_like:
                layout |= log_ticks(self.log_like, *ends)
        return layout


class Panel:
    """One pair of axes. A method that adds a trace returns its number."""

    def __init__(
        self, traces: list[Trace], images: list[Trace], suffix: str, x: Axis, y: Axis
    ) -> None:
        self.traces, self.images, self.suffix, self.x, self.y = traces, images, suffix, x, y
        self.marks: list[Trace] = []  # that move; their values have a first axis of frames
        self.gesture: str | None = None
        self.add({"x": [None], "y": [None]})  # Plotly leaves out a panel with no trace

    def xy(self, x: ArrayLike, y: ArrayLike) -> Trace:
        return {"x": self.x.pack(x), "y": self.y.pack(y)}

    def reach(self, name: str) -> Array:
        """The shown values that the axis "x" or "y" has to hold."""
        axis: Axis = getattr(self, name)
        if axis.span is not None:
            return axis.shown(axis.span)
        own = [trace[name] for trace in self.traces if trace["xaxis"] == f"x{self.suffix}"]
        return np.concatenate([np.empty(0), *map(_unpacked, own)])

    def add(self, trace: Trace, name: str = "") -> int:
        traces = self.traces
        first = bool(name) and all(other["name"] != name for other in traces)
        axes = {"xaxis": f"x{self.suffix}", "yaxis": f"y{self.suffix}"}
        legend = {"name": name, "legendgroup": name, "showlegend": first}
        if self.x.log_like or self.y.log_like:  # a hover label would show the logarithm
            trace = trace | {"hoverinfo": "skip"}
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
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        name: str = "",
        size: float = 3,
        **marker: Any,
    ) -> int:
        style = {"color": colour, "size": size, **marker}
        hover = "x+y" if size > 5 else "skip"
        look = {"mode": "markers", "marker": style, "hoverinfo": hover}
        return self.add(self.xy(x, y) | look, name)

    def cloud(self, points: ArrayLike, *style: Any, **marker: Any) -> int:
        """`dots`, for (n, 2) points."""
        x, y = np.transpose(points)
        return self.dots(x, y, *style, **marker)

    def arrows(self, tails: Array, moves: Array, colour: str, name: str) -> int:
        tips, side = tails + moves, moves[:, ::-1] * [0.16, -0.16]
        neck = tips - 0.3 * moves
        strokes = np.array([tails, tips, neck + side, tips, neck - side])
        return self.lines(strokes[..., 0], strokes[..., 1], colour, name, 1.4)

    def shade(
        self, x: Array, y: Array, values: Array, peak: float, colour: str, top: float = 0.9
    ) -> None:
        """An image with a pixel at each of the even x and y, with x running left to right."""
        across, up = self.x.shown(x), self.y.shown(y)
        half_x, half_y = (
            (v[-1] - v[0]) / (2 * len(v) - 2) if len(v) > 1 else 0.5 for v in (across, up)
        )
        corner = {"x": across[0] - half_x, "y": up[-1] + half_y}
        size = {"sizex": abs(2 * half_x * len(x)), "sizey": 2 * half_y * len(y)}
        axes = {"xref": f"x{self.suffix}", "yref": f"y{self.suffix}"}
        image = heatmap_image(values, peak, colour, top)
        look = {"source": image, "sizing": "stretch", "layer": "below"}
        self.images.append(axes | look | {k: float(v) for k, v in (corner | size).items()})

    def contours(self, x: Array, y: Array, values: Array, colour: str, name: str) -> int:
        """At 5% and 55% of the peak."""
        tracer = contour_generator(x, y, values.T, line_type="ChunkCombinedNan")
        found = [tracer.lines(share * values.max())[0][0] for share in (0.05, 0.55)]
        gap = np.full((1, 2), np.nan)
        points = np.vstack([gap, *(np.vstack([line, gap]) for line in found if line is not None)])
        return self.line(points[:, 0], points[:, 1], colour, name, 1.2)

    def waterfall(self, names: list[str], values: list[float], colour: str) -> int:
        """Signed bars that follow on from each other; the last is their total."""
        paint = {"increasing": colour, "decreasing": fade(colour, 0.4), "totals": GUIDE}
        bars = {part: {"marker": {"color": shade}} for part, shade in paint.items()}
        size = max(map(abs, values)) or 1
        digits = f"{max(0, 2 - math.floor(math.log10(size)))}f" if size > 1e-4 else "2g"
        labels = [f"{value:+z.{digits}}" for value in values[:-1]] + [f"{values[-1]:.{digits}}"]
        text = {"text": labels, "textposition": "outside", "cliponaxis": False}
        measure = ["relative"] * (len(values) - 1) + ["total"]
        shape = {"type": "waterfall", "x": names, "y": values, "measure": measure}
        return self.add(shape | bars | text | {"connector": {"line": {"color": GUIDE, "width": 1}}})

    def listen(self, gesture: Literal["click", "line", "brush"]) -> None:
        self.gesture = gesture

    def moving_dots(self, points: Array, colour: str, name: str = "", size: float = 3) -> None:
        self._move("dots", points[..., 0], points[..., 1], name, colour=colour, size=size)

    def moving_trails(
        self,
        paths: Array,
        colour: str,
        name: str = "",
        width: float = 1.2,
        length: int | None = None,
    ) -> None:
        """Each path up to the present, from its start or over the last `length` frames."""
        x, y = paths[..., 0], paths[..., 1]
        self._move("trails", x, y, name, colour=colour, width=width, length=length)

    def moving_line(
        self, x: Array, y: Array, colour: str, name: str = "", width: float = 2, **look: bool
    ) -> None:
        """Either of x and y may hold still. It may have a `fill`, be `stepped` or have a `dash`."""
        self._move("line", x, y, name, colour=colour, width=width, **look)

    def cursor(self, x: Array) -> None:
        ends = np.asarray(self.y.span)
        self.moving_line(np.column_stack([x, x]), ends, GUIDE, width=1.3, dash=True)

    def moving_shade(self, box: Array, values: Array, colour: str, top: float = 0.6) -> None:
        """(frames, nx, ny) values from 0 to 1, sent as one tall image."""
        sheet = heatmap_image(np.concatenate(values[::-1], axis=1), 1, colour, top)
        self._move("shade", box[:, 0], box[:, 1], sheet=sheet, frames=len(values), smooth=True)

    def pictures(self, pictures: Array, columns: int) -> None:
        """(n, h, w) values, from −1 for white to 1 for black, on a `picture_panel`."""
        (left, _), (_, top) = np.array([self.x.span, self.y.span]).tolist()
        tiles = _tiled(pictures[None], columns)
        zoom = max(1, 768 // max(tiles.size))  # a browser blurs what it enlarges
        crisp = tiles.resize((zoom * tiles.width, zoom * tiles.height), Image.Resampling.NEAREST)
        place = {"x": left, "y": top, "sizex": tiles.width, "sizey": tiles.height}
        axes = {"xref": f"x{self.suffix}", "yref": f"y{self.suffix}"}
        look = {"source": png_address(crisp), "sizing": "stretch", "layer": "below"}
        self.images.append(axes | place | look)

    def moving_pictures(self, pictures: Array, columns: int, ink: str = INK) -> None:
        tiles = _tiled(pictures, columns, ink)
        (left, _), (_, top) = np.array([self.x.span, self.y.span])
        x, y = left + np.array([0, tiles.width]), top - np.array([tiles.height / len(pictures), 0])
        self._move("shade", x, y, sheet=png_address(tiles), frames=len(pictures), smooth=False)

    def _move(self, kind: str, x: Array, y: Array, name: str = "", **look: Any) -> None:
        mark = {"kind": kind, "panel": self.suffix, "name": name, **look}
        if kind != "shade":  # an empty trace stands for it in the legend
            mark["trace"] = self.add({"x": [None], "y": [None], **motion.style(mark)}, name)
        self.marks.append(mark | {"x": self.x.pack_frames(x), "y": self.y.pack_frames(y)})
