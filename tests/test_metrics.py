"""Mode mismatch: its formula, the faults that it must see, and no false alarms."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import experiment, mixtures
from hypothesis import given, settings
from scipy.integrate import trapezoid
from scipy.stats import norm

from diffusion_core import run, sweep
from diffusion_core.metrics.distances import floors, leading_distance, mode_mismatch
from diffusion_core.metrics.mismatch import ModeFit, hellinger
from diffusion_core.mixture import Mixture
from diffusion_core.presets import PRESETS
from diffusion_core.sampling.density import Density

COUNT = 5000
FAR = {"kind": "mixture", "means": [(-50, -50), (50, 50), (-50, 50), (50, -50)], "stds": [0.1]}
FAR |= {"weights": [1]}
FAR_1D = {"kind": "mixture", "weights": [1], "means": [-50, 50], "stds": [0.1]}


def dataset_of(data, as_points=False):
    """(the data set, the mixture that it comes from)."""
    dataset = experiment(data).dataset
    if not as_points:
        return dataset, dataset.truth
    points = dataset.truth.sample(25_000, np.random.default_rng(1))
    return experiment({"kind": "points", "points": points}).dataset, dataset.truth


def times_the_floor(dataset, law, seed=0):
    x = (law.sample(COUNT, np.random.default_rng(seed)) - dataset.centre) / dataset.scale
    return mode_mismatch(dataset, x.astype(np.float32)) / floors(dataset, COUNT)["mismatch"]


def test_it_is_the_hellinger_distance_where_modes_are_apart():
    dataset, _ = dataset_of(FAR_1D)
    wrong = Mixture.of([0.3, 0.7], [-50.05, 50], [0.08, 0.12])
    x, blur = np.linspace(-1, 1, 4001), 0.05**0.5 * 0.1
    true = 0.5 * norm.pdf(x, 0, np.hypot(0.1, blur))
    left = 0.3 * norm.pdf(x, -0.05, np.hypot(0.08, blur))
    right = 0.7 * norm.pdf(x, 0, np.hypot(0.12, blur))
    expected = np.sqrt(1 - trapezoid(np.sqrt(true) * (np.sqrt(left) + np.sqrt(right)), x))
    assert mode_mismatch(dataset, Density.of(wrong, 50_000)) == pytest.approx(expected, rel=1e-3)
    samples = wrong.sample(200_000, np.random.default_rng(0))
    assert mode_mismatch(dataset, samples) == pytest.approx(expected, rel=0.02)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(mixtures())
def test_the_truth_scores_zero_however_its_components_overlap(truth):
    density = Density.of(truth, 4000)
    fit = ModeFit.of(truth, density.positions[:, None], density.weights)
    assert hellinger(fit, ModeFit.perfect(truth)) < 1e-4


def test_a_tilt_is_seen_in_any_dimension():
    truth = Mixture.of(1, np.zeros((1, 5)), 1)
    x = truth.sample(COUNT, np.random.default_rng(0))
    assert hellinger(ModeFit.of(truth, x), ModeFit.perfect(truth)) < 0.035
    x[:, 1] = 0.6 * x[:, 0] + 0.8 * x[:, 1]
    assert hellinger(ModeFit.of(truth, x), ModeFit.perfect(truth)) > 0.2


def test_stray_samples_count_by_their_share():
    dataset, truth = dataset_of(FAR)
    x = truth.sample(COUNT, np.random.default_rng(0))
    x[0] = 1e6
    assert mode_mismatch(dataset, x) < 0.04
    x[: COUNT // 4] = 0
    assert mode_mismatch(dataset, x) == pytest.approx((1 - 0.75**0.5) ** 0.5, abs=0.005)
    assert mode_mismatch(dataset, x[:1]) == 1


@pytest.mark.parametrize("name", PRESETS)
def test_true_samples_raise_no_alarm(name):
    dataset, truth = dataset_of(name)
    ratios = [times_the_floor(dataset, truth, seed) for seed in range(10)]
    assert floors(dataset, COUNT)["mismatch"] < 0.1
    assert 0.6 < np.mean(ratios) < 1.4 and max(ratios) < 2.5


@pytest.mark.parametrize("as_points", [False, True])
@pytest.mark.parametrize("data", ["comb", "ring", "moons", "spiral"])
def test_wrong_widths_and_shifts_are_seen(data, as_points):
    dataset, truth = dataset_of(data, as_points)
    assert times_the_floor(dataset, truth) < 1.25
    for fault in (
        replace(truth, stds=truth.stds * 1.5),
        replace(truth, stds=truth.stds / 2),
        replace(truth, means=truth.means + 0.7 * truth.stds),
    ):
        assert times_the_floor(dataset, fault) > 1.5


@pytest.mark.parametrize("as_points", [False, True])
@pytest.mark.parametrize("means", [[-2, 0, 3], [(-2, 0), (0, 1), (3, 3)]])
def test_a_lost_rare_mode_is_seen(means, as_points):
    data = {"kind": "mixture", "weights": [0.5, 0.49, 0.01], "means": means, "stds": [0.2]}
    dataset, truth = dataset_of(data, as_points)
    usual = times_the_floor(dataset, truth)
    lost = Mixture.of([0.5, 0.49], truth.means[:2], 0.2)
    assert times_the_floor(dataset, lost) > (1.2 if as_points else 3) * usual


@pytest.mark.parametrize("data", [FAR, FAR_1D])
def test_narrow_far_modes_of_a_quarter_width_are_seen(data):
    dataset, truth = dataset_of(data)
    assert times_the_floor(dataset, replace(truth, stds=truth.stds / 4)) > 15
    result = run(experiment(data, model="exact", sampler={"kind": "dpmpp_2m", "steps": 5}))
    assert result.metrics["mismatch"] > 5 * result.floors["mismatch"]


def test_a_sweep_gives_it_without_noise_in_1d():
    e = experiment("comb", model="exact", sampler={"kind": "ddim", "steps": 8})
    few = sweep(e, {"sampler.n_samples": [10]}, metrics="mismatch")[0]
    assert few["mismatch"] == pytest.approx(run(e).metrics["mismatch"], abs=0.005)


def test_it_leads_in_2d_and_where_a_bin_can_hide_a_mode():
    leading = [leading_distance(dataset_of(data)[0]) for data in ("book", "comb", "ring", FAR_1D)]
    assert leading == ["tv", "tv", "mismatch", "mismatch"]


def test_tv_leads_on_repeated_values():
    rng = np.random.default_rng(0)
    counts, smooth = rng.poisson(3, 1500), rng.normal(size=(1500, 2))
    sets = [counts, np.column_stack([counts, smooth[:, 0]]), smooth, smooth.round(2)]
    leading = [leading_distance(experiment({"kind": "points", "points": x}).dataset) for x in sets]
    assert leading == ["tv", "tv", "mismatch", "mismatch"]
