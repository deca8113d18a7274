"""How few steps are enough?"""

from functools import partial

import streamlit as st

from diffusion_ui import readouts
from diffusion_ui.controls.first_look import first_look
from diffusion_ui.controls.race import racers, score_table
from diffusion_ui.controls.verdict import race_verdict, verdict_line
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart, heading
from diffusion_ui.figures import curves, views
from diffusion_ui.state.visitor import view
from diffusion_ui.tabs.models import models_tab

heading(
    "Samplers",
    "Every model starts from the same noise: see what each makes of it."
    if view("samplers_tab") == "models"
    else "Every sampler starts from the same noise: see how close each comes, and for how many "
    "model calls.",
)
tab = view_control("samplers_tab")
if tab == "models":
    models_tab()
else:
    entered, metric, by_calls = racers(with_metric=tab == "calls")
    left_out, line = st.container(), verdict_line()
    if tab == "paths":
        figure_of = partial(views.side_by_side, by_calls=by_calls)
        about = "Each sampler's paths and samples"
    else:
        figure_of = partial(curves.error_against_calls, metric=metric)
        about = "Each sampler's error against model calls, and the levels that it visits"
    with first_look(entered if tab == "paths" else [], figure_of, about) as place:
        with left_out:
            named = readouts.surviving({e.sampler_kind.label: e for e in entered})
        runs = list(named.values())
        with place:
            chart(figure_of(*runs), about)
    score_table("Sampler", named, "model_calls")
    readouts.start_warning(runs[0])
    race_verdict(line, runs)
