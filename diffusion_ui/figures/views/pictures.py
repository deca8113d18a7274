"""Pictures: every sample is shown whole, in a grid."""

import numpy as np

from diffusion_core.analysis.grids import thin
from diffusion_core.data.dataset import Dataset
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.numerics.threads import single_threaded
from diffusion_core.samplers.steps import Denoiser
from diffusion_core.sampling.runs import frame_levels, particles
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import INK, MODEL, Figure
from diffusion_ui.figures.views.base import Cell, Drop, View

_FRAMES = 24  # noise does not compress, so these decide a figure's size
_MARGIN = {"l": 4, "r": 4, "t": 48, "b": 8}  # where there are no axes and no legend


class Pictures(View):
    output_height, lane_rows = 400, (300,)

    def __init__(self, e: Experiment) -> None:
        super().__init__(e)
        assert e.dataset.shape
        self.shape, self.output_title = e.dataset.shape, "Samples"
        self.side = int(np.clip(128 // max(self.shape), 4, 8))  # of a grid: fewer, if they are big

    def thumbnail(self) -> Array:
        pictures = self._shaped(_examples(self.e.dataset, 6, self.estimated)).reshape(
            2, 3, *self.shape
        )
        ink = (np.block([list(row) for row in pictures]).clip(-1, 1) + 1) / 2
        up, across = (
            np.arange(n) * size // n for n, size in zip((160, 240), ink.shape, strict=True)
        )
        return ink[np.ix_(up, across)]

    def data_picture(self, classes: bool) -> Figure:
        """Each class has a column. The user's pictures stand beside draws from their estimate."""
        chart, data = Chart(400), self.e.dataset
        chart.layout["margin"] |= _MARGIN
        named = data.classes if classes and 1 < len(data.classes) <= 12 else ()
        rows, columns = self.side, len(named) or self.side
        titles = ["Your pictures", "Draws from their estimate"] if self.estimated else ["The data"]
        for number, title in enumerate(titles):
            pooled = self.estimated and not number
            parts = [data.of_class(label) for label in named] or [data]
            count = rows * columns // len(parts)
            drawn = [_examples(part, count, pooled, seed) for seed, part in enumerate(parts)]
            title += ", a class in each column" * (bool(named) and not number)
            pictures = np.stack(drawn, 1).reshape(-1, data.dim)
            self._grid(chart, title, pictures, columns, (number, len(titles)))
        return chart.figure()

    def sampling(self, difference: bool = False, drop: Drop = ()) -> Figure:
        chart, time, rows = Chart(340), self.timeline, self.side
        chart.layout["margin"] |= _MARGIN
        picks = thin(len(time.shown), _FRAMES)
        frames = [time.shown[pick] for pick in picks]
        columns = 3 * rows // 4
        count = rows * columns
        moving = [
            ("From noise: the samples", self._states(frames, count), INK),
            ("The model's guess x̂ for each", self._guesses(frames, count), MODEL),
        ]
        for column, (title, pictures, ink) in enumerate(moving):
            panel = chart.picture_panel(title, count, self.shape, columns, (column, 3))
            panel.moving_pictures(self._shaped(pictures), columns, ink)
        real = _examples(self.e.dataset, count, self.estimated)
        own = self.estimated and self.e.dataset.pool is not None
        self._grid(chart, "Your pictures" if own else self.truth_name, real, columns, (2, 3))
        labels = time.labels
        return chart.figure(labels=[labels[pick] for pick in picks])

    def output(self, chart: Chart, title: str, cell: Cell) -> None:
        self.given(chart, particles(self.e).final, title, cell)

    def given(self, chart: Chart, samples: Array, title: str, cell: Cell = (0, 1)) -> None:
        side = self._side_in(cell)
        self._grid(chart, title, samples[: side**2], side, cell)

    def changing(self, chart: Chart, clouds: Array, title: str, cell: Cell) -> None:
        side = min(self.side, 6)
        panel = chart.picture_panel(title, side**2, self.shape, side, cell)
        panel.moving_pictures(self._shaped(clouds[:, : side**2]), side)

    def lane(
        self, chart: Chart, title: str, cell: Cell, row: int, frames: list[int], clock: Axis
    ) -> None:
        side = self._side_in(cell) // 2 + 1
        count = side * (side + 2)
        panel = chart.picture_panel(title, count, self.shape, side, cell, row)
        panel.moving_pictures(self._shaped(self._states(frames, count)), side)
        chart.layout[f"xaxis{panel.suffix}"]["title"]["text"] = self.lane_score()
        chart.layout["margin"] |= _MARGIN | {"b": 36}

    def _side_in(self, cell: Cell) -> int:
        return self.side if cell[1] <= 3 else min(self.side, 6)

    def _shaped(self, rows: Array) -> Array:
        return rows.reshape(*rows.shape[:-1], *self.shape)

    def _grid(self, chart: Chart, title: str, rows: Array, columns: int, cell: Cell) -> Panel:
        panel = chart.picture_panel(title, len(rows), self.shape, columns, cell)
        panel.pictures(self._shaped(rows), columns)
        return panel

    def _states(self, frames: list[int], count: int) -> Array:
        """(frames, count, d). Noise that outgrows the greys, as in score matching, is shrunk."""
        levels = frame_levels(self.e)[1]
        sizes = [max(1, np.hypot(levels[n].signal, levels[n].noise)) for n in frames]
        return particles(self.e).paths[frames, :count] / np.array(sizes)[:, None, None]

    def _guesses(self, frames: list[int], count: int) -> Array:
        """x̂ for each of `_states`. With no noise left, that is the sample itself."""
        paths, levels = particles(self.e).paths[:, :count], frame_levels(self.e)[1]
        denoise = Denoiser(self.e.denoiser())
        with single_threaded():
            return np.array(
                [denoise(paths[n], levels[n]) if levels[n].noise else paths[n] for n in frames]
            )


def _examples(data: Dataset, count: int, pooled: bool, seed: int = 0) -> Array:
    """Draws from the truth, or the user's own pictures, which repeat if they are too few."""
    if pooled and data.pool is not None:
        return np.resize(data.pool[:count], (count, data.dim))
    return data.truth.sample(count, generator(Stream.REFERENCE, seed))
