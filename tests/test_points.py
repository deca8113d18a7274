"""A user's points, in awkward units and shapes, with the default settings."""

import numpy as np
import pytest
from helpers import experiment
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from streamlit.testing.v1 import AppTest

from diffusion_core import run
from diffusion_core.data.units import Units
from diffusion_ui.figures.axes import axis_value, data_axis
from diffusion_ui.figures.views import data_picture

RNG = np.random.default_rng(0)
TWO_MODES = np.concatenate([RNG.normal(-1, 0.2, 1500), RNG.normal(1, 0.4, 3500)])
KINDS = {
    "prices": 1e6 + 2e4 * TWO_MODES,
    "lengths": 1e-6 * (5 + TWO_MODES),
    "timestamps": 1.7e12 + 50 * TWO_MODES,
    "heavy tails": RNG.standard_t(1.5, 5000),
    "log-normal": RNG.lognormal(0, 1.5, 5000),
    "a small, far mode": np.where(RNG.random(5000) < 0.1, 100, 0) + RNG.normal(0, 1, 5000),
    "a mistyped value": np.append(TWO_MODES[1:], 1e9),
    "two scales": np.column_stack(
        [1e6 + 1e4 * TWO_MODES, 1e-6 * (TWO_MODES**2 + RNG.normal(0, 0.3, 5000))]
    ),
}


@pytest.mark.parametrize("sampler", ["ddpm", "langevin", "dpmpp_2m"])
@pytest.mark.parametrize("name", KINDS)
def test_samples_follow_the_points_in_their_own_units(name, sampler):
    points = KINDS[name].reshape(5000, -1)
    result = run(experiment({"points": points}, sampler={"kind": sampler, "n_samples": 4000}))
    for sampled, column in zip(result.samples.T, points.T, strict=True):
        assert stats.ks_2samp(sampled, column).statistic < 0.05
    assert result.metrics["tv"] < result.floors["tv"] + 0.05


def test_whole_numbers_stay_near_whole_numbers():
    result = run(experiment({"points": RNG.poisson(3, 3000)}))
    assert np.quantile(np.abs(result.samples - result.samples.round()), 0.95) < 0.1
    assert result.metrics["tv"] < result.floors["tv"] + 0.02
    assert result.metrics["novelty"] is None


@pytest.mark.parametrize("model", ["exact", "ideal", {"kind": "network", "iterations": 100}, None])
@pytest.mark.parametrize(
    "points", [[1, 2], [0, 0, 0, 0, 0, 0, 0, 7], [[1, 5], [2, 3], [4, 4]], range(12)]
)
def test_tiny_sets_work(points, model):
    result = run(experiment({"points": list(points)}, model=model, sampler={"n_samples": 1000}))
    assert abs(np.median(result.samples) - np.median(list(points))) < np.ptp(list(points))
    assert all(value is None or np.isfinite(value) for value in result.metrics.values())


def test_units_only_rescale_the_result():
    small, large = (run(experiment({"points": TWO_MODES * factor})) for factor in (1, 1024))
    np.testing.assert_allclose(large.samples, 1024 * small.samples)
    assert large.metrics["w1"] == pytest.approx(1024 * small.metrics["w1"])
    assert large.metrics["entropy"] == pytest.approx(small.metrics["entropy"] + np.log(1024))
    assert large.metrics["neg_elbo"] == pytest.approx(small.metrics["neg_elbo"] + np.log(1024))


def test_held_out_points_are_never_trained_on():
    e = experiment({"points": RNG.normal(size=200)})
    assert len(e.dataset.held_out) == 40
    assert not np.isin(e.dataset.held_out, e.training.points).any()


def test_the_estimate_is_close_to_the_density_behind_the_points():
    truth = experiment().dataset.truth
    e = experiment({"points": truth.sample(20_000, RNG)}, model="exact")
    assert run(e).metrics["entropy"] == pytest.approx(1.00068, abs=0.03)


