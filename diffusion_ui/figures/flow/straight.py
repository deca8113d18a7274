"""The paths of several flows, and their error against model calls."""

import numpy as np

from diffusion_core.analysis.grids import centres, grid
from diffusion_core.analysis.straightness import CALLS, errors_by_calls, euler_paths, straightness
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.metrics.distances import floors
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.sampling.runs import why_no_density
from diffusion_ui.figures.axes import data_axis, view_box
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import GUIDE, SAMPLES, TRUTH, Figure, fade, series
from diffusion_ui.figures.views import view_of
from diffusion_ui.figures.views.base import Cell

_PATHS = 24


@cached
def paths_and_steps(*runs: Experiment, titles: tuple[str, ...], calls: int) -> Figure:
    """Each model's flow from the same noise, and the way that a few Euler steps take."""
    chart = Chart(360)
    for column, (e, title) in enumerate(zip(runs, titles, strict=True)):
        panel = _over_truth(
            chart, e, f"{title}: {straightness(e):.1%} straight", (column, len(runs))
        )
        flow, steps = _tracks(*euler_paths(e)), _tracks(*euler_paths(e, calls))
        panel.lines(steps[..., 0], steps[..., 1], fade(SAMPLES, 0.75), "Euler's steps", 1.2)
        panel.lines(flow[..., 0], flow[..., 1], GUIDE, "The flow", 1.2)
        panel.cloud(flow[-1], GUIDE, "", 5)
        panel.cloud(steps[-1], SAMPLES, f"After {calls} call{'s' * (calls > 1)}", 7)
    return chart.figure()


def _tracks(u: Array, z: Array) -> Array:
    """(frames, paths, 2). In 1D, u runs across, and the starts are even in their quantiles."""
    if z.shape[2] > 1:
        return z[:, :_PATHS]
    ranks = (np.arange(_PATHS) + 0.5) / _PATHS * z.shape[1]
    chosen = z[:, np.argsort(z[0, :, 0])[ranks.astype(int)], 0]
    return np.stack(np.broadcast_arrays(u[:, None], chosen), -1)


def _over_truth(chart: Chart, e: Experiment, title: str, cell: Cell) -> Panel:
    box, name = view_box(e), view_of(e).truth_name
    edges = grid(box, 300 if e.dataset.dim == 1 else 96)
    masses = e.dataset.truth.bin_masses(edges)
    if e.dataset.dim == 1:
        across = Axis("u, from noise to data", (1, -0.22))
        panel = chart.panel(title, across, data_axis(e, box), cell)
        chart.layout[f"xaxis{panel.suffix}"]["tickvals"] = [1, 0.5, 0]
        panel.line(-0.2 * masses / masses.max(), centres(edges[0]), TRUTH, name, 1.5)
        return panel
    axes = data_axis(e, box, 0), data_axis(e, box, 1)
    panel = chart.panel(title, *axes, cell, square=not e.dataset.estimated)
    panel.shade(centres(edges[0]), centres(edges[1]), masses, masses.max(), TRUTH, top=0.6)
    panel.dots([np.nan], [np.nan], TRUTH, name, 10, symbol="square")
    return panel


@cached
def error_from_one_call(*runs: Experiment, titles: tuple[str, ...]) -> Figure:
    first, chart = runs[0], Chart(360)
    title = "Error, on shared noise" if why_no_density(first) else "Error, noise-free"
    panel = chart.panel(title, Axis("model calls", log=True), Axis(METRICS["w1"].label, log=True))
    chart.layout["xaxis"]["tickvals"] = list(CALLS)
    for number, (e, name) in enumerate(zip(runs, titles, strict=True)):
        panel.add(panel.xy(CALLS, errors_by_calls(e, "w1")) | series(number), name)
    count = first.sampler.n_samples
    floor = [floors(first.dataset, count)["w1"]] * 2
    panel.line([1, CALLS[-1]], floor, TRUTH, f"Floor of {count:,} samples", 1.3, dash="dash")
    return chart.figure()
