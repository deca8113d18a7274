"""Putting figures, tables and messages on a page."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import streamlit as st

from diffusion_ui.figures.config import PLOT_CONFIG
from diffusion_ui.figures.screens import for_phone, for_projector
from diffusion_ui.figures.style import Figure
from diffusion_ui.private_api import Prebuilt
from diffusion_ui.state.visitor import SHOWN, toolbar, view, visitor


def draw(figure: Figure, description: str, **options: Any) -> None:
    figure = for_projector(figure) if view("projector") else figure
    figure = for_phone(figure) if visitor().narrow else figure
    height = figure["layout"]["height"]
    st.plotly_chart(Prebuilt(figure), height=height, config=PLOT_CONFIG, alt=description, **options)


def chart(figure: Figure, description: str, **options: Any) -> None:
    """Draw a figure, and include it in the page's export. Screen readers get `description`."""
    SHOWN.get().figures.append(figure)
    draw(figure, description, **options)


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
