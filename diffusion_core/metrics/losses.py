"""Training losses, beside those of the exact model."""

import math

import numpy as np

from diffusion_core.metrics.quadrature import quadrature
from diffusion_core.mixture import Mixture
from diffusion_core.models.network import LOG_SIGMAS, data_std, loss_weight
from diffusion_core.models.settings import ModelSettings
from diffusion_core.numerics.arrays import Array
from diffusion_core.schedules import Level


def loss_floor(truth: Mixture, points: Array, settings: ModelSettings) -> float:
    """The training loss that the exact model would have. Training itself never sees it."""
    std, nodes = data_std(points), quadrature(truth, 2048)
    log_sigmas = np.linspace(LOG_SIGMAS[0], LOG_SIGMAS[-1], 60)
    errors = []
    for sigma in (std * np.exp(log_sigmas)).tolist():
        y, x, spread = nodes.at(Level(0, 1, sigma, math.log(sigma)))
        errors.append(nodes.weights @ (((x - truth.denoise(y, sigma)) ** 2).sum(1) + spread))
    losses = loss_weight(np.exp(log_sigmas), settings) * errors / (truth.dim * std**2)
    return float(np.average(losses, weights=np.interp(log_sigmas, LOG_SIGMAS, [0, 1, 0])))
