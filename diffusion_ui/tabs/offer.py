"""A preview of new data, which replaces the data in use only when the visitor says so."""

from typing import Any

import streamlit as st

from diffusion_core.experiment import Experiment
from diffusion_ui.display import chart
from diffusion_ui.figures.data import data_picture
from diffusion_ui.visitor import visitor


def offer(data: dict[str, Any], label: str, current: Experiment) -> None:
    e = Experiment.from_dict({"data": data})
    if (e.dataset.key, e.data.columns) == (current.dataset.key, current.data.columns):
        st.success("In use on every page.")
    else:
        st.button(label, type="primary", on_click=lambda: visitor().adopt_data(e))
    chart(data_picture(e), "A preview of the data")
