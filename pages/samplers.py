"""How few steps are enough?"""

from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.metrics.distances import distances_in_order
from diffusion_core.result import run
from diffusion_ui import readouts
from diffusion_ui.controls.race import racers
from diffusion_ui.controls.verdict import race_verdict_above
from diffusion_ui.controls.widgets import view_control
from diffusion_ui.display import chart, heading, table
from diffusion_ui.figures import curves, views

heading(
    "Samplers",
    "Every sampler starts from the same noise: see how close each comes, and for how many model "
    "calls.",
)
tab = view_control("samplers_tab")
runs, metric, by_calls = racers(with_metric=tab == "calls")
runs = list(readouts.surviving({e.sampler_kind.label: e for e in runs}).values())

with race_verdict_above(runs):
    if tab == "paths":
        chart(views.side_by_side(*runs, by_calls=by_calls), "Each sampler's paths and samples")
    else:
        figure = curves.error_against_calls(*runs, metric=metric)
        chart(figure, "Each sampler's error against model calls, and the levels that it visits")
    names, floors = distances_in_order(runs[0].dataset), run(runs[0]).floors
    rows = [
        [e.sampler_kind.label, m["model_calls"], *(f"{m[name]:#.3g}" for name in names)]
        for e, m in zip(runs, map(Metrics, runs), strict=True)
    ]
    rows.append(["Floor", "", *(f"{floors[name]:#.3g}" for name in names)])
    table(["Sampler", "Model calls", *(METRICS[name].label for name in names)], rows)
    readouts.start_warning(runs[0])
