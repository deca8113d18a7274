"""The app in real Chromium."""

import runpy

import numpy as np
import pytest
from helpers import quickly
from playwright.sync_api import expect

from app import PAGES
from benchmarks import harness
from benchmarks.harness import click, drag, repaint, run_after, settle
from diffusion_core import read_points
from diffusion_ui import cli

from .actions import (
    address,
    button,
    choose,
    download,
    field,
    go,
    nudge,
    numbers,
    slider,
    train,
    type_in,
)

PLOT = "document.querySelector('.js-plotly-plot')"


@pytest.mark.parametrize("page", quickly(PAGES, "ddpm", "lessons"))
def test_a_deep_link(visit, url, page):
    tab = visit(f"{url}/{page}")
    assert tab.title().startswith(PAGES[page])
    picture = tab.locator(".js-plotly-plot, [data-testid=stImage] img").first
    assert picture.bounding_box()["y"] < 400  # above the fold
    expect(tab.get_by_test_id("stException")).to_have_count(0)
    expect(tab.get_by_role("dialog")).to_have_count(0)


def test_a_deep_link_on_a_cold_server(visit, spare_port):
    with harness.server(port=spare_port) as (cold, _):
        tab = visit(f"{cold}/tune?seed=7")
        expect(tab.get_by_role("heading", level=1)).to_have_text("Tune")
        expect(tab.get_by_role("dialog")).to_have_count(0)
        assert numbers(tab) and address(tab)["seed"] == "7"


def test_a_slider_changes_the_chart_and_the_last_value_stands(visit, url):
    tab = visit(url)
    before = numbers(tab)
    repaint(tab, lambda: drag(tab, "diffusion.schedule.beta", 5))
    assert numbers(tab) != before
    for notches in (3, -5):  # the second comes while the first is being computed
        drag(tab, "diffusion.schedule.T", notches)
    tab.wait_for_function(
        f"{PLOT}.closest('.lab-player').player.figure.motion.labels[0].includes('t = 60')"
    )
    settle(tab)
    before = numbers(tab)
    go(tab, "Forward process")
    expect(tab.get_by_role("slider", name="Steps T")).to_have_attribute("aria-valuetext", "60")
    go(tab, "DDPM")
    tab.reload()
    settle(tab)
    assert numbers(tab) == before


def test_upload_train_download(visit, url, tmp_path):
    points = np.random.default_rng(0).normal([1e6, 0], [1e4, 1e-3], (300, 2))
    rows = "".join(f"{x};{y}\n".replace(".", ",") for x, y in points)
    (tmp_path / "mine.csv").write_text(
        f"=1+1;<b>x</b> [a](b) :red[c] www.a.test $d$\n{rows}", "utf-16"
    )
    tab = visit(
        f"{url}/data?view.data_tab=upload&diffusion.model.iterations=200&diffusion.model.kind=exact"
    )
    tab.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    click(tab, button(tab, "Use these points"))
    shown = tab.locator("[data-testid=stMarkdown] th").last
    assert shown.inner_text().replace("\u2060", "") == "<b>x</b> [a](b) :red[c] www.a.test $d$"
    assert shown.locator("a, b, .katex").count() == 0
    go(tab, "DDPM")
    expect(tab.locator(".ytitle")).to_contain_text("<b>x</b> [a](b)")
    train(tab)

    click(tab, tab.get_by_role("button", name="Save or open"))
    samples = read_points(download(tab, "Samples (CSV)", tmp_path))
    assert samples.mean(0) == pytest.approx(points.mean(0), rel=0.005, abs=3e-4)
    assert np.array_equal(
        runpy.run_path(download(tab, "Python script", tmp_path))["samples"], samples
    )
    cli.main(
        ["run", str(download(tab, "Experiment (JSON)", tmp_path)), "--out", str(tmp_path / "out")]
    )
    assert np.array_equal(read_points(tmp_path / "out" / "samples.csv"), samples)
    for page in (download(tab, "Figures (HTML)", tmp_path), tmp_path / "out" / "report.html"):
        saved = visit(page.as_uri(), offline=True)
        expect(saved.locator(".ytitle")).to_contain_text("<b>x</b>")
        expect(button(saved, "Play")).to_be_visible()

    stranger = visit(tab.url)
    expect(stranger.get_by_text("never enter a link")).to_be_visible()
    assert "<b>x" not in stranger.locator("body").inner_text()
    click(stranger, stranger.get_by_role("button", name="Save or open"))
    stranger.locator("input[type=file]").set_input_files(tmp_path / "experiment.json")
    expect(stranger.get_by_test_id("stMetricValue")).to_have_text(numbers(tab))


