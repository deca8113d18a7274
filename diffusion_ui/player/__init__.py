"""The one component that draws every chart, in the app and in exported pages."""

import json
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs
from pydantic_core import to_json

from diffusion_ui.figures.config import PLOT_CONFIG
from diffusion_ui.figures.style import Figure

_FIRST = ("marks.js", "player.js")  # the rest build on these


@cache
def script() -> str:
    """plotly.js, the player and its style, as one classic script."""
    files = sorted(Path(__file__).parent.iterdir(), key=lambda f: (f.name not in _FIRST, f.name))
    code, style = (
        "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffix == suffix)
        for suffix in (".js", ".css")
    )
    return (
        f"{get_plotlyjs()};\n{code}\n"
        f"DenoiseLab.config = {json.dumps(PLOT_CONFIG | {'displayModeBar': False})};\n"
        "document.head.appendChild(document.createElement('style')).textContent = "
        f"{json.dumps(style)};"
    )


@cache
def version() -> str:
    return f"{zlib.crc32(script().encode()):x}"


def as_json(value: Any) -> bytes:
    """It is safe inside a script element."""
    text = to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist())
    return text.replace(b"<", b"\\u003c")


def embed(figure: Figure, description: str) -> str:
    """The HTML of one chart, for a page that has included `script()`."""
    options, data = as_json({"description": description}).decode(), as_json(figure).decode()
    mount = f"DenoiseLab.mount(document.currentScript.parentElement, {options})"
    return f"<div><script>{mount}.show({data})</script></div>"
