import dataclasses
import json
import pickle
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import experiment
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from diffusion_core import Experiment, run
from diffusion_core.kinds import specs
from diffusion_core.numerics.cache import Cache
from diffusion_core.progress import watching
from diffusion_core.schedules import ScheduleSettings
from diffusion_core.settings.catalog import SECTIONS


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(
            ({"schedule": {"beta": b}}, r"schedule\.beta .*from 1e-06 to 0\.999")
            for b in (0, 1, np.nan)
        ),
        ({"schedule": {"kind": "linear", "beta_start": 1.5}}, r"schedule\.beta_start .*0\.999"),
        ({"schedule": {"T": 0}}, r"schedule\.T .*from 1 to 4,000"),
        ({"schedule": {"T": 2.5}}, r"schedule\.T .*whole"),
        ({"schedule": {"T": True}}, r"schedule\.T"),
        ({"schedule": {"betta": 0.1}}, r"schedule\.betta"),
        ({"schedule": {"kind": "cosine", "beta": 0.1}}, r"schedule\.beta does not apply to cosine"),
        ({"schedule": {"sigma_min": 2, "sigma_max": 1}}, r"schedule\.sigma_min"),
        ({"sampler": {"kind": "leapfrog"}}, r"sampler\.kind .*ddim"),
        ({"schedule": {"kind": "scaled_linear"}}, "is called 'quadratic' here"),
        ({"schedule": {"kind": "squaredcos_cap_v2"}}, "is called 'cosine' here"),
        ({"data": {"means": [0, 1], "stds": [1, -2]}}, "-2 in place 2, which must be a number"),
        ({"sampler": {"levels": [0]}}, r"sampler\.levels has 0 in place 1"),
        ({"sampler": {"kind": "ddim"}, "model": {"target": "previous"}}, r"model\.target.*ddim"),
        ({"model": {"kind": "table", "target": "v"}}, r"model\.target"),
        ({"data": {"means": [0, 1], "stds": [1, 2, 3]}}, r"data\.stds"),
        ({"data": {"means": [0, [1, 2]]}}, r"data\.means"),
        ({"data": {"kind": "points"}}, r"data\.points"),
        ({"data": {"points": [1]}}, r"data\.points .*from 2"),
        ({"data": {"points": [[1, 2], [1, 3]]}}, "column 1 is constant"),
        ({"data": {"points": [1, 2, np.inf]}}, "point 3 holds inf"),
        ({"data": {"points": ["a", "b"]}}, r"data\.points"),
        ({"sampler": 3}, "sampler"),
        ({"extra": 1}, "extra"),
        ({"format": 3}, "format"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_setting_names_its_key_and_range(settings, message):
    with pytest.raises(ValueError, match=message):
        Experiment.from_dict(settings)


KEYS = [(name, key) for name, (section, _) in SECTIONS.items() for key in specs(section)]
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=5,
)


@pytest.mark.parametrize(("name", "key"), KEYS)
@given(value=JUNK)
def test_any_value_is_accepted_or_refused_by_name(name, key, value):
    try:
        e = Experiment.from_dict({name: {key: value}})
    except ValueError as error:
        assert str(error).startswith(f"{name}.")
    else:
        assert Experiment.from_dict(json.loads(json.dumps(e.to_dict()))) == e


def test_defaults_and_equality():
    e = Experiment.from_dict({})
    assert e == Experiment() == pickle.loads(pickle.dumps(e))
    assert (e.sampler.sigma_rule, e.sampler.final_noise) == ("beta", False)
    assert e.replace({"sampler.sigma_rule": "optimal"}).sampler.final_noise


