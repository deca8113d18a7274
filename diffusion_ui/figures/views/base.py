"""What every view shares, and the figures that it may draw."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.sampling.runs import frame_levels, model_calls
from diffusion_core.schedules import Level
from diffusion_ui.figures.axes import view_box
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import GUIDE, Figure

Cell = tuple[int, int]  # (column, columns)
PATHS = 7


def step_label(number: int, level: Level) -> str:
    return f"step {number}, σ = {level.sigma:.3g}"


def _left_out(*_: Any) -> NoReturn:
    raise SettingError("data.kind", "has no such figure. Choose other data to see it")


class View:
    """One way to draw an experiment. It defines those figures that have a meaning in it."""

    output_height = 420
    race_size: tuple[int, tuple[int, ...]] = 390, (1,)  # the height, and each row's share of it

    data_picture: Callable[..., Figure] = _left_out
    forward_process: Callable[..., Figure] = _left_out
    step_back: Callable[..., Figure] = _left_out
    learned_step: Callable[..., Figure] = _left_out
    score_field: Callable[..., Figure] = _left_out
    sampling: Callable[..., Figure] = _left_out
    output: Callable[..., object] = _left_out  # the samples over the truth, in a cell of a chart
    given: Callable[..., object] = _left_out  # the same, for samples from anywhere
    lane: Callable[..., None] = _left_out  # one run's column in a race
    thumbnail: Callable[..., Array] = _left_out  # (160, 240) opacities

    def __init__(self, e: Experiment) -> None:
        self.e, self.truth, self.box = e, e.dataset.truth, view_box(e)
        self.estimated = estimated = e.dataset.estimated
        self.truth_name = "Estimated density" if estimated else "Truth"
        self.exact_name = "Exact, for the estimate" if estimated else "Exact"
        self.data_title = "Your points" if estimated else "Density"
        self.output_title = f"Samples over the {'estimate' if estimated else 'truth'}"

    def draws(self, figure: str) -> bool:
        return getattr(type(self), figure) is not _left_out

    def lane_title(self) -> str:
        return f"{self.e.sampler_kind.label}, {model_calls(self.e):,} calls"

    def timeline(self) -> tuple[Axis, Array, list[Level], list[str]]:
        """The time axis, and each recorded frame's place on it, level and label."""
        numbers, levels = frame_levels(self.e)
        if self.e.sampler_kind.ancestral and self.e.sampler.placement == "even":
            times = np.array([level.t for level in levels])
            return Axis("t", (times[0], 0)), times, levels, [f"t = {t:.0f}" for t in times]
        labels = list(map(step_label, numbers, levels))
        return Axis("step", (0, numbers[-1])), np.array(numbers), levels, labels

    def step_back_frame(self, t: int) -> tuple[int, Level, tuple[str, str]]:
        """The recorded frame nearest to t, its level, and the titles of the step's two panels."""
        levels = frame_levels(self.e)[1]
        frame = int(np.argmin([abs(level.t - t) for level in levels[:-1]]))
        titles = f"One step back from t = {t}", f"Marginals at t = {levels[frame].t:.0f}"
        return frame, levels[frame], titles

    def mark_training_points(self, panel: Panel, symbol: str) -> None:
        """Show a training set that is small enough to be copied. Without a second axis, at 0."""
        if self.e.model_kind.uses_points and len(points := self.e.training.points) <= 200:
            x, y, *_ = *points.T, np.zeros(len(points))
            line = {"color": GUIDE, "width": 1.5}
            panel.dots(x, y, GUIDE, "Training points", 9, symbol=symbol, line=line)
