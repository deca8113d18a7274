"""Figures that show the data's own space. Each is drawn by the view that suits the data."""

import math
from collections.abc import Sequence

import numpy as np

from diffusion_core.analysis.diagnostics import Point
from diffusion_core.analysis.grids import thin
from diffusion_core.analysis.learning import PREVIEW_STEPS, previews
from diffusion_core.analysis.race import frames_reached
from diffusion_core.experiment import Experiment
from diffusion_core.models import trained_network
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.sampling.runs import model_calls
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.curves import draw_loss
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import TRUTH, Figure
from diffusion_ui.figures.trade_off import draw_trade_off
from diffusion_ui.figures.views.base import Drop, View
from diffusion_ui.figures.views.line import Line
from diffusion_ui.figures.views.pictures import Pictures
from diffusion_ui.figures.views.plane import Plane
from diffusion_ui.figures.views.projection import Projection

_MOST_LANES = 4  # side by side
_TRAINING_HEIGHT = 380
_PREVIEW = f"Its samples, in {PREVIEW_STEPS} quick steps"


def view_of(e: Experiment) -> View:
    if e.dataset.shape:
        return Pictures(e)
    return {1: Line, 2: Plane}.get(e.dataset.dim, Projection)(e)


def _unguided(e: Experiment) -> View:
    """For figures about the data and what a model learns from it, where guidance has no part."""
    return view_of(e if e.guidance.kind == "none" else e.replace({"guidance.kind": "none"}))


@cached
def data_picture(e: Experiment, classes: bool = True) -> Figure:
    return _unguided(e).data_picture(classes)


@cached
def forward_process(e: Experiment, t: int, x: Point) -> Figure:
    return _unguided(e).forward_process(t, x)


@cached
def step_back(e: Experiment, t: int, z: Point) -> Figure:
    return view_of(e).step_back(t, z)


@cached
def learned_step(e: Experiment, t: int) -> Figure:
    return _unguided(e).learned_step(t)


@cached
def score_field(e: Experiment, sigma: float) -> Figure:
    return view_of(e).score_field(sigma)


@cached
def sampling(e: Experiment, difference: bool = False, drop: Drop = ()) -> Figure:
    return view_of(e).sampling(difference, drop)


@cached
def inside_guidance(e: Experiment, sigma: float) -> Figure:
    """What guidance combines at one noise level, and what it trades as the scale grows."""
    chart = Chart(420)
    view_of(e).guidance_field(chart, sigma, (0, 2))
    draw_trade_off(chart, e, (1, 2))
    return chart.figure()


@cached
def outputs(*runs: Experiment, titles: tuple[str, ...]) -> Figure:
    """Several runs' samples side by side."""
    chart = Chart(view_of(runs[0]).output_height)
    for column, (e, title) in enumerate(zip(runs, titles, strict=True)):
        view_of(e).output(chart, title, (column, len(runs)))
    if all(isinstance(view_of(e), Line) for e in runs):  # they share the first one's ticks
        axes = [chart.layout[f"yaxis{panel.suffix}"] for panel in chart.panels]
        top = max(axis["range"][1] for axis in axes)
        for axis in axes:
            axis["range"] = [0, top]
    return chart.figure()


def given_samples(e: Experiment, samples: Array) -> Figure:
    """Samples from anywhere, (n, d) in the data's own units, over the truth."""
    view = view_of(e)
    chart = Chart(view.output_height)
    # A view may draw the first few only, and a file may be sorted.
    shuffled = generator(Stream.REFERENCE).permutation(samples)
    view.given(chart, e.dataset.working(shuffled), view.output_title)
    return chart.figure()


@cached
def side_by_side(*runs: Experiment, by_calls: bool = False, titles: tuple[str, ...] = ()) -> Figure:
    """Several runs that play together, on a clock of model calls or of steps."""
    view, unit = view_of(runs[0]), "model calls" if by_calls else "steps"
    rows = math.ceil(len(runs) / _MOST_LANES)
    columns, heights = math.ceil(len(runs) / rows), view.lane_rows * rows
    chart = Chart(sum(heights) + 76 * len(heights) + 20, heights)
    finishes = [model_calls(e) if by_calls else len(e.levels) - 1 for e in runs]
    clock, axis = thin(max(finishes) + 1, 26), Axis(unit, (max(finishes), 0))
    for number, (e, finish) in enumerate(zip(runs, finishes, strict=True)):
        row, column = divmod(number, columns)
        title = titles[number] if titles else e.sampler_kind.label
        view_of(e).lane(
            chart, title, (column, columns), row, frames_reached(e, clock, finish), axis
        )
    return chart.figure(labels=[f"{time:,} of {clock[-1]:,} {unit}" for time in clock])


def training_so_far(e: Experiment, losses: Sequence[float], share: float, samples: Array) -> Figure:
    """A network's loss after this share of its training, and what it samples then."""
    chart = Chart(_TRAINING_HEIGHT)
    draw_loss(chart, e, losses, share)
    _unguided(e).given(chart, samples, _PREVIEW, (1, 2))
    return chart.figure()


@cached
def training_replay(e: Experiment) -> Figure:
    chart, (iterations, clouds) = Chart(_TRAINING_HEIGHT), previews(e.training)
    draw_loss(chart, e, trained_network(e.training).losses, 1).cursor(np.array(iterations))
    _unguided(e).changing(chart, clouds, _PREVIEW, (1, 2))
    return chart.figure(labels=[f"iteration {iteration:,}" for iteration in iterations])


@cached
def thumbnail(preset: str) -> Array:
    """An RGBA image, 160 by 240."""
    ink = view_of(Experiment.from_dict({"data": {"kind": preset}})).thumbnail()
    colour = np.broadcast_to(list(bytes.fromhex(TRUTH[1:])), (*ink.shape, 3))
    return np.dstack([colour, 235 * ink]).astype(np.uint8)
