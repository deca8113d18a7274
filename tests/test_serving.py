import threading
import time
import tomllib

import pytest
from app_helpers import ROOT
from helpers import experiment

from diffusion_core.presets import PRESETS
from diffusion_ui import cli, limits, turns


def test_the_defaults_are_private():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "localhost"
    assert config["browser"]["gatherUsageStats"] is False
    assert cli.serve_options(cli._parser().parse_args([])) == []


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


def test_heavy_jobs_take_turns_and_light_ones_never_wait(monkeypatch):
    queue, log = turns.Queue(), []
    monkeypatch.setattr(turns, "HEAVY", -1e9)
    first, second = turns.Job(queue), turns.Job(queue)
    first.pace(log.append)

    def wait_then_work():
        second.pace(log.append)
        log.append("second ran")
        second.step_aside()

    thread = threading.Thread(target=wait_then_work)
    thread.start()
    while not log:
        time.sleep(0.01)
    monkeypatch.setattr(turns, "HEAVY", 60)
    turns.Job(queue).pace(lambda ahead: pytest.fail("a light job queued"))
    assert set(log) == {1}
    monkeypatch.setattr(turns, "HEAVY", -1e9)
    monkeypatch.setattr(turns, "SLICE", 0)
    first.pace(lambda ahead: None)  # its slice is over, so it goes to the back
    assert "second ran" in log
    thread.join()
