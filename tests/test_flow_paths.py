import numpy as np
import pytest
from app_helpers import assert_sound, figures, open_page, text
from scipy.stats import norm

from diffusion_core import Experiment, flow
from diffusion_core.analysis import flow_paths
from diffusion_core.mixture import Mixture
from diffusion_ui.controls.sharing import home_page
from diffusion_ui.figures.chart import Gesture
from diffusion_ui.lessons import Lesson
from diffusion_ui.state import address, links

PAIR = Mixture.of([0.3, 0.7], [-1.0, 1.5], [0.2, 0.4])
TILTED = Mixture.of([0.4, 0.6], [(-1, 0), (1, 1)], 0.3).with_covariances(
    np.array([[[0.3, 0.2], [0.2, 0.2]], [[0.1, -0.05], [-0.05, 0.4]]])
)


def on_flow(data="pair", model="exact"):
    return Experiment.from_dict(
        {"data": {"kind": data}, "schedule": {"kind": "flow"}, "model": {"kind": model}}
    )


@pytest.mark.parametrize("u", [0, 0.01, 0.4, 0.9, 1])
def test_a_gaussians_velocity_and_floor_have_closed_forms(u):
    mean, c, z = 0.7, 0.5, np.linspace(-2, 2, 9)[:, None]
    truth, variance = Mixture.of([1], [mean], c), (1 - u) ** 2 * c**2 + u**2
    expected = (u - (1 - u) * c**2) / variance * (z - (1 - u) * mean) - mean
    assert flow.marginal_velocity(truth.denoise, z, u) == pytest.approx(expected, abs=1e-4)
    assert flow.loss_floor(truth, u) == pytest.approx(c**2 / variance, rel=1e-5)


@pytest.mark.parametrize("u", [0.1, 0.5, 0.9])
def test_a_mixtures_velocity_and_floor_match_a_double_integral(u):
    x, z = np.linspace(-3, 5, 1500), np.linspace(-6, 6, 700)[:, None]
    noise = (z - (1 - u) * x) / u
    joint = PAIR.density(x[:, None]) * norm.pdf(noise) + 1e-300
    mean = (joint * (noise - x)).sum(1, keepdims=True) / joint.sum(1, keepdims=True)
    near = abs(z) < 2
    assert flow.marginal_velocity(PAIR.denoise, z, u)[near] == pytest.approx(mean[near], abs=1e-6)
    floor = (joint * (noise - x - mean) ** 2).sum() / joint.sum()
    assert flow.loss_floor(PAIR, u) == pytest.approx(floor, rel=1e-3)


@pytest.mark.parametrize("truth", [PAIR, TILTED])
def test_the_sampled_loss_is_the_floor_plus_the_squared_error(truth):
    x, times = truth.sample(40_000, np.random.default_rng(0)), [0.2, 0.6]
    loss = flow.flow_matching_loss(
        lambda z, u: flow.marginal_velocity(truth.denoise, z, u) + 0.5, x, times
    )
    floor = np.mean([flow.loss_floor(truth, u) for u in times])
    assert loss == pytest.approx(floor + 0.25, rel=0.02)


def test_the_loss_names_bad_input():
    with pytest.raises(ValueError, match="from 0 to 1"):
        flow.flow_matching_loss(lambda z, u: z, [1.0, 2.0], [1.5])
    with pytest.raises(ValueError, match="velocity must be shaped"):
        flow.flow_matching_loss(lambda z, u: z[:, 0], np.ones((4, 2)), 0.5)
    with pytest.raises(ValueError, match="for each point"):
        flow.flow_matching_loss(lambda z, u: z[:1], np.ones((4, 2)), 0.5)


def test_a_learned_models_loss_by_quadrature_matches_sampling():
    e = on_flow(model="ideal").replace({"data.n_train": 10})
    x = e.dataset.truth.sample(10_000, np.random.default_rng(0))
    sampled = flow.flow_matching_loss(
        lambda z, u: flow.marginal_velocity(e.denoiser(), z, u), x, flow_paths.FIELD_TIMES
    )
    own, floor = flow_paths.losses(e.training)
    assert own.mean() == pytest.approx(sampled, rel=0.02) and (own > floor).all()


@pytest.mark.parametrize("truth", [PAIR, TILTED])
def test_the_paths_through_a_point_have_the_posteriors_moments(truth):
    z, u = np.full(truth.dim, 0.1), 0.5
    ends = flow_paths.ends_through(truth, z, u, 20_000, 0)
    x = truth.sample(300_000, np.random.default_rng(1))
    weights = norm.pdf((z - (1 - u) * x) / u).prod(1)
    assert np.cov(ends.T) == pytest.approx(np.cov(x.T, aweights=weights), abs=0.02)
    velocity = flow.marginal_velocity(truth.denoise, z[None], u)[0]
    assert ((z - ends) / u).mean(0) == pytest.approx(velocity, abs=0.02)


@pytest.mark.parametrize("data", ["book", "pair"])
def test_the_marginal_flow_keeps_each_quantile_and_straight_paths_cross(data):
    dataset = on_flow(data).dataset
    straight, curved = (paths[..., 0] for paths in flow_paths.both_paths(dataset, 0, 40))
    for u, z in zip(flow_paths.PATH_TIMES, curved, strict=True):
        assert dataset.truth.noised(1 - u, u).cdf(z) == pytest.approx(norm.cdf(curved[0]), abs=1e-3)
    assert (straight[0].argsort() != straight[-1].argsort()).any()


def test_a_flow_runs_euler_unless_its_link_is_from_format_1():
    def shown(**query):
        return links.build(address.from_query(query)[0], "flow")[0]

    assert shown(format="2", **{"view.process": "flow"}).sampler.kind == "euler"
    assert shown(format="1", **{"view.process": "flow"}).sampler.kind == "ddim"
    old = shown(format="1", **{"flow.ddim.eta": "0.5"})
    assert (old.sampler.kind, old.sampler.eta, home_page(old)) == ("ddim", 0.5, "flow")
    assert shown(format="1", **{"flow.sampler": "heun"}).sampler.kind == "heun"


@pytest.mark.parametrize(("data", "point"), [("pair", "-0.5"), ("smiley", "-0.5,1")])
def test_the_tab_shows_the_chosen_point(data, point):
    at = open_page("flow", {"data.kind": data, "view.through": point, "view.u": "0.25"})
    assert_sound(at)
    assert "its floor" in text(at) and "Euler's samples" in str(figures(at)[0]["layout"])
    assert r"z = 0.75\,x + 0.25\,\epsilon" in at.latex[0].value and "-0.5" in at.latex[0].value
    click = {"panel": "2", "points": [[0.5, 1.0]], "frame": 10}
    assert Gesture.on(figures(at)[0], click).points.tolist() == [[0.5, 1.0]]


def test_a_far_point_at_the_last_time_is_drawn():
    assert_sound(open_page("flow", {"view.through": "100000", "view.u": "0.99"}))


def test_a_lesson_may_lead_to_the_page_with_a_flow_alone():
    def lesson(schedule):
        words = {"title": "T", "question": "Q", "choices": ["a", "b"], "answer": 1, "parts": []}
        runs, link = {"a": {"schedule.kind": schedule}}, {"page": "flow", "run": "a"}
        return Lesson.model_validate(words | {"runs": runs, "link": link})

    assert lesson("flow").view_values()["view.flow_tab"] == "paths"
    with pytest.raises(ValueError, match="the flow page cannot show"):
        lesson("cosine")
