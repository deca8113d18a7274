"""What the checks of a user's sampler and model measured."""

import html

from diffusion_core.analysis.checks import Check, ModelCheck, SamplerCheck
from diffusion_core.metrics import METRICS
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import GUIDE, MODEL, TRUTH, Figure, series


def sampler_errors(check: SamplerCheck) -> Figure:
    chart, up = Chart(420), Axis(METRICS["mismatch"].label, log=True)
    chart.layout["margin"]["t"] += 26  # the legend may take two rows
    panel = chart.panel(_verdict(check), Axis("steps", log=True), up)
    for number, (mixture, errors) in enumerate(check.errors.items()):
        panel.add(panel.xy(check.steps, errors) | series(number), mixture)
    floor = [check.floor] * len(check.steps)
    panel.line(check.steps, floor, TRUTH, "Floor: true samples", dash="dash")
    return chart.figure()


def model_errors(check: ModelCheck) -> Figure:
    chart, top = Chart(420), 1.1 * check.errors.max(initial=check.tolerance)
    up = Axis("distance from the exact denoiser", (0, top))
    panel = chart.panel(_verdict(check), Axis("σ", log=True), up)
    panel.line(check.sigmas, check.errors, MODEL, "Model")
    panel.line(check.sigmas, [check.tolerance] * len(check.sigmas), GUIDE, "Tolerance", dash="dash")
    return chart.figure()


def _verdict(check: Check) -> str:
    return html.escape(repr(check).splitlines()[0], quote=False)
