"""Conditional paths beside the marginal flow, and the velocity field beside its loss."""

from dataclasses import replace

import numpy as np

from diffusion_core import flow
from diffusion_core.analysis import flow_paths
from diffusion_core.analysis.flow_paths import FIELD_TIMES, PATH_TIMES
from diffusion_core.analysis.grids import centres, curve, grid, grid_points
from diffusion_core.experiment import Experiment
from diffusion_core.models import Training
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_ui.figures.axes import data_axis
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import DROPPED, GUESS, GUIDE, MODEL, TRUTH, Figure, fade
from diffusion_ui.figures.views import view_of
from diffusion_ui.figures.views.base import View

FAN = 24  # paths drawn through the chosen point
_PATHS = 40
_ARROWS, _CELLS = 11, 28  # along each axis of a 2D field, and of its error
_TIME = Axis("u, from noise to data", (1, 0))


@cached
def paths_figure(e: Experiment, u: float, point: tuple[float, ...]) -> Figure:
    view, z, flat = view_of(e), np.array(point), e.dataset.dim == 1
    chart = Chart(400 if flat else 340)
    titles = "Conditional paths", "Marginal flow"
    both = flow_paths.both_paths(e.dataset, e.seed, _PATHS)
    ends = flow_paths.ends_through(view.truth, z, u, FAN, e.seed)
    mean = z - u * flow.marginal_velocity(view.truth.denoise, z[None], u)

    def drawn(points: Array, time: float | Array) -> Array:
        """In 1D, time runs across."""
        return np.concatenate(np.broadcast_arrays(time, points), -1) if flat else points

    here = drawn(z[None], u)
    for column, (paths, colour) in enumerate(zip(both, (GUIDE, TRUTH), strict=True)):
        panel = _path_panel(chart, view, titles[column], column)
        panel.listen("click")
        paths = drawn(paths, PATH_TIMES[:, None, None])
        panel.moving_trails(paths, fade(colour, 0.7), width=1)
        panel.moving_dots(paths, colour, size=4)
        if column == 0:
            name = "Conditional velocities"
            _rays(panel, here, drawn(ends, 0), fade(DROPPED, 0.6), name, 1.2, 5)
        _rays(panel, here, drawn(mean, 0), GUESS, "Their mean", 3, 9)
        panel.moving_dots(here[None].repeat(len(PATH_TIMES), 0), DROPPED, size=11)
    view.output(chart, f"{e.sampler_kind.label}'s samples", (2, 3))
    return chart.figure(labels=[f"u = {time:.2f}" for time in PATH_TIMES])


@cached
def field_figure(e: Experiment) -> Figure:
    view, flat = view_of(e), e.dataset.dim == 1
    chart = Chart(340)
    (_line_fields if flat else _plane_fields)(chart, view)
    own, floor = flow_paths.losses(e.training)
    up = Axis("loss", (0, 1.1 * max(floor.max(), min(own.max(), 4 * floor.max()))))
    panel = chart.panel("Loss over its floor", _TIME, up, (2, 3))
    panel.line(FIELD_TIMES, own, MODEL, "Learned", 3.5)
    panel.line(FIELD_TIMES, floor, TRUTH, view.exact_name, 1.8)
    panel.cursor(FIELD_TIMES)
    return chart.figure(labels=[f"u = {time:.3f}" for time in FIELD_TIMES], shown=13)


def _path_panel(chart: Chart, view: View, title: str, column: int) -> Panel:
    """Over the true marginals in 1D, and the data in 2D."""
    e = view.e
    if e.dataset.dim == 1:
        up = data_axis(e, view.box, title="" if column else "z")
        panel, edges = chart.panel(title, _TIME, up, (column, 3)), grid(view.box, 150)[0]
        times = centres(np.linspace(1, 0, 61))
        heights = np.array([curve(view.truth.noised(1 - u, u), edges) for u in times])
        shares = heights / heights.max(1, keepdims=True)
        panel.shade(times, centres(edges), shares**1.7, 1, TRUTH, top=0.3)
        return panel
    panel, cells = _plane_panel(chart, view, title, column), grid(view.box, 96)
    masses = view.truth.bin_masses(cells)
    panel.shade(centres(cells[0]), centres(cells[1]), masses, masses.max(), TRUTH, top=0.45)
    return panel


