"""What many figures share: axes in the data's units, and the picture of samples over the truth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diffusion_core.ddpm import marginal
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import histogram
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.sampling.runs import densities, particles
from diffusion_core.schedules import Level
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis, Panel, heatmap_image
from diffusion_ui.figures.style import GUIDE, MODEL, SAMPLES, TRUTH, Figure, fade

MAX_DOTS = 1500


def truth_name(e: Experiment) -> str:
    return "Estimated density" if e.dataset.estimated else "Truth"


def exact_name(e: Experiment) -> str:
    return "Exact, for the estimate" if e.dataset.estimated else "Exact"


def output_title(e: Experiment) -> str:
    return f"Samples over the {'estimate' if e.dataset.estimated else 'truth'}"


def mark_training_points(panel: Panel, e: Experiment) -> None:
    """Show a training set that is small enough to be copied."""
    if e.model.kind != "exact" and len(x := e.training.points) <= 200:
        y, symbol = (x[:, 1], "x-thin") if x.shape[1] == 2 else (0 * x[:, 0], "line-ns")
        line = {"color": GUIDE, "width": 1.5}
        panel.dots(x[:, 0], y, GUIDE, "Training points", 9, symbol=symbol, line=line)


def view_box(e: Experiment) -> Array:
    """(2, d): holds the data and unit noise. It ignores the sliders, so that axes hold still."""
    low, high = e.dataset.box
    if e.process == "score":
        return np.array([low - (high - low) / 5, high + (high - low) / 5])
    return np.array([np.minimum(low, -3), np.maximum(high, 3)])


def grid(box: Array, cells: int) -> list[Array]:
    return [np.linspace(low, high, cells + 1) for low, high in box.T]


def centres(edges: Array) -> Array:
    return (edges[1:] + edges[:-1]) / 2


def grid_points(box: Array, cells: int) -> Array:
    """(cells², 2): the centres of a grid's cells."""
    return np.stack(np.meshgrid(*map(centres, grid(box, cells)), indexing="ij"), -1).reshape(-1, 2)


def curve(mixture: Mixture, edges: Array) -> Array:
    """A 1D density averaged over bins, so that a narrow mode cannot fall between samples of it."""
    return mixture.bin_masses([edges]) / np.diff(edges)


def data_axis(e: Experiment, box: Array, axis: int = 0, title: str | None = None) -> Axis:
    units = e.dataset.units
    name = on_scale(e, units.axis_names(e.columns)[axis], axis) if title is None else title
    shift, scale, log = float(units.centre[axis]), float(units.scale[axis]), units.axis_log(axis)
    return Axis(name, box[:, axis], shift, scale, log_like=log)


def on_scale(e: Experiment, name: str, axis: int = 0) -> str:
    """The title of a quantity that is measured along, or per unit of, a working axis."""
    return f"{name} (log-like)" if e.dataset.units.axis_log(axis) else name


def axis_value(e: Experiment, axis: int, z: float) -> str:
    """A working coordinate as it reads on its axis, with enough digits to tell it from the next."""
    units = e.dataset.units
    log, scale = units.axis_log(axis), units.scale[axis]
    value = units.centre[axis] + scale * z
    digits = 3 + int(np.log10((1 if log else abs(units.centre[axis])) / scale + 1))
    return f"{log.back(value) if log else value:.{digits}g}"


def latent_name(e: Experiment) -> str:
    return f"{e.columns[0]}, noised" if e.data.columns else "z"


def density_axis(e: Experiment, peak: float, titled: bool = True) -> Axis:
    scale = 1 / float(e.dataset.scale[0])
    return Axis(on_scale(e, "density") * titled, (0, 1.6 * peak), scale=scale, ticks=titled)


def plane(
    chart: Chart, e: Experiment, title: str, box: Array, cell: tuple[int, int], row: int = 0
) -> Panel:
    """A 2D panel. Among four or more, only the first labels its vertical axis."""
    up = data_axis(e, box, 1)
    if cell[0] and cell[1] > 3:
        up = replace(up, title="", ticks=False)
    return chart.panel(title, data_axis(e, box, 0), up, cell, row, square=not e.dataset.estimated)


def mixture_image(mixture: Mixture, box: Array, cells: int) -> str:
    masses = mixture.bin_masses(grid(box, cells))
    return heatmap_image(masses, float(masses.max()) or 1, TRUTH, top=0.6)


def shade_mixture(panel: Panel, mixture: Mixture, box: Array, cells: int = 128) -> None:
    x, y = map(centres, grid(box, cells))
    panel.heatmap(x, y, mixture_image(mixture, box, cells))


def outline_mixture(panel: Panel, mixture: Mixture, box: Array, colour: str, name: str) -> int:
    edges = grid(box, 90)
    return panel.contours(
        centres(edges[0]), centres(edges[1]), mixture.bin_masses(edges), colour, name
    )


def shade_marginals(panel: Panel, e: Experiment, times: Array, levels: Sequence[Level]) -> None:
    """The heatmap of q(z_t) over time."""
    edges = grid(view_box(e), 150)[0]
    columns = np.array([curve(marginal(e.dataset.truth, level), edges) for level in levels])
    panel.shade(times, centres(edges), columns, heat_peak(e), TRUTH)


def heat_peak(e: Experiment) -> float:
    return float(curve(e.dataset.truth, grid(view_box(e), 150)[0]).max())


def thin(count: int, most: int) -> list[int]:
    """Up to `most` evenly spread indices, with the first and the last."""
    return [round(index) for index in np.linspace(0, count - 1, min(count, most))]


def draw_output(
    chart: Chart, e: Experiment, title: str, cell: tuple[int, int] = (0, 1), row: int = 0
) -> Panel:
    """The samples over the truth."""
    dataset, samples = e.dataset, particles(e).final
    if dataset.dim == 2:
        panel = plane(chart, e, title, dataset.box, cell, row)
        shown = samples[: MAX_DOTS // max(1, cell[1] - 1)]
        panel.dots(shown[:, 0], shown[:, 1], fade(SAMPLES, 0.75), "Samples")
        outline_mixture(panel, dataset.truth, dataset.box, TRUTH, truth_name(e))
        mark_training_points(panel, e)
        return panel
    edges, fine, rough = histogram_edges(e, dataset.box)
    truth = curve(dataset.truth, fine)
    up = density_axis(e, truth.max(), titled=not cell[0])
    panel = chart.panel(title, data_axis(e, dataset.box), up, cell, row)
    panel.area(
        centres(edges), histogram(samples, [edges]) / np.diff(edges), SAMPLES, "Samples", True
    )
    panel.line(centres(fine), truth, TRUTH, truth_name(e))
    output = densities(e)[-1].bin_masses(rough) / np.diff(rough)
    panel.line(centres(rough), output, MODEL, "Model, noise-free", 1.6)
    mark_training_points(panel, e)
    return panel


def histogram_edges(e: Experiment, box: Array) -> tuple[Array, Array, Array]:
    """Bins for the samples, the truth and the model's density. Rough curves take the samples'."""
    bins = grid(box, 120)[0]
    fine = bins if e.dataset.estimated else grid(box, 300)[0]
    return bins, fine, bins if e.model.kind in ("table", "ideal") else fine


@cached
def outputs(*runs: Experiment, titles: tuple[str, ...]) -> Figure:
    """Several runs' samples side by side."""
    chart = Chart(320 if runs[0].dataset.dim == 1 else 420)
    for number, (e, title) in enumerate(zip(runs, titles, strict=True)):
        draw_output(chart, e, title, (number, len(runs)))
    return chart.figure()
