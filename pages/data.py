"""Can I use my own data?"""

import streamlit as st

from diffusion_core.data.kinds import PICTURE_PRESETS
from diffusion_core.presets import PRESETS
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import heading
from diffusion_ui.figures.views import thumbnail
from diffusion_ui.state.visitor import visitor
from diffusion_ui.tabs.data_preview import data_in_use
from diffusion_ui.tabs.draw import draw_tab
from diffusion_ui.tabs.mixture import mixture_tab
from diffusion_ui.tabs.upload import upload_tab

heading(
    "Data",
    "The data that you choose holds on every page. Presets, mixtures and drawings have a known "
    "truth; uploaded points and pictures do not.",
)
tab = view_control("data_tab")
current = data_in_use()

if tab == "presets":
    gallery = st.grid(min_column_width=170)
    for name, preset in {**PRESETS, **PICTURE_PRESETS}.items():
        with gallery.container(border=True):
            st.image(thumbnail(name), width="stretch", output_format="PNG")
            st.button(
                preset.label,
                key=f"preset {name}",
                type="primary" if name == current.data.kind else "secondary",
                on_click=visitor().set,
                args=("data.kind", name),
                width="stretch",
            )
elif tab == "mixture":
    mixture_tab(current)
elif tab == "draw":
    draw_tab(current)
else:
    upload_tab(current)
