from itertools import permutations

import numpy as np
import pytest
from app_helpers import assert_sound, figures, go, open_page, text

from diffusion_core import Experiment, error_budget, run
from diffusion_core.analysis import budget
from diffusion_core.analysis.cost import training_seconds
from diffusion_core.analysis.straightness import (
    each_coupling,
    errors_by_calls,
    path_straightness,
    straightness,
)
from diffusion_core.models import couplings
from diffusion_core.models.network import Network
from diffusion_core.models.settings import ModelSettings
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.samplers import SAMPLERS
from diffusion_core.sampling.runs import rehearsal

QUICK = {"coupling": "reflow", "iterations": 600, "batch": 256}
REFLOW = Experiment.from_dict({"data": {"kind": "comb"}, "model": QUICK})


def test_transport_finds_the_best_of_all_matchings(monkeypatch):
    monkeypatch.setattr(couplings, "MINIBATCH", 5)
    rng = generator(Stream.TRAINING)
    x, noise = couplings.transport_pairs(7 + 3 * rng.standard_normal((50, 2)), 15, rng)
    for points, own in zip(np.split(x, 3), np.split(noise, 3), strict=True):
        costs = [np.square(points - own[list(order)]).sum() for order in permutations(range(5))]
        assert costs[0] == min(costs)


def test_reflow_follows_a_gaussians_flow():
    """An untrained network is the denoiser of a Gaussian, whose flow ends at mean + std·ε."""
    rng = generator(Stream.TRAINING)
    teacher = Network(np.array([[1.0], [5.0]]), ModelSettings("network"), rng)
    x, noise = couplings.reflow_pairs(teacher, 100, rng)
    assert np.allclose((x - 3) / 2, noise, rtol=0.02, atol=1e-4)


def test_straightness_of_a_line_and_of_a_half_circle():
    u = np.linspace(1, 0, 400)
    line, arc = np.c_[u, 2 * u], np.c_[np.cos(np.pi * u), np.sin(np.pi * u)]
    assert path_straightness(u, line[:, None]) == pytest.approx(1)
    assert path_straightness(u, arc[:, None]) == pytest.approx(4 / np.pi**2, rel=1e-4)


def test_straight_paths_gain_at_one_and_two_calls():
    plain, transport, reflow = each_coupling(REFLOW).values()
    one, two, *_ = np.divide(errors_by_calls(plain, "w1"), errors_by_calls(reflow, "w1"))
    assert one > 8 and two > 5
    assert straightness(plain) < 0.5 and min(map(straightness, (transport, reflow))) > 0.9


def test_the_cost_counts_the_pairing():
    plain, transport, reflow = map(training_seconds, each_coupling(REFLOW).values())
    assert plain < transport and 2 * plain < reflow


def test_the_defaults_solve_the_flow_from_pure_noise():
    e = REFLOW.replace({"sampler.steps": 1})
    assert (e.process, e.sampler.kind, e.levels[0].noise > 0.999) == ("flow", "euler", True)
    assert Experiment.from_dict(e.to_dict()) == e and run(e).metrics["neg_elbo"] is None


@pytest.mark.parametrize("kind", SAMPLERS)
def test_just_the_samplers_that_add_noise_are_refused(kind):
    if rehearsal(REFLOW.replace({"model.coupling": "independent", "sampler.kind": kind})).noisy:
        with pytest.raises(ValueError, match=f"{kind} needs the score"):
            REFLOW.replace({"sampler.kind": kind})
    else:
        assert REFLOW.replace({"sampler.kind": kind}).model.paired


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sampler.kind": "ddim", "sampler.eta": 0.5}, "sampler.eta.* needs the score"),
        ({"guidance.kind": "class"}, "no score, which class guidance needs"),
        ({"schedule.kind": "cosine"}, "needs the flow schedule"),
    ],
)
def test_other_uses_of_the_score_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        REFLOW.replace(changes)


def test_a_users_loop_may_not_draw_noise():
    def quiet(denoise, y, sigmas, rng):
        return denoise(y, sigmas[0])

    def noisy(denoise, y, sigmas, rng):
        return denoise(y + rng.standard_normal(y.shape), sigmas[1])

    e = REFLOW.replace({"sampler.n_samples": 2000, "sampler.steps": 2})
    assert run(e, sampler=quiet).metrics["w1"] < 0.2
    with pytest.raises(ValueError, match=r"noisy draws noise.* needs the score"):
        run(e, sampler=noisy).metrics["w1"]


def test_the_budget_does_not_blame_one_step_for_the_exact_models_curves():
    e = REFLOW.replace({"sampler.steps": 1, "data.n_train": 100_000, "sampler.n_samples": 20_000})
    errors = {cause.name: cause.error for cause in error_budget(e, "w1")}
    assert sum(errors.values()) == pytest.approx(run(e).metrics["w1"])
    assert abs(errors[budget.STEPS]) < 0.1 and errors[budget.MODEL] > 0


def test_the_tab_trains_all_three_and_other_pages_offer_no_score():
    link = {"view.flow_tab": "straight", "flow.model.kind": "network", "view.process": "flow"}
    link |= {"view.tune_tab": "sweep", "data.n_train": "2000", "flow.model.batch": "64"}
    at = open_page("flow", link | {"flow.model.iterations": "30", "flow.model.coupling": "reflow"})
    assert len(figures(at)[0]["layout"]["annotations"]) == 3
    assert_sound(at)
    assert "gives no score: DDPM" in text(go(at, "samplers"))
    offered = go(at, "tune").selectbox("flow.sampler").options
    assert "Heun" in offered and "DDPM" not in offered
    assert_sound(at)
    at = open_page("flow", link | {"view.flow_tab": "sde", "flow.model.coupling": "reflow"})
    assert_sound(at)
    assert at.select_slider("flow.euler_maruyama.diffusion") and "Coupling" not in text(at)
