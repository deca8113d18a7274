"""Where does my error come from, and which settings are best?"""

import streamlit as st

from diffusion_core.metrics.distances import leading_distance
from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.guidance import guidance_notice
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import heading
from diffusion_ui.state.visitor import view
from diffusion_ui.tabs.budget import budget_tab
from diffusion_ui.tabs.compare import compare_tab
from diffusion_ui.tabs.samples import samples_tab
from diffusion_ui.tabs.sweep import sweep_tab

LOOK_FOR = {
    "budget": "The tallest bar is the cause to fix first: change its setting, or auto-tune.",
    "sweep": "Try a range of one or two settings, and look for the valley where the error is low.",
    "compare": "Pin a run, change a setting, and see whether the difference exceeds its interval.",
    "samples": "Upload samples from your own code, and see whether each error is at its floor.",
}

heading("Tune", LOOK_FOR[view("tune_tab")])
tab = view_control("tune_tab")
if tab == "samples":  # only the data matters here
    samples_tab()
else:
    with st.sidebar:
        process = view_control("process")
    controls = ExperimentControls(process, guided=True)
    with st.sidebar:
        controls.control("sampler.kind", "schedule.kind", "model.kind")
        if controls.experiment.guidance.kind != "none":
            controls.control("guidance.kind", "guidance.scale", "guidance.method")
        usual = leading_distance(controls.experiment.dataset)
        metric = view_control("metric", usual) if tab == "budget" else ""
        controls.more()
    e = controls.ready()
    guidance_notice(e)

    if tab == "budget":
        budget_tab(e, metric)
    elif tab == "sweep":
        sweep_tab(e)
    else:
        compare_tab(e)
