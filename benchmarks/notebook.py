"""The procedure of the book's 1D diffusion notebook, written plainly, as the baseline."""

import numpy as np
from scipy.stats import binned_statistic

from diffusion_core.presets import PRESETS


def notebook_samples(T=100, beta=0.01511, sigma=0.12288, count=100_000):
    # ruff: noqa: NPY002  (the global generator is part of the procedure)
    x = PRESETS["book"].mixture.sample(count, np.random.default_rng(0))[:, 0]
    edges = np.linspace(-3, 3, 601)
    tables = []
    for t in range(1, T + 1):
        alpha = (1 - beta) ** (t - 1)
        before = np.sqrt(alpha) * x + np.sqrt(1 - alpha) * np.random.normal(size=count)
        z = np.sqrt(1 - beta) * before + np.sqrt(beta) * np.random.normal(size=count)
        sums = binned_statistic(z, before - z, "sum", edges).statistic
        counts = binned_statistic(z, before - z, "count", edges).statistic
        tables.append(sums / (counts + 1))
    z = np.random.normal(size=count)
    for table in reversed(tables):
        bins = np.clip((z + 3) / 0.01, 0, 599).astype(int)
        z = z + table[bins] + sigma * np.random.normal(size=count)
    return z[:, None]