def test_the_memorisation_check_tells_copies_from_new_points():
    data = {"points": RNG.normal(size=(100, 2))}
    assert run(experiment(data, model="ideal")).metrics["novelty"] < 0.1
    assert run(experiment(data, model="exact")).metrics["novelty"] > 0.6


SKEWED = np.exp(np.concatenate([RNG.normal(2.3, 1, 1200), RNG.normal(6, 1.3, 800)]))
ZEROS = RNG.lognormal(3, 1, 5000) * (RNG.random(5000) < 0.3)
SIGNED = RNG.lognormal(2, 2, 5000) * RNG.choice([-1, 1], 5000, p=[0.3, 0.7])
X, NOISE = RNG.normal(size=(2, 3000))
LINE = np.column_stack([X, 2 * X + 0.01 * NOISE])
POWER_LAW = np.exp(2 * LINE)


@pytest.mark.parametrize(
    ("points", "scale"),
    [
        *[(x, "log") for x in (SKEWED, -SKEWED, ZEROS, SIGNED, (100 * SKEWED).round())],
        *[(x, "linear") for x in (X, TWO_MODES, RNG.random(999), RNG.geometric(0.05, 999))],
        *[(KINDS[name], "linear") for name in ("prices", "a small, far mode", "a mistyped value")],
        (np.append(RNG.normal(5, 1, 500), RNG.normal(100, 1, 500)), "linear"),
    ],
)
def test_the_scale_follows_the_column_and_is_saved(points, scale):
    saved = experiment({"points": points}).to_dict()["data"]
    assert (saved["scales"], saved["decorrelate"]) == ([scale], False)


@pytest.mark.parametrize("points", [SKEWED, -SKEWED, ZEROS, -ZEROS, SIGNED])
def test_orders_of_magnitude_keep_their_signs_zeros_and_quantiles(points):
    samples = run(experiment({"points": points}, sampler={"n_samples": 10_000})).samples[:, 0]
    assert set(np.sign(samples)) == set(np.sign(points))
    assert np.mean(samples == 0) == pytest.approx(np.mean(points == 0), abs=0.02)
    assert stats.ks_2samp(samples, points).statistic < 0.04


@pytest.mark.parametrize("outlier", [[0, 0], [0.5, 1e4], [1e4, 0.5]])
def test_nearly_collinear_points_keep_their_thickness(outlier):
    x, y = run(experiment({"points": np.vstack([LINE, outlier])})).samples.T
    assert stats.iqr(y - 2 * x, scale="normal") == pytest.approx(0.01, rel=0.12)
    assert stats.iqr(x, scale="normal") == pytest.approx(1, rel=0.12)


@pytest.mark.parametrize("offset", [0, 3, 100])
def test_a_thin_band_over_orders_of_magnitude_stays_thin_and_positive(offset):
    along = np.exp(3 + 1.5 * X)
    points = np.column_stack([along, 2 * along + offset + 0.01 * NOISE])
    x, y = run(experiment({"points": points})).samples.T
    assert stats.iqr(y - 2 * x, scale="normal") == pytest.approx(0.01, rel=0.12)
    assert min(x.min(), y.min()) > 0


def test_points_exactly_on_a_line_stay_on_it():
    result = run(experiment({"points": np.column_stack([X, 1.8 * X + 32])}))
    x, y = result.samples.T
    np.testing.assert_allclose(y, 1.8 * x + 32, atol=1e-5)
    assert result.metrics["tv"] < result.floors["tv"] + 0.05


