"""How few steps are enough?"""

from diffusion_ui import readouts
from diffusion_ui.controls.race import racers, score_table
from diffusion_ui.controls.verdict import race_verdict_above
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
    named = readouts.surviving({e.sampler_kind.label: e for e in entered})
    runs = list(named.values())

    with race_verdict_above(runs):
        if tab == "paths":
            chart(views.side_by_side(*runs, by_calls=by_calls), "Each sampler's paths and samples")
        else:
            figure = curves.error_against_calls(*runs, metric=metric)
            chart(figure, "Each sampler's error against model calls, and the levels that it visits")
        score_table("Sampler", named)
        readouts.start_warning(runs[0])