def test_a_file_that_leads_to_another_page_keeps_its_data(visit, url):
    saved = b'{"data": {"kind": "pair"}, "model": {"kind": "exact"}, "sampler": {"kind": "ddim"}}'
    tab = visit(url)
    click(tab, tab.get_by_role("button", name="Save or open"))
    file = {"name": "pair.json", "mimeType": "application/json", "buffer": saved}
    tab.locator("input[type=file]").set_input_files(file)
    expect(tab.get_by_role("heading", level=1)).to_have_text("Tune")
    settle(tab)
    choose(tab, "Compare")
    assert address(tab)["data.kind"] == "pair"


def test_no_chart_offers_to_upload_and_an_export_requests_nothing(visit, url, tmp_path):
    tab = visit(url)
    assert tab.locator(".modebar-btn").count() == 0
    click(tab, tab.get_by_role("button", name="Save or open"))
    cli.main(["run", str(download(tab, "Experiment (JSON)", tmp_path)), "--out", str(tmp_path)])
    for page in (download(tab, "Figures (HTML)", tmp_path), tmp_path / "report.html"):
        saved, asked = visit("about:blank", offline=True), []
        saved.on("request", lambda request, asked=asked: asked.append(request.url))
        saved.goto(page.as_uri())
        button(saved, "Play").click()
        saved.wait_for_function("document.querySelector('.lab-player').player.time < 10")
        assert saved.locator(".modebar-btn").count() == 0
        assert saved.locator("a[href], form").count() == 0
        assert [to for to in asked if not to.startswith(("data:", "blob:"))] == [page.as_uri()]


@pytest.mark.thorough
def test_draw_train_and_share(visit, url, spare_port):
    tab = visit(
        f"{url}/data?view.data_tab=draw&diffusion.model.iterations=300&diffusion.model.kind=exact"
    )
    box = tab.get_by_label("Drawing area").bounding_box()
    tab.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 0.2 * box["height"])
    tab.mouse.down()
    tab.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 0.8 * box["height"], steps=10)
    tab.mouse.up()
    click(tab, button(tab, "Use this drawing"))
    go(tab, "DDPM")
    train(tab)
    dots = f"{PLOT}._fullData.findLast(trace => trace.name == 'Samples')"
    x, y = tab.evaluate(f"(t => [[...t.x], [...t.y]])({dots})")
    assert np.corrcoef(x, y)[0, 1] < -0.9  # the stroke went down and to the right
    click(tab, tab.get_by_role("button", name="Share"))
    link = tab.get_by_test_id("stCode").inner_text().strip()
    with harness.server(port=spare_port) as (elsewhere, _):
        assert numbers(visit(link.replace(url, elsewhere))) == numbers(tab)


def test_training_shows_its_loss_and_stops(visit, url):
    tab = visit(f"{url}/?diffusion.model.kind=exact&diffusion.model.iterations=60000")
    click(tab, tab.get_by_role("radio", name="Network"))
    button(tab, "Train").click()
    expect(tab.get_by_text("Training the network")).to_be_visible()
    expect(tab.get_by_label("Live training loss").first).to_be_attached()
    tab.get_by_text("More settings").click()  # another control does not cancel it
    expect(tab.get_by_text("Reset all").first).to_be_attached()
    tab.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    settle(tab)
    expect(tab.get_by_text("No network trained yet")).to_be_visible()


@pytest.mark.thorough
def test_a_control_moved_away_and_back_changes_nothing(visit, url):
    tab = visit(url)
    click(tab, tab.get_by_role("button", name="Book's settings"))
    before = address(tab), numbers(tab)
    for label in ("β", "σₜ"):
        nudge(tab, label, "ArrowRight")
        assert address(tab) != before[0]
        nudge(tab, label, "ArrowLeft")
    choose(tab, "Optimal", "Fixed", "Exact", "Table")
    click(tab, tab.get_by_text("More settings"))
    nudge(tab, "Sampler steps", "ArrowLeft", "ArrowRight")
    assert (address(tab), numbers(tab)) == before
    click(tab, tab.get_by_role("button", name="Undo Book's settings"))
    assert not address(tab)


@pytest.mark.thorough
def test_a_typed_value_stays_a_stop(visit, url):
    tab = visit(f"{url}/forward")
    for label, text in (("β", "0.0234"), ("Data point x", "0.777")):
        type_in(tab, label, text)
        nudge(tab, label, "ArrowRight")
        expect(field(tab, label)).not_to_have_value(text)
        nudge(tab, label, "ArrowLeft")
        expect(field(tab, label)).to_have_value(text)
    assert address(tab)["view.x1"] == "0.777"


