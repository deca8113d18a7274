"""Switching on the Tune page's guidance, and saying so there."""

import streamlit as st

from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.guidance_kinds import METHODS
from diffusion_ui.display import literal
from diffusion_ui.state import links
from diffusion_ui.state.visitor import visitor


def _turn_off(process: str) -> None:
    me = visitor()
    me.change(me.state.forget(f"{process}.guidance.kind"), "turning it off")


def tune_button(e: Experiment) -> None:
    def leave() -> None:
        """Tune has other defaults, so the guidance and the model's kind are spelled out."""
        me, own = visitor(), {f"guidance.{k}": v for k, v in e.section("guidance").items()}
        own["model.kind"] = e.model.kind
        me.change(me.state.put({f"{e.process}.{key}": v for key, v in own.items()}), "guiding")
        me.destination = "tune"

    about = "Take this guidance to the Tune page, for its error budget, sweeps and pins."
    st.button("Tune with this guidance", help=about, on_click=leave, icon=":material/tune:")


def guidance_notice(e: Experiment) -> None:
    own = e.guidance
    if own.kind == "none":
        return
    words = (
        f"to the class “{literal(own.label)}” at scale {own.scale:g}. Errors are against the class"
        if own.kind == "class"
        else f"by an observation ({METHODS[own.method].label}). Errors are against the posterior"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":violet-badge[Guided] {words}.", width="content")
        st.button("Turn guidance off", on_click=_turn_off, args=(e.process,))


def set_guidance(e: Experiment, settings: links.Values) -> None:
    """An observation that the data rules out, or that shows nothing, is refused."""
    me = visitor()
    try:
        e.replace(settings)
    except SettingError as error:
        me.notes.append(links.explain(error))
    else:
        me.change(me.state.put({f"{e.process}.{key}": value for key, value in settings.items()}))
