"""One-dimensional data: densities as curves, and as heatmaps over time."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from diffusion_core.analysis import diagnostics
from diffusion_core.analysis.grids import centres, curve, grid, grid_points
from diffusion_core.analysis.guided import tilted_masses
from diffusion_core.analysis.timeline import resampled
from diffusion_core.ddpm import marginal
from diffusion_core.numerics.arrays import Array
from diffusion_core.sampling.runs import frame_levels, particles, why_no_density
from diffusion_core.schedules import Level
from diffusion_ui.figures.axes import data_axis, on_scale
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.class_marks import class_marks
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import GUIDE, MODEL, SAMPLES, SERIES, TILTED, TRUTH, Figure, fade
from diffusion_ui.figures.views.base import STAGE_HEIGHT, Cell, Drop, View, shade_excess, write
from diffusion_ui.figures.views.time_axis import Timeline

_ACROSS = centres(np.linspace(0, 1, 201))  # a heatmap's columns, on the time axis
_FULL_DIFFERENCE = 0.25  # of the true peak at that time


class Line(View):
    output_height, lane_rows = 320, (140, 110)

    def thumbnail(self) -> Array:
        density = curve(self.truth, grid(self.truth.box(3.5), 240)[0])
        return (150 * density / density.max() - np.arange(160)[::-1, None]).clip(0, 1)

    def data_picture(self, classes: bool) -> Figure:
        chart, data = Chart(400), self.e.dataset
        edges = grid(data.box, 120 if self.estimated else 600)[0]
        density = curve(self.truth, edges)
        across, up = data_axis(self.e, data.box), self._density_axis(density.max())
        panel = chart.panel(self.data_title, across, up)
        if classes and len(data.classes) > 1:
            if data.pool is None:
                self._number_modes(panel)
            for mark in class_marks(data):
                points = mark.data.pool
                own = edges if points is None else data.edges[0]
                part = curve(mark.data.truth if points is None else points[:100_000], own)
                panel.area(
                    centres(own), mark.share * part, mark.colour, mark.name, own is not edges
                )
            panel.line(centres(edges), density, TRUTH, self.truth_name, 1.5)
        elif data.pool is None:
            self._number_modes(panel)
            panel.area(centres(edges), density, TRUTH)
        else:
            heights = curve(data.pool[:100_000], data.edges[0])
            panel.area(centres(data.edges[0]), heights, GUIDE, "Training points", stepped=True)
            panel.line(centres(edges), density, TRUTH, self.truth_name)
        return chart.figure()

    def forward_process(self, t: int, x: diagnostics.Point) -> Figure:
        e, chart = self.e, Chart(520, rows=(1.2, 1))
        levels, from_x, paths = diagnostics.forward_walks(e, x)
        time, edges = Timeline.of_walk(e, levels), grid(self.box, 150)[0]
        kernels = [diagnostics.kernel(e, int(max(level.t, 1)), x) for level in levels]
        maps = [
            ("Marginals q(zₜ)", self._marginals(levels, edges), TRUTH, paths[:, :6]),
            ("Kernel q(zₜ | x)", np.array([curve(k, edges) for k in kernels]), SERIES[0], from_x),
        ]
        for column, (title, heights, colour, walks) in enumerate(maps):
            panel = self._over_time(chart, title, time, (column, 2))
            _heat(panel, time, edges, heights / _peaks(heights), colour)
            panel.lines(time.at[:, None], walks[..., 0], SAMPLES, "Forward paths")
            panel.rule(float(np.interp(t, time.counts, time.at)))
        for trace in chart.traces:  # a label would show the place on the axis, not t
            trace["hoverinfo"] = "skip"
        edges = grid(self.box, 400)[0]
        at, data = centres(edges), curve(self.truth, edges)
        now = self._marginal(e.noise_schedule.levels[t], edges)
        kernel, peak = curve(diagnostics.kernel(e, t, x), edges), max(*data, 0.8)
        up = self._density_axis(peak)
        below = chart.panel(f"Slices at t = {t}", self._latent_axis(), up, row=1)
        below.line(at, data, fade(TRUTH, 0.6), f"{self.truth_name} at t = 0", 1.3, dash="dot")
        below.area(at, now, TRUTH, "q(zₜ)")
        shrink = max(1, int(np.ceil(kernel.max() / (1.55 * peak))))  # so that the axis holds still
        below.line(at, kernel / shrink, SERIES[0], "q(zₜ | x)" + f" ÷ {shrink}" * (shrink > 1))
        return chart.figure()

    def step_back(self, t: int, z: diagnostics.Point) -> Figure:
        chart, (true, model, near) = Chart(440), diagnostics.steps_back(self.e, t, z)
        frame, level, titles = self.step_back_frame(t)
        close, wide = grid(near, 300)[0], self._edges(self.box)[2]
        (reached,) = diagnostics.model_marginals(self.e, [frame], wide)
        panels = [
            (near, close, "zₜ₋₁", curve(true, close), curve(model, close)),
            (self.box, wide, "zₜ", self._marginal(level, wide), reached),
        ]
        for column, (span, edges, name, exact, learned) in enumerate(panels):
            up = self._density_axis(max(exact.max(), min(learned.max(), 2 * exact.max())))
            panel = chart.panel(titles[column], data_axis(self.e, span, 0, name), up, (column, 2))
            panel.area(centres(edges), exact, TRUTH, f"{self.truth_name}: q")
            panel.line(centres(edges), learned, MODEL, "Model: Pr", 2.2)
            panel.rule(z[0], name="The chosen zₜ")
        return chart.figure()

    def learned_step(self, t: int) -> Figure:
        e, chart, z = self.e, Chart(400), grid(self.box, 600)[0]
        exact, learned = diagnostics.mean_moves(e, t, z[:, None])
        noisy, moves = diagnostics.training_moves(e, t)
        reach = 1.15 * float(np.quantile(abs(moves), 0.995))
        up = Axis(on_scale(e, "zₜ₋₁ − zₜ"), (-reach, reach), scale=float(e.dataset.scale[0]))
        panel = chart.panel(f"The step fₜ[z] − z at t = {t}", data_axis(e, self.box, 0, "zₜ"), up)
        panel.dots(noisy, moves, fade(GUIDE, 0.5), "Training pairs")
        panel.line(z, learned, MODEL, "Learned", 4)
        panel.line(z, exact, TRUTH, self.exact_name, 1.6)
        return chart.figure()

    def score_field(self, sigma: float) -> Figure:
        e, chart, y = self.e, Chart(500, rows=(1.6, 1)), grid_points(self.box, 600)
        exact, learned, error = diagnostics.scores(e, sigma, y)
        density = curve(self.truth.noised(1, sigma), grid(self.box, 600)[0])
        reach = 1.6 * float(np.abs(exact[density > 0.002 * density.max()]).max())
        up = Axis(on_scale(e, "score"), (-reach, reach), scale=1 / float(e.dataset.scale[0]))
        panel = chart.panel(f"Score at σ = {sigma:.3g}", data_axis(e, self.box), up)
        panel.line(self.box, [0, 0], fade(GUIDE, 0.6), width=1)
        panel.line(y, learned, MODEL, "Learned", 3)
        panel.line(y, exact, TRUTH, self.exact_name, 1.8)
        panel = chart.panel("Error σ·|learned − exact|", panel.x, Axis("error", (0, 1)), row=1)
        panel.area(y, 0.9 * density / density.max(), TRUTH, "Noisy data (scaled)")
        panel.line(y, error, MODEL, "Learned", 1.6)
        return chart.figure()

    def guidance_field(self, chart: Chart, sigma: float, cell: Cell) -> None:
        e, box = self.e, self.e.dataset.box
        y, reach = grid_points(box, 300), 0.4 * float(np.ptp(box))
        up = Axis(on_scale(e, "D − y"), (-reach, reach), scale=float(e.dataset.scale[0]))
        across = data_axis(e, box, title=on_scale(e, "noisy point y"))
        panel = chart.panel(f"The pull D − y at σ = {sigma:.3g}", across, up, cell)
        panel.line(box, [0, 0], fade(GUIDE, 0.4), width=1)
        for move, colour, name in self.guidance_moves(sigma, y):
            panel.line(y, move, colour, name)

    def sampling(self, difference: bool = False, drop: Drop = ()) -> Figure:
        e, chart, time = self.e, Chart(STAGE_HEIGHT), self.timeline
        edges, at = grid(self.box, 150)[0], time.at[time.shown]
        true = self._marginals(time.levels, edges)
        learned = diagnostics.model_marginals(e, range(len(true)), edges) / _peaks(true)
        true /= _peaks(true)
        above = self._over_time(chart, "Model's marginals", time, (0, 2), labelled=False)
        _heat(above, time, edges, learned, MODEL)
        if difference:
            title = f"Model − {'estimate' if self.estimated else 'truth'}"
            title += f", full colour at {_FULL_DIFFERENCE:.0%} of the peak"
            below = self._over_time(chart, title, time, (0, 2))
            excess = resampled(time.at, learned - true, _ACROSS) / _FULL_DIFFERENCE
            shade_excess(below, _ACROSS, centres(edges), excess, 0.7)
        else:
            title = "Estimated marginals" if self.estimated else "True marginals"
            below = self._over_time(chart, title, time, (0, 2))
            _heat(below, time, edges, true, TRUTH)
        chart.layout["yaxis"]["domain"], chart.layout["yaxis2"]["domain"] = [0.55, 1], [0, 0.45]
        paths = particles(e).paths[time.shown, : min(self.path_count, 24), 0]
        _grow(above, at[:, None], paths)
        for panel in above, below:
            panel.cursor(at)
        self.draw_dropped(above, drop)
        if not e.sampler_kind.loop:
            below.listen("click")

        (bins, fine, rough), panel = self._edges(self.box), self._output_panel(chart)
        clouds = [*particles(e).paths[time.shown[:-1]], particles(e).final]
        _bars(panel, clouds, bins)
        truths = self._marginals([time.levels[frame] for frame in time.shown], fine)
        panel.moving_line(centres(fine), truths, TRUTH, self.truth_name)
        if not why_no_density(e):
            heights = diagnostics.model_marginals(e, time.shown, rough)
            panel.moving_line(centres(rough), heights, MODEL, "Model, noise-free", 1.6)
        self._draw_tilted(panel, fine)
        self._number_modes(panel)
        self.mark_training_points(panel, "line-ns")
        return chart.figure(labels=time.labels)

    def output(self, chart: Chart, title: str, cell: Cell) -> None:
        panel = self.given(chart, particles(self.e).final, title, cell)
        if not why_no_density(self.e):
            rough = self._edges(self.e.dataset.box)[2]
            (learned,) = diagnostics.model_marginals(self.e, [-1], rough)
            panel.line(centres(rough), learned, MODEL, "Model, noise-free", 1.6)
        self._draw_tilted(panel, self._edges(self.e.dataset.box)[1])
        self._number_modes(panel)
        self.mark_training_points(panel, "line-ns")

    def given(self, chart: Chart, samples: Array, title: str, cell: Cell = (0, 1)) -> Panel:
        bins, panel = self._edges(self.e.dataset.box)[0], self._truth_panel(chart, title, cell)
        panel.area(centres(bins), curve(samples, bins), SAMPLES, "Samples", True)
        return panel

    def changing(self, chart: Chart, clouds: Array, title: str, cell: Cell) -> None:
        _bars(self._truth_panel(chart, title, cell), clouds, self._edges(self.e.dataset.box)[0])

    def lane(
        self, chart: Chart, title: str, cell: Cell, row: int, frames: list[int], clock: Axis
    ) -> None:
        e, edges, across = self.e, grid(self.box, 100)[0], data_axis(self.e, self.box)
        run, levels = particles(e), frame_levels(e)[1]
        down = replace(clock, title="", ticks=False) if cell[0] else clock
        above = chart.panel(title, replace(across, title=""), down, cell, 2 * row)
        times = np.linspace(0, max(np.asarray(clock.span)), len(frames))[:, None]
        # A path runs straight between its steps, however many calls each takes.
        reached, first = np.unique(frames, return_index=True)
        tracks = resampled(times[first, 0], run.paths[reached, :24, 0], times[:, 0])
        _grow(above, tracks, times)
        up = self._density_axis(curve(self.truth, edges).max(), cell)
        below = chart.panel(self.lane_score(), across, up, cell, 2 * row + 1)
        clouds = [*run.paths[:-1], run.final]
        _bars(below, [clouds[frame] for frame in frames], edges)
        truths = self._marginals([levels[frame] for frame in frames], edges)
        below.moving_line(centres(edges), truths, TRUTH, self.truth_name, 1.6)

    def _truth_panel(self, chart: Chart, title: str, cell: Cell) -> Panel:
        box = self.e.dataset.box
        fine = self._edges(box)[1]
        truth = curve(self.truth, fine)
        up = self._density_axis(self._peak(box), cell)
        panel = chart.panel(title, data_axis(self.e, box), up, cell)
        panel.line(centres(fine), truth, TRUTH, self.truth_name)
        return panel

    def _output_panel(self, chart: Chart) -> Panel:
        up = self._density_axis(self._peak(self.box))
        return chart.panel(self.output_title, data_axis(self.e, self.box), up, (1, 2))

    def _peak(self, box: Array) -> float:
        """The truth's. Guidance piles samples higher, and the axis follows in rare jumps."""
        bins, fine, _ = self._edges(box)
        peak = float(curve(self.truth, fine).max())
        if not self.to_class:
            return peak
        piled = curve(particles(self.e).final, bins).max() / (1.5 * peak)
        return peak * float(1.5 ** np.ceil(np.log(max(piled, 1)) / np.log(1.5)))

    def _draw_tilted(self, panel: Panel, edges: Array) -> None:
        if self.to_class:
            x, tilted = centres(edges), tilted_masses(self.e, [edges]) / np.diff(edges)
            panel.line(x, curve(self.e.source.truth, edges), GUIDE, "All the data", 1.3, dash="dot")
            panel.line(x, tilted, TILTED, "Tilted", 1.8, dash="dash")

    def _over_time(
        self, chart: Chart, title: str, time: Timeline, cell: Cell, labelled: bool = True
    ) -> Panel:
        panel = chart.panel(title, time.axis(labelled), self._latent_axis(), cell)
        chart.layout[f"xaxis{panel.suffix}"] |= time.ticks()
        return panel

    def _number_modes(self, panel: Panel) -> None:
        x, top = self.numbered_modes()[:, 0, 0], np.asarray(panel.y.span)[1]
        if len(x):
            panel.lines(x[None], np.array([[0], [0.89 * top]]), fade(GUIDE, 0.25), width=1)
        write(panel, x, np.full(len(x), 0.95 * top), range(1, len(x) + 1), "middle center")

    def _marginal(self, level: Level, edges: Array) -> Array:
        return curve(marginal(self.truth, level), edges)

    def _marginals(self, levels: list[Level], edges: Array) -> Array:
        return np.array([self._marginal(level, edges) for level in levels])

    def _edges(self, box: Array) -> tuple[Array, Array, Array]:
        """Bins for the samples, the truth and the model. Rough curves take the samples'."""
        bins = grid(box, 120)[0]
        fine = bins if self.estimated else grid(box, 300)[0]
        return bins, fine, bins if self.e.model_kind.rough or why_no_density(self.e) else fine

    def _latent_axis(self) -> Axis:
        name = f"{self.e.columns[0]}, noised" if self.e.data.columns else "z"
        return data_axis(self.e, self.box, title=name)

    def _density_axis(self, peak: float, cell: Cell = (0, 1)) -> Axis:
        scale, first = 1 / float(self.e.dataset.scale[0]), not cell[0]
        return Axis(on_scale(self.e, "density") * first, (0, 1.6 * peak), scale=scale, ticks=first)


def _peaks(heights: Array) -> Array:
    return np.maximum(heights.max(1, keepdims=True), 1e-30)


def _heat(panel: Panel, time: Timeline, edges: Array, shares: Array, colour: str) -> None:
    """(frames, bins) shares of full colour, stretched along the time axis."""
    values = resampled(time.at, shares, _ACROSS).clip(0, 1)
    panel.shade(_ACROSS, centres(edges), values**1.7, 1, colour, top=0.8)


def _grow(panel: Panel, x: Array, y: Array) -> None:
    """(frames, n) paths that grow, each with a dot at its head."""
    paths = np.stack(np.broadcast_arrays(x, y), -1)
    panel.moving_trails(paths, fade(SAMPLES, 0.9), width=1.1)
    panel.moving_dots(paths, SAMPLES, size=5)


def _bars(panel: Panel, clouds: Iterable[Array], edges: Array) -> None:
    heights = np.array([curve(cloud, edges) for cloud in clouds])
    panel.moving_line(centres(edges), heights, SAMPLES, "Samples", 0.8, fill=True, stepped=True)
