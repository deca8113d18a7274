"""What is a score, and why anneal?"""

from functools import partial

import streamlit as st

from diffusion_core.analysis import diagnostics
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.first_look import first_look
from diffusion_ui.controls.offered import Tabs
from diffusion_ui.controls.race import score_table
from diffusion_ui.controls.stage import sampling_stage
from diffusion_ui.controls.verdict import verdict_above
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart, heading
from diffusion_ui.figures import curves, views
from diffusion_ui.figures.views import outputs
from diffusion_ui.notation import tex

# What has no effect on a tab.
UNUSED = {
    "score": ("schedule.", "sampler."),
    "loss": ("sampler.step", "sampler.steps_per_level", "sampler.start", "sampler.n_samples"),
    "steps": ("model.", "data.", "seed", "sampler.start", "sampler.n_samples"),
}

heading(
    "Score and Langevin",
    "The score points towards the data; a chain finds the right weights only if it starts where "
    "noise joins the modes.",
)
controls = ExperimentControls("score", "langevin")
tab = Tabs("score_tab", {"score": "score_field"}).control()
with st.sidebar:
    if tab == "score":
        sigma = view_control("sigma")
    else:
        controls.schedule()
    if tab not in ("score", "loss"):
        controls.control("sampler.step")
    if tab != "steps":
        controls.control("model.kind", "model.weighting")
    controls.more(*UNUSED.get(tab, ()))
e = controls.ready(status=tab != "steps")
if tab in ("score", "loss"):
    readouts.exact_model_hint(e)

if tab == "annealing":
    with verdict_above(e):
        sampling_stage(e)
        readouts.scores(e)
elif tab == "plain":
    runs = {name: e.replace({"sampler.plain": name == "Plain"}) for name in ("Annealed", "Plain")}
    both, about = partial(outputs, titles=tuple(runs)), "Annealed and plain Langevin samples"
    with first_look(list(runs.values()), both, about) as place, place:
        chart(both(*runs.values()), about)
    readouts.mode_weights(runs)
    score_table("Chain", runs)
    st.caption(
        "The plain chain takes as many steps, all at σ min, and rarely crosses between modes."
    )
elif tab == "score":
    chart(views.score_field(e, sigma), "The learned score and the exact one, and their difference")
    readouts.equations(
        r"s(y, \sigma) = \nabla_y \log q_\sigma(y) = \big(E[x \mid y] - y\big) / \sigma^2"
    )
elif tab == "loss":
    chart(curves.loss_by_level(e), "The score matching loss at each level, over its floor")
    _, own, floor = diagnostics.level_losses(e)
    readouts.equations(
        r"\text{score matching loss} = "
        r"E\,\sigma^2 \lVert s(x + \sigma\epsilon, \sigma) + \epsilon / \sigma \rVert^2 = "
        rf"{tex(own.mean())}, \qquad \text{{floor }} {tex(floor.mean())}"
    )
else:
    readouts.step_stability(e)
    chart(curves.step_sizes(e), "The step size at each level, under its stability limit")
    st.caption(f"The narrowest mode has the width $c = {tex(e.dataset.finest, 3)}$.")
if tab in ("annealing", "steps"):
    readouts.equations(
        r"y \leftarrow y + \tfrac{h}{2}\,s(y, \sigma) + \sqrt h\,\epsilon",
        rf"h = {tex(e.sampler.step, 3)}\,\sigma^2",
        rf"h_L = {tex(diagnostics.langevin_steps(e)[1][-1], 3)}",
    )
