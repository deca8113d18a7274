import numpy as np
import pytest
from helpers import experiment

from diffusion_core import denoising_score_matching_loss, langevin_sampling, run

RNG = np.random.default_rng(0)
X = RNG.standard_normal((100_000, 1))


def gaussian_score(x, sigma):
    return -x / (1 + sigma**2)


@pytest.mark.parametrize("dim", [1, 2])
def test_the_zero_model_scores_one(dim):
    x = RNG.standard_normal((100_000, dim))
    assert denoising_score_matching_loss(lambda y, _: 0 * y, x, [3, 0.02]) == pytest.approx(
        1, abs=0.02
    )


def test_loss_of_the_exact_gaussian_score():
    sigmas = np.array([2, 0.5])
    found = [
        denoising_score_matching_loss(gaussian_score, X, sigmas, weighting=w)
        for w in ("sigma2", "none")
    ]
    floor = 1 / (1 + sigmas**2)
    assert found == pytest.approx([floor.mean(), (floor / sigmas**2).mean()], rel=0.03)


def test_the_loss_gives_one_sigma_a_row():
    seen = []
    denoising_score_matching_loss(lambda x, s: seen.append(s) or x, X[:50, 0], [1, 2])
    assert seen[0].shape == (50, 1)
    assert set(seen[0].ravel()) == {1, 2}


def test_langevin_noise_goes_with_the_root_of_the_step():
    x = langevin_sampling(lambda x, _: -x, [1], np.zeros(20_000), step=0.01, steps_per_level=1000)
    assert x.shape == (20_000,)
    assert x.var() == pytest.approx(1, abs=0.03)


def test_the_ladders_order_does_not_matter():
    up, down = [0.01, 0.1, 1], [1, 0.1, 0.01]
    assert np.array_equal(*(langevin_sampling(gaussian_score, s, X[:100]) for s in (up, down)))
    runs = [
        run(experiment("book", {"sigmas": s}, "exact", {"kind": "langevin", "n_samples": 99}))
        for s in (up, down)
    ]
    assert np.array_equal(runs[0].samples, runs[1].samples)


def test_a_step_past_the_limit_names_the_setting():
    assert langevin_sampling(gaussian_score, [1], X[:100], step=7.9).std() < 30  # the limit is 8
    with pytest.raises(ValueError, match="step"):
        langevin_sampling(gaussian_score, [1], X[:100], step=9)
    with pytest.raises(ValueError, match=r"sampler\.step"):
        run(experiment("book", None, "exact", {"kind": "langevin", "step": 9}))


@pytest.mark.parametrize(
    ("score", "sigmas", "cause"),
    [
        (gaussian_score, [1, -1], "sigmas"),
        (gaussian_score, [], "sigmas"),
        (lambda x, _: x[:1], [1], "shape"),
        (lambda x, _: x * np.nan, [1], "NaN"),
    ],
)
def test_bad_arguments_are_named(score, sigmas, cause):
    with pytest.raises(ValueError, match=cause):
        langevin_sampling(score, sigmas, X[:5])


def test_reference_ladder():
    schedule = {"kind": "geometric", "T": 10, "sigma_max": 3, "sigma_min": 0.02}
    e = experiment("book", schedule, "exact", {"kind": "langevin", "step": 0.2})
    assert run(e).metrics["tv"] == pytest.approx(0.025, abs=0.006)


@pytest.mark.parametrize(("model", "most"), [("exact", 0.03), ("network", 0.06)])
def test_default_langevin(model, most):
    assert run(experiment(model=model, sampler="langevin")).metrics["tv"] <= most


@pytest.mark.parametrize(("plain", "share"), [(True, 0.51), (False, 0.78)])
def test_annealing_mends_the_weights(plain, share):
    schedule = {"kind": "geometric", "T": 10, "sigma_max": 10, "sigma_min": 0.1}
    sampler = {
        "kind": "langevin",
        "step": 0.2,
        "start": "uniform",
        "plain": plain,
        "n_samples": 20_000,
    }
    samples = run(experiment("pair", schedule, "exact", sampler)).samples
    assert np.mean(samples > 0) == pytest.approx(share, abs=0.015)
