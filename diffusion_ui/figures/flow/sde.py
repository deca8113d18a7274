"""The error against the strength of an SDE's noise."""

from diffusion_core.analysis.noise_dial import STRENGTHS, dial_curves
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.metrics.distances import floors, leading_distance
from diffusion_core.numerics.cache import cached
from diffusion_core.sampling.runs import why_no_density
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import GUIDE, MODEL, TRUTH, Figure


@cached
def error_against_noise(e: Experiment) -> Figure:
    metric, chart = leading_distance(e.dataset), Chart(360)
    title = "Error, on shared noise" if why_no_density(e) else "Error, noise-free"
    across = Axis("noise λ", (-0.2, STRENGTHS[-1] + 0.2))
    panel = chart.panel(title, across, Axis(METRICS[metric].label, log=True))
    for curve in dial_curves(e, metric):
        name = f"{e.model_kind.label if curve.learned else 'Exact'}, {curve.steps:,} steps"
        dash = "solid" if curve.steps == len(e.levels) - 1 else "dot"
        line = {"color": MODEL if curve.learned else TRUTH, "width": 2, "dash": dash}
        points = panel.xy(list(curve.errors), list(curve.errors.values()))
        panel.add(points | {"mode": "lines+markers", "line": line}, name)
    count = e.sampler.n_samples
    floor = [floors(e.dataset, count)[metric]] * 2
    panel.line([0, STRENGTHS[-1]], floor, GUIDE, f"Floor of {count:,} samples", 1.3, dash="dash")
    return chart.figure()
