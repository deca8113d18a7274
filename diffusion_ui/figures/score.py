"""The score, its loss at each level, and the size of Langevin's steps."""

import numpy as np

from diffusion_core.experiment import Experiment
from diffusion_core.models import exact_model, make_model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.progress import part_of
from diffusion_core.samplers.chains import langevin_sizes
from diffusion_core.score import denoising_score_matching_loss, stability_limit
from diffusion_ui.figures import common
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import GUIDE, MODEL, SERIES, TRUTH, Figure, fade


@cached
def score_field(e: Experiment, sigma: float) -> Figure:
    """Learned against exact, with the error where data is scarce."""
    box, noisy = common.view_box(e), e.dataset.truth.noised(1, sigma)
    model = make_model(e.training)
    title, error_title = f"Score at σ = {sigma:.3g}", "Error σ·|learned − exact|"
    if e.dataset.dim == 2:
        chart = Chart(500)
        panel = common.plane(chart, e, title, box, (0, 2))
        common.shade_mixture(panel, noisy, box)
        y = common.grid_points(box, 17)
        exact, learned = noisy.score(y), model.score(y, sigma)
        length = np.hypot(*exact.T)[:, None]  # lengths are squashed, equally for both
        stretch = 0.9 * np.ptp(box, axis=0).min() / 17 / (length + 0.3 * np.median(length))
        panel.arrows(y, stretch * exact, TRUTH, common.exact_name(e))
        panel.arrows(y, stretch * learned, MODEL, "Learned")
        y = common.grid_points(box, 64)
        error = sigma * np.hypot(*(model.score(y, sigma) - noisy.score(y)).T).reshape(64, 64)
        panel = common.plane(chart, e, f"{error_title}, full colour at 3", box, (1, 2))
        across, up = map(common.centres, common.grid(box, 64))
        panel.shade(across, up, error**2, 9, MODEL, top=0.7)
        common.outline_mixture(panel, noisy, box, TRUTH, "Noisy data")
        return chart.figure()

    edges = common.grid(box, 600)[0]
    y = common.centres(edges)
    exact, learned = noisy.score(y[:, None])[:, 0], model.score(y[:, None], sigma)[:, 0]
    density = common.curve(noisy, edges)
    reach = 1.6 * float(np.abs(exact[density > 0.002 * density.max()]).max())
    chart = Chart(500, rows=(1.6, 1))
    across_axis = common.data_axis(e, box)
    up_axis = Axis(
        common.on_scale(e, "score"), (-reach, reach), scale=1 / float(e.dataset.scale[0])
    )
    panel = chart.panel(title, across_axis, up_axis)
    panel.line(box[:, 0], [0, 0], fade(GUIDE, 0.6), width=1)
    panel.line(y, learned, MODEL, "Learned", 3)
    panel.line(y, exact, TRUTH, common.exact_name(e), 1.8)
    panel = chart.panel(error_title, across_axis, Axis("error", (0, 1)), row=1)
    panel.area(y, 0.9 * density / density.max(), TRUTH, "Noisy data (scaled)")
    panel.line(y, sigma * np.abs(learned - exact), MODEL, "Learned", 1.6)
    return chart.figure()


@cached
def level_losses(e: Experiment) -> tuple[Array, Array, Array]:
    """σ, and the σ²-weighted loss of the model and of the exact score, on unseen data."""
    sigmas = [float(f"{e.levels[i].sigma:.12g}") for i in common.thin(len(e.levels) - 1, 20)]
    count = 20_000 if e.dataset.dim == 1 else 4000
    x = e.dataset.truth.sample(count, generator(Stream.REFERENCE, e.seed))
    scores, losses = (make_model(e.training).score, exact_model(e.dataset).score), []
    for number, sigma in enumerate(sigmas):
        with part_of("Measuring the loss", number, len(sigmas)):
            losses.append([denoising_score_matching_loss(score, x, [sigma]) for score in scores])
    own, floor = np.array(losses).T
    return np.array(sigmas), own, floor


@cached
def loss_by_level(e: Experiment) -> Figure:
    sigmas, own, floor = level_losses(e)
    chart = Chart(400)
    views = [
        ("Weighted by σ²", Axis("loss", (0, 1.1 * max(1, own.max()))), np.ones_like(sigmas)),
        ("Not weighted", Axis("loss", log=True), sigmas**-2),
    ]
    for column, (title, up, factor) in enumerate(views):
        panel = chart.panel(title, Axis("σ", log=True), up, (column, 2))
        panel.line(sigmas, factor, GUIDE, "Zero model", 1.3, dash="dot")
        panel.line(sigmas, floor * factor, TRUTH, "Floor: the exact score")
        panel.dots(sigmas, own * factor, MODEL, "Model", 9)
    return chart.figure()


def langevin_steps(e: Experiment) -> tuple[Array, Array]:
    """Each level's σ and step h."""
    sigmas = np.array([level.sigma for level in e.levels[:-1]])
    if e.sampler.plain:
        sigmas = np.full_like(sigmas, sigmas[-1])
    return sigmas, np.array(
        langevin_sizes(e.levels, e.sampler, make_model(e.training).finest)
    ) * sigmas**2


@cached
def step_sizes(e: Experiment) -> Figure:
    sigmas, steps = langevin_steps(e)
    chart = Chart(400)
    panel = chart.panel("Step size at each level", Axis("σ", log=True), Axis("h", log=True))
    smooth = np.geomspace(sigmas.min() / 1.2, sigmas.max() * 1.2, 80)
    limit = stability_limit(smooth, e.dataset.finest)
    panel.line(smooth, limit, SERIES[2], "Limit 4(c² + σ²) on the narrowest mode", dash="dash")
    panel.dots(sigmas, steps, MODEL, "Step h", 9)
    return chart.figure()
