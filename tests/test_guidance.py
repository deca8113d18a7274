"""Guidance, against closed forms, reference values and rejection sampling."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from helpers import experiment, mixtures, random_mixture
from hypothesis import given
from scipy import stats

from diffusion_core import Experiment, error_budget, run, sweep
from diffusion_core.analysis.budget import largest_cause
from diffusion_core.guidance import Observation, posterior, tilted_density
from diffusion_core.mixture import Mixture
from diffusion_core.models import trained_network
from diffusion_core.samplers import SAMPLERS
from diffusion_core.sampling.runs import densities

TWO = {"means": [-1, 1], "stds": [1], "labels": ["left", "right"]}
# A class of next to no weight leaves the whole at N(0, 2).
NESTED = {"weights": [1e-9, 1], "means": [0, 0], "stds": [1, 2**0.5], "labels": ["in", "out"]}
ANGLES = 0.2 + np.arange(8) * np.pi / 4
EIGHT = {
    "weights": np.arange(1, 9),
    "means": 2 * np.c_[np.cos(ANGLES), np.sin(ANGLES)],
    "stds": [0.25],
}
SEEN = {"matrix": [[1, 0]], "value": [0.6], "noise": 0.1}


def guided(data=TWO, sampler=None, model="exact", **guidance):
    return experiment(data, None, model, sampler, guidance=guidance)


def moments(e):
    output = densities(e)[-1]
    mean = output.weights @ output.positions
    return mean, (output.weights @ (output.positions - mean) ** 2) ** 0.5


@pytest.mark.parametrize(
    ("data", "label", "tilted", "ode", "ancestral"),
    [
        (NESTED, "in", (0, 0.5**0.5), (0, 0.5), (0, 0.3875**0.5)),
        (
            TWO,
            "right",
            (1.440, 0.803),
            (2.02, 0.65),
            (1.75, 0.755),
        ),  # as plain Euler–Maruyama gives
    ],
)
def test_reference_values_at_scale_3(data, label, tilted, ode, ancestral):
    for kind, steps, expected in (("heun", 200, ode), ("euler_ancestral", 1500, ancestral)):
        e = guided(data, {"kind": kind, "steps": steps}, label=label, scale=3)
        assert moments(e) == pytest.approx(expected, abs=0.008)
    x = np.linspace(-8, 8, 4001)
    weights = tilted_density(e.source.truth, label, 3, x[:, None])
    mean = np.average(x, weights=weights)
    assert (mean, np.cov(x, aweights=weights, ddof=0) ** 0.5) == pytest.approx(tilted, abs=0.001)


@pytest.mark.parametrize("model", ["exact", "ideal", "table", "network"])
def test_scale_1_samples_the_class_and_0_the_whole(model):
    e = guided(TWO, {"n_samples": 20_000}, model, label="right", scale=1)
    one, zero = run(e), run(e.replace({"guidance.scale": 0}))
    assert stats.kstest(one.samples[:, 0], "norm", (1, 1)).statistic < 0.025
    assert one.metrics["tv"] < one.floors["tv"] + 0.02 < zero.metrics["tv"]
    assert (zero.samples.mean(), zero.samples.var()) == pytest.approx((0, 2), abs=0.08)
    assert (zero.metrics["purity"], one.metrics["spread"]) == pytest.approx((0.5, 1), abs=0.03)
    if model == "network":
        assert trained_network(e.training) is trained_network(zero.experiment.training)


def euler(denoise, y, sigmas, rng):
    for sigma, to in pairwise(sigmas):
        y = y + (to / sigma - 1) * (y - denoise(y, sigma))
    return y


@pytest.mark.parametrize("schedule", ["cosine", "geometric", "flow"])
@pytest.mark.parametrize("kind", [*SAMPLERS, euler])
def test_it_takes_effect_in_every_sampler_at_two_calls_a_step(kind, schedule):
    loop, sampler = (kind, "euler") if callable(kind) else (None, kind)
    sampler = {"kind": sampler, "steps": 10, "n_samples": 500}
    e = experiment(TWO, schedule, "exact", sampler, guidance={"label": "right", "scale": 3})
    plain, strong = (run(e.replace({"guidance.scale": s}), sampler=loop) for s in (1, 3))
    assert strong.samples.mean() > plain.samples.mean() + 0.4
    assert strong.metrics["model_calls"] == 2 * plain.metrics["model_calls"]


def test_a_range_of_sigma_guides_only_within_it():
    e = guided(TWO, {"kind": "euler", "levels": [50, 5, 2, 1, 0.5, 0.1]}, label="right", scale=3)
    rows = sweep(e, {"guidance.sigma_range": [(1, 2), (0.2, 0.3)]}, metrics=["model_calls", "w1"])
    assert [row["model_calls"] for row in rows] == [8, 6]
    assert rows[1]["w1"] == sweep(e, {"guidance.scale": [1]})[0]["w1"]


def test_autoguidance_sharpens_a_rough_network_without_leaving_the_class():
    network, sampler = {"kind": "network", "iterations": 400}, {"kind": "heun", "steps": 16}
    e = guided("moons", sampler, network, scale=2, guide="weaker")
    auto, plain = run(e), run(e.replace({"guidance.scale": 1}))
    assert e.truth.log_density(auto.samples).mean() > e.truth.log_density(plain.samples).mean()
    assert auto.metrics["spread"] == pytest.approx(1, abs=0.12)


def test_the_budget_books_guidance_and_a_file_keeps_it():
    e = guided(label="right", scale=4)
    assert largest_cause(error_budget(e)).key == "guidance.scale"
    assert Experiment.from_dict(e.to_dict()) == e


@given(mixtures(dim=2))
def test_the_posterior_is_what_rejection_sampling_keeps(data):
    rng = np.random.default_rng(0)
    x = data.sample(100_000, rng)
    seen = Observation(np.array([[0.8, -0.6]]), x[0] @ [[0.8], [-0.6]], 0.3, 1)
    kept = x[rng.random(len(x)) < np.exp(-(seen.residual(x)[:, 0] ** 2) / (2 * 0.3**2))]
    found, edges = posterior(data, seen), [np.linspace(-4, 4, 13)] * 2
    error = 3 / len(kept) ** 0.5
    assert found.bin_masses(edges) == pytest.approx(
        np.histogramdd(kept, edges)[0] / len(kept), abs=error
    )
    assert np.cov(found.sample(20_000, rng).T) == pytest.approx(
        np.cov(kept.T), abs=0.05 + 3 * error
    )


@pytest.mark.parametrize(("rank", "rest"), [(5, 0), (2, 0.2)])
def test_components_with_their_own_axes_match_dense_algebra(rank, rest):
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(3, 5, rank)))[0].mT
    plain = Mixture.of([1, 2, 3], rng.normal(size=(3, 5)), 1)
    data = replace(plain, stds=rng.uniform(0.3, 2, (3, rank)), axes=axes, rest=rest)
    dense = axes.mT @ ((data.stds**2 - rest**2)[..., None] * axes) + (rest**2 + 0.49) * np.eye(5)
    y, parts = rng.normal(size=(9, 5)), list(zip(data.weights, data.means, dense, strict=True))
    joint = np.array([w * stats.multivariate_normal(m, c).pdf(y) for w, m, c in parts])
    score = np.einsum(
        "kn,knd->nd", joint / joint.sum(0), [(m - y) @ np.linalg.inv(c) for _, m, c in parts]
    )
    assert data.noised(1, 0.7).density(y) == pytest.approx(joint.sum(0))
    assert data.noised(1, 0.7).score(y) == pytest.approx(score)
    assert data.denoise(y, 0.7) == pytest.approx(y + 0.49 * score)
    assert data.sample(100_000, rng).var(0) == pytest.approx(data.variance, rel=0.03)


@pytest.mark.parametrize(
    ("method", "low", "high", "calls"),
    [
        ("exact", 0.05, 0.075, 100),
        ("smc", 0.04, 0.09, 200),
        ("replace", 0.15, 0.4, 100),
        ("dps", 0.15, 0.4, 200),
        ("pigdm", 0.15, 0.4, 200),
    ],
)
def test_only_exact_and_smc_get_the_odds_right(method, low, high, calls):
    result = run(guided(EIGHT, **SEEN, method=method))
    assert np.mean(result.experiment.truth.sample(100_000)[:, 1] > 0) == pytest.approx(
        0.061, abs=0.003
    )
    assert low < np.mean(result.samples[:, 1] > 0) < high
    assert np.median(np.abs(result.samples[:, 0] - 0.6)) < 0.15
    assert result.metrics["model_calls"] == calls
    assert (result.metrics["ess"] is None) == (method != "smc")


@pytest.mark.parametrize(("method", "most"), [("exact", 2), ("smc", 3.5)])
@pytest.mark.parametrize("seed", range(6))
def test_exact_and_smc_are_near_the_floor_on_random_mixtures(seed, method, most):
    rng, dim = np.random.default_rng(seed), 1 + seed % 2
    data, matrix = random_mixture(rng, dim), rng.normal(size=(1, dim))
    value = matrix @ experiment(data).truth.sample(1, seed)[0]
    sampler = {"kind": "pc", "n_samples": 5000}
    result = run(guided(data, sampler, matrix=matrix, value=value, noise=0.3, method=method))
    assert result.metrics["mismatch"] < most * result.floors["mismatch"] + 0.01


def test_an_observation_is_in_the_points_own_units():
    points = np.random.default_rng(0).normal([1000, 5], [100, 0.1], (5000, 2))
    samples = run(guided({"points": points}, matrix=[1, 0], value=1100, noise=100)).samples
    assert samples[:, 0].mean() == pytest.approx(1050, abs=5)
    assert samples.std(0) == pytest.approx([100 / 2**0.5, 0.1], rel=0.06)


@pytest.mark.parametrize(
    ("data", "sampler", "guidance", "message"),
    [
        (TWO, None, {"label": "up"}, "label must be one of 'left', 'right', not 'up'"),
        ({"means": [0, 1]}, None, {"scale": 2}, "needs data with classes"),
        (EIGHT, None, {"matrix": [[1, 0, 0]]}, "matrix must have a column for each"),
        (EIGHT, None, {"matrix": [[1, 0], [1]]}, "matrix must have as many"),
        (EIGHT, None, {"matrix": [[0, 0]]}, "matrix is all zeros"),
        (EIGHT, None, {"value": [1, 2]}, "value must have a number for each"),
        (EIGHT, None, {"noise": 0}, "noise must be a finite number above 0"),
        (EIGHT, None, {"noise": 1e-9}, "noise must be at least"),
        (EIGHT, None, {"value": [40]}, "value lies .* from all of the data"),
        (EIGHT, "heun", {"method": "smc"}, "method smc weighs each step"),
    ],
)
def test_bad_guidance_is_named(data, sampler, guidance, message):
    with pytest.raises(ValueError, match=message):
        guided(data, sampler, **guidance)


@pytest.mark.parametrize("method", ["exact", "replace", "dps", "pigdm", "smc"])
@pytest.mark.parametrize("seen", [{"value": [4], "noise": 0.001}, {"matrix": [[1, 1], [2, 2]]}])
def test_awkward_observations_stay_finite(seen, method):
    result = run(guided(EIGHT, {"n_samples": 300}, **seen, method=method))
    assert all(value is None or np.isfinite(value) for value in result.metrics.values())


def test_the_default_schedule_ends_in_noise_for_a_part_of_the_books_data():
    result = run(guided("book", value=-1.15, noise=0.3))
    assert result.metrics["tv"] < 2.5 * result.floors["tv"]
