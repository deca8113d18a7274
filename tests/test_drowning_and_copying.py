"""The Forward process and Training pages above two dimensions, and their mathematics."""

from dataclasses import replace

import numpy as np
import pytest
from app_helpers import assert_sound, figures, metrics, open_page
from scipy.spatial.distance import cdist

from diffusion_core.analysis import copying, spectrum
from diffusion_core.experiment import Experiment
from diffusion_core.mixture import Mixture
from diffusion_ui.state import links

DIGITS = {"kind": "digits"}
FIVE = {"kind": "mixture", "weights": [1, 2], "means": [[1, 0, 2, 0, 1], [-1, 1, 0, 0, -2]]}
FIVE |= {"stds": [0.2, 0.3]}


def cosines(size):
    """The orthonormal DCT-II, from its definition."""
    rows = np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def test_wave_variances_match_a_dense_covariance():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.standard_normal((2, 12, 3)))[0].mT
    plain = Mixture.of([1, 3], rng.standard_normal((2, 12)), 1)
    truth = replace(plain, stds=rng.uniform(0.5, 2, (2, 3)), axes=axes, rest=0.1)
    covariance = np.cov(truth.means.T, aweights=truth.weights, bias=True) + 0.01 * np.eye(12)
    for weight, stds, rows in zip(truth.weights, truth.stds, axes, strict=True):
        covariance += weight * rows.T @ np.diag(stds**2 - 0.01) @ rows
    waves = np.kron(cosines(3), cosines(4))
    expected = np.diag(waves @ covariance @ waves.T)
    assert spectrum.wave_variances(truth, (3, 4)) == pytest.approx(expected)


def test_a_wave_has_its_own_frequency_along_either_side():
    for ripple, cycles in (np.outer(np.ones(8), cosines(16)[6]), 3), (cosines(8)[[2] * 16].T, 2):
        amplitudes = spectrum.waves(ripple.ravel(), (8, 16))
        assert spectrum.frequencies((8, 16))[abs(amplitudes) > 1e-9].tolist() == [cycles]


def test_noise_leaves_the_whole_picture_at_first_and_the_mean_at_last():
    data = Experiment.from_dict({"data": DIGITS}).dataset
    x = data.truth.sample(3, np.random.default_rng(0))
    assert np.allclose(spectrum.above_noise(data, x, 0), x)
    assert np.allclose(spectrum.above_noise(data, x, 100), data.truth.mean)


def test_the_linear_model_recovers_what_a_wiener_filter_does():
    e = Experiment.from_dict({"data": DIGITS, "model": {"kind": "gaussian"}})
    waves = np.kron(cosines(16), cosines(16))
    prior = np.cov(waves @ e.dataset.truth.sample(8000, np.random.default_rng(1)).T)
    explained = np.diag(prior @ np.linalg.solve(prior + 4 * np.eye(256), prior))
    for band, share in spectrum.recovered(e, 2.0).items():
        mask = spectrum.in_band((16, 16), band)
        assert share == pytest.approx(explained[mask].sum() / np.diag(prior)[mask].sum(), abs=0.03)


def test_the_ideal_model_copies_at_every_size_and_the_exact_model_at_none():
    e = Experiment.from_dict({"data": DIGITS | {"n_train": 100}, "model": {"kind": "ideal"}})
    exact = e.replace({"model.kind": "exact"})
    assert [stage.size for stage in copying.growing(e)] == [10, 30, 100]
    for copied, new in zip(copying.growing(e), copying.growing(exact), strict=True):
        assert copied.novelty < 0.05 and new.novelty == pytest.approx(copying.FLOOR, abs=0.15)
    gaps = np.linalg.norm(new.samples - new.nearest, axis=1)
    assert gaps == pytest.approx(cdist(new.samples, exact.training.points).min(1), rel=1e-4)


def opened(page, data, model, tab, **more):
    e = Experiment.from_dict({"data": data | {"n_train": 100}, "model": {"kind": model, **more}})
    values = links.flatten(e, "diffusion", spelled_out=False)
    query = {key: links.as_text(value) for key, value in values.items()}
    at = open_page(page, query | {f"view.{page}_tab": tab})
    assert_sound(at)
    assert figures(at) and not at.error
    return at


@pytest.mark.parametrize("tab", ["back", "schedule"])
@pytest.mark.parametrize("data", [DIGITS, FIVE], ids=["digits", "five"])
def test_the_forward_page_offers_only_what_it_can_show(data, tab):
    at = opened("forward", data, "exact", tab)
    assert not any("One step back" in group.options for group in at.get("button_group"))
    assert ("Spectrum" in str(figures(at))) == (data is DIGITS and tab != "schedule")


@pytest.mark.parametrize(("model", "tab"), [("exact", "step"), ("ideal", "loss")])
@pytest.mark.parametrize("data", [DIGITS, FIVE], ids=["digits", "five"])
def test_the_training_page_shows_novelty_whichever_tab_a_link_names(data, model, tab):
    at = opened("training", data, model, tab)
    assert (float(metrics(at)["Novelty"]) < 0.5) == (model == "ideal")
    assert ("nearest training picture" in str(figures(at))) == (data is DIGITS)


@pytest.mark.parametrize("data", [DIGITS, FIVE], ids=["digits", "five"])
def test_a_trained_network_has_its_replay_and_its_novelty(data):
    at = opened("training", data, "network", "replay", iterations=100, width=32)
    assert figures(at)[-1]["motion"]["labels"][-1] == "iteration 100"
    at.button_group("view.training_tab").set_value("nearest").run()
    assert_sound(at)
    assert "Novelty" in metrics(at) and "motion" not in figures(at)[-1]