@pytest.mark.thorough
def test_tuning_explains_its_levels_and_can_be_undone(visit, url):
    tab = visit(f"{url}/tune?diffusion.ddpm.steps=10&diffusion.model.kind=exact")
    before = address(tab)
    click(tab, button(tab, "Auto-tune"))
    click(tab, button(tab, "Apply"))
    go(tab, "DDPM")
    expect(tab.get_by_text("the schedule leaves the samples as they are")).to_be_visible()
    expect(tab.get_by_role("textbox", name="Visited levels σ")).to_be_visible()
    go(tab, "Tune")
    click(tab, button(tab, "Auto-tune"))
    click(tab, tab.get_by_role("button", name="Undo Apply"))
    assert address(tab) == before


@pytest.mark.thorough
def test_a_pin_keeps_its_training_points(visit, url):
    tab = visit(f"{url}/tune?view.tune_tab=compare&data.n_train=500")
    click(tab, button(tab, "Pin this run"))
    type_in(tab, "Training points", "2,000")
    expect(tab.get_by_role("row", name="Training points 500 2000")).to_be_visible()


@pytest.mark.thorough
def test_a_diverging_run_is_named_and_the_race_goes_on(visit, url):
    tab = visit(f"{url}/samplers?view.samplers=ddim,langevin&diffusion.langevin.step=90")
    expect(tab.get_by_role("alert")).to_contain_text("is left out. “Step size”")
    expect(tab.get_by_role("cell", name="DDIM")).to_be_visible()


@pytest.mark.thorough
def test_a_refused_value_is_not_shown_and_a_notice_goes_away(visit, url):
    tab = visit(f"{url}/score?score.schedule.sigma_max=1&score.model.kind=table&data.kind=ring")
    expect(tab.get_by_text("one dimension only")).to_be_visible()
    nudge(tab, "Step size", "ArrowLeft")
    expect(tab.get_by_text("one dimension only")).to_have_count(0)
    used = field(tab, "σ min").input_value()
    for refused in (lambda: nudge(tab, "σ min", "End"), lambda: type_in(tab, "σ min", "1.2")) * 2:
        refused()
        expect(tab.get_by_text("“σ min” must be at most σ max")).to_be_visible()
        expect(field(tab, "σ min")).to_have_value(used)
        expect(slider(tab, "σ min")).to_have_attribute("aria-valuetext", used)


@pytest.mark.parametrize("touch", quickly([False, True], False))
def test_one_click_or_tap_inside_a_cell_applies_it(visit, url, touch):
    query = "view.tune_tab=sweep&view.sweep_points=3&diffusion.model.kind=exact"
    tab = visit(f"{url}/tune?{query}", has_touch=touch)
    start = button(tab, "Run sweep").bounding_box()
    click(tab, button(tab, "Run sweep"))
    stop_ends = start["x"] + start["width"] + 120
    assert button(tab, "Apply the lowest").bounding_box()["x"] > stop_ends
    for _ in range(2):
        box = tab.locator(".scatterlayer .point").first.bounding_box()
        x, y = box["x"] + 60, box["y"] - 20
        run_after(tab, lambda x=x, y=y: (tab.touchscreen.tap if touch else tab.mouse.click)(x, y))
        assert address(tab)["diffusion.schedule.beta"] == "0.003"
        click(tab, tab.get_by_role("button", name="Undo Apply"))
        assert "diffusion.schedule.beta" not in address(tab)


def test_the_keyboard_reaches_a_slider(visit, url):
    tab = visit(url)
    for _ in range(30):
        tab.keyboard.press("Tab")
        if tab.evaluate("document.activeElement.getAttribute('aria-label')") == "β":
            break
    tab.keyboard.press("ArrowRight")
    tab.wait_for_url("**diffusion.schedule.beta=0.02*")


def test_back_leaves_the_page_in_one_step(visit, url):
    tab = visit(url)
    go(tab, "Forward process")
    for notches in (2, 3):
        repaint(tab, lambda notches=notches: drag(tab, "diffusion.schedule.beta", notches))
    tab.go_back()
    expect(tab.get_by_role("heading", level=1)).to_have_text("From noise to data")
    expect(tab.get_by_role("slider", name="β")).to_have_attribute("aria-valuetext", "0.05")


@pytest.mark.thorough
def test_a_phone_needs_no_sideways_scrolling(visit, url):
    tab = visit(f"{url}/data", viewport={"width": 390, "height": 844}, has_touch=True)
    main, fits = tab.get_by_test_id("stMain"), "main => main.scrollWidth <= main.clientWidth"
    assert main.evaluate(fits)
    for page in ("ddpm", "samplers"):
        tab.goto(f"{url}/{page}")
        tab.wait_for_function(f"{PLOT}?.layout?.xaxis2.domain[0] == 0")  # the panels stack
        assert main.evaluate(fits)
