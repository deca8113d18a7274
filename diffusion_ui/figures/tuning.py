"""The error budget and sweeps."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from diffusion_core.analysis.budget import error_budget
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.numerics.cache import cached
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.figures import views
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import GUIDE, MODEL, SERIES, Figure, fade


@cached
def budget(e: Experiment, metric: str) -> Figure:
    causes = error_budget(e, metric)
    errors = [cause.error for cause in causes]
    names = ["<br>".join(textwrap.wrap(cause.name, 10)) for cause in causes]
    chart = Chart(390)
    chart.layout["margin"]["b"] += 16  # names take up to three lines
    panel = chart.panel("Error budget", Axis(named=True), Axis(METRICS[metric].label), (0, 2))
    panel.waterfall([*names, "Observed"], [*errors, sum(errors)], MODEL)
    view = views.view_of(e)
    view.output(chart, view.output_title, (1, 2))
    return chart.figure()


def sweep_result(
    grid: Mapping[str, Sequence[float]], rows: list[dict[str, Any]], metric: str
) -> Figure:
    """A curve or a heatmap. Each marker carries its row's number, for clicks."""
    keys = list(grid)
    axes = [Axis(spec_of(key).label, log=spec_of(key).log and min(grid[key]) > 0) for key in keys]
    values = np.array([np.nan if row[metric] is None else row[metric] for row in rows])
    done, label = np.isfinite(values), METRICS[metric].label
    x = np.array([row[keys[0]] for row in rows], float)
    chart = Chart(390)
    chart.layout |= {"hovermode": "closest", "hoverdistance": -1}  # a click takes the nearest
    if len(keys) == 1:
        panel = chart.panel(label, axes[0], Axis(label))
        y = np.where(done, values, values[done].max(initial=0))
        panel.line(x, values, MODEL)
    else:
        panel = chart.panel(label, *axes[:2])  # type: ignore[arg-type]
        y = np.array([row[keys[1]] for row in rows], float)
        cells = np.full(len(grid[keys[0]]) * len(grid[keys[1]]), None)
        cells[: len(rows)][done] = values[done]
        scale = [[0, fade(MODEL, 0.03)], [0.25, fade(MODEL, 0.55)], [1, MODEL]]
        image = {"type": "heatmap", "z": cells.reshape(len(grid[keys[0]]), -1).T.tolist()}
        style = {"colorscale": scale, "hoverinfo": "skip", "colorbar": {"thickness": 12}}
        panel.add(panel.xy(grid[keys[0]], grid[keys[1]]) | image | style)
        chart.layout["margin"]["r"] = 70
    if not rows:
        x, y = np.meshgrid(grid[keys[0]], grid[keys[1]] if len(keys) == 2 else [0])
        panel.dots(x.ravel(), y.ravel(), GUIDE, "Not run yet", 6, symbol="circle-open")
    best = np.arange(len(rows)) == (np.nanargmin(values) if done.any() else -1)
    groups = [
        (done & ~best, "Click to apply", GUIDE if len(keys) == 2 else MODEL, 7, "circle"),
        (best, "Lowest", SERIES[0], 16, "star"),
        (~done, "Failed", SERIES[2], 10, "x"),
    ]
    for chosen, name, colour, size, symbol in groups:
        if chosen.any():
            trace = chart.traces[
                panel.dots(x[chosen], y[chosen], colour, name, size, symbol=symbol)
            ]
            trace["customdata"] = np.flatnonzero(chosen).tolist()
            trace["text"] = [f"{v:.4g}" if np.isfinite(v) else "failed" for v in values[chosen]]
            trace["hoverinfo"] = "x+y+text"
    return chart.figure()
