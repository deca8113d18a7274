import io
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from diffusion_core import progress
from diffusion_core.progress import Progress, report, shown, watching


class Terminal(io.StringIO):
    def isatty(self):
        return True


@shown()
def work(task="Sampling"):
    report(Progress(task, 0.5))
    return task


def screen(monkeypatch, kind=Terminal, quiet=0):
    monkeypatch.setattr(progress, "_QUIET", quiet)
    monkeypatch.setattr(sys, "stderr", kind())
    return sys.stderr


def test_long_work_draws_a_bar_and_wipes_it(monkeypatch):
    terminal = screen(monkeypatch)
    assert work() == "Sampling"
    *drawn, wiped, rest = terminal.getvalue().split("\r")
    assert "Sampling:  50%" in drawn[-1] and not wiped.strip() and not rest


@pytest.mark.parametrize(("kind", "quiet"), [(Terminal, 1000), (io.StringIO, 0)])
def test_quick_work_and_pipes_get_no_bar(monkeypatch, kind, quiet):
    stream = screen(monkeypatch, kind, quiet)
    work()
    assert not stream.getvalue()


def test_a_listener_takes_the_place_of_the_bar(monkeypatch):
    terminal, heard = screen(monkeypatch), []
    with watching(heard.append):
        work()
    assert heard == [Progress("Sampling", 0.5)] and not terminal.getvalue()


def test_a_servers_threads_draw_no_bar(monkeypatch):
    terminal = screen(monkeypatch)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(work).result() == "Sampling"
    assert not terminal.getvalue()


def test_nested_work_shares_one_bar(monkeypatch):
    terminal = screen(monkeypatch)
    with shown():
        work("Outer")
        work("Inner")
    assert terminal.getvalue().count("Outer") == 1 and "\n" not in terminal.getvalue()
