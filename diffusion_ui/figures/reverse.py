"""Sampling, from noise to data, with play and scrub."""

import numpy as np

from diffusion_core.ddpm import marginal
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import histogram
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.sampling.runs import densities, frame_levels, particles
from diffusion_core.schedules import Level
from diffusion_ui.figures import common
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.common import centres, curve
from diffusion_ui.figures.panel import Axis, Panel, joined
from diffusion_ui.figures.style import GUIDE, MODEL, SAMPLES, TRUTH, Figure, Trace, fade

PATHS = 7
_TRAIL = 40  # frames of a 2D path that stay in view


def timeline(e: Experiment) -> tuple[Axis, Array, list[Level], list[str]]:
    """The time axis, and each recorded frame's place on it, level and label."""
    numbers, levels = frame_levels(e)
    if e.sampler.kind == "ddpm" and e.sampler.placement == "even":
        times = np.array([level.t for level in levels])
        return Axis("t", (times[0], 0)), times, levels, [f"t = {t:.0f}" for t in times]
    labels = [f"step {n}, σ = {level.sigma:.3g}" for n, level in zip(numbers, levels, strict=True)]
    return Axis("step", (0, numbers[-1])), np.array(numbers), levels, labels


@cached
def sampling(e: Experiment) -> Figure:
    return _sampling_1d(e) if e.dataset.dim == 1 else _sampling_2d(e)


def _sampling_1d(e: Experiment) -> Figure:
    chart = Chart(520, rows=(1, 1), animated=True)
    time, times, levels, labels = timeline(e)
    box, run, history = common.view_box(e), particles(e), densities(e)
    z = common.data_axis(e, box, title=common.latent_name(e))
    model = chart.panel("Model's marginals", time, z, (0, 2))
    edges = common.grid(box, 150)[0]
    columns = np.array([density.bin_masses(edges) for density in history]) / np.diff(edges)
    model.shade(times, centres(edges), columns, common.heat_peak(e), MODEL)
    if e.sampler.kind == "langevin" and len(e.levels) <= 41:
        changes = np.arange(1, len(e.levels) - 1) * e.sampler.steps_per_level
        model.lines(changes[None], box, fade(GUIDE, 0.6), "Next level", 1)
    model.lines(times[:, None], run.paths[:, :PATHS, 0], SAMPLES, "Samples")
    truth = chart.panel(
        "Estimated marginals" if e.dataset.estimated else "True marginals", time, z, (1, 2)
    )
    common.shade_marginals(truth, e, times, levels)
    cursors = [panel.rule(times[-1]) for panel in (model, truth)]

    edges, fine, rough = common.histogram_edges(e, box)
    up = common.density_axis(e, curve(e.dataset.truth, fine).max())
    panel = chart.panel(common.output_title(e), common.data_axis(e, box), up, row=1)
    bars = panel.area(centres(edges), centres(edges), SAMPLES, "Samples", stepped=True)
    exact = panel.line(centres(fine), centres(fine), TRUTH, common.truth_name(e))
    learned = panel.line(centres(rough), centres(rough), MODEL, "Model, noise-free", 1.6)
    common.mark_training_points(panel, e)
    for index in common.thin(len(levels), 51):
        shown = run.final if index == len(levels) - 1 else run.paths[index]
        heights = {
            bars: histogram(shown, [edges]) / np.diff(edges),
            exact: curve(marginal(e.dataset.truth, levels[index]), fine),
            learned: history[index].bin_masses(rough) / np.diff(rough),
        }
        updates: dict[int, Trace] = {number: {"y": up.pack(y)} for number, y in heights.items()}
        updates |= {number: {"x": time.pack([times[index]] * 2)} for number in cursors}
        chart.frame(labels[index], updates)
    return chart.figure()


def _sampling_2d(e: Experiment) -> Figure:
    chart = Chart(520, animated=True)
    _, _, levels, labels = timeline(e)
    panel = common.plane(chart, e, "Particles and paths", common.view_box(e), (0, 2))
    animate_particles(chart, panel, e, particles(e).paths, levels, labels)
    common.draw_output(chart, e, common.output_title(e), (1, 2))
    return chart.figure()


def animate_particles(
    chart: Chart, panel: Panel, e: Experiment, paths: Array, levels: list[Level], labels: list[str]
) -> None:
    """Particles and a few trails over the moving true density."""
    box = common.view_box(e)
    common.shade_mixture(panel, e.dataset.truth, box, cells=96)
    trails = panel.line([], [], GUIDE, "Recent paths", 1.2)
    dots = panel.dots([], [], SAMPLES, "Samples", 4)
    for index in common.thin(len(levels), 34):
        recent = paths[max(0, index - _TRAIL) : index + 1, :PATHS]
        moved = {
            trails: panel.xy(*joined(*recent.transpose(2, 0, 1))),
            dots: panel.xy(*paths[index, :400].T),
        }
        image = common.mixture_image(marginal(e.dataset.truth, levels[index]), box, 96)
        chart.frame(labels[index], moved, image)
