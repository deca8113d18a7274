"""The player inside the app: its script's route, and its place on a page."""

import gzip
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from diffusion_ui import player
from diffusion_ui.figures.style import Figure

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
# The version is in the script's name.
_FOR_GOOD = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}


@cache
def _packed() -> bytes:
    """Streamlit would compress these 5 MB for each visitor anew, while all others wait."""
    return gzip.compress(player.script().encode(), 2)


def _script(request: Request) -> Response:
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return Response(_packed(), 200, _FOR_GOOD | {"Content-Encoding": "gzip"}, "text/javascript")
    return Response(player.script(), 200, _FOR_GOOD, "text/javascript")


SCRIPT_ROUTE = Route("/{base:path}player/{version}.js", _script)


def mount(
    figure: Figure | None,
    name: str,
    key: str,
    options: dict[str, Any] | None = None,
    heard: Callable[[], None] = lambda: None,
) -> None:
    """Without a figure, it only makes the browser load the player."""
    content = player.as_json(figure)
    about = {"address": f"player/{player.version()}.js", "name": name, "options": options}
    head = player.as_json(about | {"digest": zlib.crc32(content)})
    component = st.components.v2.component(
        "chart", html='<div class="lab-room"></div>', js=_SCRIPT, isolate_styles=False
    )
    component(key=key, data=b'%s,"figure":%s}' % (head[:-1], content), on_gesture_change=heard)
