"""Guidance towards a class."""

import streamlit as st

from diffusion_core.analysis.guided import SCALES, trade_off_size
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import Metrics
from diffusion_core.result import run
from diffusion_core.sampling.runs import model_calls
from diffusion_ui import readouts
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.guidance import tune_button
from diffusion_ui.controls.stage import sampling_stage
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart
from diffusion_ui.figures import views
from diffusion_ui.figures.trade_off import trade_off_alone
from diffusion_ui.notation import tex
from diffusion_ui.state import links, own_data
from diffusion_ui.state.visitor import view, visitor

_SAMPLES = (20_000, 3000)
_EXAMPLE = "overlap"
_ABOUT = {
    "all": "Scale 1 aims at it, and a larger scale gives up accuracy for purity.",
    "weaker": "Autoguidance pushes away from a smaller network that is trained briefly. That can "
    "help only if the model shares its faults, so try it with the Network.",
}
_TILTED = " Guidance is often said to sample the tilted density. It does not."


def class_tab() -> None:
    process = view("process")
    if not links.build(visitor().values, process)[0].source.classes:
        _no_classes()
        return
    fixed = {"guidance.kind": "class"}
    controls = ExperimentControls(process, samples=_SAMPLES, model="exact", fixed=fixed)
    with st.sidebar:
        controls.control("guidance.label", "guidance.scale", "guidance.sigma_range")
        controls.control("guidance.guide", "sampler.kind", "model.kind")
        if folder := controls.more():
            with folder:
                view_control("process")
    e = controls.ready()

    sampling_stage(e)
    _numbers(e)
    _equations(e)
    tilted = _TILTED * (e.guidance.guide == "all" and e.source.space.binned)
    st.caption(f"Errors are against the class's truth. {_ABOUT[e.guidance.guide]}{tilted}")
    with st.container():
        readouts.start_warning(e)
    if e.source.space.binned:
        st.subheader("What guidance combines, and what it trades", anchor=False)
        with st.container(width=360):
            sigma = view_control("sigma", 0.8)
        about = "The pulls with and without the class, and purity against spread as the scale grows"
        chart(views.inside_guidance(e, sigma), about)
    else:
        st.subheader("What guidance trades", anchor=False)
        chart(trade_off_alone(e), "Purity against spread as the scale grows")
    steps, samples = trade_off_size(e)
    st.caption(
        f"Each curve tries scales from {SCALES[0]} to {SCALES[-1]}, with {steps} steps "
        f"and {samples:,} samples. The star is the run above, with its own sampler."
    )
    tune_button(e)


def _numbers(e: Experiment) -> None:
    metrics = Metrics(e)
    with readouts.beside_floors(e, metrics, run(e).floors):
        readouts.number("purity", metrics["purity"], "1 at most")
        readouts.number("spread", metrics["spread"], "the class has 1")
        about = "For each sample. A guided step calls the model twice."
        levels = f"for {len(e.levels) - 1:,} levels"
        readouts.labelled("Model calls", f"{model_calls(e):,}", levels, about)


def _equations(e: Experiment) -> None:
    scale = tex(e.guidance.scale)
    guide = r"D_\text{weaker}" if e.guidance.guide == "weaker" else r"D_\text{all}"
    guided = rf"D = {guide} + {scale}\,(D_\text{{class}} - {guide})"
    tilted = rf"p(x \mid c)^{{{scale}}}\,p(x)^{{{tex(1 - e.guidance.scale)}}}"
    readouts.equations(guided, *[rf"\text{{tilted}} \propto {tilted}"] * e.source.space.binned)
    low, high = sorted(e.guidance.sigma_range)
    inside = sum(low <= level.sigma <= high for level in e.levels[:-1])
    if inside < len(e.levels) - 1:
        st.caption(
            f"The σ range holds {inside:,} of the {len(e.levels) - 1:,} levels. On the others the "
            r"scale is 1, so $D = D_\text{class}$."
        )


def _no_classes() -> None:
    me = visitor()
    st.info(
        "This data has no classes to guide towards. On the Data page, give a class to each "
        "component or stroke, or choose a file's label column. The Observation tab needs none."
    )
    with st.container(horizontal=True):
        if st.button("Use data with classes", type="primary"):
            me.change(own_data.chosen(me.state, _EXAMPLE), "new data")
            st.rerun()
        if st.button("Open the Data page"):
            me.destination = "data"
            st.rerun()
