"""The dial from the probability-flow ODE to a noisy SDE."""

import numpy as np
import pytest
from helpers import experiment

from diffusion_core import run
from diffusion_core.analysis.noise_dial import dial_curves
from diffusion_core.ddpm import marginal
from diffusion_core.sampling.runs import densities, frame_levels


def sde(model="exact", schedule="flow", **sampler):
    return experiment("book", schedule, model, {"kind": "euler_maruyama", **sampler})


def test_without_noise_it_is_euler():
    e = sde(diffusion=0, steps=20, n_samples=500)
    assert run(e).samples == pytest.approx(run(e.replace({"sampler.kind": "euler"})).samples)


@pytest.mark.parametrize("schedule", ["flow", "cosine", "geometric"])
@pytest.mark.parametrize("strength", [0.5, 3])
def test_the_marginals_stay_the_true_ones(schedule, strength):
    e, edges = sde(schedule=schedule, diffusion=strength, steps=800), np.linspace(-4, 4, 81)
    for density, level in list(zip(densities(e), frame_levels(e)[1], strict=True))[20::20]:
        gaps = density.bin_masses(edges) - marginal(e.dataset.truth, level).bin_masses([edges])
        assert np.abs(gaps).sum() / 2 < 0.012


def test_noise_repairs_a_table_and_costs_steps():
    _, few_exact, table, _ = dial_curves(sde("table", steps=100), "tv")
    assert table.errors[1] < 0.8 * table.errors[0]
    assert few_exact.errors[8] > 1.5 * few_exact.errors[0]
