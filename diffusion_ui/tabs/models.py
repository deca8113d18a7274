"""The same noise through each model."""

import streamlit as st

from diffusion_core.experiment import Experiment
from diffusion_core.models import MODELS, needs_training
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.model_status import train_in_view
from diffusion_ui.controls.race import score_table
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart
from diffusion_ui.figures import views
from diffusion_ui.serving.limits import check_study
from diffusion_ui.state import links
from diffusion_ui.state.visitor import SHOWN, toolbar, visitor

_SAMPLES = (20_000, 2000)
_SCOPE = "each model"  # of a request to train


def models_tab() -> None:
    with st.sidebar:
        process, steps = view_control("process"), view_control("steps")
    # The ideal model has no settings but its training set, which all the learned models share.
    fixed = {"model.kind": "ideal", "sampler.placement": "karras", "sampler.steps": steps}
    controls = ExperimentControls(process, "ddim", samples=_SAMPLES, fixed=fixed)
    with st.sidebar:
        controls.control("data.n_train")
        controls.more("model.seed")
    e = controls.ready(status=False)
    spelled_out = SHOWN.get().spelled_out  # a link must not choose the other pages' model
    for key in [key for key in spelled_out if key.startswith(f"{process}.model.")]:
        del spelled_out[key]
    runs = _each_model(e)
    check_study(list(runs.values()))
    runs = readouts.surviving(_trained(runs))

    chart(views.side_by_side(*runs.values(), titles=tuple(runs)), "Each model's samples")
    score_table("Model", runs, *["novelty"] * (not e.dataset.space.binned))
    st.caption(
        "DDIM adds no noise, so the model alone decides where a start ends. The ideal model "
        "returns training points, and the Gaussian knows only their mean and covariance. The "
        "network has the settings that you gave it on the other pages."
    )


def _each_model(e: Experiment) -> dict[str, Experiment]:
    """`e` with each model that fits the data, on one schedule and one training set."""
    shared = {f"{s}.{k}": v for s in ("schedule", "sampler") for k, v in e.section(s).items()}
    shared["data.n_train"], runs = e.data.n_train, {}
    for name, kind in MODELS.items():
        if e.dataset.dim <= kind.most_dims:
            values = visitor().values | {f"{e.process}.model.kind": name}
            own = links.build(values, e.process, "ddim")[0].section("model")
            own.pop("coupling", None)
            runs[kind.label] = e.replace(shared | {f"model.{k}": v for k, v in own.items()})
    return runs


def _trained(runs: dict[str, Experiment]) -> dict[str, Experiment]:
    """The runs that are ready, and a button that trains the rest."""
    me = visitor()
    with st.container():
        for e in runs.values():
            if _SCOPE in me.train and needs_training(e.training):
                train_in_view(_SCOPE, e)
    me.train.discard(_SCOPE)
    ready = {name: e for name, e in runs.items() if not needs_training(e.training)}
    if len(ready) < len(runs):
        toolbar().button("Train the network", on_click=lambda: me.train.add(_SCOPE))
    return ready
