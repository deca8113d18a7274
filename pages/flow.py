"""What is flow matching, and why do straight paths need fewer steps?"""

from diffusion_ui.controls.offered import Tabs, data_view
from diffusion_ui.display import heading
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

tabs = Tabs("flow_tab", {"straight": "flow_paths", "back": "round_trip"})
look_for = TABS[tabs.open][1]
if tabs.open == "paths" and not data_view().draws("flow_paths"):
    look_for = "Each step heads straight for the model's guess x̂, and the guess changes on the way."
heading("Flow matching", look_for)
TABS[tabs.control()][0]()
