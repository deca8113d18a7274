"""What do β, T and σ_t do to the samples?"""

import streamlit as st

from diffusion_core.ddpm import conditional_distribution
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.stage import sampling_stage
from diffusion_ui.controls.verdict import verdict_above
from diffusion_ui.notation import tex
from diffusion_ui.state import own_data
from diffusion_ui.state.visitor import toolbar, visitor

EXAMPLES = {  # by the data's dimension; 0 is pictures
    1: ("1D example", ":material/show_chart:", "book"),
    2: ("2D example", ":material/scatter_plot:", "moons"),
    0: ("Pictures", ":material/image:", "digits"),
}


def show_data(kind: str) -> None:
    me = visitor()
    me.change(own_data.chosen(me.state, kind), "new data")


def start_lessons() -> None:
    me = visitor()
    me.change(me.state.forget("view.lesson", "view.revealed"))
    me.destination = "lessons"


with st.container(key="welcome", horizontal=True, vertical_alignment="center"):
    with st.container():
        st.title("From noise to data", anchor=False)
        st.markdown("**Denoise Lab** runs a diffusion model beside the exact answer, step by step.")
    ways_in = st.container(horizontal=True, width="content", gap="xsmall")
toolbar()
controls = ExperimentControls("diffusion", "ddpm")
with st.sidebar:
    controls.schedule()
    controls.reverse_noise()
    controls.control("model.kind")
    controls.book_button()
    controls.more()
data = controls.experiment.dataset
ways_in.button("First lesson", icon=":material/school:", on_click=start_lessons)
for dim, (label, icon, kind) in EXAMPLES.items():
    if dim != (0 if data.shape else data.dim):
        ways_in.button(label, icon=icon, on_click=show_data, args=(kind,))
e = controls.ready()

with verdict_above(e):
    sampling_stage(e, autoplay=True)
    readouts.scores(e)
    with st.container():
        readouts.start_warning(e)
    level, to = e.levels[(len(e.levels) - 2) // 2 :][:2]
    law = conditional_distribution(level, to)
    readouts.equations(
        r"z_{t-1} = f_t[z_t] + \sigma_t\,\epsilon",
        rf"f_{{{tex(level.t)}}}[z] = {tex(law.from_z)}\,z + {tex(law.from_x)}\,\hat x(z)",
        rf"\alpha_T = {tex(e.noise_schedule.levels[-1].signal ** 2)}",
    )
    readouts.mode_weights({"Samples": e})
