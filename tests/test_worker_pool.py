"""A crowded server's worker processes give what the server itself would."""

import os
from functools import partial

import numpy as np
import pytest
from app_helpers import click, figures, metrics, open_page
from helpers import experiment

from diffusion_core import clear_caches, run
from diffusion_core.errors import DivergenceError
from diffusion_core.numerics.allowance import OutOfTime, allowing
from diffusion_core.numerics.portable import run_by
from diffusion_core.progress import watching
from diffusion_core.sampling.runs import draw_particles
from diffusion_ui.serving import crowd, worker_pool
from diffusion_ui.serving.worker import Task

SMALL = {"kind": "network", "iterations": 60}
ENDLESS = experiment("book", None, "exact", {"kind": "langevin", "steps_per_level": 10_000})


@pytest.fixture(scope="module")
def pool():
    return worker_pool.Pool(1)


def here():
    pytest.fail("the call was made in the server")


def in_workers(pool):
    return run_by(lambda call: pool.run(here, worker_pool.task_for(call)))


def worker_id(pool):
    return pool.run(os.getpid, Task("os:getpid", (), {}, {}, 1))


@pytest.mark.parametrize(
    "e",
    [
        experiment("book", sampler={"n_samples": 500}),
        experiment("moons", None, SMALL, {"n_samples": 500}).replace(
            {"guidance.kind": "class", "guidance.guide": "weaker", "guidance.scale": 2}
        ),
    ],
    ids=["table", "networks"],
)
def test_results_are_the_same_to_the_bit(pool, e):
    clear_caches()
    with in_workers(pool):
        away = run(e).samples, dict(run(e).metrics)
    clear_caches()
    assert np.array_equal(away[0], run(e).samples) and away[1] == dict(run(e).metrics)


def test_an_error_comes_back_as_itself(pool):
    with in_workers(pool), pytest.raises(DivergenceError, match="diverge"):
        draw_particles(ENDLESS.replace({"sampler.step": 10, "sampler.n_samples": 50}))


def test_a_listener_stops_a_worker_which_then_takes_other_work(pool):
    def stop(progress):
        raise KeyboardInterrupt

    before = worker_id(pool)
    with in_workers(pool), watching(stop), pytest.raises(KeyboardInterrupt):
        draw_particles(ENDLESS)
    assert worker_id(pool) == before != os.getpid()


def test_a_workers_time_counts_against_the_request(pool):
    with in_workers(pool), pytest.raises(OutOfTime), allowing(0.5) as allowance:
        draw_particles(ENDLESS)
    assert allowance.helped > 0.5


class Unreadable:
    def __reduce__(self):
        return int, ("not a number",)


@pytest.mark.parametrize("argument", [1, Unreadable()], ids=["it ends", "it cannot read"])
def test_a_lost_worker_costs_no_result_and_is_replaced(pool, argument):
    before = worker_id(pool)
    assert pool.run(lambda: "made here", Task("os:_exit", (argument,), {}, {}, 1)) == "made here"
    assert worker_id(pool) not in (before, os.getpid())


def test_with_no_worker_free_the_server_does_the_work():
    assert worker_id(worker_pool.Pool(0)) == os.getpid()


def test_a_visitors_own_points_stay_in_the_server():
    points = np.random.default_rng(0).normal(size=(200, 1))
    e = experiment({"kind": "points", "points": points})
    assert worker_pool.task_for(partial(draw_particles, e)) is None


def test_a_page_in_a_crowd_shows_the_same(monkeypatch):
    query = {"diffusion.model.kind": "network", "diffusion.model.iterations": "60"}
    clear_caches()
    alone = click(open_page(query=query), "Retrain")
    clear_caches()
    tasks, usual = [], worker_pool._Worker.outcome
    monkeypatch.setattr(worker_pool._Worker, "outcome", lambda w, t: tasks.append(t) or usual(w, t))
    monkeypatch.setattr(crowd, "MANY", 1)
    monkeypatch.setattr(crowd, "LINGER", 0)
    crowded = click(open_page(query=query), "Retrain")
    assert metrics(crowded) == metrics(alone) and figures(crowded) == figures(alone)
    sent = {task.function.partition(":")[2] for task in tasks}
    assert sent >= {"train_network", "draw_particles", "trace_density"}
