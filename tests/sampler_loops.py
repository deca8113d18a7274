"""Samplers as a user writes them: right ones, and the same with one fault each."""

from functools import partial
from itertools import pairwise

import numpy as np


def euler(denoise, y, sigmas, rng, speed=1.0):
    for s, to in pairwise(sigmas):
        y = y + speed * (to - s) * (y - denoise(y, s)) / s
    return y


def ddim(denoise, y, sigmas, rng, eta=1.0, noise=1.0, shorten=True, draw=None):
    draw = draw or (lambda rng, shape: rng.standard_normal(shape))
    for s, to in pairwise(sigmas):
        x = denoise(y, s)
        up = eta * to * np.sqrt(1 - (to / s) ** 2)
        y = x + np.sqrt(to**2 - shorten * up**2) * (y - x) / s
        if eta:
            y = y + noise * up * draw(rng, y.shape)
    return y


def ddpm(denoise, y, sigmas, rng, large=False, power=0.5):
    z = y / np.hypot(1, sigmas[0])
    for s, to in pairwise(sigmas):
        bar, bar_to = 1 / (1 + s**2), 1 / (1 + to**2)
        beta, y = 1 - bar / bar_to, z / np.sqrt(bar)
        z = (z - beta / np.sqrt(1 - bar) * (y - denoise(y, s)) / s) / np.sqrt(1 - beta)
        variance = beta if large else beta * (1 - bar_to) / (1 - bar)
        z = z + (to > 0) * variance**power * rng.standard_normal(z.shape)
    return z


def heun(denoise, y, sigmas, rng, churn=0.0, gamma=0.0, noise=1.0, correct=True):
    gamma = gamma or min(churn / (len(sigmas) - 1), 2**0.5 - 1)
    for s, to in pairwise(sigmas):
        if gamma:
            y = y + noise * s * np.sqrt((1 + gamma) ** 2 - 1) * rng.standard_normal(y.shape)
            s = s * (1 + gamma)
        slope = (y - denoise(y, s)) / s
        if to and correct:
            ahead = y + (to - s) * slope
            slope = (slope + (ahead - denoise(ahead, to)) / to) / 2
        y = y + (to - s) * slope
    return y


def dpmpp(denoise, y, sigmas, rng, eta=0.0, noise=1.0):
    old = None
    for s, to in pairwise(sigmas[:-1]):
        x, h = denoise(y, s), np.log(s / to)
        aim = x if old is None else x + (x - old[0]) * h / old[1] / 2
        y, old = aim + np.exp(-(1 + eta) * h) * (y - aim), (x, h)
        if eta:
            y = y + noise * to * np.sqrt(-np.expm1(-2 * eta * h)) * rng.standard_normal(y.shape)
    return denoise(y, sigmas[-2])


def unipc(denoise, y, sigmas, rng):
    """A first-order predictor, corrected by the call that the next step needs anyway."""
    x = denoise(y, sigmas[0])
    for s, to in pairwise(sigmas[:-1]):
        ahead = x + to / s * (y - x)
        new = denoise(ahead, to)
        y, x = ahead + (1 - to / s) * (new - x) / 2, new
    return x


def langevin(denoise, y, sigmas, rng, step=0.2, repeats=20, power=0.5, noise=1.0, drift=0.5):
    for s in sigmas[:-1]:
        h = step * s**2
        for _ in range(repeats):
            y = y + drift * h * (denoise(y, s) - y) / s**2
            y = y + noise * h**power * rng.standard_normal(y.shape)
    return y


def predictor_corrector(denoise, y, sigmas, rng, snr=0.16):
    for s, to in pairwise(sigmas):
        score, eps = (denoise(y, s) - y) / s**2, rng.standard_normal(y.shape)
        size = 2 * (snr * np.linalg.norm(eps, axis=1).mean()) ** 2
        size /= np.linalg.norm(score, axis=1).mean() ** 2
        y = y + size * score + np.sqrt(2 * size) * eps
        y = y + (1 - (to / s) ** 2) * (denoise(y, s) - y)
        y = y + (to > 0) * np.sqrt(s**2 - to**2) * rng.standard_normal(y.shape)
    return y


def changed(loop, model=None, start=None, levels=None, end=None):
    def faulty(denoise, y, sigmas, rng):
        used = partial(model, denoise) if model else denoise
        x = loop(used, start(y) if start else y, levels(sigmas) if levels else sigmas, rng)
        return end(x) if end else x

    return faulty


# Each with its order, where theory gives one that the check can resolve.
RIGHT = {
    "euler": (euler, 1),
    "ddim 0.3": (partial(ddim, eta=0.3), 1),
    "ddim 1": (ddim, 1),
    "ddpm small": (ddpm, 1),
    "ddpm large": (partial(ddpm, large=True), None),
    "heun": (heun, 2),
    "dpm++": (dpmpp, 2),
    "dpm++ sde": (partial(dpmpp, eta=1), 2),
    "unipc": (unipc, 2),
    "edm churn": (partial(heun, churn=40), None),
    "fixed churn": (partial(heun, gamma=0.1, correct=False), None),
    "predictor-corrector": (predictor_corrector, None),
    "langevin": (langevin, None),
    "langevin, long": (partial(langevin, step=0.1, repeats=100), None),
    "langevin, short": (partial(langevin, step=0.3, repeats=5), None),
}

# Each with a fault that the check must name.
WRONG = {
    "noise 15% low": (partial(ddim, noise=0.85), "too narrow"),
    "noise 15% high": (partial(ddim, noise=1.15), "too wide"),
    "noise 15% low at η 0.5": (partial(ddim, eta=0.5, noise=0.85), "too narrow"),
    "sde noise 15% low": (partial(dpmpp, eta=1, noise=0.85), "too narrow"),
    "churn noise 15% low": (partial(heun, churn=40, noise=0.85), "too narrow"),
    "langevin noise 15% low": (partial(langevin, noise=0.85, repeats=100), "too narrow"),
    "direction not shortened": (partial(ddim, shorten=False), "too wide"),
    "direction not shortened at η 0.3": (partial(ddim, eta=0.3, shorten=False), "too wide"),
    "variance for std": (partial(ddpm, power=1), "too narrow"),
    "langevin h for √h": (partial(langevin, power=1), "too narrow"),
    "langevin drift doubled": (partial(langevin, drift=1), "too narrow"),
    "langevin unstable": (partial(langevin, step=9), "blows up"),
    "slope 2% steep": (partial(euler, speed=1.02), "too narrow"),
    "slope reversed": (partial(euler, speed=-1), "far from the data"),
    "stops early": (changed(heun, levels=lambda s: s[s > 0.2]), "noise left over"),
    "σ² for σ": (changed(euler, model=lambda d, y, s: d(y, s**2)), "too wide"),
    "clipped estimate": (changed(euler, model=lambda d, y, s: d(y, s).clip(-1, 1)), "off centre"),
    "start not scaled": (changed(euler, start=lambda y: y / 80), "too narrow"),
    "start shifted": (changed(euler, start=lambda y: y + 20), "wrong weights"),
    "output scaled": (changed(heun, end=lambda x: 0.95 * x), "off centre"),
    "noise shared by coordinates": (
        partial(ddim, draw=lambda rng, shape: rng.standard_normal((shape[0], 1))),
        "coordinates tied",
    ),
    "uniform noise": (partial(ddim, draw=lambda rng, shape: rng.random(shape)), "wrong weights"),
}
