import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import ks_2samp, multivariate_normal

from diffusion_core import Experiment
from diffusion_core.analysis.learning import previews
from diffusion_core.errors import SettingError
from diffusion_core.mixture import Mixture
from diffusion_core.models import MODELS, make_model, trained_network
from diffusion_core.models.gaussian import fit_gaussian
from diffusion_core.models.ideal import DirectIdeal
from diffusion_core.models.principal import principal_floor
from diffusion_core.samplers import SAMPLERS
from diffusion_core.sampling.runs import draw_particles
from diffusion_core.schedules import SCHEDULES
from diffusion_ui.serving.limits import check_cost

quick = settings(max_examples=20, deadline=None, derandomize=True)
SIGMAS, DTYPES = st.sampled_from([0.003, 0.1, 1.0, 30.0]), st.sampled_from(["f4", "f8"])


def make(data, **sections):
    sections = {name: {"kind": s} if isinstance(s, str) else s for name, s in sections.items()}
    return Experiment.from_dict({"data": data, **sections})


def pair(dim, **more):
    means = [[-1.0] * dim, [1.0] * dim]
    return {"kind": "mixture", "weights": [1, 3], "means": means, "stds": [0.2, 0.2], **more}


@quick
@given(st.sampled_from([3, 40]), st.booleans(), SIGMAS, DTYPES)
def test_the_exact_denoiser_agrees_with_dense_algebra(dim, low_rank, sigma, dtype):
    rng = np.random.default_rng(dim)
    weights, means = np.array([0.2, 0.3, 0.5]), 0.3 * rng.standard_normal((3, dim))
    stds = rng.uniform(0.2, 1, (3, 2 if low_rank else dim))
    if low_rank:
        axes = np.linalg.qr(rng.standard_normal((3, dim, 2)))[0].mT
        mixture = Mixture(weights, means, stds, np.arange(3), None, axes, 0.1)
        covariances = axes.mT @ ((stds**2 - 0.01)[..., None] * axes) + 0.01 * np.eye(dim)
    else:
        mixture, covariances = Mixture.of(weights, means, stds), stds[..., None] ** 2 * np.eye(dim)
    y = (mixture.sample(900, rng) + sigma * rng.standard_normal((900, dim))).astype(dtype)
    noisy = covariances + sigma**2 * np.eye(dim)
    logs = [multivariate_normal(m, c).logpdf(y) for m, c in zip(means, noisy, strict=True)]
    shares = softmax(np.log(weights)[:, None] + logs, 0)
    each = means[:, None] + (y - means[:, None]) @ np.linalg.solve(noisy, covariances)
    assert np.allclose(mixture.denoise(y, sigma), (shares[..., None] * each).sum(0), atol=1e-3)


@quick
@given(st.sampled_from([1, 2, 30]), st.sampled_from([1, 5, 3000]), SIGMAS, DTYPES)
def test_the_gaussian_denoiser_agrees_with_dense_algebra(dim, count, sigma, dtype):
    rng = np.random.default_rng(dim)
    x = 2 + rng.standard_normal((count, dim)) @ rng.standard_normal((dim, dim))
    y, mean = rng.standard_normal((9, dim)).astype(dtype), x.mean(0)
    covariance = np.atleast_2d(np.cov(x, rowvar=False, bias=True)) if count > 1 else 0 * np.eye(dim)
    dense = mean + (y - mean) @ np.linalg.solve(covariance + sigma**2 * np.eye(dim), covariance)
    assert np.allclose(fit_gaussian(x).denoise(y, sigma), dense, atol=1e-4)


@quick
@given(SIGMAS, DTYPES)
def test_the_ideal_denoiser_is_the_plain_sum(sigma, dtype):
    rng = np.random.default_rng(0)
    x = (0.3 * rng.standard_normal((300, 12)) - 1).astype("f4")
    y = (x[:50] + sigma * rng.standard_normal((50, 12))).astype(dtype)
    weights = softmax(-((y[:, None].astype(float) - x) ** 2).sum(2) / (2 * sigma**2), 1)
    assert np.allclose(DirectIdeal(x)(y, sigma), weights @ x, atol=1e-4)


def test_the_exact_models_digits_are_like_direct_draws():
    e = make({"kind": "digits"}, sampler={"kind": "dpmpp_2m", "n_samples": 1000})
    truth, rng = e.dataset.truth, np.random.default_rng(1)
    drawn, direct = draw_particles(e).final, truth.sample(4000, rng)
    for direction in [*truth.principal(4), *rng.standard_normal((4, truth.dim))]:
        assert ks_2samp(drawn @ direction, direct @ direction).statistic < 0.07
    variance = [np.var(x, 0).sum() for x in (drawn, direct)]
    assert variance[0] == pytest.approx(variance[1], rel=0.05)


def test_the_ideal_model_copies_its_training_pictures():
    e = make({"kind": "digits", "n_train": 50}, model="ideal", sampler={"n_samples": 20})
    gaps = np.abs(draw_particles(e).final[:, None] - e.training.points).max(2)
    assert gaps.min(1).max() < 1e-3


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_sampler_starts_in_enough_noise_for_far_modes(sampler):
    e = make(pair(100), sampler={"kind": sampler, "n_samples": 600})
    assert (draw_particles(e).final.mean(1) > 0).mean() == pytest.approx(0.75, abs=0.08)


def test_a_class_gets_a_gaussian_of_its_own():
    e = make(pair(5, labels=["a", "b"], n_train=2000), model="gaussian")
    assert np.allclose(make_model(e.training, "a")(np.zeros((1, 5)), 100), -1, atol=0.05)


def test_the_network_learns_what_a_linear_map_cannot():
    model = {"kind": "network", "iterations": 1500, "width": 32}
    guidance = {"kind": "class", "label": "a"}
    e = make(pair(8, labels=["a", "b"], n_train=2000), model=model, guidance=guidance)
    truth, rng = e.source.truth, np.random.default_rng(0)
    y = truth.sample(1000, rng) + rng.standard_normal((1000, 8))
    own, linear = (
        np.mean((denoise(y, 1.0) - truth.denoise(y, 1.0)) ** 2)
        for denoise in (make_model(e.training), fit_gaussian(e.training.points).denoise)
    )
    assert own < linear / 3
    assert (draw_particles(e).final.mean(1) < 0).mean() > 0.95
    plain = e.replace({"guidance.kind": "none"}).training
    loss = np.mean(trained_network(plain).losses[-10:])
    assert loss == pytest.approx(principal_floor(truth, plain.points, e.model), rel=0.1)
    iterations, clouds = previews(plain)
    assert clouds.shape[::2] == (len(iterations), 8)


def test_a_coupling_is_refused_by_name():
    with pytest.raises(SettingError, match=r"model\.coupling ot works in 1D and 2D only"):
        make(pair(3), model={"kind": "network", "coupling": "ot"})


def test_the_limits_pass_the_defaults_and_refuse_dear_runs():
    digits = {"kind": "digits"}
    for model in MODELS.keys() - {"table"}:
        for sampler in SAMPLERS:
            check_cost(make(digits, model=model, sampler=sampler))
    for schedule in SCHEDULES:
        check_cost(make(digits, schedule=schedule))
    check_cost(make(pair(4096)))
    with pytest.raises(SettingError, match=r"sampler\.n_samples"):
        check_cost(make(digits, sampler={"kind": "ddim", "steps": 1000, "n_samples": 10_000}))
    with pytest.raises(SettingError, match=r"sampler\.sigma_rule"):
        check_cost(make(digits, sampler={"sigma_rule": "optimal"}))
