"""Samplers side by side."""

from dataclasses import replace

import numpy as np

from diffusion_core.analysis.race import error_curve
from diffusion_core.ddpm import marginal
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS, Metrics
from diffusion_core.metrics.distances import floors, histogram, leading_distance
from diffusion_core.numerics.cache import cached
from diffusion_core.samplers import SAMPLERS
from diffusion_core.sampling.runs import frame_levels, model_calls, particles
from diffusion_core.schedules import Level
from diffusion_ui.figures import common
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.common import centres, curve
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import GUIDE, SAMPLES, SERIES, SYMBOLS, TRUTH, Figure, Trace, fade


def _label(e: Experiment) -> str:
    return SAMPLERS[e.sampler.kind].label


def _title(e: Experiment) -> str:
    return f"{_label(e)}, {model_calls(e):,} calls"


def _error(e: Experiment) -> str:
    name = leading_distance(e.dataset)
    return f"{'TV' if name == 'tv' else name.capitalize()} {Metrics(e)[name]:.3f}"


def _frames_by_level(e: Experiment, levels: list[Level]) -> list[int]:
    """The run's last recorded frame at or before each level, so that runs play in step."""
    reached = np.array([-level.log_sigma for level in frame_levels(e)[1]])
    frames = np.searchsorted(reached, [-level.log_sigma for level in levels], "right") - 1
    return [0, *frames[1:-1].tolist(), len(reached) - 1]


@cached
def side_by_side(*runs: Experiment) -> Figure:
    first = runs[0]
    flat, truth, box = first.dataset.dim == 1, first.dataset.truth, common.view_box(first)
    chart = Chart(500 if flat else 390, rows=(1, 1) if flat else (1,), animated=True)
    numbers = common.thin(len(first.levels), 26)
    levels = [first.levels[number] for number in numbers]
    updates: list[dict[int, Trace]] = [{} for _ in levels]
    edges = common.grid(box, 100)[0]
    for column, e in enumerate(runs):
        cell, run = (column, len(runs)), particles(e)
        clouds = [run.paths[frame] for frame in _frames_by_level(e, levels)]
        if not flat:
            panel = common.plane(chart, e, _title(e), box, cell)
            common.shade_mixture(panel, truth, box)
            panel.lines(run.paths[:, :5, 0], run.paths[:, :5, 1], fade(GUIDE, 0.8), "Paths", 1)
            dots = panel.dots([], [], SAMPLES, "Samples")
            for update, cloud in zip(updates, clouds, strict=True):
                update[dots] = panel.xy(*cloud[: 1600 // len(runs)].T)
            continue
        across = common.data_axis(e, box)
        step = Axis("" if column else "step", (numbers[-1], 0), ticks=not column)
        panel = chart.panel(_title(e), replace(across, title=""), step, cell)
        tracks = np.array([cloud[:14, 0] for cloud in clouds])
        panel.lines(tracks, np.array(numbers)[:, None], fade(SAMPLES, 0.8), "Samples")
        dots = panel.dots([], [], SAMPLES, size=6)
        up = common.density_axis(e, curve(truth, edges).max(), titled=not column)
        below = chart.panel(_error(e), across, up, cell, row=1)
        bars = below.area(centres(edges), centres(edges), SAMPLES, "Samples", stepped=True)
        exact = below.line(centres(edges), centres(edges), TRUTH, common.truth_name(e), 1.6)
        for index, cloud in enumerate([*clouds[:-1], run.final]):
            updates[index] |= {
                dots: panel.xy(tracks[index], np.full(tracks.shape[1], numbers[index])),
                bars: {"y": up.pack(histogram(cloud, [edges]) / np.diff(edges))},
                exact: {"y": up.pack(curve(marginal(truth, levels[index]), edges))},
            }
    for number, level, update in zip(numbers, levels, updates, strict=True):
        chart.frame(f"step {number}, σ = {level.sigma:.3g}", update)
    return chart.figure()


@cached
def error_against_calls(*runs: Experiment, metric: str) -> Figure:
    first = runs[0]
    chart = Chart(440)
    title = "Error, noise-free" if first.dataset.dim == 1 else "Error, on shared noise"
    up = Axis(METRICS[metric].label, log=True)
    panel = chart.panel(title, Axis("model calls", log=True), up, (0, 2))
    reach = [1]
    for e in runs:
        style = list(SAMPLERS).index(e.sampler.kind) % len(SERIES)
        calls, errors = np.reshape(error_curve(e, metric), (-1, 2)).T
        marks = {"mode": "lines+markers", "marker": {"symbol": SYMBOLS[style], "size": 8}}
        line = {"line": {"color": SERIES[style], "width": 2}}
        panel.add(panel.xy(calls, errors) | marks | line, _label(e))
        reach += calls.tolist()
    count = first.sampler.n_samples
    floor = floors(first.dataset, count)[metric]
    panel.line([2, max(reach)], [floor] * 2, TRUTH, f"Floor of {count:,} samples", dash="dash")

    schedule = first.noise_schedule
    panel = chart.panel("Visited levels", Axis("t"), Axis("σ", log=True), (1, 2))
    panel.line(
        range(1, schedule.T + 1), [level.sigma for level in schedule.levels[1:]], GUIDE, "Schedule"
    )
    visited = first.levels[:-1]
    panel.dots(
        [level.t for level in visited], [level.sigma for level in visited], SAMPLES, "Visited", 9
    )
    return chart.figure()
