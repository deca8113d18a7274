"""Trips from the data to noise and back, and what they measure."""

import numpy as np

from diffusion_core.analysis.grids import centres, grid
from diffusion_core.analysis.round_trip import (
    DEPTHS,
    SOLVERS,
    STEP_COUNTS,
    Trip,
    edit_trip,
    kept_by_depth,
    ode_trip,
)
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.likelihood import likelihoods, why_no_likelihood
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_ui.figures.axes import data_axis, view_box
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import GUIDE, MODEL, SERIES, TRUTH, Figure, fade, series
from diffusion_ui.figures.views import view_of
from diffusion_ui.figures.views.base import Cell
from diffusion_ui.figures.views.line import Line

_CLOCK = np.linspace(0, 1, 41)
_COLOURS = [SERIES[n] for n in (0, 1, 2, 4, 6)]
_LINES = 60  # in 1D


@cached
def trips(e: Experiment, u: float | None, steps: int, solver: str) -> Figure:
    """The round trip, beside SDEdit as far as u if there is one. They turn at the same moment."""
    shown = {"By the ODE, both ways": ode_trip(e, steps, solver)}
    if u is not None:
        shown[f"SDEdit: fresh noise to u = {u:g}"] = edit_trip(e, u, steps, solver)
    chart = Chart(400)
    draw = _draw_in_time if isinstance(view_of(e), Line) else _draw_in_plane
    for column, (title, trip) in enumerate(shown.items()):
        draw(chart, e, trip, title, (column, len(shown)))
    labels = [
        f"{'there' if time <= 0.5 else 'back'}, u = {' and '.join(f'{at:.2f}' for at in times)}"
        for time, *times in zip(_CLOCK, *(_timed(t.times) for t in shown.values()), strict=True)
    ]
    return chart.figure(labels=labels)


@cached
def trip_measures(e: Experiment, u: float | None, steps: int, solver: str) -> Figure:
    chart, has_density = Chart(360), not why_no_likelihood(e)
    columns = 1 + (u is not None) + has_density
    axes = Axis("steps each way", log=True), Axis("mean distance", log=True)
    panel = chart.panel("Round trip's error", *axes, (0, columns))
    chart.layout["xaxis"]["tickvals"] = list(STEP_COUNTS)
    for number, name in enumerate(SOLVERS):
        errors = [ode_trip(e, count, name).error for count in STEP_COUNTS]
        panel.add(panel.xy(STEP_COUNTS, errors) | series(number), name.title())
    _mark(panel, steps, ode_trip(e, steps, solver).error)
    if u is not None:
        panel = chart.panel(
            "Kept by SDEdit, solved finely", Axis("u", (0, 1.03)), Axis("kept"), (1, columns)
        )
        exact = e.replace({"model.kind": "exact"})
        panel.line(DEPTHS, kept_by_depth(exact), TRUTH, view_of(e).exact_name, 4.5)
        if e.model_kind.uses_points:
            panel.line(DEPTHS, kept_by_depth(e), MODEL, "Learned")
        _mark(panel, u, edit_trip(e, u, steps, solver).kept)
    if has_density:
        _draw_likelihoods(chart, e, (columns - 1, columns))
    return chart.figure()


def _draw_likelihoods(chart: Chart, e: Experiment, cell: Cell) -> None:
    found = likelihoods(e)
    shift = e.dataset.units.log_jacobian(found.points)
    likely = found.weights > found.weights.max() / 1000  # nodes in 1D reach far into the tails
    true, model = (found.true - shift)[likely], (found.model - shift)[likely]
    across = Axis("estimated" if e.dataset.estimated else "true")
    panel = chart.panel("Log-likelihood", across, Axis("of the ODE"), cell)
    panel.dots(true, model, fade(MODEL, 0.6), "Data points", 4)
    ends = [true.min(), true.max()]
    panel.line(ends, ends, TRUTH, "Equal", 1.3, dash="dash")


def _mark(panel: Panel, x: float, y: float) -> None:
    panel.dots([x], [y], GUIDE, "Your settings", 15, symbol="circle-open", line={"width": 2.5})


def _timed(values: Array) -> Array:
    """A value for each step becomes one for each frame."""
    at = _CLOCK * (len(values) - 1)
    before = np.minimum(at.astype(int), len(values) - 2)
    return (values[before].T * (1 + before - at) + values[before + 1].T * (at - before)).T


def _draw_in_time(chart: Chart, e: Experiment, trip: Trip, title: str, cell: Cell) -> None:
    panel = chart.panel(title, Axis("u", (-0.02, 1.02)), data_axis(e, view_box(e)), cell)
    ticks = np.linspace(0, len(_CLOCK) - 1, 5).astype(int)
    texts = [f"{u:.2g}" for u in _timed(trip.times)[ticks]]
    chart.layout[f"xaxis{panel.suffix}"] |= {"tickvals": _CLOCK[ticks].tolist(), "ticktext": texts}
    panel.rule(0.5)
    z = _timed(trip.paths[:, :_LINES, 0])
    paths = np.stack(np.broadcast_arrays(_CLOCK[:, None], z), axis=-1)
    for colour, group in _groups(z[0]):
        panel.dots(np.zeros(len(group)), z[0, group], colour, size=5)
        panel.moving_trails(paths[:, group], fade(colour, 0.7))
        panel.moving_dots(paths[:, group], colour, size=5)


def _draw_in_plane(chart: Chart, e: Experiment, trip: Trip, title: str, cell: Cell) -> None:
    box, paths = view_box(e), _timed(trip.paths)
    axes = data_axis(e, box, 0), data_axis(e, box, 1)
    panel, edges = chart.panel(title, *axes, cell, square=not e.dataset.estimated), grid(box, 96)
    masses = e.dataset.truth.bin_masses(edges)
    panel.shade(centres(edges[0]), centres(edges[1]), masses, masses.max() or 1, TRUTH, top=0.35)
    across, up = (trip.start - e.dataset.truth.mean).T
    for colour, group in _groups(np.arctan2(up, across)):
        panel.moving_trails(paths[:, group[:: len(group) // 2 + 1]], fade(colour, 0.8))
        panel.moving_dots(paths[:, group], colour, size=4.5)


def _groups(places: Array) -> list[tuple[str, Array]]:
    """Equal groups of neighbouring starts, each with a colour."""
    return list(zip(_COLOURS, np.array_split(np.argsort(places), len(_COLOURS)), strict=True))
