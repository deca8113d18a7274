import numpy as np
import pytest
from helpers import experiment, quickly
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from diffusion_core import clear_caches, run
from diffusion_core.metrics.losses import loss_floor
from diffusion_core.models import make_model, needs_training, trained_network
from diffusion_core.models.mlp import MLP
from diffusion_core.models.network import TARGET_WEIGHTS
from diffusion_core.presets import PRESETS
from diffusion_core.progress import watching

QUICK = {"kind": "network", "iterations": 60}


def noisy_points(e, sigma, count=400):
    rng = np.random.default_rng(0)
    return e.dataset.truth.noised(1, sigma).sample(count, rng).astype(np.float32)


@pytest.mark.parametrize("data", ["book", "comb", "pair", "spiral", "grid"])
@pytest.mark.parametrize("sigma", [0.01, 0.1, 1, 2000])
def test_tabulating_is_accurate(data, sigma):
    e = experiment(data, model="exact")
    y = noisy_points(e, sigma, 5000)
    y[:2] *= 30  # beyond any grid
    error = make_model(e.training).at(sigma, 10**7)(y) - e.dataset.truth.denoise(
        y.astype(float), sigma
    )
    assert np.sqrt(np.mean(error**2)) < (0.001 if e.dataset.dim == 1 else 0.01) * min(sigma, 1)


@pytest.mark.parametrize("queries", [400, 10**6])
@pytest.mark.parametrize("data", ["book", "moons"])
@pytest.mark.parametrize("sigma", [0.002, 0.03, 0.3, 5, 2000])
def test_ideal_is_the_softmax_over_training_points(data, sigma, queries):
    e = experiment({"kind": data, "n_train": 3000}, model="ideal")
    x, y = e.training.points.astype(float), noisy_points(e, sigma)
    y[:5] += 4  # far in the tails
    expected = softmax(-((y[:, None] - x) ** 2).sum(2) / (2 * sigma**2), axis=1) @ x
    error = make_model(e.training).at(sigma, queries)(y) - expected
    assert np.sqrt(np.mean(error[5:] ** 2)) < (0.01 if e.dataset.dim == 1 else 0.06) * min(sigma, 1)
    assert np.abs(error[:5]).max() < max(2 * sigma, 0.1)


def test_the_table_is_unbiased_and_follows_its_neighbours_into_the_tails():
    e = experiment("pair", "cosine", "table")
    y = np.array([[-5.0], [5.0], [7.0], [0.0], [-40.0], [40.0]])
    found = make_model(e.training)(y, 0.3)[:, 0]
    assert found[:3] == pytest.approx(e.dataset.truth.denoise(y, 0.3)[:3, 0], abs=0.1)
    assert -2 < found[3] < 2
    assert found[4] < -7 and found[5] > 7


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    mlp = MLP([4, 6, 5, 2], rng, np.float64)
    mlp.parameters[:] = rng.normal(size=len(mlp.parameters))
    batch = rng.normal(size=(9, 4)), rng.normal(size=(9, 2)), rng.uniform(size=(9, 1))
    loss, gradient = mlp.loss_and_gradient(*batch)
    assert loss == pytest.approx(np.mean(batch[2] * (mlp.forward(batch[0])[-1] - batch[1]) ** 2))
    for index, slope in enumerate(gradient):
        losses = []
        for shift in (1e-6, -2e-6):
            mlp.parameters[index] += shift
            losses.append(mlp.loss_and_gradient(*batch)[0])
        mlp.parameters[index] += 1e-6
        assert slope == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-5)


@pytest.mark.parametrize("sigma", [0.05, 1.0, 9.0])
def test_target_weights_are_the_targets_own_squared_errors(sigma):
    signal, noise, y = 1 / np.hypot(1, sigma), sigma / np.hypot(1, sigma), 0.3
    targets = {
        "x": lambda d: d,
        "noise": lambda d: (y - d) / sigma,
        "score": lambda d: (d - y) / sigma**2,
        "v": lambda d: signal * (y - d) / sigma - noise * d,
        "velocity": lambda d: (y - d) / sigma - d,
    }
    for name, weight in TARGET_WEIGHTS.items():
        assert weight(np.array(sigma)) == pytest.approx((targets[name](1) - targets[name](0)) ** 2)


@pytest.mark.parametrize(("target", "most"), [("v", 0.05), ("noise", 0.05), ("x", 0.1)])
def test_a_network_on_the_cosine_schedule(target, most):
    result = run(experiment("book", "cosine", {"kind": "network", "target": target}))
    assert result.metrics["tv"] <= most
    assert np.abs(result.samples).max() < 4


@pytest.mark.parametrize("sampler", ["ddpm", "langevin"])
@pytest.mark.parametrize(
    "data", quickly([name for name in PRESETS if name != "book"], "pair", "moons")
)
def test_the_default_network_finds_every_mode(data, sampler):
    result = run(experiment(data, None, "network", {"kind": sampler, "n_samples": 8000}))
    found, true = result.mode_masses
    assert (found > 0.55 * true).all()
    assert result.metrics["tv"] < result.floors["tv"] + 0.05


@pytest.mark.parametrize("data", ["book", "ring"])
@pytest.mark.parametrize("sampler", ["ddpm", "langevin"])
def test_the_training_loss_levels_off_at_the_exact_models(data, sampler):
    e = experiment(data, None, "network", sampler)
    floor = loss_floor(e.dataset.truth, e.training.points, e.model)
    assert 0.99 * floor < np.mean(trained_network(e.training).losses[-20:]) < 1.03 * floor


def test_a_huge_learning_rate_stops_early_and_is_named():
    reports = []
    with watching(reports.append), pytest.raises(ValueError, match=r"model\.learning_rate"):
        run(experiment(model={"kind": "network", "learning_rate": 100}))
    assert len(reports) < 5


@pytest.mark.parametrize("model", [{"kind": "table"}, QUICK])
def test_one_seed_gives_one_model_on_any_number_of_threads(model):
    e = experiment("book", None, model, {"n_samples": 3000})
    samples = []
    for threads in (1, 2):
        clear_caches()
        with threadpool_limits(threads):
            samples.append(run(e).samples)
    assert np.array_equal(*samples)
    retrained = run(e.replace({"model.seed": 1}))
    assert not np.array_equal(retrained.samples, samples[0])
    assert np.array_equal(retrained.paths[0], run(e).paths[0])


def test_a_stopped_training_run_is_not_cached():
    e = experiment(model=QUICK | {"seed": 77})

    def stop(progress):
        raise KeyboardInterrupt

    with watching(stop), pytest.raises(KeyboardInterrupt):
        trained_network(e.training)
    assert needs_training(e.training)


def test_sampler_and_schedule_settings_never_retrain():
    e = experiment(model=QUICK)
    network = trained_network(e.training)
    for change in ({"sampler.sigma_t": 0.2}, {"sampler.n_samples": 5}, {"schedule.beta": 0.1}):
        assert trained_network(e.replace(change).training) is network
    table = experiment()
    assert make_model(table.training).at(0.5, 1) is make_model(
        table.replace({"sampler.sigma_t": 1}).training
    ).at(0.5, 1)
