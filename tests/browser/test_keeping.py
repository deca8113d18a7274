"""A tab's work outlives its session, in real Chromium."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks import harness
from benchmarks.harness import click, drag, page_link, repaint, settle
from diffusion_core import Experiment

from .actions import button, choose, download, go, numbers


@pytest.fixture
def tab(profile):
    page = profile.new_page()
    yield page
    expect(page.get_by_test_id("stException")).to_have_count(0)
    page.close()


def saved(tab):
    settle(tab)
    tab.evaluate("window.denoiseLabTab.queue")


def load(tab, address=None):
    tab.goto(address) if address else (saved(tab), tab.reload())
    saved(tab)


def data_in_use(tab):
    return tab.locator(".st-key-data-kind input")


def type_weight(tab, text):
    """Into the mixture's first cell, without leaving it."""
    expect(tab.get_by_test_id("glide-cell-1-0")).to_be_attached()
    grid = tab.get_by_test_id("stDataFrame").bounding_box()
    tab.mouse.dblclick(grid["x"] + 70, grid["y"] + 50, delay=80)
    tab.locator(".gdg-input").fill(text)


def draw(tab):
    box = tab.get_by_label("Drawing area").bounding_box()
    tab.mouse.move(box["x"] + 50, box["y"] + 50)
    tab.mouse.down()
    tab.mouse.move(box["x"] + 200, box["y"] + 300, steps=5)
    tab.mouse.up()


def test_points_file_and_settings_survive_a_reload_and_a_restart(tab, tmp_path, spare_port):
    points = np.random.default_rng(0).normal(size=(300, 2))
    np.savetxt(tmp_path / "mine.csv", points, delimiter=",", header="=1+1,b", comments="")
    with harness.server(port=spare_port) as (address, _):
        load(tab, f"{address}/data?view.data_tab=upload&seed=7")
        tab.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
        button(tab, "Use these points").click()
        expect(data_in_use(tab)).to_have_value("Your points")
        go(tab, "DDPM")
        before = numbers(tab)
        tab.route("**/kept/**", lambda route: route.abort(), times=1)  # a fickle connection
        load(tab)
        assert numbers(tab) == before and "never enter" not in tab.inner_text("body")
    with harness.server(port=spare_port):
        tab.wait_for_selector("[data-test-connection-state=CONNECTED]")
        tab.get_by_role("link", name="Data").click()
        expect(button(tab, "Remove mine.csv")).to_be_visible()
        e = Experiment.from_dict(
            json.loads(download(tab, "Save the experiment", tmp_path).read_text("utf-8"))
        )
        assert e.seed == 7 and np.array_equal(e.data.points.values, points)
        assert "mine" not in tab.url

        tab.evaluate("delete window.showSaveFilePicker")
        tab.get_by_test_id("stDataFrame").hover()
        table = download(tab, "Download as CSV", tmp_path).read_text(encoding="utf-8")
        assert "\u2060=1+1" in table and "\u2060-" not in table


@pytest.mark.thorough
def test_mixture_edits_and_strokes_survive_and_keep_apart(tab, url):
    load(tab, f"{url}/data?view.data_tab=mixture")
    type_weight(tab, "3")
    choose(tab, "Draw")
    choose(tab, "Mixture")
    load(tab)
    expect(tab.get_by_test_id("glide-cell-1-0")).to_have_text("3")
    type_weight(tab, "5")
    button(tab, "Use this mixture").click()
    expect(tab.get_by_text("In use on every page")).to_be_visible()
    tab.wait_for_url("**data.weights=5*")
    choose(tab, "Draw")
    draw(tab)
    expect(button(tab, "Use this drawing")).to_be_visible()
    load(tab)
    button(tab, "Use this drawing").click()
    expect(data_in_use(tab)).to_have_value("Your drawing")
    load(tab)
    data_in_use(tab).click()
    tab.get_by_role("option", name="Your mixture").click()
    tab.wait_for_url("**data.weights=5*")


@pytest.mark.thorough
def test_a_link_wins_and_can_be_undone_and_another_tab_starts_afresh(tab, url):
    load(tab, f"{url}/?seed=7")
    repaint(tab, lambda: drag(tab, "diffusion.schedule.beta", 3))
    other = tab.context.new_page()
    load(other, url)
    assert "seed" not in other.url
    other.close()
    load(tab, f"{url}/?data.kind=pair")
    assert "pair" in tab.url and "seed" not in tab.url
    tab.get_by_role("button", name="Undo opening the link").click()
    tab.wait_for_url(lambda to: "seed=7" in to and "beta" in to and "pair" not in to)


@pytest.mark.thorough
def test_unapplied_results_survive_a_reload(tab, url):
    load(
        tab,
        f"{url}/tune?view.tune_tab=sweep&view.sweep_points=2&diffusion.model.kind=exact&diffusion.sampler=ddim&diffusion.ddim.steps=4",
    )
    click(tab, button(tab, "Run sweep"))
    expect(button(tab, "Apply the lowest")).to_be_visible()
    choose(tab, "Error budget")
    click(tab, button(tab, "Auto-tune"))
    expect(button(tab, "Apply")).to_be_visible()
    load(tab)
    expect(button(tab, "Apply")).to_be_visible()
    choose(tab, "Sweep")
    expect(button(tab, "Apply the lowest")).to_be_visible()
    expect(tab.get_by_text("could not give back")).to_have_count(0)


@pytest.mark.thorough
def test_work_outlasts_a_session_that_expires_offline(tab, monkeypatch, spare_port):
    monkeypatch.setenv("STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL", "1")
    tab.add_init_script(
        """window.WebSocket = class extends WebSocket {
            constructor(...given) {
                window.socket = super(...given);
                if (window.cut) this.close();
            }
        }"""
    )
    with harness.server(port=spare_port) as (address, _):
        load(tab, f"{address}/data?view.data_tab=upload&seed=7")
        tab.locator("textarea").fill("1\n2\n4\n7")
        tab.keyboard.press("Control+Enter")
        button(tab, "Use these points").click()
        expect(data_in_use(tab)).to_have_value("Your points")
        saved(tab)
        with tab.expect_request(lambda request: request.method == "PUT"):  # from a new session
            tab.evaluate("window.cut = true; socket.close()")
            tab.wait_for_timeout(2500)
            tab.evaluate("window.cut = false")
            tab.wait_for_selector("[data-test-connection-state=CONNECTED]")
            page_link(tab, "Forward process").click()
        expect(tab.get_by_role("heading", level=1)).to_have_text("Forward process")
        tab.wait_for_url("**seed=7&data.kind=points")


def test_back_leaves_the_first_page(tab, url):
    load(tab, f"{url}/ddpm?seed=7")
    assert "seed=7" in tab.url
    tab.go_back()
    assert tab.url == "about:blank"
