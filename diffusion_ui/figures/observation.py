"""An observation on the data, and what each method samples from it."""

import numpy as np

from diffusion_core.analysis.grids import centres, curve, grid
from diffusion_core.analysis.observing import Reading, direction, mode_shares, posterior_modes
from diffusion_core.experiment import Experiment
from diffusion_core.guidance_kinds import METHODS
from diffusion_core.metrics import Metrics
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.sampling.runs import frame_levels, particles
from diffusion_ui.figures.axes import data_axis
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import GUIDE, MODEL, SAMPLES, SERIES, TRUTH, Figure, fade
from diffusion_ui.figures.views.base import write

_OBSERVED = SERIES[0]
_POSTERIOR = "Exact posterior"
_DATA_WIDTH, _COLUMNS = 0.33, ((0.385, 0.675), (0.71, 1.0))


@cached
def methods(e: Experiment, *runs: Experiment) -> Figure:
    """The observation on the data, with `e`'s samples, and up to four runs beside it."""
    chart = Chart(400, rows=(1, 1) if len(runs) > 2 else (1,))
    if e.source.dim == 1:
        _draw_reading(chart, e)
    else:
        _draw_line(chart, e)
    chart.layout["xaxis"]["domain"], chart.layout["yaxis"]["domain"] = [0, _DATA_WIDTH], [0, 1]
    for number, run in enumerate(runs):
        row, column = divmod(number, 2)
        panel = _draw_odds(chart, run, row)
        left, right = _COLUMNS[column][0], _COLUMNS[column if len(runs) > 1 else 1][1]
        chart.layout[f"xaxis{panel.suffix}"]["domain"] = [left, right]
    return chart.figure()


@cached
def effective_size(e: Experiment) -> Figure:
    chart, steps = Chart(230), frame_levels(e)[0]
    across, up = Axis("steps taken", (0, steps[-1])), Axis("% of the samples", (0, 1.05), scale=100)
    panel = chart.panel("SMC's effective sample size", across, up)
    panel.line(steps, np.asarray(particles(e).ess), MODEL)
    return chart.figure()


def _title(e: Experiment) -> str:
    return f"The data, and samples: {METHODS[e.guidance.method].label}"


def _draw_reading(chart: Chart, e: Experiment) -> None:
    edges = grid(e.source.box, 300)[0]
    x, data, posterior = (
        centres(edges),
        curve(e.source.truth, edges),
        curve(e.dataset.truth, edges),
    )
    peak, reading = max(data.max(), posterior.max()), Reading.of(e)
    up = Axis("density", (0, 1.1 * peak), scale=1 / float(e.source.scale[0]))
    panel = chart.panel(_title(e), data_axis(e, e.source.box), up)
    panel.area(x, data, GUIDE, "Data")
    _draw_bars(panel, particles(e).final[:, 0], grid(e.source.box, 120)[0], 1.08 * peak)
    panel.line(x, posterior, TRUTH, _POSTERIOR)
    if reading:
        likelihood = np.exp(-0.5 * ((x - reading.value) / max(reading.noise, 1e-9)) ** 2)
        panel.line(x, peak / 2 * likelihood, _OBSERVED, "Reading and its noise", 1.6)
        panel.rule(reading.value, _OBSERVED)
    panel.listen("click")


def _draw_line(chart: Chart, e: Experiment) -> None:
    box, reading = e.source.box, Reading.of(e)
    across, up = (data_axis(e, box, axis) for axis in (0, 1))
    panel = chart.panel(_title(e), across, up, square=not e.source.estimated)
    edges = grid(box, 128)
    x, y, data = centres(edges[0]), centres(edges[1]), e.source.truth.bin_masses(edges)
    panel.shade(x, y, data, data.max(), GUIDE, top=0.7)
    if reading:
        reach = np.array([[-1], [1]]) * np.linalg.norm(abs(box).max(0))
        ends = reading.value * reading.normal + reach * reading.along
        panel.line(ends[:, 0], ends[:, 1], _OBSERVED, "Observed line", 1.6)
    panel.cloud(particles(e).final[:600], fade(SAMPLES, 0.6))
    panel.contours(x, y, e.dataset.truth.bin_masses(edges), TRUTH, _POSTERIOR)
    panel.listen("line")


def _draw_odds(chart: Chart, e: Experiment, row: int) -> Panel:
    """The samples along the line. Over each mode stands its share, and under that the true one."""
    along, modes = direction(e), posterior_modes(e)
    across = _axis_along(e, along)
    span = np.asarray(across.span)[:, None]
    bins, fine = grid(span, 90)[0], grid(span, 300)[0]
    truth = curve(e.dataset.truth.projected(along), fine)
    peak = 1.25 * truth.max() or 1
    panel = chart.panel(_score(e), across, Axis("", (0, 1.55 * peak), ticks=False), row=row)
    _draw_bars(panel, particles(e).final @ along, bins, peak)
    panel.line(centres(fine), truth, TRUTH, _POSTERIOR, 1.6)
    if len(modes.peaks) > 1:
        for shares, height, colour in (mode_shares(e), 1.43, SAMPLES), (modes.shares, 1.19, TRUTH):
            texts = [f"<b>{share:.0%}</b>" for share in shares]
            write(panel, modes.peaks, np.full(len(texts), height * peak), texts, "middle center")
            chart.traces[-1]["textfont"] = {"color": colour}
    return panel


def _score(e: Experiment) -> str:
    """A title, of which only the method's name is bold."""
    metrics = Metrics(e)
    parts = [f"W1 {metrics['w1']:#.2g}", f"{metrics['model_calls']:,} calls"]
    if (ess := metrics["ess"]) is not None:
        parts.append(f"ESS {ess:.0%}")
    return f"{METHODS[e.guidance.method].label}</b>  {' · '.join(parts)}<b>"


def _draw_bars(panel: Panel, x: Array, bins: Array, top: float) -> None:
    """A bar that goes beyond `top` ends in an arrowhead."""
    at, heights = centres(bins), curve(x[:, None], bins)
    panel.area(at, heights.clip(max=top), SAMPLES, "Samples", stepped=True)
    if len(tall := at[heights > top]):
        panel.dots(tall, np.full(len(tall), top), SAMPLES, size=5, symbol="triangle-up")


def _axis_along(e: Experiment, along: Array) -> Axis:
    if abs(along).max() > 1 - 1e-9:
        return data_axis(e, e.source.box, int(abs(along).argmax()))
    low, high = e.source.truth.projected(along).box(3.5)[:, 0]
    return Axis("along the line", (low, high))
