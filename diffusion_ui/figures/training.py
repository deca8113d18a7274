"""What the model learned, and where its loss comes from."""

from collections.abc import Sequence

import numpy as np

from diffusion_core.ddpm import conditional_distribution, marginal, training_pairs
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.elbo import entropy, negative_elbo
from diffusion_core.metrics.losses import loss_floor
from diffusion_core.models import exact_model, make_model
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.samplers.steps import Denoiser
from diffusion_ui.figures import common
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import GUIDE, MODEL, TRUTH, Figure, fade


@cached
def learned_step(e: Experiment, t: int) -> Figure:
    """f_t[z] − z, learned and exact, over the training pairs."""
    previous, level = e.noise_schedule.levels[t - 1 : t + 1]
    law = conditional_distribution(level, previous)
    box, flat = common.view_box(e), e.dataset.dim == 1
    z = common.grid(box, 600)[0][:, None] if flat else common.grid_points(box, 17)
    exact, learned = (
        law.mean(z, Denoiser(model)(z, level)) - z
        for model in (exact_model(e.dataset), make_model(e.training))
    )
    x = np.resize(e.training.points, (900, e.dataset.dim))  # a small set is reused
    noise = generator(Stream.REFERENCE, e.seed).standard_normal((2, *x.shape))
    noisy, before = training_pairs(x, level, previous, list(noise))
    chart = Chart(400 if flat else 480)
    title = f"The step fₜ[z] − z at t = {t}"
    if flat:
        reach = 1.15 * float(np.quantile(abs(before - noisy), 0.995))
        up = Axis(common.on_scale(e, "zₜ₋₁ − zₜ"), (-reach, reach), scale=float(e.dataset.scale[0]))
        panel = chart.panel(title, common.data_axis(e, box, title="zₜ"), up)
        panel.dots(noisy[:, 0], (before - noisy)[:, 0], fade(GUIDE, 0.5), "Training pairs")
        panel.line(z[:, 0], learned[:, 0], MODEL, "Learned", 4)
        panel.line(z[:, 0], exact[:, 0], TRUTH, common.exact_name(e), 1.6)
        return chart.figure()
    stretch = 0.9 * np.ptp(box, axis=0).min() / 17 / np.quantile(np.hypot(*exact.T), 0.85)
    panel = common.plane(chart, e, f"{title}, × {stretch:.2g}", box, (0, 2))
    panel.arrows(z, stretch * exact, TRUTH, common.exact_name(e))
    panel.arrows(z, stretch * learned, MODEL, "Learned")
    panel = common.plane(chart, e, "Training pairs, zₜ to zₜ₋₁", box, (1, 2))
    common.shade_mixture(panel, marginal(e.dataset.truth, level), box)
    panel.arrows(noisy[:250], (before - noisy)[:250], GUIDE, "Training pairs")
    return chart.figure()


@cached
def loss_terms(e: Experiment) -> Figure:
    """The loss at each t over its floor, and the ELBO's three terms over the entropy."""
    own, floor = negative_elbo(e), negative_elbo(e.replace({"model.kind": "exact"}))
    times = [level.t for level in e.levels[-2::-1]]
    chart = Chart(400)
    lowest = max(floor.losses.min(), 1e-6 * floor.losses.max())
    span = (lowest / 2, 2 * max(own.losses.max(), lowest))
    panel = chart.panel(
        "The ELBO's trainable part at each t", Axis("t"), Axis("nats", span, log=True), (0, 2)
    )
    draw = panel.line if len(times) > 20 else panel.dots
    draw(times, own.losses, MODEL, "Model", 4 if len(times) > 20 else 11)
    draw(times, floor.losses, TRUTH, "Floor: the exact model", 1.8 if len(times) > 20 else 6)

    panel = chart.panel("−ELBO by term", Axis(named=True), Axis("nats"), (1, 2))
    terms = [own.reconstruction, own.steps, own.prior, own.total]
    names = ["Recon-<br>struction", "Steps", "Prior", "−ELBO"]
    panel.waterfall(names, terms, MODEL)
    level = {"x": names[-2:], "y": [entropy(e.dataset)] * 2, "mode": "lines"}
    panel.add(level | {"line": {"color": TRUTH, "width": 1.2, "dash": "dash"}}, "Entropy")
    return chart.figure()


@cached
def _network_floor(e: Experiment) -> float:
    return loss_floor(e.dataset.truth, e.training.points, e.model)


def loss_curve(e: Experiment, losses: Sequence[float], share: float = 1) -> Figure:
    """A network's loss over its floor, after this share of its training."""
    chart, total = Chart(240), e.model.iterations
    panel = chart.panel("Training loss", Axis("iteration", (0, total)), Axis("loss"))
    panel.line(np.linspace(0, share * total, len(losses) + 1)[1:], losses, MODEL, "Network")
    panel.line([0, total], [_network_floor(e)] * 2, TRUTH, "Floor: the exact model", dash="dash")
    return chart.figure()
