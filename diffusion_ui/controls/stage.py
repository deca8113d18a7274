"""The sampling figure, with its options and the particle that a click drops."""

import streamlit as st

from diffusion_core.errors import DivergenceError
from diffusion_core.experiment import Experiment
from diffusion_core.sampling.runs import particles
from diffusion_ui.controls.first_look import first_look
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart
from diffusion_ui.figures.chart import Gesture
from diffusion_ui.figures.views import sampling, view_of
from diffusion_ui.figures.views.base import Drop
from diffusion_ui.state.visitor import view, visitor

_ABOUT = "The samples on their way from noise to data, beside the truth"
_HINT = "Click the {} to drop a particle and follow it."


def sampling_stage(e: Experiment, autoplay: bool = False) -> None:
    if not view_of(e).draws("drop"):
        chart(sampling(e), _ABOUT, autoplay=autoplay)
        return
    drop = view("drop") if len(view("drop")) == 1 + e.dataset.dim else ()

    def dropped(gesture: Gesture) -> None:
        visitor().set("view.drop", _drop(e, gesture))

    difference = view("difference")
    hint = _HINT.format("marginals" if e.dataset.dim == 1 else "moving picture")
    with first_look([e], lambda few: sampling(few, difference, drop), _ABOUT) as place:
        options = st.container(horizontal=True, vertical_alignment="center")
        with options:
            view_control("difference")
        try:
            figure = sampling(e, difference, drop)
        except DivergenceError:
            particles(e)  # raises if the run itself diverges
            figure, hint = sampling(e, difference), "Your particle diverges from there."
        with place:
            chart(figure, _ABOUT, on_gesture=dropped, autoplay=autoplay)
    options.caption(hint, width="content")
    if drop:
        options.button("Remove it", type="tertiary", on_click=_remove)


def _remove() -> None:
    visitor().change(visitor().state.forget("view.drop"))


def _drop(e: Experiment, gesture: Gesture) -> Drop:
    """In 1D the click gives the time. In 2D the player does, and at its end, starts again."""
    point = gesture.points[0].tolist()
    if e.dataset.dim == 2:
        time, frame = view_of(e).timeline, round(gesture.frame)
        point.insert(0, float(time.at[time.shown[frame]]) if frame < len(time.shown) - 1 else 0)
    return tuple(round(value, 4) for value in point)
