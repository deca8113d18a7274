from dataclasses import replace

import numpy as np
import pytest
from app_helpers import assert_sound, figures, open_page, text
from scipy.ndimage import gaussian_filter
from scipy.stats import multivariate_normal

from diffusion_core import Experiment, damage
from diffusion_core.analysis import observing, restoring
from diffusion_core.guidance import Observation, posterior
from diffusion_core.guidance_kinds import seen_picture
from diffusion_core.mixture import Mixture
from diffusion_core.sampling.runs import particles
from diffusion_ui.state import address

TAB = {"view.guidance_tab": "observation"}
QUICK = {"diffusion.ddpm.n_samples": "32", "diffusion.ddpm.steps": "8"}
FIVE = {"data.kind": "mixture", "data.means": "0:0:0:0:1,2:1:0:0:0", "data.labels": "a,b"}


def observed(**guidance):
    sampler = {"n_samples": 128, "steps": 30}
    guidance["kind"] = "picture"
    return Experiment.from_dict(
        {"data": {"kind": "digits"}, "sampler": sampler, "guidance": guidance}
    )


@pytest.mark.parametrize("rows", [1, 5, 15])
def test_a_low_rank_posterior_agrees_with_dense_algebra(rows):
    rng, eye = np.random.default_rng(rows), np.eye(12)
    axes = np.linalg.qr(rng.normal(size=(3, 12, 2)))[0].mT
    data = Mixture.of([1, 2, 3], 0.2 * rng.normal(size=(3, 12)), 1)
    data = replace(data, stds=rng.uniform(0.5, 1, (3, 2)), axes=axes, rest=0.3)
    a = rng.normal(size=(rows, 12))
    value = a @ data.sample(1, rng)[0] + 0.7 * rng.normal(size=rows)
    found = posterior(data, Observation(a, value, 0.7, 1))

    weights, means, covariances = [], [], []
    for weight, mean, prior in zip(
        data.weights, data.means, data.covariance_times(eye), strict=True
    ):
        spread = a @ prior @ a.T + 0.49 * np.eye(rows)
        weights.append(weight * multivariate_normal.pdf(value, a @ mean, spread))
        covariances.append(np.linalg.inv(np.linalg.inv(prior) + a.T @ a / 0.49))
        means.append(covariances[-1] @ (np.linalg.solve(prior, mean) + a.T @ value / 0.49))
    dense = Mixture.of(weights, means, 1).with_covariances(np.array(covariances))

    assert found.weights == pytest.approx(dense.weights)
    assert found.means == pytest.approx(dense.means)
    assert found.covariance_times(eye) == pytest.approx(np.array(covariances))
    assert found.widths == pytest.approx(dense.widths)
    y = dense.sample(5, rng)
    assert found.log_density(y) == pytest.approx(dense.log_density(y))
    for sigma in 0.01, 0.5, 80:
        assert found.denoise(y, sigma) == pytest.approx(dense.denoise(y, sigma))
    whole = dense.total_covariance_times(eye)
    assert found.total_covariance_times(eye) == pytest.approx(whole)
    assert np.cov(found.sample(40_000, rng).T) == pytest.approx(whole, abs=0.01)


@pytest.mark.parametrize("blur", [0, 2])
def test_a_digits_posterior_follows_bayes_rule(blur):
    e = observed(blur=blur)
    seen, x = seen_picture(e.source, e.guidance), restoring.exact_draws(e.dataset, 20)
    joint = e.source.truth.log_density(x) - (seen.residual(x) ** 2).sum(1) / (2 * seen.noise**2)
    assert np.ptp(joint - e.dataset.truth.log_density(x)) < 1e-4
    draws = restoring.exact_draws(e.dataset, 2000)
    shares = restoring._class_shares(e.source, draws)
    assert shares == pytest.approx(restoring.true_odds(e), abs=0.04)


def test_the_blur_is_a_gaussian_filter():
    e = observed(blur=2, pixel_noise=0.02)
    seen, x = seen_picture(e.source, e.guidance), damage.original(e.source, e.guidance.picture)
    clean = damage.as_picture(replace(seen, value=seen.matrix @ x)).reshape(16, 16)
    assert clean == pytest.approx(gaussian_filter(x.reshape(16, 16), 2), abs=1e-3)


@pytest.mark.parametrize("blur", [0, 3])
def test_every_method_fits_the_observation_and_exact_guidance_has_the_odds(blur):
    runs, _ = observing.method_runs(observed(blur=blur))
    seen = seen_picture(runs["exact"].source, runs["exact"].guidance)
    for name, e in runs.items():
        assert np.sqrt(np.mean(seen.residual(particles(e).final) ** 2)) < 1.5 * seen.noise, name
    assert restoring.odds_error(runs["exact"]) < 0.12


def test_a_stroke_hides_or_uncovers_and_survives_as_text():
    hidden = damage.painted(np.zeros((5, 7), bool), np.array([[1.5, 0.5], [1.5, 6.5]]))
    assert hidden[1].all() and hidden.sum() == 7
    assert (damage.hidden_pixels(damage.mask_text(hidden), (5, 7)) == hidden).all()
    assert damage.painted(hidden, np.array([[1.5, 3.5]]))[1].tolist() == [1, 1, 1, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("mask", "problem"),
    [("up", "must be one of"), ("4x4-ffff", "16 × 16"), ("16x16-" + "f" * 64, "whole picture")],
)
def test_a_bad_mask_is_named(mask, problem):
    with pytest.raises(ValueError, match=problem):
        observed(mask=mask)


def test_a_mask_goes_into_a_short_link():
    at = open_page("guidance", TAB | QUICK | {"data.kind": "digits"})
    first = text(at)
    at.selectbox("diffusion.guidance.mask").set_value("left").run()
    assert_sound(at)
    query = address.to_query(at.session_state["visitor"].values)
    assert len(str(query)) < 400 and "| SMC |" in text(at)
    assert text(open_page("guidance", query)) == text(at) != first


@pytest.mark.parametrize("data", [{"data.kind": "digits"}, FIVE])
def test_classes_are_guided_in_many_dimensions(data):
    at = open_page("guidance", QUICK | data)
    assert_sound(at)
    assert len(figures(at)) == 2 and "Purity" in [metric.label for metric in at.metric]


def test_a_long_mixture_is_told_why_it_has_no_observation():
    at = open_page("guidance", TAB | FIVE)
    assert_sound(at)
    assert "This mixture has 5" in text(at)


def test_pigdm_stays_stable_on_many_pixels_that_vary_together():
    rng = np.random.default_rng(0)
    pictures = rng.normal(size=(200, 1, 1)) + 0.05 * rng.normal(size=(200, 16, 16))
    guidance = {"kind": "picture", "mask": "none", "method": "pigdm"}
    data, sampler = {"kind": "pictures", "pictures": pictures}, {"n_samples": 16}
    e = Experiment.from_dict({"data": data, "sampler": sampler, "guidance": guidance})
    seen = seen_picture(e.source, e.guidance)
    assert np.sqrt(np.mean(seen.residual(particles(e).final) ** 2)) < 1.5 * seen.noise
