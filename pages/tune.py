"""Where does my error come from, and which settings are best?"""

import streamlit as st

from diffusion_ui.controls.experiment import ExperimentControls
from diffusion_ui.controls.guidance import guidance_notice
from diffusion_ui.controls.offered import Tabs
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import heading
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

tabs = Tabs("tune_tab", {"samples": "samples_file"})
heading("Tune", LOOK_FOR[tabs.open])
tab = tabs.control()
if tab == "samples":  # only the data matters here
    samples_tab()
else:
    with st.sidebar:
        process = view_control("process")
    controls = ExperimentControls(process, guided=True)
    with st.sidebar:
        controls.control("sampler.kind", "schedule.kind")
        if tab != "sweep":
            controls.control("schedule.T", "schedule.beta", "sampler.sigma_rule", "sampler.step")
        controls.control("model.kind")
        if controls.experiment.guidance.kind != "none":
            controls.control("guidance.kind", "guidance.scale", "guidance.method")
        own = st.container()  # the tab's controls
        controls.more()
    e = controls.ready()
    guidance_notice(e)

    if tab == "budget":
        budget_tab(e, own)
    elif tab == "sweep":
        sweep_tab(e, own)
    else:
        compare_tab(e)
