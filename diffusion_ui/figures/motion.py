"""Marks that move, packed for the player, and any one frame of them as plain Plotly traces."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from diffusion_core.numerics.arrays import Array
from diffusion_ui.figures.style import Figure, Trace, fade

_GAP = 65_535
_BEYOND = 3  # spans of an axis; what lies further outside it is moved in


def pack(rows: Array, span: Array | None) -> dict[str, Any]:
    """(frames, n) positions along an axis, in two bytes each."""
    if span is not None:
        reach = _BEYOND * np.ptp(span)
        rows = rows.clip(span.min() - reach, span.max() + reach)
    known = np.isfinite(rows)
    low, high = (rows[known].min(), rows[known].max()) if known.any() else (0, 0)
    step = float(high - low) / (_GAP - 1) or 1.0
    content = np.where(known, np.rint((rows - low) / step), _GAP).astype("<u2").tobytes()
    packed = base64.b64encode(content).decode()
    return {"u2": packed, "frames": len(rows), "low": float(low), "step": step}


def unpack(packed: dict[str, Any]) -> Array:
    numbers = np.frombuffer(base64.b64decode(packed["u2"]), "<u2").reshape(packed["frames"], -1)
    return np.where(numbers == _GAP, np.nan, packed["low"] + packed["step"] * numbers)


def png_address(image: Image.Image, **options: Any) -> str:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1, **options)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def joined(x: Array, y: Array) -> tuple[Array, Array]:
    """Columns end to end with gaps between, as one trace draws far quicker than many."""
    gap = np.full((1, np.broadcast(x, y).shape[1]), np.nan)
    x, y = (np.vstack([values, gap]).T.ravel() for values in np.broadcast_arrays(x, y))
    return x, y


def style(mark: Trace) -> Trace:
    """How a mark looks as a trace, as in the legend."""
    if mark["kind"] == "dots":
        return {"mode": "markers", "marker": {"color": mark["colour"], "size": mark["size"]}}
    line = {"color": mark["colour"], "width": mark["width"]}
    line |= {"shape": "hvh"} if mark.get("stepped") else {}
    line |= {"dash": "dot"} if mark.get("dash") else {}
    fill = {"fill": "tozeroy", "fillcolor": fade(mark["colour"], 0.4)} if mark.get("fill") else {}
    return {"mode": "lines", "line": line, **fill}


def still(figure: Figure, frame: int | None = None) -> Figure:
    """A figure that Plotly alone can draw, at this frame or the one that it opens on."""
    data, layout, motion = list(figure["data"]), figure["layout"], figure.get("motion")
    if not motion:
        return {"data": data, "layout": layout}
    now = (motion["shown"] if frame is None else frame) % len(motion["labels"])
    images = list(layout["images"])
    for mark in motion["marks"]:
        panel, rows = mark["panel"], []
        for name in "xy":
            values = unpack(mark[name])
            values = 10**values if layout[f"{name}axis{panel}"]["type"] == "log" else values
            rows.append(np.broadcast_to(values, (len(motion["labels"]), values.shape[1])))
        x, y = (values[now] for values in rows)
        if mark["kind"] == "shade":
            place = {"x": x[0], "y": y[1], "sizex": x[1] - x[0], "sizey": y[1] - y[0]}
            look = {"source": _frame_of(mark, now), "sizing": "stretch", "layer": "below"}
            images.append({"xref": f"x{panel}", "yref": f"y{panel}", **place, **look})
            continue
        if mark["kind"] == "trails":
            first = max(0, now - (mark["length"] or now))
            x, y = joined(*(values[first : now + 1] for values in rows))
        data[mark["trace"]] = data[mark["trace"]] | {"x": x.tolist(), "y": y.tolist()}
    return {"data": data, "layout": layout | {"images": images}}


def _frame_of(mark: Trace, frame: int) -> str:
    sheet = Image.open(io.BytesIO(base64.b64decode(mark["sheet"].partition(",")[2])))
    height = sheet.height // mark["frames"]
    return png_address(sheet.crop((0, frame * height, sheet.width, (frame + 1) * height)))
