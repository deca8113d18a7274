"""The error budget and sweeps."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from diffusion_core.analysis.budget import Cause, error_budget
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import METRICS
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.settings.catalog import spec_of
from diffusion_ui.figures import views
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import GUIDE, HEAT, MODEL, SERIES, Figure


@cached
def budget(e: Experiment, metric: str) -> Figure:
    chart = _waterfall(error_budget(e, metric), METRICS[metric].label, columns=2)
    view = views.view_of(e)
    view.output(chart, view.output_title, (1, 2))
    return chart.figure()


def causes_alone(causes: Sequence[Cause]) -> Figure:
    return _waterfall(causes, "error", columns=1).figure()


def _waterfall(causes: Sequence[Cause], label: str, columns: int) -> Chart:
    errors = [cause.error for cause in causes]
    names = ["<br>".join(textwrap.wrap(cause.name, 10)) for cause in causes]
    chart = Chart(390)
    chart.layout["margin"]["b"] += 16  # names take up to three lines
    ends = np.cumsum([0, *errors])
    span = np.array([ends.min(), ends.max()]) + np.array([-0.1, 0.1]) * (np.ptp(ends) or 1)
    panel = chart.panel("Error budget", Axis(named=True), Axis(label, span), (0, columns))
    panel.waterfall([*names, "Observed"], [*errors, sum(errors)], MODEL)
    return chart


def sweep_result(
    grid: Mapping[str, Sequence[float]], rows: list[dict[str, Any]], metric: str
) -> Figure:
    """A curve or a heatmap."""
    keys = list(grid)
    axes = [Axis(spec_of(key).label, log=_in_ratios(key, grid[key])) for key in keys]
    values = np.array([np.nan if row[metric] is None else row[metric] for row in rows])
    done, label = np.isfinite(values), METRICS[metric].label
    x = np.array([row[keys[0]] for row in rows], float)
    chart = Chart(390)
    if len(keys) == 1:
        panel = chart.panel(label, axes[0], Axis(label))
        y = np.where(done, values, values[done].max(initial=0))
        panel.line(x, values, MODEL)
    else:
        panel = chart.panel(label, *axes[:2])  # type: ignore[arg-type]
        y = np.array([row[keys[1]] for row in rows], float)
        cells = np.full(len(grid[keys[0]]) * len(grid[keys[1]]), None)
        cells[: len(rows)][done] = values[done]
        image = {"type": "heatmap", "z": cells.reshape(len(grid[keys[0]]), -1).T.tolist()}
        panel.add(panel.xy(grid[keys[0]], grid[keys[1]]) | image | HEAT | {"hoverinfo": "skip"})
        chart.layout["margin"]["r"] = 70
    panel.listen("click")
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
            trace["text"] = [f"{v:.4g}" if np.isfinite(v) else "failed" for v in values[chosen]]
            trace["hoverinfo"] = "x+y+text"
    return chart.figure()


def nearest_point(grid: Mapping[str, Sequence[float]], clicked: Array) -> int:
    """The number of the sweep's row whose cell holds this point of `sweep_result`."""
    number = 0
    for (key, values), value in zip(grid.items(), clicked, strict=False):
        place = np.log if _in_ratios(key, values) else np.asarray
        number = number * len(values) + int(np.abs(place(values) - place(value)).argmin())
    return number


def _in_ratios(key: str, values: Sequence[float]) -> bool:
    return spec_of(key).log and min(values) > 0
