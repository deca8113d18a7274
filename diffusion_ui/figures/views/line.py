"""One-dimensional data: densities as curves, and as heatmaps over time."""

from dataclasses import replace

import numpy as np

from diffusion_core.analysis import diagnostics
from diffusion_core.analysis.grids import centres, curve, grid, grid_points, thin
from diffusion_core.ddpm import marginal
from diffusion_core.metrics import Metrics
from diffusion_core.metrics.distances import leading_distance
from diffusion_core.numerics.arrays import Array
from diffusion_core.sampling.runs import particles, why_no_density
from diffusion_core.schedules import Level
from diffusion_ui.figures.axes import data_axis, on_scale
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis, Panel
from diffusion_ui.figures.style import GUIDE, MODEL, SAMPLES, SERIES, TRUTH, Figure, fade
from diffusion_ui.figures.views.base import PATHS, Cell, View


class Line(View):
    output_height, race_size = 320, (460, (1, 1))

    def thumbnail(self) -> Array:
        density = curve(self.truth, grid(self.truth.box(3.5), 240)[0])
        return (150 * density / density.max() - np.arange(160)[::-1, None]).clip(0, 1)

    def data_picture(self) -> Figure:
        chart, data = Chart(400), self.e.dataset
        edges = grid(data.box, 120 if self.estimated else 600)[0]
        density = curve(self.truth, edges)
        across, up = data_axis(self.e, data.box), self._density_axis(density.max())
        panel = chart.panel(self.data_title, across, up)
        if data.pool is None:
            panel.area(centres(edges), density, TRUTH)
        else:
            heights = curve(data.pool[:100_000], data.edges[0])
            panel.area(centres(data.edges[0]), heights, GUIDE, "Training points", stepped=True)
            panel.line(centres(edges), density, TRUTH, self.truth_name)
        return chart.figure()

    def forward_process(self, t: int, x: diagnostics.Point) -> Figure:
        e, chart = self.e, Chart(520, rows=(1.2, 1))
        levels, from_x, paths = diagnostics.forward_walks(e, x)
        times, edges = np.array([level.t for level in levels]), grid(self.box, 150)[0]
        time, z = Axis("t", (0, e.noise_schedule.T)), self._latent_axis()
        left = chart.panel("Marginals q(zₜ)", time, z, (0, 2))
        self._shade_marginals(left, times, levels)
        left.lines(times[:, None], paths[:, :PATHS, 0], SAMPLES, "Forward paths")
        left.rule(t)
        right = chart.panel("Kernel q(zₜ | x)", time, z, (1, 2))
        columns = np.array([curve(diagnostics.kernel(e, int(max(n, 1)), x), edges) for n in times])
        right.shade(times, centres(edges), columns, 3, SERIES[0], top=0.7)
        right.lines(times[:, None], from_x[..., 0], SAMPLES, "Forward paths")
        right.rule(t)
        edges = grid(self.box, 400)[0]
        at, data = centres(edges), curve(self.truth, edges)
        below = chart.panel(f"Slices at t = {t}", z, self._density_axis(max(*data, 0.8)), row=1)
        below.line(at, data, fade(TRUTH, 0.6), f"{self.truth_name} at t = 0", 1.3, dash="dot")
        below.area(at, self._marginal(e.noise_schedule.levels[t], edges), TRUTH, "q(zₜ)")
        below.line(at, curve(diagnostics.kernel(e, t, x), edges), SERIES[0], "q(zₜ | x)")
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

    def sampling(self) -> Figure:
        e, run, chart = self.e, particles(self.e), Chart(440, rows=(1, 1))
        time, times, levels, labels = self.timeline()
        model = chart.panel("Model's marginals", time, self._latent_axis(), (0, 2))
        edges = grid(self.box, 150)[0]
        columns = diagnostics.model_marginals(e, range(len(levels)), edges)
        model.shade(times, centres(edges), columns, curve(self.truth, edges).max(), MODEL)
        if e.sampler_kind.ladder and len(e.levels) <= 41:
            changes = np.arange(1, len(e.levels) - 1) * e.sampler.steps_per_level
            model.lines(changes[None], self.box, fade(GUIDE, 0.6), "Next level", 1)
        model.lines(times[:, None], run.paths[:, :PATHS, 0], SAMPLES, "Samples")
        title = "Estimated marginals" if self.estimated else "True marginals"
        self._shade_marginals(chart.panel(title, time, model.y, (1, 2)), times, levels)
        shown, clouds = thin(len(levels), 51), [*run.paths[:-1], run.final]
        for panel in chart.panels:
            panel.cursor(times[shown])
        bins, fine, rough = self._edges(self.box)
        up = self._density_axis(curve(self.truth, fine).max())
        panel = chart.panel(self.output_title, data_axis(e, self.box), up, row=1)
        self._play(panel, [clouds[n] for n in shown], [levels[n] for n in shown], bins, fine)
        if not why_no_density(e):
            learned = diagnostics.model_marginals(e, shown, rough)
            panel.moving_line(centres(rough), learned, MODEL, "Model, noise-free", 1.6)
        self.mark_training_points(panel, "line-ns")
        return chart.figure([labels[n] for n in shown])

    def _play(
        self, panel: Panel, clouds: list[Array], levels: list[Level], bins: Array, fine: Array
    ) -> None:
        """Each cloud's histogram over the true marginal at its level."""
        bars = np.array([curve(cloud, bins) for cloud in clouds])
        panel.moving_line(centres(bins), bars, SAMPLES, "Samples", 0.8, fill=True, stepped=True)
        exact = np.array([self._marginal(level, fine) for level in levels])
        panel.moving_line(centres(fine), exact, TRUTH, self.truth_name)

    def output(
        self, chart: Chart, title: str, cell: Cell = (0, 1), row: int = 0, box: Array | None = None
    ) -> list[int]:
        """Gives the traces of the samples, the truth and, if there is one, the noise-free curve."""
        e, box = self.e, self.e.dataset.box if box is None else box
        traces = self.given(chart, particles(e).final, title, cell, row, box)
        panel, rough = chart.panels[-1], self._edges(box)[2]
        if not why_no_density(e):
            (learned,) = diagnostics.model_marginals(e, [-1], rough)
            traces.append(panel.line(centres(rough), learned, MODEL, "Model, noise-free", 1.6))
        self.mark_training_points(panel, "line-ns")
        return traces

    def given(
        self,
        chart: Chart,
        samples: Array,
        title: str,
        cell: Cell = (0, 1),
        row: int = 0,
        box: Array | None = None,
    ) -> list[int]:
        box = self.e.dataset.box if box is None else box
        bins, fine, _ = self._edges(box)
        truth = curve(self.truth, fine)
        up = self._density_axis(truth.max(), cell)
        panel = chart.panel(title, data_axis(self.e, box), up, cell, row)
        bars = panel.area(centres(bins), curve(samples, bins), SAMPLES, "Samples", True)
        return [bars, panel.line(centres(fine), truth, TRUTH, self.truth_name)]

    def lane(self, chart: Chart, cell: Cell, steps: dict[int, Level]) -> None:
        e, edges, across = self.e, grid(self.box, 100)[0], data_axis(self.e, self.box)
        clouds = diagnostics.clouds_at(e, list(steps.values()))
        down = Axis("" if cell[0] else "step", (max(steps), 0), ticks=not cell[0])
        above = chart.panel(self.lane_title(), replace(across, title=""), down, cell)
        tracks = clouds[:, :14, 0]
        above.lines(tracks, np.array(list(steps))[:, None], fade(SAMPLES, 0.8), "Samples")
        heights = np.broadcast_to(np.array(list(steps))[:, None], tracks.shape)
        above.moving_dots(np.stack([tracks, heights], -1), SAMPLES, size=6)
        name = leading_distance(e.dataset)
        error = f"{'TV' if name == 'tv' else name.capitalize()} {Metrics(e)[name]:.3f}"
        up = self._density_axis(curve(self.truth, edges).max(), cell)
        below = chart.panel(error, across, up, cell, row=1)
        self._play(below, [*clouds[:-1], particles(e).final], list(steps.values()), edges, edges)

    def _marginal(self, level: Level, edges: Array) -> Array:
        return curve(marginal(self.truth, level), edges)

    def _shade_marginals(self, panel: Panel, times: Array, levels: list[Level]) -> None:
        edges = grid(self.box, 150)[0]
        columns = np.array([self._marginal(level, edges) for level in levels])
        panel.shade(times, centres(edges), columns, curve(self.truth, edges).max(), TRUTH)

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
