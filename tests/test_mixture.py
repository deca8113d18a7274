import numpy as np
import pytest
from helpers import mixtures
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from diffusion_core.mixture import Mixture
from diffusion_core.numerics.streams import Stream, generator, normals
from diffusion_core.presets import PRESETS

X = np.linspace(-6, 6, 12_001)


def test_book_moments():
    book = PRESETS["book"].mixture
    assert book.mean[0] == pytest.approx(0.11145)
    assert book.variance[0] == pytest.approx(1.171857, abs=1e-6)


@given(mixtures(dim=2))
def test_density_matches_scipy(mixture):
    x = np.random.default_rng(0).normal(size=(20, 2))
    parts = zip(mixture.weights, mixture.means, mixture.stds, strict=True)
    expected = sum(w * stats.multivariate_normal(m, s**2).pdf(x) for w, m, s in parts)
    np.testing.assert_allclose(mixture.density(x), expected, rtol=1e-8)


@given(mixtures(), st.floats(0.05, 20), st.floats(-2, 2))
def test_denoiser_is_the_posterior_mean(mixture, sigma, y):
    log_posterior = mixture.log_density(X[:, None]) + stats.norm.logpdf(y, X, sigma)
    posterior = np.exp(log_posterior - log_posterior.max())
    expected = posterior @ X / posterior.sum()
    assert mixture.denoise(np.array([[y]]), sigma)[0, 0] == pytest.approx(expected, abs=1e-5)


@given(mixtures(dim=2))
def test_score_is_the_gradient_of_the_log_density(mixture):
    x = np.random.default_rng(1).normal(size=(10, 2))
    slopes = [
        (mixture.log_density(x + h) - mixture.log_density(x - h)) / 2e-6 for h in 1e-6 * np.eye(2)
    ]
    np.testing.assert_allclose(mixture.score(x), np.transpose(slopes), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", PRESETS)
def test_samples_follow_the_bin_masses(name):
    mixture = PRESETS[name].mixture
    edges = [np.linspace(low, high, 13) for low, high in mixture.box(5).T]
    counts, _ = np.histogramdd(mixture.sample(200_000, np.random.default_rng(0)), edges)
    np.testing.assert_allclose(counts / 200_000, mixture.bin_masses(edges), atol=0.004)


def test_narrow_far_components_keep_their_precision_in_float32():
    mixture = Mixture.of(1, [-900, 900, 900.01], 0.001)
    y = np.array([[900.002], [900.008]], np.float32)
    np.testing.assert_allclose(mixture.denoise(y, 0.001)[:, 0], [900.001, 900.009], atol=2e-4)


def test_normals_are_normal_and_independent():
    rng = generator(Stream.SAMPLING, 0)
    first, second = normals(rng, (1_000_000,)), normals(rng, (1_000_000,))
    assert stats.kstest(first, "norm").pvalue > 0.01
    assert stats.kurtosis(first.astype(float)) == pytest.approx(0, abs=0.02)
    assert np.mean(np.abs(first) > 3.5) == pytest.approx(2 * stats.norm.sf(3.5), rel=0.2)
    for other in (second, np.roll(first, 1024), np.roll(first, 1)):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.004
        assert abs(np.corrcoef(first**2, other**2)[0, 1]) < 0.004
