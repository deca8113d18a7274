"""Errors, studies and exports above two dimensions."""

import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.spatial.distance import cdist

from diffusion_core import Experiment, error_budget, evaluate, run, sweep, tune
from diffusion_core.metrics.frechet import Moments, frechet
from diffusion_core.metrics.novelty import nearest
from diffusion_ui import export
from diffusion_ui.figures import views

MEANS = [[1.0] * 40, [-1.0] * 40, [1.0, -1.0] * 20]


@pytest.fixture
def long():
    data = {"kind": "mixture", "means": MEANS, "stds": [0.2]}
    return Experiment.from_dict({"data": data, "model": {"kind": "exact"}})


def test_frechet_agrees_with_the_dense_formula():
    rng = np.random.default_rng(0)
    x, y = (rng.standard_normal((500, 6)) @ rng.standard_normal((6, 6)) + n for n in (0, 1))
    a, b = np.cov(x.T, bias=True), np.cov(y.T, bias=True)
    square = np.sum((x.mean(0) - y.mean(0)) ** 2) + np.trace(a + b - 2 * sqrtm(a @ b).real)
    found = frechet(Moments.of_points(x, np.eye(6)), Moments.of_points(y, np.eye(6)))
    assert found == pytest.approx(square**0.5, rel=1e-5)


def test_the_nearest_row_is_found_across_blocks():
    rng = np.random.default_rng(1)
    training, x = (rng.standard_normal((n, 20), np.float32) + 100 for n in (9000, 50))
    gaps, rows = nearest(training, x)
    assert rows.tolist() == cdist(x, training).argmin(1).tolist()
    assert gaps == pytest.approx(cdist(x, training).min(1), rel=1e-4)


@pytest.mark.parametrize("axis", [0, 17, 39])
def test_no_axis_is_ignored(long, axis):
    x = long.dataset.truth.sample(4000, np.random.default_rng(2))
    x[:, axis] += 3
    scored = evaluate(long, x)
    assert scored.metrics["frechet"] == pytest.approx(3, abs=0.1)
    assert scored.metrics["w1"] > 10 * scored.floors["w1"]


def test_the_exact_models_digits_score_as_direct_draws_do():
    result = run(Experiment.from_dict({"data": {"kind": "digits"}, "model": {"kind": "exact"}}))
    assert list(result.floors) == ["w1", "frechet", "mode_error"]
    assert all(result.metrics[name] < 1.5 * floor for name, floor in result.floors.items())
    assert result.metrics["novelty"] == pytest.approx(1, abs=0.15)
    assert result.paths.shape[1:] == (64, 256)
    assert result.metrics["tv"] is None and "2D only" in result.metrics.why_unavailable("tv")
    as_pictures = evaluate(result.experiment, result.samples.reshape(-1, 16, 16))
    assert as_pictures.metrics["w1"] == pytest.approx(result.metrics["w1"], rel=1e-4)


def test_the_budget_sweeps_and_tuning_work(long):
    few = long.replace({"sampler.kind": "ddim", "sampler.steps": 3, "sampler.placement": "even"})
    causes, error = error_budget(few, "frechet"), run(few).metrics["frechet"]
    assert sum(cause.error for cause in causes) == pytest.approx(error)
    assert max(causes, key=lambda cause: cause.error).name == "Steps and step noise"
    coarse, fine = sweep(few, {"sampler.steps": [2, 50]})
    assert coarse["frechet"] > 3 * fine["frechet"] and "tv" not in fine
    assert run(tune(few, "frechet")).metrics["frechet"] < 0.8 * error
    with pytest.raises(ValueError, match="one of w1, frechet"):
        error_budget(few, "tv")


@pytest.mark.parametrize("kind", ["heun", "dpmpp_2m", "ddpm"])
def test_the_default_start_drowns_the_gap_between_far_modes(kind):
    data = {"means": [[1.0] * 1024, [-1.0] * 1024], "stds": [0.2], "weights": [0.75, 0.25]}
    settings = {"data": {"kind": "mixture", **data}, "model": {"kind": "exact"}}
    result = run(Experiment.from_dict(settings | {"sampler": {"kind": kind, "n_samples": 1000}}))
    assert result.mode_masses[0] == pytest.approx([0.75, 0.25], abs=0.05)


def test_a_long_mixture_is_drawn_along_its_principal_directions(long):
    view = views.view_of(long)
    leading = np.linalg.svd(MEANS - np.mean(MEANS, 0))[2][:2]
    assert abs(view.directions @ leading.T) == pytest.approx(np.eye(2), abs=1e-6)
    assert "principal direction 2 of 40" in str(views.sampling(long)["layout"])
    assert not view.draws("score_field")


def test_own_pictures_enter_a_script_but_not_a_report(capsys):
    x = np.random.default_rng(3).integers(0, 256, (60, 4, 4))
    data = {"pictures": x, "labels": ["secret a", "secret b"] * 30}
    e = Experiment.from_dict({"data": data, "model": {"kind": "gaussian"}})
    page = export.html_page([], run(e))
    assert "npy" not in page.split("<h2>Settings")[1] and "secret" not in page
    exec(export.script(e), names := {})
    assert np.array_equal(names["samples"], run(e).samples)
    assert "Wasserstein-1" in capsys.readouterr().out