def _plane_panel(chart: Chart, view: View, title: str, column: int) -> Panel:
    across, up = (data_axis(view.e, view.box, axis) for axis in (0, 1))
    up = replace(up, title="") if column else up
    return chart.panel(title, across, up, (column, 3), square=not view.estimated)


def _rays(
    panel: Panel, start: Array, ends: Array, colour: str, name: str, width: float, size: float
) -> None:
    """Lines from one point that end in dots. As the player's marks, they lie over the paths."""
    x, y = np.stack(np.broadcast_arrays(start, ends, np.nan), 1).reshape(-1, 2).T
    panel.moving_line(x, y, colour, name, width)
    panel.moving_dots(ends[None].repeat(len(PATH_TIMES), 0), colour, size=size)


@cached
def _fields(training: Training, box: tuple[float, ...], cells: int) -> Array:
    """(2, FIELD_TIMES, cellsᵈ, d): the exact velocity and the learned one, over a grid."""
    z = grid_points(np.reshape(box, (2, -1)), cells)
    return np.stack([flow_paths.velocities(training, z, u) for u in FIELD_TIMES.tolist()], 1)


def _line_fields(chart: Chart, view: View) -> None:
    edges = grid(view.box, 240)[0]
    z, across = centres(edges), data_axis(view.e, view.box, title="z")
    exact, learned = _fields(view.e.training, tuple(view.box.flat), len(z))[..., 0]
    density = np.array([curve(view.truth.noised(1 - u, u), edges) for u in FIELD_TIMES])
    density /= density.max(1, keepdims=True)
    reach = 1.3 * float(abs(exact[density > 0.02]).max())
    panel = chart.panel("Velocity v(z, u)", across, Axis("v", (-reach, reach)), (0, 3))
    panel.line(view.box, [0, 0], fade(GUIDE, 0.5), width=1)
    panel.moving_line(z, learned, MODEL, "Learned", 3)
    panel.moving_line(z, exact, TRUTH, view.exact_name, 1.8)
    panel = chart.panel("Learned − exact", across, Axis("", (-1, 1)), (1, 3))
    panel.moving_line(z, 0.9 * density, GUIDE, "Where z lies (scaled)", 0.8, fill=True)
    panel.moving_line(z, learned - exact, MODEL, "Learned", 1.6)


def _plane_fields(chart: Chart, view: View) -> None:
    z, cells = grid_points(view.box, _ARROWS), grid(view.box, 48)
    exact, learned = _fields(view.e.training, tuple(view.box.flat), _ARROWS)
    length = np.linalg.norm(exact, axis=-1, keepdims=True)  # squashed, equally for both
    stretch = -np.ptp(view.box, axis=0).min() / _ARROWS / (length + 0.3 * np.median(length))
    panel = _plane_panel(chart, view, "Velocity −v, to the data", 0)
    panel.moving_line(*_arrows(z, stretch * learned), MODEL, "Learned", 2.2)
    panel.moving_line(*_arrows(z, stretch * exact), TRUTH, view.exact_name, 1.1)

    exact, learned = _fields(view.e.training, tuple(view.box.flat), _CELLS)
    error = np.linalg.norm(learned - exact, axis=-1).reshape(-1, _CELLS, _CELLS)
    masses = np.array([view.truth.noised(1 - u, u).bin_masses(cells) for u in FIELD_TIMES])
    panel = _plane_panel(chart, view, "|Learned − exact|, full at 2", 1)
    panel.moving_shade(view.box, masses / masses.max((1, 2), keepdims=True), GUIDE, top=0.6)
    panel.moving_shade(view.box, (error / 2).clip(0, 1) ** 2, MODEL, top=0.75)
    panel.dots([np.nan], [np.nan], GUIDE, "Where z lies", 10, symbol="square")


def _arrows(tails: Array, moves: Array) -> tuple[Array, Array]:
    """x and y of a line with gaps that draws (frames, n, 2) moves as arrows."""
    tips, side = tails + moves, moves[..., ::-1] * [0.16, -0.16]
    neck = tips - 0.3 * moves
    strokes = np.broadcast_arrays(tails, tips, neck + side, tips, neck - side, np.nan)
    line = np.stack(strokes, 2).reshape(len(moves), -1, 2)
    return line[..., 0], line[..., 1]
