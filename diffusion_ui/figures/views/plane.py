"""Two-dimensional data: densities as shades and outlines, samples as dots, fields as arrows."""

from dataclasses import replace

import numpy as np

from diffusion_core.analysis import diagnostics
from diffusion_core.analysis.grids import centres, grid, grid_points
from diffusion_core.analysis.guided import tilted_masses
from diffusion_core.analysis.timeline import resampled
from diffusion_core.data.dataset import training_set
from diffusion_core.ddpm import marginal
from diffusion_core.metrics.distances import histogram
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.sampling.runs import particles, rehearsal
from diffusion_ui.figures.axes import data_axis
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.class_marks import class_marks
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import GUIDE, MODEL, SAMPLES, SERIES, TILTED, TRUTH, Figure, fade
from diffusion_ui.figures.views.base import STAGE_HEIGHT, Cell, Drop, View, shade_excess, write
from diffusion_ui.figures.views.time_axis import Timeline

_MAX_DOTS = 1500
_ARROWS = 17  # along each axis


class Plane(View):
    lane_rows = (250,)

    def axis(self, box: Array, number: int) -> Axis:
        return data_axis(self.e, box, number)

    def seen_law(self, mixture: Mixture) -> Mixture:
        return mixture

    def thumbnail(self) -> Array:
        box = self.truth.box(3.5)
        pixel, (x, y) = np.ptp(box, axis=0).max() / 160, box.mean(0)
        edges = [x + pixel * np.arange(-120, 121), y + pixel * np.arange(-80, 81)]
        masses = self.truth.bin_masses(edges)
        return np.sqrt(masses / masses.max()).T[::-1]

    def data_picture(self, classes: bool) -> Figure:
        chart, data, title, cell = Chart(400), self.e.dataset, self.data_title, (0, 1)
        if data.units.slope:
            self._draw_as_given(chart)
            title, cell = "Decorrelated", (1, 2)
        panel = self._panel(chart, title, cell, self.data_box)
        if classes and len(data.classes) > 1:
            for place, mark in enumerate(class_marks(data)):
                if mark.data.pool is None:
                    x, y, masses = _masses(panel, self.seen_law(mark.data.truth), 160)
                    x = x + 1e-6 * place * np.ptp(x)  # Plotly draws one image in each exact place
                    panel.shade(x, y, masses, masses.max() or 1, mark.colour, top=0.85)
                    panel.dots([np.nan], [np.nan], mark.colour, mark.name, 9)  # for the legend
                else:
                    dots = mark.data.pool[: max(20, round(mark.share * _MAX_DOTS))]
                    panel.cloud(dots, mark.colour, mark.name, 5, symbol=mark.symbol)
            self._number_modes(panel)
            return chart.figure()
        _shade(panel, self.truth, cells=160)
        self._number_modes(panel)
        if data.pool is not None:
            panel.cloud(data.pool[:_MAX_DOTS], fade(GUIDE, 0.8), "Training points")
            _outline(panel, self.truth, TRUTH, self.truth_name)
        return chart.figure()

    def forward_process(self, t: int, x: diagnostics.Point) -> Figure:
        chart = Chart(STAGE_HEIGHT)
        levels, from_x, paths = diagnostics.forward_walks(self.e, x)
        time = Timeline.of_walk(self.e, levels)
        self._animate(chart, "Data turning into noise", paths, time, noisy=True)
        panel = self._panel(chart, f"Kernel and marginal at t = {t}", (1, 2))
        _shade(panel, marginal(self.truth, self.e.noise_schedule.levels[t]))
        walked = from_x[[level.t <= t for level in levels]]
        panel.lines(walked[..., 0], walked[..., 1], fade(SERIES[0], 0.7), "Paths from x", 1)
        _outline(panel, diagnostics.kernel(self.e, t, x), SERIES[0], "Kernel q(zₜ | x)")
        panel.cloud([x], SERIES[0], "x", 11, symbol="x")
        return chart.figure(labels=time.labels, shown=0)

    def step_back(self, t: int, z: diagnostics.Point) -> Figure:
        chart, (true, model, near) = Chart(440), diagnostics.steps_back(self.e, t, z)
        frame, level, titles = self.step_back_frame(t)
        panel = self._panel(chart, titles[0], (0, 2), near)
        _shade(panel, true)
        _outline(panel, true, TRUTH, f"{self.truth_name}: q")
        _outline(panel, model, MODEL, "Model: Pr")
        panel.cloud([z], GUIDE, "zₜ", 11, symbol="x")
        panel = self._panel(chart, titles[1], (1, 2))
        _shade(panel, marginal(self.truth, level))
        panel.cloud(self.seen(particles(self.e).paths)[frame, :1000], MODEL, "Model: Pr")
        panel.cloud([z], GUIDE, "zₜ", 11, symbol="x")
        return chart.figure()

    def learned_step(self, t: int) -> Figure:
        chart, z = Chart(480), grid_points(self.box, _ARROWS)
        exact, learned = diagnostics.mean_moves(self.e, t, z)
        stretch = self._arrow_room() / np.quantile(np.hypot(*exact.T), 0.85)
        panel = self._panel(chart, f"The step fₜ[z] − z at t = {t}, × {stretch:.2g}", (0, 2))
        panel.arrows(z, stretch * exact, TRUTH, self.exact_name)
        panel.arrows(z, stretch * learned, MODEL, "Learned")
        panel = self._panel(chart, "Training pairs, zₜ to zₜ₋₁", (1, 2))
        _shade(panel, marginal(self.truth, self.e.noise_schedule.levels[t]))
        noisy, moves = diagnostics.training_moves(self.e, t)
        panel.arrows(noisy[:250], moves[:250], GUIDE, "Training pairs")
        return chart.figure()

    def score_field(self, sigma: float) -> Figure:
        chart, noisy, y = Chart(500), self.truth.noised(1, sigma), grid_points(self.box, _ARROWS)
        panel = self._panel(chart, f"Score at σ = {sigma:.3g}", (0, 2))
        _shade(panel, noisy)
        exact, learned, _ = diagnostics.scores(self.e, sigma, y)
        length = np.hypot(*exact.T)[:, None]  # lengths are squashed, equally for both
        stretch = self._arrow_room() / (length + 0.3 * np.median(length))
        panel.arrows(y, stretch * exact, TRUTH, self.exact_name)
        panel.arrows(y, stretch * learned, MODEL, "Learned")
        error = diagnostics.scores(self.e, sigma, grid_points(self.box, 64))[2].reshape(64, 64)
        panel = self._panel(chart, "Error σ·|learned − exact|, full colour at 3", (1, 2))
        across, up = map(centres, grid(self.box, 64))
        panel.shade(across, up, error**2, 9, MODEL, top=0.7)
        _outline(panel, noisy, TRUTH, "Noisy data")
        return chart.figure()

    def guidance_field(self, chart: Chart, sigma: float, cell: Cell) -> None:
        box = self.data_box
        panel = self._panel(chart, f"The pull D − y at σ = {sigma:.3g}", cell, box)
        _shade(panel, self.e.source.truth, 96, GUIDE)
        moves = self.guidance_moves(sigma, y := grid_points(box, 9))
        longest = np.max([np.hypot(*move.T) for move, *_ in moves], 0)[:, None]
        room = np.ptp(box, axis=0).min() / 9  # a point's three arrows shrink alike
        for move, colour, name in moves:
            panel.arrows(y, room * move / (longest + 0.2 * room), colour, name)

    def sampling(self, difference: bool = False, drop: Drop = ()) -> Figure:
        chart, paths, time = Chart(STAGE_HEIGHT), self.seen(particles(self.e).paths), self.timeline
        panel = self._animate(chart, "From noise to data", paths, time, rehearsal(self.e).noisy)
        if self.draws("drop"):
            self.draw_dropped(panel, drop)
        if difference:
            self._difference(chart)
        else:
            self.output(chart, self.output_title, (1, 2))
        return chart.figure(labels=time.labels)

    def output(self, chart: Chart, title: str, cell: Cell) -> None:
        self.given(chart, particles(self.e).final, title, cell)
        if self.to_class:
            self._draw_tilted(chart.panels[-1])
        self._number_modes(chart.panels[-1])
        self.mark_training_points(chart.panels[-1], "x-thin")

    def given(self, chart: Chart, samples: Array, title: str, cell: Cell = (0, 1)) -> None:
        panel = self._panel(chart, title, cell, self.data_box)
        shown = self.seen(samples[: _MAX_DOTS // max(1, cell[1] - 1)])
        panel.cloud(shown, fade(SAMPLES, 0.75), "Samples")
        _outline(panel, self.truth, TRUTH, self.truth_name)

    def changing(self, chart: Chart, clouds: Array, title: str, cell: Cell) -> None:
        panel = self._panel(chart, title, cell, self.data_box)
        _outline(panel, self.truth, TRUTH, self.truth_name)
        panel.moving_dots(clouds, fade(SAMPLES, 0.75), "Samples")

    def lane(
        self, chart: Chart, title: str, cell: Cell, row: int, frames: list[int], clock: Axis
    ) -> None:
        across, up = (self.axis(self.data_box, axis) for axis in (0, 1))
        across = replace(across, title=self.lane_score(), ticks=False)
        up = replace(up, title="", ticks=False)
        panel = chart.panel(title, across, up, cell, row, not self.estimated)
        _shade(panel, self.truth)
        # A path runs straight between its steps, however many calls each takes.
        reached, first = np.unique(frames, return_index=True)
        steps = self.seen(particles(self.e).paths)[reached, :600].reshape(len(reached), -1)
        paths = resampled(first, steps, np.arange(len(frames))).reshape(len(frames), -1, 2)
        panel.moving_dots(paths, fade(SAMPLES, 0.55), "Samples")
        _trails(panel, paths[:, : min(self.path_count, 24)])

    def _difference(self, chart: Chart) -> None:
        """Where the samples are too many or too few, in standard errors of a perfect sampler."""
        box, samples = self.data_box, self.seen(particles(self.e).final)
        edges, count = grid(box, 48), len(samples)
        true = self.truth.bin_masses(edges)
        excess = count * (histogram(samples, edges) - true) / np.sqrt(count * true + 1)
        title = f"Samples − {'estimate' if self.estimated else 'truth'}, full at 6 std. errors"
        panel, (x, y) = self._panel(chart, title, (1, 2), box), map(centres, edges)
        shade_excess(panel, x, y, excess / 6, 1.5)
        _outline(panel, self.truth, fade(GUIDE, 0.6), self.truth_name)
        self._number_modes(panel)

    def _draw_tilted(self, panel: Panel) -> None:
        _shade(panel, self.e.source.truth, 96, GUIDE)
        panel.dots([np.nan], [np.nan], fade(GUIDE, 0.5), "All the data", 10, symbol="square")
        edges = grid(self.data_box, 120)
        x, y = map(centres, edges)
        number = panel.contours(x, y, tilted_masses(self.e, edges), TILTED, "Tilted")
        panel.traces[number]["line"] |= {"dash": "dot", "width": 1.8}  # it often lies on the class

    def _number_modes(self, panel: Panel) -> None:
        means, stds = self.numbered_modes().transpose(1, 0, 2)
        x, y = (means + 1.9 * stds).T
        write(panel, x, y, range(1, len(x) + 1), "top right")

    def _panel(self, chart: Chart, title: str, cell: Cell, box: Array | None = None) -> Panel:
        """Among four or more, only the first labels its vertical axis."""
        across, up = (self.axis(self.box if box is None else box, axis) for axis in (0, 1))
        if cell[0] and cell[1] > 3:
            up = replace(up, title="", ticks=False)
        return chart.panel(title, across, up, cell, square=not self.estimated)

    def _arrow_room(self) -> float:
        return float(0.9 * np.ptp(self.box, axis=0).min() / _ARROWS)

    def _animate(
        self, chart: Chart, title: str, paths: Array, time: Timeline, noisy: bool
    ) -> Panel:
        """Particles and a few paths over the moving true density. Noisy paths keep a short tail."""
        panel, edges = self._panel(chart, title, (0, 2)), grid(self.box, 64)
        laws = [marginal(self.truth, time.levels[frame]) for frame in time.shown]
        masses = np.array([law.bin_masses(edges) for law in laws])
        peaks = np.maximum(masses.max((1, 2), keepdims=True), 1e-30)
        panel.moving_shade(self.box, masses / peaks, TRUTH, top=0.4)
        panel.moving_dots(paths[time.shown, :_MAX_DOTS], fade(SAMPLES, 0.55), "Samples")
        _trails(panel, paths[time.shown, : 10 if noisy else 40], length=4 if noisy else None)
        return panel

    def _draw_as_given(self, chart: Chart) -> None:
        """Decorrelated points in their own two columns."""
        data, axes = self.e.dataset, []
        z = training_set(data, _MAX_DOTS, self.e.seed)
        v = data.units.on_scales(z[((data.box[0] <= z) & (z <= data.box[1])).all(1)])
        for column, name, log in zip(v.T, self.e.columns, data.units.logs, strict=True):
            middle, half = (column.min() + column.max()) / 2, 0.55 * np.ptp(column) or 1
            axes.append(Axis(name + " (log-like)" * bool(log), (-1, 1), middle, half, log_like=log))
        x, y = ((column - axis.shift) / axis.scale for column, axis in zip(v.T, axes, strict=True))
        panel = chart.panel("Your points", axes[0], axes[1], (0, 2))
        panel.dots(x, y, fade(GUIDE, 0.8), "Training points")


def _trails(panel: Panel, paths: Array, length: int | None = None) -> None:
    panel.moving_trails(paths, SAMPLES, "Paths", 1.3, length)
    panel.moving_dots(paths, SAMPLES, size=6)


def _masses(panel: Panel, mixture: Mixture, cells: int) -> tuple[Array, Array, Array]:
    """The centres of cells across and up the panel, and the mass in each."""
    edges = grid(np.array([panel.x.span, panel.y.span]).T, cells)
    return centres(edges[0]), centres(edges[1]), mixture.bin_masses(edges)


def _shade(panel: Panel, mixture: Mixture, cells: int = 128, colour: str = TRUTH) -> None:
    x, y, masses = _masses(panel, mixture, cells)
    panel.shade(x, y, masses, masses.max() or 1, colour, top=0.6)


def _outline(panel: Panel, mixture: Mixture, colour: str, name: str) -> None:
    panel.contours(*_masses(panel, mixture, 90), colour, name)
