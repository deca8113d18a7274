"""From the data to noise and back."""

import streamlit as st

from diffusion_core.analysis.round_trip import edit_trip, ode_trip, why_no_edit
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS, Metrics
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart
from diffusion_ui.figures.flow.back import trip_measures, trips
from diffusion_ui.notation import tex


def flow_back_tab() -> None:
    controls = ExperimentControls("flow", "ddim", model="exact")
    no_edit = why_no_edit(controls.experiment)
    with st.sidebar:
        steps, solver = view_control("trip_steps"), view_control("trip_solver")
        u = None if no_edit else view_control("edit_u")
        controls.control("model.kind", "model.coupling")
        controls.more("sampler.", "schedule.T", "schedule.shift")  # the trips place their own steps
    e = controls.ready()
    no_edit = no_edit or why_no_edit(e)  # an earlier network may still be shown
    u = None if no_edit else u

    about = "Points that go from the data to noise and back, coloured by where they began"
    chart(trips(e, u, steps, solver), about, autoplay=True)
    _numbers(e, u, steps, solver)
    edit = [] if u is None else [rf"\text{{SDEdit: }} z = {tex(1 - u)}\,x + {tex(u)}\,\epsilon"]
    readouts.equations(
        r"dz/du = v(z, u)",
        *edit,
        r"\log p(x) = \log \mathcal N(z_1) + \textstyle\int_0^1 \nabla \cdot v \, du",
    )
    st.caption(
        "Colours tell where each point began. The ODE is reversible, so even a wrong model returns "
        "its points, and the error is the solver's alone. "
        + (no_edit or "Fresh noise forgets: first the place within a mode, then the mode.")
    )
    st.subheader("What returns, and how likely it is", anchor=False)
    about = "The round trip's error against steps, what SDEdit keeps, and the log-likelihoods"
    chart(trip_measures(e, u, steps, solver), about)
    st.caption(
        Metrics(e).why_unavailable("ode_kl")
        or "The KL is the data's mean distance below the diagonal. It is that of the model's "
        "continuous ODE, solved finely, and not of a sampler with few steps."
    )
    readouts.exact_model_hint(e)


def _numbers(e: Experiment, u: float | None, steps: int, solver: str) -> None:
    with st.container(horizontal=True, gap="medium"):
        error = readouts.digits(ode_trip(e, steps, solver).error, 3)
        about = "The mean distance from start to end, in standard units for your own points."
        readouts.labelled("Round trip's error", error, "0 with endless steps", about)
        if u is not None:
            kept = f"{edit_trip(e, u, steps, solver).kept:z.2f}"
            about = "1 − the mean squared move, over that between unrelated points."
            readouts.labelled("Kept by SDEdit", kept, "1 is all, 0 is nothing", about)
        if (kl := Metrics(e)["ode_kl"]) is not None:
            metric = METRICS["ode_kl"]
            readouts.labelled(
                metric.label, f"{kl:.3f}", "continuous, not the sampler's", metric.help
            )
