"""Figures that show the data's own space. Each is drawn by the view that suits the data."""

import numpy as np

from diffusion_core.analysis.diagnostics import Point
from diffusion_core.analysis.grids import thin
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.style import TRUTH, Figure
from diffusion_ui.figures.views.base import View, step_label
from diffusion_ui.figures.views.line import Line
from diffusion_ui.figures.views.plane import Plane


def view_of(e: Experiment) -> View:
    return {1: Line, 2: Plane}[e.dataset.dim](e)


@cached
def data_picture(e: Experiment) -> Figure:
    return view_of(e).data_picture()


@cached
def forward_process(e: Experiment, t: int, x: Point) -> Figure:
    return view_of(e).forward_process(t, x)


@cached
def step_back(e: Experiment, t: int, z: Point) -> Figure:
    return view_of(e).step_back(t, z)


@cached
def learned_step(e: Experiment, t: int) -> Figure:
    return view_of(e).learned_step(t)


@cached
def score_field(e: Experiment, sigma: float) -> Figure:
    return view_of(e).score_field(sigma)


@cached
def sampling(e: Experiment) -> Figure:
    return view_of(e).sampling()


@cached
def outputs(*runs: Experiment, titles: tuple[str, ...]) -> Figure:
    """Several runs' samples side by side."""
    chart = Chart(view_of(runs[0]).output_height)
    for column, (e, title) in enumerate(zip(runs, titles, strict=True)):
        view_of(e).output(chart, title, (column, len(runs)))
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
def side_by_side(*runs: Experiment) -> Figure:
    """Several runs, playing in step through the first one's levels."""
    chart = Chart(*view_of(runs[0]).race_size)
    steps = {number: runs[0].levels[number] for number in thin(len(runs[0].levels), 26)}
    for column, e in enumerate(runs):
        view_of(e).lane(chart, (column, len(runs)), steps)
    return chart.figure([step_label(*step) for step in steps.items()])


@cached
def thumbnail(preset: str) -> Array:
    """An RGBA image, 160 by 240."""
    ink = view_of(Experiment.from_dict({"data": {"kind": preset}})).thumbnail()
    colour = np.broadcast_to(list(bytes.fromhex(TRUTH[1:])), (*ink.shape, 3))
    return np.dstack([colour, 235 * ink]).astype(np.uint8)
