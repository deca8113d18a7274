"""The forward process, its schedule, and the true step back."""

import numpy as np

from diffusion_core.ddpm import (
    diffusion_kernel,
    forward_paths,
    forward_step,
    marginal,
    true_reverse_step,
)
from diffusion_core.experiment import Experiment
from diffusion_core.mixture import Mixture
from diffusion_core.models import make_model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.samplers.one_step import reverse_step
from diffusion_core.samplers.steps import Denoiser
from diffusion_core.sampling.runs import densities, frame_levels, particles
from diffusion_ui.figures import common
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.common import centres, curve
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.reverse import PATHS, animate_particles
from diffusion_ui.figures.style import GUIDE, MODEL, SAMPLES, SERIES, TRUTH, Figure, fade

Point = tuple[float, ...]


def _kernel(e: Experiment, x: Point, t: int) -> Mixture:
    mean, std = diffusion_kernel(np.array([x]), e.noise_schedule.levels[t])
    return Mixture.of(1, mean, std)


@cached
def forward_process(e: Experiment, t: int, x: Point) -> Figure:
    schedule, truth, box = e.noise_schedule, e.dataset.truth, common.view_box(e)
    levels = [schedule.levels[index] for index in common.thin(schedule.T + 1, 101)]
    times = np.array([level.t for level in levels])
    rng = generator(Stream.REFERENCE, e.seed)
    from_x = forward_paths(np.tile(x, (3, 1)), levels, rng)
    paths = forward_paths(truth.sample(400, rng), levels, rng)
    kernel = _kernel(e, x, t)
    if e.dataset.dim == 2:
        chart = Chart(520, animated=True)
        panel = common.plane(chart, e, "Data turning into noise", box, (0, 2))
        animate_particles(chart, panel, e, paths, levels, [f"t = {t:.0f}" for t in times])
        panel = common.plane(chart, e, f"Kernel and marginal at t = {t}", box, (1, 2))
        common.shade_mixture(panel, marginal(truth, schedule.levels[t]), box)
        walked = from_x[times <= t]
        panel.lines(walked[..., 0], walked[..., 1], fade(SERIES[0], 0.7), "Paths from x", 1)
        common.outline_mixture(panel, kernel, box, SERIES[0], "Kernel q(zₜ | x)")
        panel.dots([x[0]], [x[1]], SERIES[0], "x", 11, symbol="x")
        return chart.figure(shown_frame=0)

    chart = Chart(520, rows=(1.2, 1))
    time, z = Axis("t", (0, schedule.T)), common.data_axis(e, box, title=common.latent_name(e))
    panel = chart.panel("Marginals q(zₜ)", time, z, (0, 2))
    common.shade_marginals(panel, e, times, levels)
    panel.lines(times[:, None], paths[:, :PATHS, 0], SAMPLES, "Forward paths")
    panel.rule(t)
    panel = chart.panel("Kernel q(zₜ | x)", time, z, (1, 2))
    edges = common.grid(box, 150)[0]
    columns = np.array([curve(_kernel(e, x, int(max(t, 1))), edges) for t in times])
    panel.shade(times, centres(edges), columns, 3, SERIES[0], top=0.7)
    panel.lines(times[:, None], from_x[..., 0], SAMPLES, "Forward paths")
    panel.rule(t)
    fine = common.grid(box, 400)[0]
    data = curve(truth, fine)
    panel = chart.panel(
        f"Slices at t = {t}", z, common.density_axis(e, max(data.max(), 0.8)), row=1
    )
    panel.line(
        centres(fine), data, fade(TRUTH, 0.6), f"{common.truth_name(e)} at t = 0", 1.3, dash="dot"
    )
    panel.area(centres(fine), curve(marginal(truth, schedule.levels[t]), fine), TRUTH, "q(zₜ)")
    panel.line(centres(fine), curve(kernel, fine), SERIES[0], "q(zₜ | x)")
    return chart.figure()


