"""Figures over time, noise levels and model calls, which are the same in every view."""

from collections.abc import Sequence

import numpy as np

from diffusion_core.analysis import diagnostics
from diffusion_core.analysis.race import error_curve
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.metrics.distances import floors
from diffusion_core.metrics.elbo import entropy, negative_elbo
from diffusion_core.numerics.cache import cached
from diffusion_core.samplers import SAMPLERS
from diffusion_core.sampling.runs import why_no_density
from diffusion_core.score import stability_limit
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import GUIDE, MODEL, SAMPLES, SERIES, TRUTH, Figure, series


@cached
def schedule_curves(e: Experiment, t: int) -> Figure:
    chart, values = Chart(360), diagnostics.schedule_values(e.noise_schedule)
    spans = {"βₜ": (0, 1.1 * values[0].max()), "αₜ": (0, 1.02), "log-SNR": None}
    for column, (name, y) in enumerate(zip(spans, values, strict=True)):
        panel = chart.panel(name, Axis("t", (0, 1.03 * len(y))), Axis("", spans[name]), (column, 3))
        panel.line(range(1, len(y) + 1), y, TRUTH)
        panel.dots([t], [y[t - 1]], TRUTH, f"t = {t}", 9)
    return chart.figure()


@cached
def loss_terms(e: Experiment) -> Figure:
    """The loss at each t over its floor, and the ELBO's three terms over the entropy."""
    own, floor = negative_elbo(e), negative_elbo(e.replace({"model.kind": "exact"}))
    times = [level.t for level in e.levels[-2::-1]]
    chart = Chart(400)
    lowest = max(floor.losses.min(), 1e-6 * floor.losses.max())
    span = (lowest / 2, 2 * max(own.losses.max(), lowest))
    up = Axis("nats", span, log=True)
    panel = chart.panel("The ELBO's trainable part at each t", Axis("t"), up, (0, 2))
    draw, sizes = (panel.line, (4, 1.8)) if len(times) > 20 else (panel.dots, (11, 6))
    draw(times, own.losses, MODEL, "Model", sizes[0])
    draw(times, floor.losses, TRUTH, "Floor: the exact model", sizes[1])

    panel = chart.panel("−ELBO by term", Axis(named=True), Axis("nats"), (1, 2))
    terms = [own.reconstruction, own.steps, own.prior, own.total]
    names = ["Recon-<br>struction", "Steps", "Prior", "−ELBO"]
    panel.waterfall(names, terms, MODEL)
    level = {"x": names[-2:], "y": [entropy(e.dataset)] * 2, "mode": "lines"}
    panel.add(level | {"line": {"color": TRUTH, "width": 1.2, "dash": "dash"}}, "Entropy")
    return chart.figure()


def draw_loss(chart: Chart, e: Experiment, losses: Sequence[float], share: float) -> Panel:
    """On the left, a network's loss over its floor, after this share of its training."""
    total = e.model.iterations
    panel = chart.panel("Training loss", Axis("iteration", (0, total)), Axis("loss"), (0, 2))
    panel.line(np.linspace(0, share * total, len(losses) + 1)[1:], losses, MODEL, "Network")
    if not e.model.paired:  # the exact model's loss is the floor of independent pairs alone
        floor = diagnostics.training_floor(e)
        panel.line([0, total], [floor] * 2, TRUTH, "Floor: the exact model", dash="dash")
    return panel


@cached
def loss_by_level(e: Experiment) -> Figure:
    sigmas, own, floor = diagnostics.level_losses(e)
    chart = Chart(400)
    panels = [
        ("Weighted by σ²", Axis("loss", (0, 1.1 * max(1, own.max()))), np.ones_like(sigmas)),
        ("Not weighted", Axis("loss", log=True), sigmas**-2),
    ]
    for column, (title, up, factor) in enumerate(panels):
        panel = chart.panel(title, Axis("σ", log=True), up, (column, 2))
        panel.line(sigmas, factor, GUIDE, "Zero model", 1.3, dash="dot")
        panel.line(sigmas, floor * factor, TRUTH, "Floor: the exact score")
        panel.dots(sigmas, own * factor, MODEL, "Model", 9)
    return chart.figure()


@cached
def step_sizes(e: Experiment) -> Figure:
    sigmas, steps = diagnostics.langevin_steps(e)
    chart = Chart(400)
    panel = chart.panel("Step size at each level", Axis("σ", log=True), Axis("h", log=True))
    smooth = np.geomspace(sigmas.min() / 1.2, sigmas.max() * 1.2, 80)
    limit = stability_limit(smooth, e.dataset.finest)
    panel.line(smooth, limit, SERIES[2], "Limit 4(c² + σ²) on the narrowest mode", dash="dash")
    panel.dots(sigmas, steps, MODEL, "Step h", 9)
    return chart.figure()


@cached
def error_against_calls(*runs: Experiment, metric: str) -> Figure:
    first, chart, reach = runs[0], Chart(440), [1]
    noise_free = not all(map(why_no_density, runs))
    title = "Error, noise-free" if noise_free else "Error, on shared noise"
    up = Axis(METRICS[metric].label, log=True)
    panel = chart.panel(title, Axis("model calls", log=True), up, (0, 2))
    for e in runs:
        calls, errors = np.reshape(error_curve(e, metric), (-1, 2)).T
        name = e.sampler_kind.label + (", from samples" if noise_free and why_no_density(e) else "")
        panel.add(panel.xy(calls, errors) | series(list(SAMPLERS).index(e.sampler.kind)), name)
        reach += calls.tolist()
    count = first.sampler.n_samples
    floor = floors(first.dataset, count)[metric]
    panel.line([2, max(reach)], [floor] * 2, TRUTH, f"Floor of {count:,} samples", dash="dash")

    title = f"Levels that {first.sampler_kind.label} visits"
    panel = chart.panel(title, Axis("t"), Axis("σ", log=True), (1, 2))
    every, visited = first.noise_schedule.levels[1:], first.levels[:-1]
    panel.line([v.t for v in every], [v.sigma for v in every], GUIDE, "Schedule")
    panel.dots([v.t for v in visited], [v.sigma for v in visited], SAMPLES, "Visited", 9)
    letters = sum(len(trace["name"]) + 7 for trace in chart.traces if trace["showlegend"])
    chart.layout["margin"]["t"] += 30 * (letters // 115)  # for each further row of the legend
    return chart.figure()
