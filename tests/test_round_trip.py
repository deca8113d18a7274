"""The ODE's likelihood and the trips to noise and back, against closed forms."""

import math

import numpy as np
import pytest
from app_helpers import assert_sound, open_page

from diffusion_core import Experiment, ode_log_likelihood, round_trip, run, sdedit, sweep


def flow(data="gaussian", model="exact"):
    data = {"kind": data} if isinstance(data, str) else data
    sampler = {"steps": 4, "n_samples": 200}
    settings = {"data": data, "schedule": {"kind": "flow"}, "model": {"kind": model}}
    return Experiment.from_dict(settings | {"sampler": sampler})


def gaussian_model(mean, std):
    return lambda y, sigma: mean + std**2 / (std**2 + sigma**2) * (y - mean)


@pytest.mark.parametrize("data", ["book", "pair_2d", "ring"])
def test_the_exact_models_likelihood_is_the_true_one(data):
    e = flow(data)
    x = e.truth.sample(100)
    assert ode_log_likelihood(e, x) == pytest.approx(e.truth.log_density(x), abs=0.01)
    assert run(e).metrics["ode_kl"] < 1e-3


def test_a_wrong_gaussian_has_its_known_kl_in_2d():
    e = flow({"kind": "mixture", "weights": [1], "means": [[1, -1]], "stds": [0.5]})
    known = 2 * math.log(0.8 / 0.5) + (2 * 0.5**2 + 0.5**2 + 1) / (2 * 0.8**2) - 1
    model = gaussian_model(np.array([0.5, 0]), 0.8)
    assert run(e, model=model).metrics["ode_kl"] == pytest.approx(known, abs=2e-3)
    rows = sweep(e, {"sampler.steps": [2, 8]}, metrics="ode_kl", model=model)
    assert [row["ode_kl"] for row in rows] == pytest.approx([known] * 2, abs=2e-3)


@pytest.mark.parametrize("schedule", [{"kind": "constant", "beta": 0.005}, {"kind": "geometric"}])
def test_the_exact_ode_keeps_the_kl_of_its_start(schedule):
    e = Experiment.from_dict({"schedule": schedule, "model": {"kind": "exact"}})
    metrics = run(e.replace({"sampler.n_samples": 100})).metrics
    assert metrics["ode_kl"] == pytest.approx(metrics["prior_kl"], abs=5e-4)


def test_points_keep_their_own_units():
    points = np.random.default_rng(0).normal([500, -3], [40, 10], (300, 2))
    e, x = flow({"kind": "points", "points": points}), points[:20]
    assert ode_log_likelihood(e, x) == pytest.approx(e.truth.log_density(x), abs=0.01)
    model = gaussian_model(np.array([500, 0]), 30)
    known = -(((x - [500, 0]) / 30) ** 2).sum(1) / 2 - math.log(2 * math.pi * 30**2)
    assert ode_log_likelihood(e, x, model=model) == pytest.approx(known, abs=0.01)
    assert round_trip(e, x, steps=64, solver="heun", model=model).end == pytest.approx(x, abs=0.05)


def test_no_likelihood_is_given_where_it_would_be_wrong():
    with pytest.raises(ValueError, match="no density"):
        ode_log_likelihood(flow(model="ideal"), [0.0])
    mean = np.zeros(1)
    result = run(flow(), model=gaussian_model(mean, 1))
    mean += 1
    assert result.metrics["ode_kl"] is None
    assert "has changed" in result.metrics.why_unavailable("ode_kl")


@pytest.mark.parametrize(("solver", "gain"), [("euler", 1.8), ("heun", 3.6)])
def test_the_round_trip_converges_at_its_solvers_order(solver, gain):
    coarse, fine = (round_trip(flow("ring"), steps=n, solver=solver).error for n in (32, 64))
    assert coarse / fine > gain


def test_the_ode_takes_a_gaussian_to_its_standard_score():
    trip = round_trip(flow(), [-0.1, 0.5, 1.7], steps=64, solver="heun")
    assert trip.turn[:, 0] == pytest.approx([-1, 0, 2], abs=2e-3)


@pytest.mark.parametrize("u", [0.1, 0.5, 0.9])
def test_sdedit_keeps_a_gaussians_known_share(u):
    e = flow()
    trip = sdedit(e, e.truth.sample(20_000), u=u, solver="heun")
    assert trip.kept == pytest.approx(0.6 / math.hypot(0.6, u / (1 - u)), abs=0.02)


@pytest.mark.parametrize("bad", [{"u": 0}, {"steps": 2.5}, {"solver": "rk"}, {"x": [[1, 2]]}])
def test_bad_input_is_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))}"):
        sdedit(flow(), **bad)


@pytest.mark.parametrize("data", ["book", "ring"])
def test_the_tab_shows_the_numbers_of_python(data):
    query = {"data.kind": data, "view.flow_tab": "back", "flow.model.kind": "exact"}
    at = open_page("flow", query | {"view.trip_steps": "8", "view.edit_u": "0.3"})
    assert_sound(at)
    shown = {metric.label: float(metric.value) for metric in at.metric}
    error, kept = round_trip(flow(data), steps=8).error, sdedit(flow(data), u=0.3, steps=8).kept
    assert list(shown.values()) == pytest.approx([error, kept, 0], abs=0.005)


def test_sdedit_is_left_out_for_coupled_pairs():
    model = {"model.kind": "network", "model.coupling": "reflow", "model.iterations": 20}
    with pytest.raises(ValueError, match="independent pairs"):
        sdedit(flow().replace(model | {"sampler.kind": "ddim"}))
    at = open_page(
        "flow", {f"flow.{k}": str(v) for k, v in model.items()} | {"view.flow_tab": "back"}
    )
    assert_sound(at)
    assert [metric.label for metric in at.metric] == ["Round trip's error", "KL of the ODE"]
