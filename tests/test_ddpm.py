"""The DDPM equations, against dense quadrature and closed forms."""

import numpy as np
import pytest
from helpers import experiment, mixtures
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from diffusion_core import ddpm, run
from diffusion_core.metrics import Metrics
from diffusion_core.models import make_model
from diffusion_core.samplers.steps import Denoiser

Z = np.array([[-1.5], [0.0], [1.0]])


def test_reference_values(exact_book):
    levels, truth = exact_book.noise_schedule.levels, exact_book.dataset.truth
    assert [levels[t].signal ** 2 for t in (20, 100)] == pytest.approx(
        [0.737487, 0.218159], abs=1e-6
    )
    denoised = Denoiser(make_model(exact_book.training))(Z, levels[20])[:, 0]
    assert denoised == pytest.approx([-1.699761, 0.031655, 0.999129], abs=1e-6)
    density = ddpm.marginal(truth, levels[20]).density(Z)
    assert density == pytest.approx([0.128013, 0.399346, 0.277479], abs=1e-6)
    score = ddpm.marginal(truth, levels[1]).score(Z)[:, 0]
    assert score == pytest.approx([-17.002605, -3.156575, 0.319892], abs=1e-6)


def test_reference_metrics(exact_book):
    result = run(exact_book)
    assert result.metrics["entropy"] == pytest.approx(1.00068, abs=1e-5)
    assert result.metrics["prior_kl"] == pytest.approx(0.00191, abs=1e-5)
    assert result.metrics["neg_elbo"] == pytest.approx(1.09826, abs=1e-4)
    assert result.elbo.reconstruction == pytest.approx(-0.772, abs=0.002)
    assert result.elbo.prior == pytest.approx(0.143, abs=0.001)
    assert result.metrics["kl"] == pytest.approx(0.04127, rel=0.01)
    assert result.metrics["tv_noise_free"] == pytest.approx(0.07789, rel=0.01)
    assert result.floors["tv"] == pytest.approx(0.010, abs=0.0015)


@pytest.mark.parametrize("target", ["x", "noise", "previous"])
def test_the_books_table(book, target):
    assert 0.072 < run(book.replace({"model.target": target})).metrics["tv"] < 0.09


@pytest.mark.parametrize(
    ("schedule", "model", "rule", "low", "high"),
    [
        ("cosine", "exact", "beta", 0.011, 0.019),
        ("cosine", "table", "beta", 0.011, 0.024),
        ("cosine", "exact", "optimal", 0.007, 0.012),
        ("constant", "exact", "optimal", 0.011, 0.018),
    ],
)
def test_reference_sample_quality(schedule, model, rule, low, high):
    e = experiment("book", schedule, model, {"sigma_rule": rule})
    assert low < run(e).metrics["tv"] < high


@given(st.floats(1e-4, 0.5), st.integers(1, 30))
def test_coefficients_are_the_books(beta, t):
    previous, level = experiment(schedule={"beta": beta}).noise_schedule.levels[t - 1 : t + 1]
    alpha, before = (1 - beta) ** t, (1 - beta) ** (t - 1)
    law = ddpm.conditional_distribution(level, previous)
    assert law.from_z == pytest.approx((1 - before) / (1 - alpha) * (1 - beta) ** 0.5)
    assert law.from_x == pytest.approx(before**0.5 * beta / (1 - alpha))
    assert law.variance == pytest.approx(beta * (1 - before) / (1 - alpha))
    assert ddpm.forward_step(level, previous) == pytest.approx(((1 - beta) ** 0.5, beta))


@given(mixtures(), st.floats(-2, 2), st.integers(1, 10))
def test_true_reverse_step_is_bayes_rule(mixture, z, t):
    previous, level = experiment(schedule={"beta": 0.2}).noise_schedule.levels[t - 1 : t + 1]
    grid = np.linspace(-6, 6, 6001)
    joint = stats.norm.pdf(z, 0.8**0.5 * grid, 0.2**0.5)
    joint *= ddpm.marginal(mixture, previous).density(grid[:, None])
    found = ddpm.true_reverse_step(mixture, np.array([z]), level, previous).density(grid[:, None])
    np.testing.assert_allclose(found, joint / np.trapezoid(joint, grid), atol=1e-6)


def test_optimal_variance_is_the_true_steps(exact_book):
    from diffusion_core.samplers.one_step import reverse_step

    e = exact_book.replace({"sampler.sigma_rule": "optimal"})
    previous, level = e.noise_schedule.levels[9:11]
    found = reverse_step(Denoiser(make_model(e.training)), level, previous, e.sampler).variance_at(
        Z
    )[:, 0]
    true = [ddpm.true_reverse_step(e.dataset.truth, z, level, previous).variance[0] for z in Z]
    assert found == pytest.approx(true, rel=0.005)


def test_training_pairs_and_paths_follow_the_kernel(book):
    levels, rng = book.noise_schedule.levels, np.random.default_rng(0)
    x = np.full((100_000, 1), 2.0)
    z, before = ddpm.training_pairs(x, levels[20], levels[19], rng.standard_normal((2, *x.shape)))
    law = ddpm.conditional_distribution(levels[20], levels[19])
    assert np.var(before - law.mean(z, x)) == pytest.approx(law.variance, rel=0.02)
    for found in (z, ddpm.forward_paths(x, levels[:21], rng)[-1]):
        assert found.mean() == pytest.approx(2 * 0.737487**0.5, abs=0.01)
        assert found.var() == pytest.approx(1 - 0.737487, rel=0.02)


@pytest.mark.parametrize("data", ["book", "ring"])
@pytest.mark.parametrize("T", [1, 2, 6])
def test_elbo_matches_monte_carlo(data, T):
    e = experiment(data, {"T": T, "beta": 0.2}, "exact", {"sigma_t": 0.4})
    rng, truth = np.random.default_rng(0), e.dataset.truth
    z = truth.sample(100_000, rng)
    log_ratio = 0
    for t in range(1, T + 1):  # log q(z_t | z_{t−1}) − log Pr(z_{t−1} | z_t), along whole paths
        after = 0.8**0.5 * z + 0.2**0.5 * rng.standard_normal(z.shape)
        noisy = truth.noised(0.8 ** (t / 2), (1 - 0.8**t) ** 0.5)
        mean = (after + 0.2 * noisy.score(after)) / 0.8**0.5
        log_ratio += stats.norm.logpdf(after, 0.8**0.5 * z, 0.2**0.5) - stats.norm.logpdf(
            z, mean, 0.4
        )
        z = after
    expected = (log_ratio - stats.norm.logpdf(z)).sum(1).mean()
    assert Metrics(e)["neg_elbo"] == pytest.approx(expected, abs=0.03)


@given(st.floats(0.003, 0.5), st.integers(1, 40), st.floats(0.03, 1))
def test_elbo_bounds_entropy_plus_kl(beta, T, sigma_t):
    sampler = {"sigma_t": sigma_t, "final_noise": True}
    m = Metrics(experiment("book", {"T": T, "beta": beta}, "exact", sampler))
    assert m["neg_elbo"] >= m["entropy"] + m["kl"] - 1e-3


def test_posterior_rule_has_a_proper_decoder(exact_book):
    by_rule = [
        run(exact_book.replace({"sampler.sigma_rule": r})).elbo for r in ("beta", "posterior")
    ]
    assert by_rule[0].reconstruction == pytest.approx(by_rule[1].reconstruction)


def test_no_model_beats_the_exact_models_loss(book, exact_book):
    assert (run(book).elbo.losses >= run(exact_book).elbo.losses).all()
