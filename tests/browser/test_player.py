"""The player, in real Chromium, and the marks that it is sent."""

import io

import numpy as np
import pytest
from helpers import quickly
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import drag, repaint
from diffusion_ui import player
from diffusion_ui.figures.chart import Chart, Gesture
from diffusion_ui.figures.motion import still
from diffusion_ui.figures.panel import Axis

from .actions import button

PLAYER = "document.querySelector('.lab-player').player"


def two_frames():
    """A red dot goes from (2, 1) to (8, 100), and a blue shade from the lower left to the right."""
    chart = Chart(400)
    panel = chart.panel("</script>", Axis("x", (0, 5), scale=2), Axis("y", (0.1, 1000), log=True))
    panel.moving_dots(np.array([[[1, 1]], [[4, 100]]]), "#ff0000", "Dot", 10)
    shade = np.array([[[1, 0], [0, 0]], [[0, 0], [1, 0]]])
    panel.moving_shade(np.array([[0, 0.1], [5, 1000]]), shade, "#0000ff", top=1)
    panel.listen("line")
    return chart.figure(["first", "last"], shown=0)


def test_a_still_frame_holds_the_marks_of_that_frame():
    dot = still(two_frames(), 1)["data"][-1]
    assert (dot["x"], dot["y"]) == (pytest.approx([8], rel=1e-3), pytest.approx([100], rel=1e-3))


@pytest.mark.parametrize("junk", [None, {}, {"panel": "", "points": [["a"]], "frame": 0}, 5])
def test_a_gesture_that_makes_no_sense_is_dropped(junk):
    assert Gesture.on(two_frames(), junk) is None


def test_marks_lie_on_plotlys_axes_and_gestures_come_back_in_working_units(visit, tmp_path):
    page = f"<meta charset=utf-8><script>{player.script()}</script>{player.embed(two_frames(), '')}"
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    tab = visit((tmp_path / "page.html").as_uri(), offline=True)
    tab.wait_for_selector("[data-drawn]")
    box = tab.locator(".nsewdrag").bounding_box()

    def place(across, up):
        return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]

    def colour(across, up):
        return Image.open(io.BytesIO(tab.screenshot())).convert("RGB").getpixel(place(across, up))

    assert colour(0.2, 0.25) == (255, 0, 0)
    shades = [colour(*cell)[0] for cell in ((0.25, 0.25), (0.75, 0.25), (0.25, 0.75))]
    assert shades == pytest.approx([0, 255, 255], abs=20)
    tab.evaluate(f"{PLAYER}.seek(0.5)")
    assert colour(0.5, 0.5) == (255, 0, 0)
    tab.evaluate(f"() => {{ {PLAYER}.options.onGesture = found => window.found = found }}")
    tab.mouse.move(*place(0.2, 0.25))
    tab.mouse.down()
    tab.mouse.move(*place(0.8, 0.75), steps=3)
    tab.mouse.up()
    gesture = Gesture.on(two_frames(), tab.evaluate("found"))
    assert gesture.points == pytest.approx(np.array([[1, 1], [4, 100]]), rel=0.03)


@pytest.mark.parametrize("path", quickly(["/?data.kind=ring", "/samplers"], "/samplers"))
def test_it_resumes_and_loops_without_the_server(visit, url, path):
    tab = visit(url + path)
    tab.context.set_offline(True)
    picture = f"{PLAYER}.over.toDataURL()"
    final = tab.evaluate(picture)
    button(tab, "Play").click()
    tab.wait_for_function(f"{PLAYER}.time > 2 && {PLAYER}.time < {PLAYER}.frames - 3")
    paused = tab.evaluate(f"{PLAYER}.pause(), {PLAYER}.time")
    assert tab.evaluate(picture) != final
    assert tab.evaluate(f"{PLAYER}.button.click(), {PLAYER}.time") == paused
    tab.evaluate(f"{PLAYER}.seek({PLAYER}.frames - 2)")
    tab.wait_for_function(f"final => {picture} == final", arg=final, polling=100)
    tab.wait_for_function(f"{PLAYER}.time < {PLAYER}.frames / 2")


def test_the_first_page_plays_by_itself(visit, url):
    tab = visit(f"{url}/data")
    tab.emulate_media(reduced_motion="no-preference")
    tab.goto(url)
    expect(button(tab, "Pause")).to_be_visible()


def test_it_keeps_its_place_and_works_by_keyboard_and_in_fullscreen(visit, url):
    tab = visit(url)
    assert not tab.evaluate(f"{PLAYER}.playing")
    time = tab.get_by_role("slider", name="Time", exact=True)
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        time.press(key)
    share = f"{PLAYER}.time / ({PLAYER}.frames - 1)"
    before = tab.evaluate(share)
    assert tab.evaluate(f"{PLAYER}.time") == 2
    repaint(tab, lambda: drag(tab, "diffusion.schedule.beta", 3))
    assert tab.evaluate(share) == pytest.approx(before)

    time.press("Shift+Tab")
    expect(button(tab, "Play")).to_be_focused()
    button(tab, "Fullscreen").press("Enter")
    tab.wait_for_function(f"document.fullscreenElement && {PLAYER}.plot.layout.height > 650")
    picture = tab.evaluate(f"{PLAYER}.over.toDataURL()")
    time.press(" ")
    tab.wait_for_function(f"picture => {PLAYER}.over.toDataURL() != picture", arg=picture)
    button(tab, "Fullscreen").click()
    tab.wait_for_function(f"{PLAYER}.plot.layout.height < 550")
    expect(button(tab, "Pause")).to_be_visible()


@pytest.mark.thorough
def test_a_finger_plays_and_scrubs(visit, url):
    phone = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
    tab = visit(url, reduced_motion="reduce", **phone)
    tab.get_by_role("slider", name="Time", exact=True).tap()
    assert tab.evaluate(f"{PLAYER}.time / {PLAYER}.frames") == pytest.approx(0.5, abs=0.05)
    button(tab, "Play").tap()
    expect(button(tab, "Pause")).to_be_visible()
