"""Pictures as noise drowns them, and the order in which a model wins them back."""

import numpy as np

from diffusion_core.analysis import spectrum
from diffusion_core.ddpm import forward_paths
from diffusion_core.experiment import Experiment
from diffusion_core.kinds import two_digits
from diffusion_core.numerics.cache import cached
from diffusion_core.numerics.streams import Stream, generator
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.style import GUIDE, SERIES, TRUTH, Figure, fade

_SIDE = 3  # of the grid of pictures
_FRAMES = 36


@cached
def drowning(e: Experiment) -> Figure:
    """It opens where the noise has just covered half of the frequencies."""
    data, schedule, rng = e.source, e.noise_schedule, generator(Stream.REFERENCE, e.seed)
    shape, (cycles, power) = spectrum.shape_of(data), spectrum.spectrum(data)
    times = np.unique(np.rint(schedule.T * np.linspace(0, 1, _FRAMES) ** 2).astype(int))
    levels = [schedule.levels[t] for t in times]
    count = _SIDE**2
    x = data.truth.sample(count, rng) if data.pool is None else rng.choice(data.pool, count)
    grids = {
        "Noisy pictures zₜ": forward_paths(x, levels, rng),
        "What is above the noise": np.array(
            [spectrum.above_noise(data, x, level.sigma) for level in levels]
        ),
    }
    chart = Chart(350)
    for column, (title, frames) in enumerate(grids.items()):
        panel = chart.picture_panel(title, count, shape, _SIDE, (column, 3))
        panel.moving_pictures(frames.reshape(len(levels), count, *shape), _SIDE)

    span = min(power.min(), 0.1) / 10, 3 * max(power.max(), levels[-1].noise ** 2)
    across = Axis("cycles per picture: coarse to fine", (0, max(cycles[-1], 0.5)))
    panel = chart.panel("Spectrum", across, Axis("variance", span, log=True), (2, 3))
    signal, noise = np.array([(level.signal, level.noise) for level in levels]).T[..., None] ** 2
    unseen = span[0] / 2  # a log axis has no place for 0
    name = "Estimated data" if data.estimated else "Data"
    panel.line(cycles, power, fade(TRUTH, 0.45), f"{name} at t = 0", 1.5, dash="dot")
    panel.moving_line(cycles, np.maximum(signal * power, unseen), TRUTH, "Its part of zₜ", 2.6)
    panel.moving_line(cycles[[0, -1]], np.maximum(noise, unseen).repeat(2, 1), GUIDE, "Noise", 2.6)
    labels = [f"t = {level.t:.0f}, σ = {two_digits(level.sigma):,g}" for level in levels]
    covered = sum(level.sigma**2 < np.median(power) for level in levels)
    return chart.figure(labels, min(covered, len(levels) - 1))


@cached
def recovery(e: Experiment, marked: float) -> Figure:
    """How much of each band the model's guess has right, in the order of sampling."""
    sigmas, chart = np.geomspace(20, 0.02, 25), Chart(360)
    across, up = (
        Axis("noise level σ, as sampling goes on", (20, 0.02), log=True),
        Axis("", (0, 1.02)),
    )
    panel = chart.panel("The share of the variance that x̂ has right", across, up)
    names = "Coarse: waves of 8 pixels or more", "Fine: waves under 4 pixels"
    for band, name, colour in zip(spectrum.BANDS, names, SERIES, strict=False):
        shares = [spectrum.recovered(e, sigma)[band] for sigma in sigmas.tolist()]
        panel.line(sigmas, shares, colour, name, 2.6)
    panel.rule(marked, name=f"σ = {marked:g}")
    return chart.figure()
