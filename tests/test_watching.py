"""The core behind the moving figures: time axes, dropped particles, races and replays."""

import numpy as np
import pytest
from helpers import experiment

from diffusion_core.analysis.diagnostics import mode_order
from diffusion_core.analysis.follow import follow
from diffusion_core.analysis.learning import preview, previews
from diffusion_core.analysis.race import frames_reached, within_calls
from diffusion_core.analysis.timeline import places
from diffusion_core.metrics.distances import wasserstein
from diffusion_core.models import trained_network
from diffusion_core.numerics.cache import clear_caches
from diffusion_core.progress import watching
from diffusion_core.samplers import SAMPLERS
from diffusion_core.sampling.runs import frame_levels, model_calls, particles
from diffusion_ui.state import address


def quick(kind, data="book", schedule=None, **more):
    return experiment(data, schedule, "exact", {"kind": kind, "n_samples": 300, **more})


def test_modes_are_ordered_from_left_to_right_and_curves_have_none():
    assert mode_order(quick("ddim").dataset) == [3, 1, 2, 0]
    assert mode_order(quick("ddim", "ring").dataset) == [4, 3, 5, 2, 6, 1, 7, 0]
    assert mode_order(quick("ddim", "spiral").dataset) is None


@pytest.mark.parametrize("schedule", ["constant", "cosine", "quadratic"])
def test_most_of_the_time_axis_shows_structure(schedule):
    e = quick("ddpm", schedule=schedule)
    levels = frame_levels(e)[1]
    at = places(e.dataset, levels)
    assert at[0] == 0 and at[-1] == pytest.approx(1) and (np.diff(at) > 0).all()
    assert at[np.argmax([level.sigma < 0.7 for level in levels])] < 0.4


@pytest.mark.parametrize("data", ["book", "ring"])
@pytest.mark.parametrize("kind", SAMPLERS)
def test_a_dropped_particle_starts_where_it_is_put_and_ends_on_the_data(kind, data):
    e = quick(kind, data)
    z = (0.3, -0.4)[: e.dataset.dim]
    path, guess = follow(e, 3, z)
    level = frame_levels(e)[1][3]
    assert path.shape == guess.shape == particles(e).paths[:, 0].shape
    assert (path[:4] == z).all() and (path[4] != z).any()
    exact = e.dataset.truth.denoise(np.array([z]) / level.signal, level.sigma)[0]
    assert np.allclose(guess[3], exact, atol=1e-3)
    assert e.dataset.truth.density(path[-1:]) > 1e-3


def test_a_particle_dropped_on_a_deterministic_path_stays_on_it():
    e = quick("heun", "ring", steps=12)
    own = particles(e).paths[:, 0]
    assert np.allclose(follow(e, 5, tuple(own[5].tolist()))[0][5:], own[5:], atol=0.01)


@pytest.mark.parametrize("calls", [10, 45])
@pytest.mark.parametrize("kind", SAMPLERS)
def test_a_racer_spends_its_calls_and_no_more(kind, calls):
    e = within_calls(quick(kind, placement="karras"), calls)
    assert 0.75 * calls < model_calls(e) <= calls


def test_heun_takes_a_step_for_every_two_calls():
    e = within_calls(quick("heun"), 10)
    assert frames_reached(e, list(range(11)), model_calls(e)) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 5]


def test_a_format_1_race_keeps_its_equal_steps():
    assert address.from_query({"format": "1", "view.steps": "10"})[0]["view.equal"] == "steps"
    assert "view.equal" not in address.from_query({"format": "2", "view.steps": "10"})[0]


@pytest.mark.parametrize("data", ["book", "ring"])
def test_watching_a_network_leaves_it_the_same_and_its_samples_improve(data):
    e, seen = experiment(data, None, {"kind": "network", "iterations": 300}), []

    def look(progress):
        if progress.denoise and len(progress.losses) % 10 == 0:
            seen.append(preview(e.dataset, progress.denoise))

    clear_caches()
    alone = trained_network(e.training).mlp.parameters
    clear_caches()
    with watching(look):
        trained_network(e.training)
    iterations, clouds = previews(e.training)
    assert np.array_equal(trained_network(e.training).mlp.parameters, alone)
    assert (iterations[0], iterations[-1]) == (0, 300) and np.array_equal(clouds[-1], seen[-1])
    assert wasserstein(e.dataset, clouds[-1]) < 0.7 * wasserstein(e.dataset, clouds[0])
