"""What is flow matching, and why do straight paths need fewer steps?"""

from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import heading
from diffusion_ui.state.visitor import view
from diffusion_ui.tabs.flow.back import flow_back_tab
from diffusion_ui.tabs.flow.paths import flow_paths_tab
from diffusion_ui.tabs.flow.sde import flow_sde_tab
from diffusion_ui.tabs.flow.straight import flow_straight_tab

# Each tab, with what to look for.
TABS = {
    "paths": (
        flow_paths_tab,
        "Training paths are straight and cross. The flow is their mean, and curves.",
    ),
    "sde": (flow_sde_tab, "Turn up the noise: the paths change, and the marginals do not."),
    "straight": (
        flow_straight_tab,
        "Pair the noise with the data well, and one straight step lands on it.",
    ),
    "back": (flow_back_tab, "The ODE brings each point home. Fresh noise keeps only a part."),
}

heading("Flow matching", TABS[view("flow_tab")][1])
TABS[view_control("flow_tab")][0]()
