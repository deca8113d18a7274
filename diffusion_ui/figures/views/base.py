"""What every view shares, and the figures that it may draw."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from diffusion_core.analysis.diagnostics import mode_order
from diffusion_core.analysis.follow import follow
from diffusion_core.analysis.guided import pulls
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.metrics import Metrics
from diffusion_core.metrics.distances import leading_distance
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lazy import cached_property
from diffusion_core.sampling.runs import frame_levels, model_calls, rehearsal
from diffusion_core.schedules import Level
from diffusion_ui.figures.axes import view_box
from diffusion_ui.figures.panel import Panel
from diffusion_ui.figures.style import DROPPED, GUESS, GUIDE, MODEL, TRUTH, Figure, fade
from diffusion_ui.figures.views.time_axis import Timeline

Cell = tuple[int, int]  # (column, columns)
Drop = tuple[float, ...]  # a particle's place on the time axis, then its coordinates; or nothing
STAGE_HEIGHT = 386  # without the player; the numbers below it then fit a screen of 720
# Figures and options that need every axis of the data on show.
_ON_EVERY_AXIS = ("drop", "flow_paths", "round_trip", "samples_file")
_SHORT_NAMES = {"tv": "TV", "w1": "W1", "frechet": "Fréchet"}


def _left_out(*_: Any) -> NoReturn:
    raise SettingError("data.kind", "has no such figure. Choose other data to see it")


class View:
    """One way to draw an experiment. It defines those figures that have a meaning in it."""

    output_height = 420
    lane_rows: tuple[int, ...]  # the height of each row of a run's panels in a race

    data_picture: Callable[..., Figure] = _left_out
    forward_process: Callable[..., Figure] = _left_out
    step_back: Callable[..., Figure] = _left_out
    learned_step: Callable[..., Figure] = _left_out
    score_field: Callable[..., Figure] = _left_out
    guidance_field: Callable[..., object] = _left_out  # what guidance combines, in a cell
    sampling: Callable[..., Figure] = _left_out
    output: Callable[..., object] = _left_out  # the samples over the truth, in a cell of a chart
    given: Callable[..., object] = _left_out  # the same, for samples from anywhere
    changing: Callable[..., object] = _left_out  # the same, for samples that change in each frame
    lane: Callable[..., object] = _left_out  # one run's panels in a race
    thumbnail: Callable[..., Array] = _left_out  # (160, 240) opacities

    def __init__(self, e: Experiment) -> None:
        self.e, self.truth, self.box = e, e.dataset.truth, view_box(e)
        self.data_box = e.dataset.box
        self.estimated = estimated = e.dataset.estimated
        self.truth_name = "Estimated density" if estimated else "Truth"
        self.to_class = e.guidance.kind == "class"
        if e.guidance.kind != "none":
            target = "class" if self.to_class else "posterior"
            self.truth_name = f"{'Estimated' if estimated else 'True'} {target}"
        self.exact_name = "Exact, for the estimate" if estimated else "Exact"
        self.data_title = "Your points" if estimated else "Density"
        self.output_title = f"Samples over the {'estimate' if estimated else 'truth'}"

    def draws(self, figure: str) -> bool:
        """Whether a figure above, or one of `_ON_EVERY_AXIS`, has a meaning in this view. A page
        leaves out whatever has none, with its controls and captions."""
        if figure in _ON_EVERY_AXIS:
            return self.e.dataset.space.binned
        return getattr(type(self), figure) is not _left_out

    def seen(self, x: Array) -> Array:
        """Points, (…, d), in the coordinates that are drawn."""
        return x

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of_run(self.e)

    @property
    def path_count(self) -> int:
        """Noisy paths soon become a scribble, and smooth ones show the flow."""
        return 6 // min(self.e.dataset.dim, 2) if rehearsal(self.e).noisy else 40

    def guidance_moves(self, sigma: float, y: Array) -> list[tuple[Array, str, str]]:
        """D − y of the guide, the conditional model and the guided one, with colour and name."""
        guide = "Weaker network" if self.e.guidance.guide == "weaker" else "Without the class"
        names = guide, "With the class", "Guided"
        return list(zip(pulls(self.e, sigma, y), (GUIDE, TRUTH, MODEL), names, strict=True))

    def lane_score(self) -> str:
        name, calls = leading_distance(self.e.dataset), model_calls(self.e)
        error = f"{_SHORT_NAMES.get(name, name)} {Metrics(self.e)[name]:.3f}"
        return f"{calls:,} call{'s' * (calls > 1)}, {error}"

    def numbered_modes(self) -> Array:
        """(modes, 2, d): the mean and std of each mode that gets a number, in their order."""
        order = mode_order(self.e.dataset) or []
        components = np.argsort(self.truth.modes)[order if len(order) > 1 else []]
        return np.stack([self.truth.means[components], self.truth.widths[components]], 1)

    def draw_dropped(self, panel: Panel, drop: Drop) -> None:
        """Let a click drop a particle, and show the one that was. In 1D, time runs across."""
        if self.e.sampler_kind.loop:  # it cannot be joined half way
            return
        panel.listen("click")
        if not drop:
            return
        time = self.timeline
        frame = time.nearest(drop[0])
        tracks = [track[time.shown] for track in follow(self.e, frame, drop[1:])]
        if self.e.dataset.dim == 1:
            across = np.maximum(time.at[time.shown], time.at[frame])
            tracks = [np.column_stack([across, track]) for track in tracks]
        path, guess = (track[:, None] for track in tracks)
        tether = np.concatenate([path, guess], 1)
        panel.moving_line(tether[..., 0], tether[..., 1], GUIDE, width=1.3, dash=True)
        panel.moving_trails(guess, GUESS, "Its guess x̂", 1.8)
        panel.moving_trails(path, DROPPED, "Your particle", 2.6)
        panel.moving_dots(path[[0] * len(path)], fade(DROPPED, 0.6), size=8)
        panel.moving_dots(guess, GUESS, size=8)
        panel.moving_dots(path, DROPPED, size=11)

    def step_back_frame(self, t: int) -> tuple[int, Level, tuple[str, str]]:
        """The recorded frame nearest to t, its level, and the titles of the step's two panels."""
        levels = frame_levels(self.e)[1]
        frame = int(np.argmin([abs(level.t - t) for level in levels[:-1]]))
        titles = f"One step back from t = {t}", f"Marginals at t = {levels[frame].t:.0f}"
        return frame, levels[frame], titles

    def mark_training_points(self, panel: Panel, symbol: str) -> None:
        """Show a training set that is small enough to be copied. Without a second axis, at 0."""
        if self.e.model_kind.uses_points and len(points := self.e.training.points) <= 200:
            x, y, *_ = *self.seen(points).T, np.zeros(len(points))
            line = {"color": GUIDE, "width": 1.5}
            panel.dots(x, y, GUIDE, "Training points", 9, symbol=symbol, line=line)


def write(panel: Panel, x: Any, y: Any, texts: Any, where: str = "top center") -> None:
    """Words or numbers at points."""
    look = {"mode": "text", "textposition": where, "hoverinfo": "skip", "cliponaxis": False}
    if len(texts):
        panel.add(panel.xy(x, y) | look | {"text": [str(text) for text in texts]})


def shade_excess(panel: Panel, x: Array, y: Array, excess: Array, power: float) -> None:
    """Values from −1, too little, to 1, too much. The opacity is their size to this power."""
    for sign, colour, name in (1, MODEL, "Too much"), (-1, TRUTH, "Too little"):
        nudged = x + sign * 1e-5 * np.ptp(x)  # of two images in one place, Plotly draws only one
        panel.shade(nudged, y, (sign * excess).clip(0, 1) ** (2 * power), 1, colour)
        panel.dots([np.nan], [np.nan], colour, name, 10, symbol="square")
