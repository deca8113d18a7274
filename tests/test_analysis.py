import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from helpers import experiment, random_mixture

from diffusion_core import clear_caches, error_budget, models, run, sweep, tune
from diffusion_core.analysis import search
from diffusion_core.analysis.budget import largest_cause
from diffusion_core.analysis.compare import differences, intervals
from diffusion_core.metrics import Metrics

COSINE = {"kind": "cosine"}


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        (("book", None, "exact", {"sigma_t": 0.12288, "final_noise": True}), "sampler.final_noise"),
        (("pair", {"beta": 0.01511}, "exact"), "schedule.beta"),
        (({"kind": "book", "n_train": 30}, COSINE, "ideal"), "data.n_train"),
        (("book", COSINE, {"kind": "table", "bin_width": 0.6}), "model.bin_width"),
        (("book", COSINE, {"kind": "network", "iterations": 5}), "model.iterations"),
        (("book", COSINE, "exact", {"n_samples": 200}), "sampler.n_samples"),
        (("ring", COSINE, "exact", {"kind": "ddim", "steps": 2}), "sampler.steps"),
        (("ring", COSINE, "exact"), "sampler.n_samples"),
    ],
)
def test_the_budget_sums_to_the_error_and_finds_a_planted_cause(settings, key):
    e = experiment(*settings)
    causes = error_budget(e)
    assert sum(cause.error for cause in causes) == pytest.approx(run(e).metrics["tv"])
    assert largest_cause(causes).key == key


def test_sweep_rows_and_failures(exact_book):
    rows = sweep(
        exact_book, {"schedule.beta": [0.01511, 2], "sampler.sigma_t": np.array([0.12288, 0.3])}
    )
    assert [row["sampler.sigma_t"] for row in rows] == [0.12288, 0.3] * 2
    assert rows[0]["tv"] == pytest.approx(0.07789, rel=0.01) and rows[0]["error"] is None
    assert rows[1]["tv"] > rows[0]["tv"]
    assert rows[2]["tv"] is None and "schedule.beta" in rows[2]["error"]
    sampled = sweep(exact_book, {"seed": [0]}, noise_free=False)
    assert sampled[0]["tv"] == run(exact_book).metrics["tv"]


def test_a_sweep_goes_on_past_a_diverging_point():
    rows = sweep(experiment(model="exact", sampler="langevin"), {"sampler.step": [50, 0.2]})
    assert "sampler.step" in rows[0]["error"]
    assert rows[1]["tv"] < 0.03


@pytest.mark.parametrize("key", ["schedule.nope", "sampler.eta"])
def test_a_sweep_refuses_a_key_without_effect(exact_book, key):
    with pytest.raises(ValueError, match=key):
        sweep(exact_book, {key: [0.1]})


NETWORK = {"kind": "network", "iterations": 30}
GRID = {"model.learning_rate": [0.01, 0.02, 500], "schedule.T": [5, 10]}


def test_a_sweep_trains_once_for_each_model(monkeypatch):
    trained, train = [], models.train_network
    monkeypatch.setattr(
        models, "train_network", lambda *args, **kw: trained.append(1) or train(*args, **kw)
    )
    clear_caches()
    rows = sweep(experiment(model=NETWORK), GRID)
    assert len(trained) == 3
    assert [bool(row["error"]) for row in rows] == [False] * 4 + [True] * 2


def test_any_executor_gives_the_same_rows():
    from distributed import Client

    e = experiment(model=NETWORK)
    expected = sweep(e, GRID)
    with ThreadPoolExecutor(2) as threads:
        assert sweep(e, GRID, executor=threads) == expected
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert sweep(e, GRID, executor=processes) == expected
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        assert sweep(e, GRID, executor=client.get_executor()) == expected


def test_tuning_the_books_settings(book, exact_book):
    assert run(tune(book)).metrics["tv"] <= 0.025
    assert Metrics(tune(exact_book))["model_calls"] <= 100
    assert Metrics(tune(exact_book))["tv_noise_free"] <= 0.008


