"""The verdict names the cause that was put in, and its fix does what it says."""

import re

import pytest
from app_helpers import click, metrics, open_page, text

from diffusion_core import Experiment, run
from diffusion_core.analysis import budget
from diffusion_core.analysis.verdict import blame, remedy, standing

CHAIN = {"kind": "langevin", "n_samples": 20_000}
FAULTS = {
    "step noise": ({}, budget.STEPS),
    "little noise": ({"schedule": {"beta": 0.002}}, budget.START),
    "few points": ({"data": {"n_train": 20}}, budget.TRAINING_SET),
    "wide bins": (
        {"model": {"bin_width": 0.5}, "sampler": {"sigma_rule": "optimal"}},
        budget.MODEL,
    ),
    "few steps": ({"sampler": {"kind": "ddim", "steps": 5}}, budget.STEPS),
    "few steps in 2D": ({"data": {"kind": "ring"}, "schedule": {"T": 10}}, budget.STEPS),
    "no annealing": ({"sampler": CHAIN | {"plain": True}}, budget.STEPS),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_cause_is_found_and_the_fix_holds_on_another_seed(fault):
    settings, cause = FAULTS[fault]
    e = Experiment.from_dict(settings)
    now = standing(e)
    assert now.ratio == run(e).metrics[now.metric] / run(e).floors[now.metric]
    assert blame(e, now.metric).cause == cause
    fix = remedy(e, now.metric)
    assert run(e.replace(fix.changes)).metrics[now.metric] == fix.after.error
    fresh = run(e.replace(fix.changes | {"sampler.seed": 77}))
    assert fresh.metrics[now.metric] < 0.8 * now.error


def test_good_samples_get_no_blame_and_no_fix():
    e = Experiment.from_dict({"sampler": CHAIN})
    assert standing(e).near_floor
    assert blame(e, "tv") is None and remedy(e, "tv") is None


def test_a_poor_network_is_named_but_never_retrained():
    e = Experiment.from_dict({"model": {"kind": "network", "iterations": 5}})
    assert blame(e, "tv").cause == budget.MODEL
    assert remedy(e, "tv") is None


def test_a_slow_run_is_not_repeated(monkeypatch):
    monkeypatch.setattr("diffusion_core.analysis.verdict.sampling_seconds", lambda *_, **__: 9)
    e = Experiment.from_dict({"seed": 5})
    assert not standing(e).near_floor and blame(e, "tv") is None


@pytest.mark.parametrize(
    ("page", "query", "first"),
    [
        ("ddpm", {}, None),
        ("ddpm", {}, "Book's settings"),
        ("ddpm", {"data.n_train": "20"}, None),
        ("ddpm", {"diffusion.schedule.beta": "0.002"}, None),
        ("score", {"score.langevin.plain": "true"}, None),
        ("tune", {"diffusion.sampler": "ddim", "diffusion.ddim.steps": "5"}, None),
    ],
)
def test_the_button_keeps_its_promise_and_can_be_undone(page, query, first):
    at = open_page(page, query)
    at = click(at, first) if first else at
    before, promise = metrics(at), re.search(r"[\d.]+× its floor", at.button("fix").help)[0]
    assert promise not in text(at)
    assert f"The error is **{promise}**" in text(at.button("fix").click().run())
    assert not at.info
    assert metrics(click(at, "Undo the fix")) == before


def test_the_fix_leaves_nothing_behind_when_its_control_moves_back():
    at = open_page()
    before = metrics(at)
    at.button("fix").click().run()
    at.segmented_control("diffusion.ddpm.sigma_rule").set_value("beta").run()
    assert metrics(at) == before
