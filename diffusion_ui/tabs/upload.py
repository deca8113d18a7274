"""Upload or paste points, and preview them as the data."""

import streamlit as st

from diffusion_core.experiment import Experiment
from diffusion_ui.display import table
from diffusion_ui.tabs.data_preview import offer
from diffusion_ui.tabs.file_reader import FileReader

_READER = FileReader(
    "", "Up to 1,000,000 rows, in any units.", lambda found: found.suggested[:2], takes_labels=True
)


def upload_tab(current: Experiment) -> None:
    source, preview = st.columns(2)
    with source:
        file = _READER.source()
    with preview:
        if not file:
            offer(current.section("data"), "Use these settings", current)
        elif read := _READER.read(file, source, preview):
            points, columns, labels = read
            data = {"kind": "points", "points": points, "columns": columns, "labels": labels}
            offer(data, "Use these points", current)
            st.caption(f"{len(points.values):,} points. The first few:")
            table(columns, [[f"{value:.10g}" for value in row] for row in points.values[:3]])
    source.caption(
        "Your points stay with this tab, also after a reload. They never enter a link or reach "
        "another visitor. Once they are in use, save the experiment to keep them for good."
    )
