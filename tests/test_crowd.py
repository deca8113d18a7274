import threading
from contextlib import ExitStack
from queue import SimpleQueue

import pytest
from app_helpers import click, open_page, text
from helpers import experiment

from diffusion_core import clear_caches
from diffusion_core.analysis.verdict import blame, remedy
from diffusion_core.numerics.cache import sparing
from diffusion_ui.serving import crowd, job_queue


def test_two_jobs_run_at_once_and_a_third_waits_even_when_it_is_due():
    queue, heard = job_queue.Queue(lanes=2, turn=0, stuck=1000), SimpleQueue()
    for job in ("first", "second"):
        queue.wait(job, -1, pytest.fail)
    third = threading.Thread(target=queue.wait, args=("third", 0, heard.put), daemon=True)
    third.start()
    assert heard.get(timeout=30) == 2
    queue.leave("first")
    third.join(30)
    assert not third.is_alive()


@pytest.mark.parametrize(("visitors", "dense"), [((1, 1, 1, 2), False), ((1, 2, 3), True)])
def test_a_crowd_counts_visitors_and_lingers(visitors, dense):
    hall = crowd.Crowd()
    with ExitStack() as runs:
        for who in visitors:
            runs.enter_context(hall.joined(who))
        assert hall.is_dense() == dense
    assert hall.is_dense() == dense


def test_a_skipped_verdict_is_not_remembered_and_a_known_one_is_not_skipped():
    clear_caches()
    e = experiment(schedule={"T": 5})
    with sparing(lambda: True):
        assert blame(e, "tv") is None and remedy(e, "tv") is None
    found = blame(e, "tv"), remedy(e, "tv")
    assert all(found)
    with sparing(lambda: True):
        assert (blame(e, "tv"), remedy(e, "tv")) == found


def test_in_a_crowd_the_cause_and_the_fix_come_when_asked_for(monkeypatch):
    clear_caches()
    monkeypatch.setattr(crowd, "MANY", 1)
    monkeypatch.setattr(crowd, "LINGER", 0)
    at = open_page(query={"diffusion.schedule.T": "5"})
    assert "its floor**." in text(at)
    at = click(at, "Explain the error")
    assert "its floor**, mostly from" in text(at)
    labels = [button.label for button in at.run().button]
    assert "Explain the error" not in labels and any(name.startswith("Fix:") for name in labels)
