"""Couplings that straighten the flow, so that few steps follow it."""

import streamlit as st

from diffusion_core.analysis.straightness import CALLS, each_coupling, in_calls, straightness
from diffusion_core.experiment import Experiment
from diffusion_core.models import needs_training
from diffusion_core.models.settings import COUPLINGS
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.model_status import train_in_view
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart
from diffusion_ui.figures import views
from diffusion_ui.figures.flow.straight import error_from_one_call, paths_and_steps
from diffusion_ui.notation import tex
from diffusion_ui.serving.limits import check_study
from diffusion_ui.state import links
from diffusion_ui.state.visitor import visitor

_SAMPLES = (20_000, 3000)


def flow_straight_tab() -> None:
    with st.sidebar:
        T = links.build(visitor().values, "flow", "euler")[0].noise_schedule.T
        calls = min(view_control("calls"), T)
    fixed = {"sampler.placement": "even", "sampler.steps": calls}
    controls = ExperimentControls("flow", "euler", samples=_SAMPLES, model="network", fixed=fixed)
    with st.sidebar:
        controls.control("model.kind", "model.iterations")
        coupling = st.container()
        controls.more("model.coupling")
    e, runs = _ready(controls)
    if len(runs) > 1 or controls.changed("model.coupling"):  # until then there is none to choose
        with coupling:
            controls.control("model.coupling")
    titles = tuple(runs)

    about = "Each flow's paths from the same noise, and the way that Euler's steps take"
    chart(paths_and_steps(*runs.values(), titles=titles, calls=calls), about)
    if not controls.experiment.model_kind.trains:
        st.caption("A coupling changes how a network trains. Choose the Network to compare them.")
    elif not e.model_kind.trains:
        st.caption("**Train** fits a network for each coupling, to show the three side by side.")
    name = COUPLINGS[e.model.coupling] if e.model_kind.trains else e.model_kind.label
    readouts.equations(
        rf"z' = z - {tex(e.levels[0].noise - e.levels[1].noise)}\,v(z, u)",
        r"\text{straightness} = \frac{E\,|z_0 - z_1|^2}{E \int_0^1 |v|^2\,du} = "
        rf"{tex(straightness(runs[name]))} \text{{ for {name}}}",
    )
    st.subheader("What straight paths save", anchor=False)
    chart(views.outputs(*runs.values(), titles=titles), "The samples of each flow over the truth")
    chart(error_from_one_call(*runs.values(), titles=titles), "The error against model calls")
    st.caption(
        "Euler's step follows the tangent, so on a straight path one is enough, and the error that "
        "is left is the network's. Minibatch OT matches points with nearby noise. Reflow learns "
        "from a first network's own starts and ends, and keeps its faults. The other pages and the "
        "exports use the **Coupling** that is chosen here."
    )


def _ready(controls: ExperimentControls) -> tuple[Experiment, dict[str, Experiment]]:
    """The experiment to show, and a run for each coupling that is trained. Train fits all."""
    asked, wanted = "flow" in visitor().train, controls.experiment
    if wanted.model_kind.trains:
        couplings = each_coupling(wanted).values()
        check_study([in_calls(run, CALLS[-1]) for run in couplings] * 4)  # paths and curves
    e = controls.ready()
    if not e.model_kind.trains:
        return e, {e.model_kind.label: e}
    runs = {COUPLINGS[name]: run for name, run in each_coupling(e).items()}
    with st.container():
        for run in runs.values():
            if asked and needs_training(run.training):
                train_in_view("flow", run)
        trained = {name: run for name, run in runs.items() if not needs_training(run.training)}
        if len(trained) < len(runs):
            st.button("Train the other couplings", on_click=lambda: visitor().train.add("flow"))
    return e, trained
