"""Upload or paste points."""

import hashlib
from typing import TYPE_CHECKING

import streamlit as st

from diffusion_core.cache import RESULTS
from diffusion_core.errors import AmbiguousDataError
from diffusion_core.experiment import Experiment
from diffusion_core.reading import MAX_BYTES
from diffusion_ui.display import chart, literal, table
from diffusion_ui.figures.data import data_picture
from diffusion_ui.tabs.offer import offer

if TYPE_CHECKING:
    from diffusion_core.reading.table import Table

_MARKS = {",": "Comma: 1,5 is one and a half", ".": "Point: 1.5 is one and a half"}


def _read(content: bytes, name: str, key: str) -> "Table | None":
    """The file's table, or None while the visitor has a question to answer."""
    from diffusion_core.reading.table import read_table

    try:
        return RESULTS.get((read_table, key, None), lambda: read_table(content, name))
    except AmbiguousDataError as question:
        st.warning(literal(question))
        mark = st.radio(
            "Decimal mark", list(_MARKS), None, lambda m: _MARKS.get(m, m), key=f"mark {key}"
        )
    return (
        RESULTS.get((read_table, key, mark), lambda: read_table(content, name, mark))
        if mark
        else None
    )


def upload_tab(current: Experiment) -> None:
    source, preview = st.columns([2, 3])
    with source:
        file = st.file_uploader(
            "A CSV, TSV, text, xlsx or npy file", max_upload_size=MAX_BYTES // 2**20
        )
        pasted = "" if file else st.text_area("Or paste one or two columns", height=120)
        st.caption(
            "Up to 1,000,000 rows, in any units. Your points stay in this tab: they never enter "
            "a link or reach another visitor, so save the experiment to keep them past a reload."
        )
    if not (file or pasted):
        with preview:
            st.caption("The data in use:")
            chart(data_picture(current), "The data in use")
        return
    content, name = (file.getvalue(), file.name) if file else (pasted.encode(), "")
    key = hashlib.sha256(content).hexdigest() + name
    with source:
        with st.spinner("Reading the file"):
            found = _read(content, name, key)
        if found is None:
            return
        chosen = st.multiselect(
            "Columns", found.names, found.suggested[:2], max_selections=2, key=f"columns {key}"
        )
        points, skipped = found.select(chosen)
        for note in (*found.notes, *skipped):
            st.info(literal(note))
        st.caption(f"{len(points.values):,} points. The first few:")
        table(chosen, [[f"{value:.10g}" for value in row] for row in points.values[:5]])
    with preview:
        offer({"kind": "points", "points": points, "columns": chosen}, "Use these points", current)
