"""A user's points, in awkward units and shapes, with the default settings."""

import numpy as np
import pytest
from helpers import experiment
from scipy import stats

from diffusion_core import run
from diffusion_core.models import training_points

RNG = np.random.default_rng(0)
TWO_MODES = np.concatenate([RNG.normal(-1, 0.2, 1500), RNG.normal(1, 0.4, 3500)])
KINDS = {
    "prices": 1e6 + 2e4 * TWO_MODES,
    "lengths": 1e-6 * (5 + TWO_MODES),
    "timestamps": 1.7e12 + 50 * TWO_MODES,
    "heavy tails": RNG.standard_t(1.5, 5000),
    "log-normal": RNG.lognormal(0, 1.5, 5000),
    "a small, far mode": np.where(RNG.random(5000) < 0.1, 100, 0) + RNG.normal(0, 1, 5000),
    "a mistyped value": np.append(TWO_MODES[1:], 1e9),
    "two scales": np.column_stack(
        [1e6 + 1e4 * TWO_MODES, 1e-6 * (TWO_MODES**2 + RNG.normal(0, 0.3, 5000))]
    ),
}


@pytest.mark.parametrize("sampler", ["ddpm", "langevin", "dpmpp_2m"])
@pytest.mark.parametrize("name", KINDS)
def test_samples_follow_the_points_in_their_own_units(name, sampler):
    points = KINDS[name].reshape(5000, -1)
    result = run(experiment({"points": points}, sampler={"kind": sampler, "n_samples": 4000}))
    for sampled, given in zip(result.samples.T, points.T, strict=True):
        assert stats.ks_2samp(sampled, given).statistic < 0.05
    assert result.metrics["tv"] < result.floors["tv"] + 0.05


def test_whole_numbers_stay_near_whole_numbers():
    result = run(experiment({"points": RNG.poisson(3, 3000)}))
    assert np.quantile(np.abs(result.samples - result.samples.round()), 0.95) < 0.1
    assert result.metrics["tv"] < result.floors["tv"] + 0.02
    assert result.metrics["novelty"] is None


@pytest.mark.parametrize("model", ["exact", "ideal", {"kind": "network", "iterations": 100}, None])
@pytest.mark.parametrize(
    "points", [[1, 2], [0, 0, 0, 0, 0, 0, 0, 7], [[1, 5], [2, 3], [4, 4]], range(12)]
)
def test_tiny_sets_work(points, model):
    result = run(experiment({"points": list(points)}, model=model, sampler={"n_samples": 1000}))
    assert abs(np.median(result.samples) - np.median(list(points))) < np.ptp(list(points))
    assert all(value is None or np.isfinite(value) for value in result.metrics.values())


def test_units_only_rescale_the_result():
    small, large = (run(experiment({"points": TWO_MODES * factor})) for factor in (1, 1024))
    np.testing.assert_allclose(large.samples, 1024 * small.samples)
    assert large.metrics["w1"] == pytest.approx(1024 * small.metrics["w1"])
    assert large.metrics["entropy"] == pytest.approx(small.metrics["entropy"] + np.log(1024))
    assert large.metrics["neg_elbo"] == pytest.approx(small.metrics["neg_elbo"] + np.log(1024))


def test_held_out_points_are_never_trained_on():
    e = experiment({"points": RNG.normal(size=200)})
    assert len(e.dataset.held_out) == 40
    assert not np.isin(e.dataset.held_out, training_points(e)).any()


def test_the_estimate_is_close_to_the_density_behind_the_points():
    truth = experiment().dataset.truth
    e = experiment({"points": truth.sample(20_000, RNG)}, model="exact")
    assert run(e).metrics["entropy"] == pytest.approx(1.00068, abs=0.03)


def test_the_memorisation_check_tells_copies_from_new_points():
    data = {"points": RNG.normal(size=(100, 2))}
    assert run(experiment(data, model="ideal")).metrics["novelty"] < 0.1
    assert run(experiment(data, model="exact")).metrics["novelty"] > 0.6
