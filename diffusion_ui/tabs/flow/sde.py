"""From the probability-flow ODE to a noisy SDE."""

from functools import partial

import streamlit as st

from diffusion_core.analysis.noise_dial import STRENGTHS, dial_runs
from diffusion_core.samplers.one_step import langevin_share
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.first_look import first_look
from diffusion_ui.controls.verdict import verdict_above
from diffusion_ui.display import chart
from diffusion_ui.figures import views
from diffusion_ui.figures.flow.sde import error_against_noise
from diffusion_ui.notation import tex
from diffusion_ui.serving.limits import check_study

_SAMPLES = (20_000, 2000)
_USUAL = {"sampler.steps": 100}  # fewer than the sampler's own, to stay quick


def flow_sde_tab() -> None:
    controls = ExperimentControls("flow", "euler_maruyama", samples=_SAMPLES, usual=_USUAL)
    with st.sidebar:
        controls.control("sampler.diffusion", "sampler.steps", "model.kind")
        controls.more()
    e = controls.ready()
    check_study(dial_runs(e) * len(STRENGTHS), steady=True)

    ode = e.replace({"sampler.diffusion": 0})
    with verdict_above(e):
        titles = "ODE: λ = 0", f"SDE: λ = {e.sampler.diffusion:g}"
        both, about = partial(views.side_by_side, titles=titles), "The ODE beside the SDE"
        with first_look([ode, e], both, about) as place, place:
            chart(both(ode, e), about)
        readouts.scores(e)
        level, to = e.levels[(len(e.levels) - 2) // 2 :][:2]
        readouts.equations(
            r"z' = z + (u' - u)\,v(z, u) + \tfrac{h}{2}\,\nabla \log q_u(z) + \sqrt h\,\epsilon",
            rf"h = \lambda\,(u^2 - u'^2) = {tex(langevin_share(level, to, e.sampler))}"
            rf"\text{{ at }} u = {tex(level.noise)}",
        )
    st.subheader("What the noise repairs, and what it costs", anchor=False)
    chart(error_against_noise(ode), "The error against the strength of the noise")
    st.caption(
        "The added terms are a Langevin step, which pulls stray samples back to the marginal. With "
        "many steps that can repair a learned model's error. Strong noise needs small steps: with "
        "few, the error grows again."
    )
    readouts.exact_model_hint(e)
