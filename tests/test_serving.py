import os
import subprocess
import sys
import threading
import time
import tomllib
from contextlib import contextmanager
from queue import SimpleQueue
from unittest.mock import Mock
from urllib.request import urlopen

import pytest
from app_helpers import ROOT
from helpers import experiment

from benchmarks.harness import COMMAND, free_port
from diffusion_core.presets import PRESETS
from diffusion_ui import cli
from diffusion_ui.serving import job_queue, limits


def test_the_defaults_are_private():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    assert config["server"]["address"] == "localhost"
    assert config["browser"]["gatherUsageStats"] is False
    assert config["server"]["headless"] and config["logger"]["hideWelcomeMessage"]  # no adverts
    assert cli.serve_options(cli._parser().parse_args([])) == []


@contextmanager
def started(command, folder):
    """A server whose browser only notes the address in `folder`/opened: (URL, its first line)."""
    browser = folder / "browser"
    browser.write_text(
        '#!/bin/sh\necho "$1" >> noted && cp noted copy && mv copy opened\n', encoding="utf-8"
    )
    browser.chmod(0o755)
    port = free_port()
    with subprocess.Popen(
        [*command, str(port)],
        cwd=folder,
        env=os.environ | {"BROWSER": str(browser)},
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            yield f"http://localhost:{port}", process.stdout.readline()
        finally:
            process.kill()


@pytest.mark.skipif(os.name == "nt", reason="the fake browser is a shell script")
@pytest.mark.parametrize(
    ("command", "opens"),
    [
        ([*COMMAND, "--port"], True),
        ([*COMMAND, "--no-browser", "--port"], False),
        ([sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), "--server.port"], False),
    ],
    ids=["default", "no-browser", "streamlit"],
)
def test_a_start_prints_the_address_and_opens_the_browser(tmp_path, command, opens):
    opened = tmp_path / "opened"
    with started(command, tmp_path) as (url, greeting):
        assert greeting.startswith(f"Denoise Lab is at {url}.")
        with urlopen(url, timeout=30) as page:  # at once, as a browser would
            assert page.status == 200
        deadline = time.monotonic() + (30 if opens else 0.5)
        while not opened.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
    assert opened.exists() == opens
    assert not opens or opened.read_text(encoding="utf-8") == f"{url}\n"


def test_the_lan_flag_listens_everywhere_and_names_the_address(monkeypatch):
    monkeypatch.setattr("streamlit.net_util.get_internal_ip", lambda: "classroom.test")
    options = cli.serve_options(cli._parser().parse_args(["--lan"]))
    assert options == ["--server.address=0.0.0.0", "--browser.serverAddress=classroom.test"]


def test_the_limit_is_well_above_classroom_use_and_can_be_raised(monkeypatch):
    monkeypatch.setenv(limits.SCALE_VARIABLE, "0.1")
    for data in PRESETS:
        for sampler in ("ddpm", "langevin"):
            limits.check_cost(experiment(data, None, "network", sampler))
    monkeypatch.delenv(limits.SCALE_VARIABLE)
    costly = experiment(schedule={"T": 1000}, sampler={"n_samples": 5_000_000})
    with pytest.raises(ValueError, match="Lower the samples"):
        limits.check_cost(costly)
    monkeypatch.setenv(limits.SCALE_VARIABLE, "3")
    limits.check_cost(costly)


def queue_up(queue, job, at_most):
    """Start a thread that waits for its turn, and return once it has heard how many are ahead."""
    heard = SimpleQueue()
    thread = threading.Thread(target=queue.wait, args=(job, at_most, heard.put), daemon=True)
    thread.start()
    return thread, heard.get(timeout=30)


def never(ahead):
    pytest.fail(f"it waited for {ahead}")


def test_a_light_job_passes_heavy_ones_which_then_take_turns():
    queue = job_queue.Queue(lanes=1, turn=0, stuck=1)
    queue.wait("sweep", 1000, never)
    training, ahead = queue_up(queue, "training", 1000)
    assert ahead == 1
    queue.wait("slider", 100, never)
    sweep, ahead = queue_up(queue, "sweep", 1000)  # its turn is over
    assert ahead == 2
    queue.leave("slider")
    training.join(30)
    assert not training.is_alive() and sweep.is_alive()
    queue.leave("training")
    sweep.join(30)
    assert not sweep.is_alive()


def test_a_job_that_never_ends_its_turn_holds_nobody_past_their_deadline():
    queue, heard = job_queue.Queue(lanes=1, turn=0, stuck=1), []
    queue.wait("stuck", 0, never)
    queue.wait("next", 1.5, heard.append)
    assert set(heard) == {1}


def test_a_job_is_as_patient_as_it_has_been_costly_and_a_light_one_keeps_its_place(monkeypatch):
    clock, queue, used = Mock(), Mock(turn=0.2), Mock()
    monkeypatch.setattr(job_queue, "time", clock)
    clock.monotonic.return_value = 0
    job = job_queue.Job(queue, used, never)
    for now, seconds in ((1, 0.05), (1.5, 0.5), (1.6, 0.6), (5, 3.0), (99, 90)):
        clock.monotonic.return_value, used.return_value = now, seconds
        job.pace()
    assert [call.args[1] for call in queue.wait.call_args_list] == [1.5 - 1.5, 9, 10]
