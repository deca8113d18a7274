"""Draw a shape. It becomes a mixture along the strokes, so its truth is known."""

from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_ui.figures.style import SERIES, TRUTH
from diffusion_ui.state.visitor import visitor
from diffusion_ui.tabs.data_preview import offer

_HALF_WIDTH = 2.3  # the canvas spans ± this
_PEN = 0.08
_MAX_COMPONENTS = 200

_CLASSES = "ABCDEF"

_HTML = f"""<canvas width="800" height="800" role="img" aria-label="Drawing area"></canvas>
<p><label>Class <select>{"".join(f"<option>{name}</option>" for name in _CLASSES)}</select></label>
<button id="undo">Undo stroke</button> <button id="clear">Clear</button></p>"""
_CSS = """canvas {width: min(100%, 400px); border: 1px solid #8888; border-radius: 8px;
    touch-action: none; cursor: crosshair}
option {color: black; background: white}
button, select {font: inherit; color: inherit; background: none; border: 1px solid #8888;
    border-radius: 8px; padding: 0.4em 0.9em; cursor: pointer}"""
_SCRIPT = Path(__file__).with_name("canvas.js").read_text(encoding="utf-8")


def stroke_mixture(strokes: list[list[list[float]]], classes: list[str]) -> dict[str, Any]:
    """Data settings for strokes whose points lie in the unit square, with y downwards. Strokes
    that are all of one class have no labels."""
    lines = [(2 * np.clip(stroke, 0, 1) - 1) * [_HALF_WIDTH, -_HALF_WIDTH] for stroke in strokes]
    along = [np.append(0, np.cumsum(np.hypot(*np.diff(line, axis=0).T))) for line in lines]
    spacing = max(1.5 * _PEN, sum(distance[-1] for distance in along) / _MAX_COMPONENTS)
    means: list[Array] = []
    for line, distance in zip(lines, along, strict=True):
        count = max(1, round(distance[-1] / spacing))
        stops = (np.arange(count) + 0.5) * distance[-1] / count
        means.append(np.column_stack([np.interp(stops, distance, axis) for axis in line.T]))
    std = round(min(spacing / 1.5, 0.2), 3)
    labels = np.repeat(classes, [len(part) for part in means]) if len(set(classes)) > 1 else None
    centres = np.vstack(means).round(2)
    return {"kind": "mixture", "weights": [1], "means": centres, "stds": [std], "labels": labels}


def draw_tab(current: Experiment) -> None:
    canvas = st.components.v2.component("canvas", html=_HTML, css=_CSS, js=_SCRIPT)

    def keep() -> None:
        drawing = st.session_state["canvas"].get("drawing") or {}
        visitor().keep("strokes", drawing.get("strokes", []))
        visitor().keep("stroke classes", drawing.get("classes", []))

    strokes = visitor().kept("strokes", [])
    classes = [*visitor().kept("stroke classes", []), *_CLASSES[0] * len(strokes)][: len(strokes)]
    pad, preview = st.columns([2, 3])
    with pad:
        data = {"strokes": strokes, "classes": classes, "colour": TRUTH, "colours": SERIES}
        canvas(key="canvas", data=data, on_drawing_change=keep)
    with preview:
        if strokes:
            offer(stroke_mixture(strokes, classes), "Use this drawing", current, drawn=True)
        else:
            st.info("Draw with a mouse or a finger. The Mixture tab does the same by keyboard.")
