"""The runs that compare the methods on one observation, of a point or of a picture."""

import streamlit as st

from diffusion_core.analysis import observing
from diffusion_core.experiment import Experiment
from diffusion_core.guidance_kinds import METHODS
from diffusion_ui import readouts
from diffusion_ui.display import chart, literal
from diffusion_ui.figures import observation
from diffusion_ui.serving.limits import check_study


def method_runs(e: Experiment) -> dict[str, Experiment]:
    """By method. One that does not apply, or diverges, is named and left out."""
    runs, refusals = observing.method_runs(e)
    check_study(list(runs.values()))
    with st.container():
        for method, error in refusals.items():
            st.info(literal(f"{METHODS[method].label} is left out: {error.problem}."))
    left = readouts.surviving({METHODS[method].label: own for method, own in runs.items()})
    return {own.guidance.method: own for own in left.values()}


def effective_size(runs: dict[str, Experiment]) -> None:
    if smc := runs.get("smc"):
        chart(observation.effective_size(smc), "SMC's effective sample size at each step")
        st.caption(
            "SMC weighs its samples, and draws them again whenever their effective number falls "
            "under half. ESS is its lowest value. A low one leaves copies of a few samples, whose "
            "odds vary from seed to seed."
        )
