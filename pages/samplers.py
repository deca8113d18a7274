"""How few steps are enough?"""

from diffusion_core.metrics import Metrics
from diffusion_core.result import run
from diffusion_core.samplers import SAMPLERS
from diffusion_ui import readouts
from diffusion_ui.display import chart, heading, table
from diffusion_ui.figures import race
from diffusion_ui.racing import racers
from diffusion_ui.widgets import view_control

heading(
    "Samplers",
    "Every sampler starts from the same noise and visits the same levels: see how close each "
    "comes, and for how many model calls.",
)
tab = view_control("samplers_tab")
runs, metric = racers(with_metric=tab == "calls")

if tab == "paths":
    chart(race.side_by_side(*runs), "Each sampler's paths and samples")
else:
    figure = race.error_against_calls(*runs, metric=metric)
    chart(figure, "Each sampler's error against model calls, and the levels that it visits")
floors = run(runs[0]).floors
rows = [
    [SAMPLERS[e.sampler.kind].label, m["model_calls"], f"{m['tv']:#.3g}", f"{m['w1']:#.3g}"]
    for e, m in zip(runs, map(Metrics, runs), strict=True)
]
rows.append(["Floor", "", f"{floors['tv']:#.3g}", f"{floors['w1']:#.3g}"])
table(["Sampler", "Model calls", "Total variation", "Wasserstein-1"], rows)
readouts.start_warning(runs[0])