def test_an_experiment_built_directly_is_checked_and_keeps_its_settings():
    with pytest.raises(ValueError, match=r"schedule\.beta must be"):
        Experiment(schedule=ScheduleSettings(beta=5))
    with pytest.raises(ValueError, match=r"schedule\.beta does not apply"):
        Experiment(schedule=ScheduleSettings("cosine", beta=0.1))
    e = Experiment(schedule=ScheduleSettings(beta=0.05))
    assert e.replace({"schedule.T": 7}).schedule == ScheduleSettings(T=7, beta=0.05)
    assert dataclasses.replace(e, seed=3).replace({"schedule.T": 7}).schedule.beta == 0.05


def test_replace_lets_unset_defaults_follow_the_data():
    e = experiment(sampler="langevin")
    assert e.replace({"data.kind": "pair"}).schedule.sigma_max > 3 * e.schedule.sigma_max
    assert (
        e.replace({"schedule.sigma_max": 2}).replace({"data.kind": "pair"}).schedule.sigma_max == 2
    )


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("saved").glob("*.json")), ids=lambda p: p.stem
)
def test_saved_experiments_open_whole(path):
    saved = json.loads(path.read_text(encoding="utf-8"))
    opened = Experiment.from_dict(saved).to_dict()
    assert opened["seed"] == saved["seed"]
    assert all(saved.get(name, {}).items() <= opened[name].items() for name in SECTIONS)


def test_result_shapes(book):
    result = run(book.replace({"schedule.T": 250, "sampler.n_samples": 5000}))
    assert result.samples.shape == (5000, 1)
    assert result.paths.shape == (101, 4000, 1)
    assert np.array_equal(result.paths[-1], result.samples[:4000])
    assert result.paths[0].std() == pytest.approx(1, abs=0.05)


def test_changing_a_result_cannot_change_the_cache(book):
    run(book).samples[:] = 0
    assert run(book).samples.std() > 1


def test_more_samples_extend_fewer(book):
    few, many = (run(book.replace({"sampler.n_samples": n})).samples for n in (100, 5000))
    np.testing.assert_allclose(few, many[:100], atol=1e-4)


def test_earlier_settings_recompute_nothing(book):
    dict(run(book).metrics)
    reports = []
    with watching(reports.append):
        dict(run(Experiment.from_dict(book.to_dict())).metrics)
    assert not reports


def test_metrics_match_independent_formulas(book):
    result, truth = run(book), book.dataset.truth
    x, grid = result.samples[:, 0], np.linspace(-4, 4, 8001)
    expected = wasserstein_distance(x, grid, v_weights=truth.density(grid[:, None]))
    assert result.metrics["w1"] == pytest.approx(expected, rel=0.01)
    edges = np.linspace(-3, 3, 121)
    gaps = np.histogram(x, edges)[0] / len(x) - np.diff(truth.cdf(edges))
    assert result.metrics["tv"] == pytest.approx((abs(gaps).sum() + abs(gaps.sum())) / 2, abs=1e-4)


def test_sliced_wasserstein_of_a_shift():
    from diffusion_core.metrics.distances import wasserstein

    dataset = experiment("ring").dataset
    shifted = dataset.truth.sample(50_000, np.random.default_rng(0)) + np.array([0.5, 0])
    assert wasserstein(dataset, shifted) == pytest.approx(0.5 * 2 / np.pi, rel=0.03)


def test_kl_is_unavailable_without_a_density():
    for e in (experiment(model="ideal"), experiment("ring")):
        metrics = run(e).metrics
        assert metrics["kl"] is None
        assert "density" in metrics.why_unavailable("kl")


def test_the_cache_is_bounded_and_computes_each_key_once():
    cache, calls = Cache(100_000), []

    def slow():
        calls.append(1)
        time.sleep(0.05)
        return np.zeros(1000)

    threads = [threading.Thread(target=cache.get, args=("key", slow)) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(calls) == 1
    for key in range(50):
        cache.get(key, lambda: np.zeros(1000))
    assert cache.bytes_used <= 100_000
    assert "key" not in cache and 49 in cache


def test_the_core_imports_no_interface():
    code = "import diffusion_core, sys; print({'streamlit', 'plotly', 'torch'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "set()"
    )
