"""What does guidance do to the distribution?"""

from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import heading
from diffusion_ui.state.visitor import view
from diffusion_ui.tabs.guided_class import class_tab
from diffusion_ui.tabs.observation import observation_tab

LOOK_FOR = {
    "class": "Raise the scale: the samples grow purer, then crowd away from the other classes.",
    "observation": "Observe a part, and see which methods get the odds of the rest right.",
}

heading("Guidance", LOOK_FOR[view("guidance_tab")])
if view_control("guidance_tab") == "class":
    class_tab()
else:
    observation_tab()
