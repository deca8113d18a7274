import numpy as np
import pytest
from helpers import experiment
from scipy.stats import norm

from diffusion_core.analysis import diagnostics
from diffusion_core.analysis.grids import curve, grid_points

MEAN, STD = 0.5, 0.3
GAUSSIAN = {"kind": "mixture", "weights": [1], "means": [MEAN], "stds": [STD]}
TWO_MODES = {"kind": "mixture", "weights": [1], "means": [-1, 1], "stds": [0.05]}
BETAS = np.linspace(0.1, 0.5, 10)
LINEAR = {"kind": "linear", "T": 10, "beta_start": 0.1, "beta_end": 0.5}
ALPHAS = np.cumprod(1 - BETAS)


def test_grids_hold_cell_centres_and_densities():
    assert grid_points(np.array([[0, 0], [2, 4]]), 2).tolist() == [
        [x, y] for x in (0.5, 1.5) for y in (1, 3)
    ]
    assert curve(np.array([[0.1], [0.2], [0.7], [9]]), np.linspace(0, 1, 3)).tolist() == [1, 0.5]


def test_schedule_kernel_and_walks_follow_the_product_of_betas():
    e = experiment(GAUSSIAN, LINEAR)
    expected = BETAS, ALPHAS, np.log(ALPHAS / (1 - ALPHAS))
    assert np.allclose(diagnostics.schedule_values(e.noise_schedule), expected)
    kernel = diagnostics.kernel(e, 3, (2.0,))
    assert np.allclose([kernel.mean, kernel.variance], [[2 * ALPHAS[2] ** 0.5], [1 - ALPHAS[2]]])
    _, from_x, paths = diagnostics.forward_walks(e, (2.0,))
    assert (from_x[0] == 2).all()
    assert np.allclose(paths[1:].var((1, 2)), ALPHAS * STD**2 + 1 - ALPHAS, rtol=0.25)


def test_the_step_back_is_bayes_rule_by_quadrature():
    e, z, x = experiment(TWO_MODES, LINEAR, "exact"), 0.1, np.linspace(-5, 5, 20_001)
    prior = sum(norm.pdf(x, m * 0.9**0.5, (0.9 * 0.05**2 + 0.1) ** 0.5) for m in (-1, 1))
    true = prior * norm.pdf(z, (1 - BETAS[1]) ** 0.5 * x, BETAS[1] ** 0.5)
    true /= true.sum()
    assert diagnostics.mean_moves(e, 2, np.array([[z]]))[0] == pytest.approx(true @ x - z, abs=1e-4)
    model = norm.pdf(x, true @ x, diagnostics.steps_back(e, 2, (z,))[1].stds.item())
    misfit = abs(true - model / model.sum()).sum() / 2
    assert diagnostics.step_misfit(e, 2, (z,)) == pytest.approx(misfit, abs=1e-3)
    assert [diagnostics.step_peaks(e, t, (0.0,)) for t in (1, 10)] == [2, 1]


def test_training_pairs_scatter_about_the_exact_move():
    e = experiment(GAUSSIAN, LINEAR)
    z, moves = diagnostics.training_moves(e, 2)
    residual = moves - diagnostics.mean_moves(e, 2, z)[0]
    assert abs(residual.mean()) < 0.03 and abs(np.corrcoef(z.T, residual.T)[0, 1]) < 0.1


def test_scores_and_losses_of_one_gaussian():
    e, y = experiment(GAUSSIAN, model="exact", sampler="langevin"), np.array([[0.0], [1.0]])
    exact, learned, error = diagnostics.scores(e, 0.4, y)
    assert np.allclose([exact, learned], (MEAN - y) / 0.25) and np.allclose(error, 0, atol=1e-5)
    sigmas, _, floor = diagnostics.level_losses(e)
    expected = STD**2 / (STD**2 + sigmas**2)
    assert np.allclose(floor, expected, rtol=0.05)
    share = (expected / sigmas**2)[-1] / (expected / sigmas**2).sum()
    assert diagnostics.lowest_level_share(e, -2) == pytest.approx(share, rel=0.03)
    sigmas, steps = diagnostics.langevin_steps(e)
    assert np.allclose(steps, e.sampler.step * sigmas**2)


@pytest.mark.parametrize("reason", [None, "There is no density."])
def test_a_good_sampler_ends_on_the_data(monkeypatch, reason):
    monkeypatch.setattr(diagnostics, "why_no_density", lambda e: reason)
    e, edges = experiment(GAUSSIAN, model="exact", sampler="heun"), np.linspace(-1, 2, 11)
    (heights,) = diagnostics.model_marginals(e, [-1], edges)
    assert np.allclose(0.3 * heights, np.diff(norm.cdf(edges, MEAN, STD)), atol=0.025)
    assert diagnostics.narrowest_width(e) == pytest.approx(STD, rel=0.03)
