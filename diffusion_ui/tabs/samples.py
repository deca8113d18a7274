"""Score a file of samples from anywhere against the data in use."""

from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from diffusion_core import evaluate
from diffusion_core.data.points import Points
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import RESULTS
from diffusion_ui import readouts
from diffusion_ui.display import chart, literal
from diffusion_ui.figures.style import Figure
from diffusion_ui.figures.views import data_picture, given_samples
from diffusion_ui.tabs.data_preview import data_in_use
from diffusion_ui.tabs.file_reader import FileReader

if TYPE_CHECKING:
    from diffusion_core.data.reading.table import Table

_ABOUT = "One sample in each row, in the data's own units. Up to 1,000,000 rows."
_COLUMNS = {1: "one column", 2: "two columns"}


def samples_tab() -> None:
    e = data_in_use()
    reader = FileReader("samples", _ABOUT, partial(_usual_columns, e))
    source, outcome = st.columns([2, 3])
    with source:
        file = reader.source()
    with outcome:
        if not file:
            chart(data_picture(e), "The data that your samples will be compared with")
        elif read := reader.read(file, source, outcome):
            _score(e, *read[:2])
    source.caption("Your samples stay with this tab, and never enter a link.")


def _usual_columns(e: Experiment, found: "Table") -> list[str]:
    """Those named as the data's are, in the data's order. Among three or more, none is guessed."""
    # A file of x and y is 2D, though 1D data that has no name of its own is called x.
    comparable = e.data.columns or len(found.suggested) == e.dataset.dim
    if comparable and set(e.columns) <= set(found.names):
        return list(e.columns)
    return found.suggested if len(found.suggested) <= 2 else []


def _score(e: Experiment, points: Points, columns: list[str]) -> None:
    (count, width), dim = points.values.shape, e.dataset.dim
    if width != dim:
        st.error(
            f"These samples have {_COLUMNS[width]}, but the data in use has {_COLUMNS[dim]}. "
            f"Choose {_COLUMNS[dim]} under **Columns**, or {width}D data in the sidebar."
        )
        return
    key = (_scored, e.dataset.key, e.columns, points.key)
    figure, errors, floors = RESULTS.get(key, lambda: _scored(e, points.values))
    chart(figure, "Your samples over the truth")
    readouts.beside_floors(e, errors, floors)
    st.caption(
        f"{count:,} samples of {literal(' and '.join(columns))}. "
        "A floor is what as many perfect samples would score."
    )


def _scored(
    e: Experiment, samples: Array
) -> tuple[Figure, dict[str, float | None], dict[str, float]]:
    scored = evaluate(e, samples)
    return given_samples(e, scored.samples), scored.metrics, scored.floors
