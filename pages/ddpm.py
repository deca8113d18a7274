"""What do β, T and σ_t do to the samples?"""

import streamlit as st

from diffusion_core.ddpm import conditional_distribution
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.display import chart, heading
from diffusion_ui.figures.views import sampling
from diffusion_ui.notation import tex

heading(
    "DDPM",
    "Noise becomes data in T small steps: change the schedule, T or σₜ, and see where the "
    "samples leave the truth.",
)
controls = ExperimentControls("diffusion", "ddpm")
with st.sidebar:
    controls.schedule()
    controls.reverse_noise()
    controls.control("model.kind")
    controls.book_button()
    controls.more()
e = controls.ready()

chart(sampling(e), "The model's marginals and paths, the true marginals, and the samples")
readouts.scores(e)
with st.container():
    readouts.start_warning(e)
level, to = e.levels[(len(e.levels) - 2) // 2 :][:2]
law = conditional_distribution(level, to)
st.latex(
    rf"z_{{t-1}} = f_t[z_t] + \sigma_t\,\epsilon, \qquad f_{{{tex(level.t)}}}[z] = "
    rf"{tex(law.from_z)}\,z + {tex(law.from_x)}\,\hat x(z), \qquad "
    rf"\alpha_T = {tex(e.noise_schedule.levels[-1].signal ** 2)}"
)
readouts.mode_weights({"Samples": e})
