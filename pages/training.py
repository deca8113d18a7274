"""What did the model learn, and where does the loss come from?"""

import streamlit as st

from diffusion_core.analysis.copying import SAMPLES, growing
from diffusion_core.errors import SettingError
from diffusion_core.metrics import Metrics
from diffusion_core.metrics.elbo import entropy, negative_elbo, prior_kl
from diffusion_ui import losses, readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.offered import data_view
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart, heading
from diffusion_ui.figures import curves, views
from diffusion_ui.figures.copying import as_the_set_grows
from diffusion_ui.notation import tex
from diffusion_ui.state.links import flat_spec

heading(
    "Training",
    "The model learns the mean of very noisy pairs: see where it strays from the exact answer, "
    "and what more training or more data can change."
    if data_view().draws("learned_step")
    else "A perfect fit can only copy its training set: see when a model makes something new.",
)
controls = ExperimentControls("diffusion", "ddpm")
view, binned = views.view_of(controls.experiment), controls.experiment.dataset.space.binned
shown = {
    "replay": controls.experiment.model_kind.trains and view.draws("changing"),
    "nearest": not binned,
    "step": view.draws("learned_step"),
    "loss": binned,
}
every = flat_spec("view.training_tab").choices or {}
tabs = {name: label for name, label in every.items() if shown[name]}
tab = next(iter(tabs))
if len(tabs) > 1:
    tab = view_control("training_tab", tab, choices=tabs)
with st.sidebar:
    controls.control(
        "model.kind", "model.target", "model.bin_width", "model.iterations", "data.n_train"
    )
    t = view_control("t", high=controls.experiment.noise_schedule.T) if tab == "step" else 1
    controls.more()
e = controls.ready()
readouts.exact_model_hint(e)

if tab == "replay" and e.model_kind.trains:  # until it is trained, the exact model stands in
    chart(views.training_replay(e), "The loss over its floor, and the samples as training goes on")
elif tab != "loss" and shown["nearest"]:
    chart(as_the_set_grows(e), "Samples against the training set, as that set grows")
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        readouts.number("novelty", growing(e)[-1].novelty, "1 for unseen data")
        st.caption(
            f"Of {SAMPLES} samples, always from the same noise. Novelty is their distance to the "
            "training set, over that of unseen data. Blur and noise count as new too, so above "
            "1 is no better."
            + " Change the training set's size and train again to compare."
            * e.model_kind.trains,
            width=560,
        )
elif tab != "loss":
    chart(views.learned_step(e, t), "The learned step and the exact one, over training pairs")
    readouts.equations(r"f_t[z] = m_t\big(z, \hat x(z)\big)")
    st.caption("mₜ(zₜ, x) is the mean of the step back if x were known; x̂ is the model's guess.")
else:
    if reason := Metrics(e).why_unavailable("neg_elbo"):
        raise SettingError("sampler.sigma_t", f"must be above 0 here. {reason}")
    chart(curves.loss_terms(e), "The ELBO by step, over its floor, and by term")
    elbo = negative_elbo(e)
    readouts.equations(
        rf"-\text{{ELBO}} = \underbrace{{{tex(elbo.reconstruction)}}}_\text{{reconstruction}} + "
        rf"\underbrace{{{tex(elbo.steps)}}}_\text{{steps}} + "
        rf"\underbrace{{{tex(elbo.prior)}}}_\text{{prior}}"
        rf" = {tex(elbo.total)} \ \ge\ \underbrace{{{tex(entropy(e.dataset))}}}_\text{{entropy}}"
    )
    st.markdown(
        f"Of the prior term's ${tex(elbo.prior)}$ nats, only the prior KL, ${tex(prior_kl(e))}$, "
        "harms the samples. The rest is the information about x that the start still holds. "
        "The ELBO judges the model, which is fitted to the simpler loss below."
    )
readouts.equations(losses.training_loss(e.model))
st.caption(losses.method(e.model_kind))
