"""Putting figures, tables and messages on a page."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count

import streamlit as st

from diffusion_ui.figures.chart import Gesture
from diffusion_ui.figures.screens import for_projector
from diffusion_ui.figures.style import Figure
from diffusion_ui.player_mount import mount
from diffusion_ui.state.visitor import SHOWN, toolbar, view

_updates = count()


def chart(
    figure: Figure,
    description: str,
    name: str | None = None,
    on_gesture: Callable[[Gesture], None] | None = None,
    autoplay: bool = False,
) -> None:
    """Draw a figure, and include it in the page's export. Screen readers get `description`.

    A chart keeps its place in time for as long as its `name` stays.
    """
    key = _next_chart(name or description)
    SHOWN.get().figures.append(figure)

    def heard() -> None:
        gesture = Gesture.on(figure, st.session_state[key].get("gesture"))
        if gesture and on_gesture:
            on_gesture(gesture)

    options = {"description": description, "autoplay": autoplay, "listens": bool(on_gesture)}
    # After a stand-in, even an unchanged figure must be shown again.
    options["standIns"] = st.session_state.get("stand-ins", 0)
    mount(_for_screen(figure), key, key, options, heard)


def draw(figure: Figure, description: str) -> None:
    """Draw a figure that is replaced several times in one run."""
    mount(_for_screen(figure), description, f"live {next(_updates)}", {"description": description})


def stand_in(figure: Figure, description: str) -> None:
    """Draw a figure in the player of the next `chart`, until that comes. It is not exported."""
    st.session_state["stand-ins"] = st.session_state.get("stand-ins", 0) + 1
    options = {"description": description, "standsIn": True}
    mount(_for_screen(figure), _next_chart(description), "stand-in", options)


def _next_chart(name: str) -> str:
    return f"chart {name} {len(SHOWN.get().figures)}"


def _for_screen(figure: Figure) -> Figure:
    return for_projector(figure) if view("projector") else figure


def literal(text: object) -> str:
    """Markdown that shows `text` as it is: no markup, links, emoji or formulas."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    return re.sub(r"(www|\\:(?=\S)|\\@)", "\\1\u2060", escaped)  # stops bare addresses linking


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, *rows]
    cells = ["| " + " | ".join(literal(cell) for cell in line) + " |" for line in lines]
    st.markdown("\n".join([cells[0], "|" + " --- |" * len(header), *cells[1:]]))


def heading(title: str, look_for: str) -> None:
    st.title(title, anchor=False)
    st.markdown(look_for)
    toolbar()
