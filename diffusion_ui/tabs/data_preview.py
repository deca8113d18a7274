"""A preview of new data, which replaces the data in use only when the visitor says so."""

from typing import Any

import streamlit as st

from diffusion_core.experiment import Experiment
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.display import chart, literal
from diffusion_ui.figures.views import data_picture
from diffusion_ui.state.visitor import visitor


def offer(data: dict[str, Any], label: str, current: Experiment) -> None:
    e = Experiment.from_dict({"data": data})
    if e.data.points:
        e = _with_chosen_units(e, e.data.points.key, current)
    if (e.dataset.key, e.data.columns) == (current.dataset.key, current.data.columns):
        st.success("In use on every page.")
    else:
        st.button(label, type="primary", on_click=lambda: visitor().adopt_data(e))
    chart(data_picture(e), "A preview of the data")
    if notes := e.dataset.notes(e.columns):
        st.caption(literal(" ".join(notes)))


def _with_chosen_units(e: Experiment, key: str, current: Experiment) -> Experiment:
    """Switches for the working units. They start as the points call for, or as they are in use."""
    in_use = current.data.points == e.data.points
    start = current if in_use else e
    with st.container(horizontal=True):
        about, scales = spec_of("data.scales").help, []
        for axis, (name, log) in enumerate(zip(e.columns, start.dataset.units.logs, strict=True)):
            label = f"Log-like scale for {literal(name)}"
            on = st.toggle(label, bool(log), key=f"log {axis} {key}", help=about)
            scales.append("log" if on else "linear")
        e = e.replace({"data.scales": scales})
        if e.dataset.dim == 2:
            spec = spec_of("data.decorrelate")
            same = in_use and current.dataset.units.logs == e.dataset.units.logs
            usual = (current if same else e).data.decorrelate
            on = st.toggle(spec.label, usual, key=f"decorrelate {scales} {key}", help=spec.help)
            e = e.replace({"data.decorrelate": on})
    return e
