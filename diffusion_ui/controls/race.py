"""The Samplers page's controls, and the experiments that it races."""

import streamlit as st

from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import leading_distance
from diffusion_core.samplers import EVERY_SAMPLER, SAMPLERS
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.serving.limits import check_study
from diffusion_ui.state import links
from diffusion_ui.state.visitor import SHOWN, visitor

_SHARED = tuple(f"sampler.{k}" for k in EVERY_SAMPLER)
_SAMPLES = (50_000, 4000)


def racers(with_metric: bool) -> tuple[list[Experiment], str]:
    """An experiment for each chosen sampler, alike in all else, and the metric to race on."""
    with st.sidebar:
        process = view_control("process")
        kinds = view_control("samplers")
        shared = _levels(links.build(visitor().values, process, "ddim")[0])
    controls = ExperimentControls(process, "ddim", samples=_SAMPLES, model="exact", fixed=shared)
    with st.sidebar:
        controls.control("model.kind")
        leading = leading_distance(controls.experiment.dataset)
        metric = view_control("metric", leading) if with_metric else ""
        outside = st.container()
        folder = controls.more("sampler.steps", "sampler.eta")
        with folder or outside:
            own = {kind: _own_settings(process, kind, folder is not None) for kind in kinds}
    base = controls.ready()
    for section in ("schedule", "model"):  # their defaults must not follow the sampler
        shared |= {f"{section}.{name}": value for name, value in base.section(section).items()}
    shared["sampler.n_samples"] = base.sampler.n_samples
    runs = [base.replace({"sampler.kind": kind, **own[kind], **shared}) for kind in own]
    check_study(runs * (1 + with_metric))
    SHOWN.get().experiment = runs[0]
    return runs, metric


def _own_settings(process: str, kind: str, show_all: bool) -> links.Values:
    """The settings that only this sampler reads, with controls for all or for the changed."""
    controls = ExperimentControls(process, kind, model="exact", quiet=True)
    section = {f"sampler.{k}": v for k, v in controls.experiment.section("sampler").items()}
    own = {key: value for key, value in section.items() if key not in (*_SHARED, "sampler.kind")}
    SHOWN.get().spelled_out |= {links.flat_key(key, process, kind): v for key, v in own.items()}
    if keys := list(own) if show_all else controls.changed(*own):
        st.caption(SAMPLERS[kind].label)
        controls.control(*keys)
    return own


def _levels(e: Experiment) -> dict[str, object]:
    placement = view_control("placement")
    if placement == "list":
        return {"sampler.placement": placement, "sampler.levels": view_control("levels")}
    steps, T = view_control("steps"), e.noise_schedule.T
    if placement == "even" and steps > T:
        st.caption(f"Steps that are even in t are capped at T = {T}.")
        steps = T
    return {"sampler.placement": placement, "sampler.steps": steps}