@pytest.fixture
def short_search(monkeypatch):
    usual = search._trial_budget
    monkeypatch.setattr(search, "_trial_budget", lambda *args: max(14, usual(*args) // 10))


def test_tuned_levels_beat_the_usual_placements(short_search):
    rng, gains = np.random.default_rng(7), []
    for _ in range(10):
        e = experiment(random_mixture(rng), COSINE, "exact", {"kind": "dpmpp_2m", "steps": 10})
        usual = sweep(e, {"sampler.placement": ["even", "karras", "log_snr"]})
        tuned = Metrics(tune(e))
        assert tuned["model_calls"] == 10
        gains.append(min(row["w1"] for row in usual) / tuned["w1_noise_free"])
    assert np.median(gains) >= 2


@pytest.mark.parametrize(
    "settings",
    [
        ("comb", None, "exact", {"kind": "langevin", "steps_per_level": 10}),
        ("pair", "flow", "exact", {"kind": "pc", "steps": 6}),
        ("book", "geometric", "table", {"steps": 8}),
        ("book", COSINE, NETWORK, {"kind": "heun", "steps": 2}),
        ("book", {"T": 1}, "exact"),
        ("ring", COSINE, "exact", {"kind": "ddim", "steps": 4, "n_samples": 2000}),
    ],
)
def test_tuning_keeps_its_promises(settings, short_search):
    e = experiment(*settings)
    tuned = tune(e)
    assert (tuned.data, tuned.model, tuned.sampler.kind) == (e.data, e.model, e.sampler.kind)
    before, after = Metrics(e), Metrics(tuned)
    assert after["model_calls"] <= before["model_calls"]
    for name in ("tv", "w1") if e.dataset.dim == 2 else ("tv_noise_free", "w1_noise_free"):
        assert after[name] <= before[name]
    assert tuned != e


@pytest.mark.parametrize(
    ("schedule", "sampler"),
    [
        ("stable_diffusion", {"kind": "dpmpp_2m", "steps": 6, "placement": "even"}),
        ("flow", {"kind": "euler", "steps": 5, "placement": "even"}),
        ({"kind": "linear", "T": 30}, "ddpm"),
        ("geometric", {"kind": "langevin", "steps_per_level": 3, "step": 0.02}),
        (COSINE, {"kind": "langevin", "steps_per_level": 3, "step": 0.02}),
    ],
)
def test_tuning_with_the_ends_held(schedule, sampler, short_search):
    e = experiment("book", schedule, "exact", sampler)
    tuned = tune(e, hold_ends=True)
    for end in (0, -2):
        assert tuned.levels[end].sigma == pytest.approx(e.levels[end].sigma, rel=1e-9)
    assert Metrics(tuned)["w1_noise_free"] < Metrics(e)["w1_noise_free"]
    assert Metrics(tuned)["model_calls"] <= Metrics(e)["model_calls"]


@pytest.mark.parametrize("steps", [1, 2])
def test_held_ends_leave_so_few_levels_alone(steps, short_search):
    e = experiment("book", COSINE, "exact", {"kind": "ddim", "steps": steps})
    sigmas = [level.sigma for level in tune(e, hold_ends=True).levels]
    assert sigmas == pytest.approx([level.sigma for level in e.levels])


def test_tuning_claims_no_gain_from_fitting_few_held_out_points():
    e = experiment({"points": np.random.default_rng(3).normal(size=150)}, sampler={"steps": 20})
    assert run(tune(e)).samples.std() == pytest.approx(run(e).samples.std(), rel=0.1)


def test_the_search_never_sees_the_held_out_points(short_search):
    points = np.random.default_rng(0).normal([-2, 2], 0.2, (1500, 2)).ravel()
    e = experiment({"points": points}, None, "exact", {"kind": "ddim", "steps": 4})
    assert search.Search(e, "tv").target.held_out is None
    assert run(tune(e)).metrics["w1"] < 0.8 * run(e).metrics["w1"]  # a real gain still counts


def test_tuning_rescues_a_diverging_chain():
    e = experiment(model="exact", sampler={"kind": "langevin", "step": 20, "steps_per_level": 20})
    assert Metrics(tune(e))["tv_noise_free"] < 0.05


def test_comparison(exact_book):
    other = exact_book.replace({"schedule.T": 50})
    assert differences([exact_book, other]) == {"schedule.T": [100, 50]}
    found = intervals(exact_book)["tv"]
    assert 0 < found.margin < 0.003
    assert found.mean == pytest.approx(0.079, abs=0.003)
