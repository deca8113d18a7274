"""Pictures of the data itself."""

import numpy as np

from diffusion_core.data.dataset import training_set
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import histogram
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.presets import PRESETS
from diffusion_ui.figures import common
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import GUIDE, TRUTH, Figure, fade


@cached
def data_picture(e: Experiment) -> Figure:
    dataset, box = e.dataset, e.dataset.box
    chart = Chart(400)
    title = "Your points" if dataset.estimated else "Density"
    if dataset.dim == 2:
        if dataset.units.slope:
            _draw_as_given(chart, e)
            panel = common.plane(chart, e, "Decorrelated", box, (1, 2))
        else:
            panel = common.plane(chart, e, title, box, (0, 1))
        common.shade_mixture(panel, dataset.truth, box, cells=160)
        if dataset.pool is not None:
            x, y = dataset.pool[: common.MAX_DOTS].T
            panel.dots(x, y, fade(GUIDE, 0.8), "Training points")
            common.outline_mixture(panel, dataset.truth, box, TRUTH, common.truth_name(e))
        return chart.figure()
    edges = common.grid(box, 120 if dataset.estimated else 600)[0]
    density = common.curve(dataset.truth, edges)
    panel = chart.panel(title, common.data_axis(e, box), common.density_axis(e, density.max()))
    if dataset.pool is None:
        panel.area(common.centres(edges), density, TRUTH)
    else:
        bins = dataset.edges[0]
        heights = histogram(dataset.pool[:100_000], [bins]) / np.diff(bins)
        panel.area(common.centres(bins), heights, GUIDE, "Training points", stepped=True)
        panel.line(common.centres(edges), density, TRUTH, common.truth_name(e))
    return chart.figure()


def _draw_as_given(chart: Chart, e: Experiment) -> None:
    """Decorrelated points in their own two columns."""
    units = e.dataset.units
    z = training_set(e.dataset, common.MAX_DOTS, e.seed)
    low, high = e.dataset.box
    v = units.on_scales(z[((low <= z) & (z <= high)).all(1)])
    axes = []
    for column, name, log in zip(v.T, e.columns, units.logs, strict=True):
        half = 0.55 * np.ptp(column) or 1
        middle = (column.min() + column.max()) / 2
        axes.append(Axis(name + " (log-like)" * bool(log), (-1, 1), middle, half, log_like=log))
    x, y = ((column - axis.shift) / axis.scale for column, axis in zip(v.T, axes, strict=True))
    panel = chart.panel("Your points", axes[0], axes[1], (0, 2))
    panel.dots(x, y, fade(GUIDE, 0.8), "Training points")


@cached
def thumbnail(preset: str) -> Array:
    """An RGBA image, 160 by 240."""
    mixture = PRESETS[preset].mixture
    box = mixture.box(3.5)
    if mixture.dim == 1:
        density = common.curve(mixture, common.grid(box, 240)[0])
        ink = (150 * density / density.max() - np.arange(160)[::-1, None]).clip(0, 1)
    else:
        pixel = np.ptp(box, axis=0).max() / 160
        x, y = box.mean(0)
        edges = [x + pixel * np.arange(-120, 121), y + pixel * np.arange(-80, 81)]
        masses = mixture.bin_masses(edges)
        ink = np.sqrt(masses / masses.max()).T[::-1]
    colour = np.broadcast_to(list(bytes.fromhex(TRUTH[1:])), (*ink.shape, 3))
    return np.dstack([colour, 235 * ink]).astype(np.uint8)
