"""Upload points or pictures, or paste points, and preview them as the data."""

import streamlit as st

from diffusion_core.data.labels import Labels
from diffusion_core.data.pictures import Pictures, holds_pictures, read_pictures
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.cache import cached
from diffusion_ui.display import chart, literal, table
from diffusion_ui.figures.views import data_picture
from diffusion_ui.state import links
from diffusion_ui.state.work import File
from diffusion_ui.tabs.data_preview import offer
from diffusion_ui.tabs.file_reader import FileReader

_READER = FileReader(
    "",
    "Points: up to 1,000,000 rows, in any units. Pictures: a greyscale array shaped (n, h, w), of "
    "up to 60,000 × 32 × 32, in any range; an npz may hold their labels too.",
    lambda found: found.suggested[:2],
    takes_labels=True,
    formats="Points (CSV, TSV, text, xlsx, npy) or pictures (npy, npz)",
)


def upload_tab(current: Experiment) -> None:
    source, preview = st.columns(2)
    with source:
        file = _READER.source()
    with preview:
        if not file and current.data.private:
            offer(current.section("data"), "Use these settings", current)
        elif not file:
            st.caption("The data in use now:")
            chart(data_picture(current), "The data in use")
        elif holds_pictures(file.content, file.name):
            _offer_pictures(file, current)
        elif read := _READER.read(file, source, preview):
            points, columns, labels = read
            data = {"kind": "points", "points": points, "columns": columns, "labels": labels}
            offer(data, "Use these points", current)
            st.caption(f"{len(points.values):,} points. The first few:")
            table(columns, [[f"{value:.10g}" for value in row] for row in points.values[:3]])
    source.caption(
        "Your data stays with this tab, also after a reload. It never enters a link or reaches "
        "another visitor. Once it is in use, save the experiment to keep it for good."
    )


@cached
def _pictures_in(file: File) -> tuple[Pictures, Labels | None]:
    return read_pictures(file.content)


def _offer_pictures(file: File, current: Experiment) -> None:
    try:
        pictures, labels = _pictures_in(file)
        data = {"kind": "pictures", "pictures": pictures, "labels": labels}
        offer(data, "Use these pictures", current)
    except SettingError as error:
        st.error(literal(links.explain(error)))
        return
    x, classes = pictures.values, f"in {len(labels.names)} classes" if labels else "without labels"
    st.caption(
        f"{pictures}, from {x.min():.4g} to {x.max():.4g}, {classes}. A share is held out to judge "
        "the samples. The exact model is that of a smooth estimate, fitted to the others."
    )