def steps_back(e: Experiment, t: int, z: Point) -> tuple[Mixture, Mixture]:
    """q(z_{t−1} | z_t), and the model's Gaussian in its place."""
    previous, level = e.noise_schedule.levels[t - 1 : t + 1]
    point = np.array([z])
    step = reverse_step(Denoiser(make_model(e.training)), level, previous, e.sampler)
    std = np.maximum(np.sqrt(step.variance_at(point)), 1e-3)
    true = true_reverse_step(e.dataset.truth, point[0], level, previous)
    return true, Mixture.of(1, step.move(point), std)


def around(true: Mixture, model: Mixture) -> Array:
    reach = 4 * np.sqrt(np.maximum(true.variance, model.variance)).max() + abs(
        true.mean - model.mean
    )
    return np.array([true.mean - reach, true.mean + reach])


@cached
def step_back(e: Experiment, t: int, z: Point) -> Figure:
    true, model = steps_back(e, t, z)
    near, box = around(true, model), common.view_box(e)
    _, levels = frame_levels(e)
    frame = int(np.argmin([abs(level.t - t) for level in levels[:-1]]))
    noisy = marginal(e.dataset.truth, levels[frame])
    titles = f"One step back from t = {t}", f"Marginals at t = {levels[frame].t:.0f}"
    names = f"{common.truth_name(e)}: q", "Model: Pr"
    chart = Chart(440)
    if e.dataset.dim == 2:
        panel = common.plane(chart, e, titles[0], near, (0, 2))
        common.shade_mixture(panel, true, near)
        common.outline_mixture(panel, true, near, TRUTH, names[0])
        common.outline_mixture(panel, model, near, MODEL, names[1])
        panel.dots([z[0]], [z[1]], GUIDE, "zₜ", 11, symbol="x")
        panel = common.plane(chart, e, titles[1], box, (1, 2))
        common.shade_mixture(panel, noisy, box)
        cloud = particles(e).paths[frame, :1000]
        panel.dots(cloud[:, 0], cloud[:, 1], MODEL, names[1])
        panel.dots([z[0]], [z[1]], GUIDE, "zₜ", 11, symbol="x")
        return chart.figure()

    close, wide = common.grid(near, 300)[0], common.histogram_edges(e, box)[2]
    views = [
        (near, close, "zₜ₋₁", curve(true, close), curve(model, close)),
        (box, wide, "zₜ", curve(noisy, wide), densities(e)[frame].bin_masses(wide) / np.diff(wide)),
    ]
    for column, (span, edges, name, exact, learned) in enumerate(views):
        up = common.density_axis(e, max(exact.max(), min(learned.max(), 2 * exact.max())))
        panel = chart.panel(titles[column], common.data_axis(e, span, title=name), up, (column, 2))
        panel.area(centres(edges), exact, TRUTH, names[0])
        panel.line(centres(edges), learned, MODEL, names[1], 2.2)
        panel.rule(z[0], name="The chosen zₜ")
    return chart.figure()


@cached
def schedule_curves(e: Experiment, t: int) -> Figure:
    schedule = e.noise_schedule
    levels, times = schedule.levels, np.arange(1, schedule.T + 1)
    curves = {
        "βₜ": np.array([forward_step(levels[t], levels[t - 1])[1] for t in times]),
        "αₜ": np.array([level.signal**2 for level in levels[1:]]),
        "log-SNR": -2 * schedule.log_sigmas,
    }
    spans = (None, (0, 1.02), None)
    chart = Chart(360)
    for column, ((name, values), span) in enumerate(zip(curves.items(), spans, strict=True)):
        up = Axis("", (0, 1.1 * values.max()) if column == 0 else span)
        panel = chart.panel(name, Axis("t", (0, 1.03 * schedule.T)), up, (column, 3))
        panel.line(times, values, TRUTH)
        panel.dots([t], [values[t - 1]], TRUTH, f"t = {t}", 9)
    return chart.figure()