def test_linear_units_are_the_mean_and_std():
    dataset = experiment(
        {"points": POWER_LAW**0.1, "scales": ["linear"], "decorrelate": False}
    ).dataset
    np.testing.assert_allclose(dataset.to_units(np.zeros(2)), (POWER_LAW**0.1).mean(0))
    np.testing.assert_allclose(dataset.scale, (POWER_LAW**0.1).std(0))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.permutations([SKEWED, -SKEWED, ZEROS, SIGNED, X]),
    st.lists(st.sampled_from(["linear", "log"]), min_size=1, max_size=2),
    st.booleans(),
)
def test_units_map_both_ways_with_the_jacobian_of_finite_differences(columns, scales, decorrelate):
    x = np.column_stack([column[:300] for column in columns[:2]])
    units = Units.fit(x, 300, scales, decorrelate)
    np.testing.assert_allclose(units.to_units(units.from_units(x)), x, rtol=1e-9, atol=1e-9)
    z = units.from_units(x[x.all(1)])
    slopes = [(units.to_units(z + h) - units.to_units(z - h)) / 2e-6 for h in 1e-6 * np.eye(2)]
    _, expected = np.linalg.slogdet(np.stack(slopes, -1))
    np.testing.assert_allclose(units.log_jacobian(z), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        (RNG.lognormal(3, 1.5, 20_000), stats.lognorm(1.5, scale=np.exp(3)).entropy()),
        (LINE, np.log(2 * np.pi * np.e * 0.01)),
    ],
)
def test_entropy_and_elbo_are_in_the_datas_own_units(points, expected):
    metrics = run(experiment({"points": points}, model="exact", sampler={"n_samples": 9})).metrics
    assert metrics["entropy"] == pytest.approx(expected, abs=0.15)
    assert 0 < metrics["neg_elbo"] - metrics["entropy"] < 0.5


def test_outliers_are_reported():
    result = run(experiment({"points": np.append(TWO_MODES, [30, 1e9])}, sampler={"n_samples": 9}))
    assert result.notes == [
        "Points outside the chart of the data: 2.",
        "Outliers moved in to 1,000 standard units: 1.",
    ]


def test_two_scales_for_one_column_are_refused():
    with pytest.raises(ValueError, match=r"data\.scales must have one entry"):
        experiment({"points": X, "scales": ["log", "linear"]})


@pytest.mark.parametrize("points", [SKEWED, -SKEWED, ZEROS, SIGNED, KINDS["prices"], SKEWED / 1e9])
def test_ticks_on_a_log_like_axis_stand_at_the_values_that_they_name(points):
    e = experiment({"points": points, "scales": ["log"]})
    axis = data_picture(e)["layout"]["xaxis"]
    named = [[float(text.replace(",", "").replace("−", "-"))] for text in axis["ticktext"]]
    places = data_axis(e, e.dataset.box).shown(e.dataset.from_units(np.array(named))[:, 0])
    assert len(named) >= 3
    np.testing.assert_allclose(axis["tickvals"], places, atol=1e-9)


def test_a_working_coordinate_reads_as_the_users_value():
    e = experiment({"points": SKEWED})
    assert axis_value(e, 0, e.dataset.from_units(np.array([250.0]))[0]) == "250"


def test_a_decorrelated_axis_is_named_for_what_it_shows():
    for points, name in ((LINE, "y − 2·x"), (POWER_LAW, "ln y − 2·ln x")):
        layout = data_picture(experiment({"points": points, "columns": ["x", "y"]}))["layout"]
        assert layout["yaxis2"]["title"]["text"] == name


def test_the_preview_switches_the_scale_off_and_on():
    def preview(points):
        from diffusion_core import Experiment
        from diffusion_ui.state.visitor import SHOWN, Shown
        from diffusion_ui.tabs.data_preview import offer

        SHOWN.set(Shown())
        offer({"points": points}, "Use", Experiment.from_dict({}))

    app = AppTest.from_function(preview, args=(SKEWED,), default_timeout=30).run()
    assert app.toggle[0].value
    for on, scale in ((False, "linear"), (True, "log")):
        app.toggle[0].set_value(on).run().button[0].click().run()
        assert app.session_state["visitor"].values["data.scales"] == (scale,)
