"""A preview of new data, which replaces the data in use only when the visitor says so."""

from functools import partial
from typing import Any

import streamlit as st

from diffusion_core.experiment import Experiment
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.display import chart, literal
from diffusion_ui.export import experiment_json
from diffusion_ui.export.experiments import too_large_to_save
from diffusion_ui.figures.views import data_picture
from diffusion_ui.state import links
from diffusion_ui.state.own_data import with_drawing
from diffusion_ui.state.visitor import SHOWN, visitor


def offer(data: dict[str, Any], label: str, current: Experiment, drawn: bool = False) -> None:
    e = Experiment.from_dict({"data": data})
    if e.data.points:
        e = _with_chosen_units(e, e.data.points.key, current)
    me, row = visitor(), st.container(horizontal=True, vertical_alignment="center")
    if (e.dataset.key, e.data.columns) == (current.dataset.key, current.data.columns):
        row.success("In use on every page.")
        if reason := too_large_to_save(current):
            st.warning(reason)
        else:
            save = partial(experiment_json, current)
            row.download_button("Save the experiment", save, "experiment.json", on_click="ignore")
    elif row.button(label, type="primary"):  # a callback would miss an edit that came with it
        me.change(with_drawing(me.state, e) if drawn else me.state.adopt_data(e), "new data")
        st.rerun()
    chart(data_picture(e), "A preview of the data")
    if notes := e.dataset.notes(e.columns):
        st.caption(literal(" ".join(notes)))


def _switch(label: str, usual: bool, key: str, about: str) -> bool:
    me, session = visitor(), st.session_state
    chosen = me.kept("switches", {})
    session[key] = chosen.get(key, usual)
    return st.toggle(
        label,
        key=key,
        help=about,
        on_change=lambda: me.keep("switches", chosen | {key: session[key]}),
    )


def _with_chosen_units(e: Experiment, key: str, current: Experiment) -> Experiment:
    """Switches for the working units. They start as the points call for, or as they are in use."""
    in_use = current.data.points == e.data.points
    start = current if in_use else e
    with st.container(horizontal=True):
        about, scales = spec_of("data.scales").help, []
        for axis, (name, log) in enumerate(zip(e.columns, start.dataset.units.logs, strict=True)):
            label = f"Log-like scale for {literal(name)}"
            on = _switch(label, bool(log), f"log {axis} {key}", about)
            scales.append("log" if on else "linear")
        e = e.replace({"data.scales": scales})
        if e.dataset.dim == 2:
            spec = spec_of("data.decorrelate")
            same = in_use and current.dataset.units.logs == e.dataset.units.logs
            usual = (current if same else e).data.decorrelate
            on = _switch(spec.label, usual, f"decorrelate {scales} {key}", spec.help)
            e = e.replace({"data.decorrelate": on})
    return e


def data_in_use() -> Experiment:
    """For a page that shows only the data, and so shares only its settings."""
    e, _ = links.build(visitor().values, "diffusion")
    spelled_out = links.flatten(e, "diffusion", spelled_out=True)
    SHOWN.get().spelled_out |= {k: v for k, v in spelled_out.items() if k.startswith("data.")}
    return e
