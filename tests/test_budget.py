"""The budget and the pages name the right cause, and show the right measure first."""

import numpy as np
import pytest
from app_helpers import assert_sound, metrics, open_page, text
from helpers import experiment

from diffusion_core import Experiment, error_budget, run
from diffusion_core.analysis.budget import largest_cause
from diffusion_core.errors import DivergenceError
from diffusion_core.models import trained_network


def by_name(e, metric="tv"):
    causes = error_budget(e, metric)
    assert sum(cause.error for cause in causes) == pytest.approx(run(e).metrics[metric])
    return {cause.name: cause for cause in causes}


@pytest.fixture(scope="module")
def mostly_zeros():
    rng, count = np.random.default_rng(0), 200_000
    points = rng.lognormal(3, 1, count) * (rng.random(count) > 0.7)
    return {"kind": "points", "points": points, "scales": ["linear"]}


def test_the_estimates_misfit_is_not_booked_as_finite_sample(mostly_zeros):
    e = experiment(mostly_zeros, model="exact")
    causes = by_name(e)
    assert causes["Estimate's misfit"].error > 0.1
    assert 0 < causes["Finite sample"].error < 1.5 * run(e).floors["tv"]
    assert largest_cause(list(causes.values())).key == "model.kind"
    assert run(e.replace({"model.kind": "ideal"})).metrics["tv"] < run(e).metrics["tv"] / 3


def test_the_misfit_does_not_reach_a_model_that_learns_from_the_points(mostly_zeros):
    e = experiment(mostly_zeros, model="table")
    causes = by_name(e)
    assert causes["Estimate's misfit"].error == 0
    assert causes["Finite sample"].error < 1.5 * run(e).floors["tv"]
    assert all(abs(cause.error) < 0.05 for cause in causes.values())


@pytest.mark.parametrize("dim", [1, 2])
def test_a_good_estimate_has_no_misfit_and_few_training_points_are_found(dim):
    data = {"kind": "points", "points": np.random.default_rng(0).normal(size=(10_000, dim))}
    sampler = {"kind": "ddim", "steps": 20, "n_samples": 2000}
    assert abs(by_name(experiment(data, None, "exact", sampler))["Estimate's misfit"].error) < 0.025
    few = experiment(data | {"n_train": 10}, None, "ideal", sampler)
    assert largest_cause(error_budget(few, "mismatch")).key == "data.n_train"


def test_a_mixture_has_no_estimate(exact_book):
    assert "Estimate's misfit" not in by_name(exact_book, "mismatch")


@pytest.mark.parametrize("rate", [1e-6, 0.3, 1, 3, 10])
@pytest.mark.parametrize("depth", [2, 3])
def test_a_ruined_network_is_blamed_on_its_learning_rate(rate, depth):
    model = {"kind": "network", "iterations": 300, "learning_rate": rate, "depth": depth}
    try:
        key = largest_cause(error_budget(experiment("book", "cosine", model, {"steps": 30}))).key
    except DivergenceError as error:
        key = error.key
    assert key == "model.learning_rate"


def test_a_ruined_network_that_throws_the_chain_off_is_blamed_too():
    model = {"kind": "network", "iterations": 600, "learning_rate": 10, "seed": 1}
    with pytest.raises(DivergenceError, match=r"model\.learning_rate"):
        run(experiment("ring", None, model))


@pytest.mark.parametrize("rate", [0.01, 0.03])
def test_a_sound_network_is_not_called_ruined(rate):
    model = {"kind": "network", "iterations": 300, "learning_rate": rate}
    assert not trained_network(experiment("book", model=model).training).ruined


def test_silent_units_are_no_fault_on_gaussian_data():
    e = experiment("gaussian", model="network")
    assert by_name(e)["Learned model"].key == "model.iterations"


def test_only_the_schedules_last_alpha_is_called_alpha_t():
    link = {"data.kind": "pair", "diffusion.model.kind": "exact"}
    link |= {"diffusion.schedule.kind": "constant", "diffusion.schedule.beta": "0.01511"}
    assert f"alpha_T$ = {(1 - 0.01511) ** 100:.3f}" in text(open_page(query=link))
    link |= {"diffusion.ddpm.placement": "list", "diffusion.ddpm.levels": "1,0.5,0.1"}
    at = open_page(query=link)
    assert "first visited level, σ = 1," in at.warning[0].value
    assert "alpha_T" not in at.warning[0].value


def test_the_pages_lead_with_mismatch_in_2d_unless_a_link_chooses():
    at = open_page("tune", {"data.kind": "ring"})
    assert_sound(at)
    assert next(iter(metrics(at))) == "Mode mismatch"
    assert at.selectbox("view.metric").value == "mismatch"
    at = open_page("tune", {"format": "1", "data.kind": "ring", "view.metric": "tv"})
    assert at.selectbox("view.metric").value == "tv"


def test_few_held_out_pictures_call_for_more_pictures():
    pictures = np.random.default_rng(0).random((50, 4, 4))
    e = Experiment.from_dict({"data": {"pictures": pictures}, "sampler": {"n_samples": 100}})
    assert error_budget(e)[-1].key == "data.pictures"
