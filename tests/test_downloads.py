"""The files of a chart's download menu, made in real Chromium and read by other programs."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence
from playwright.sync_api import expect

from benchmarks import harness
from benchmarks.readme_animation import download
from diffusion_ui import player
from diffusion_ui.figures.chart import Chart
from diffusion_ui.figures.panel import Axis

pytestmark = pytest.mark.skipif(not harness.chromium(), reason="there is no Chromium on PATH")
RED, GREEN, BLUE = "#ff0000", "#00aa00", "#0000ff"
SVG = "{http://www.w3.org/2000/svg}"


def figure():
    """On the right, a red dot moves from one green mark to the other over a shade."""
    chart, x, y = Chart(360), Axis("across", (0, 4)), Axis("up <b> & away", (0, 4))
    left = chart.panel("Still", x, y, (0, 2))
    left.line([0, 4], [0, 4], BLUE, "Left only")
    left.line([0, 4], [4, 0], "#888888", "Both")
    right = chart.panel("Moving", x, Axis(span=(0, 4), ticks=False), (1, 2), square=True)
    right.line([0, 4], [3.5, 3.5], "#888888", "Both")
    right.dots([1, 3], [1, 1], GREEN, size=30)
    right.moving_shade(np.array([[0, 0], [4, 4]]), np.ones((3, 4, 4)), "#ffff00", top=0.3)
    right.moving_dots(np.array([[[1, 1]], [[2, 1]], [[3, 1]]]), RED, "Particle", size=12)
    return chart.figure(labels=("t = 2", "t = 1", "t = 0"))


@pytest.fixture(scope="module")
def chrome():
    with harness.browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """A dark page with the one chart."""
    path = tmp_path_factory.mktemp("downloads") / "page.html"
    head = '<!doctype html><meta charset="utf-8"><body style="background: #111; color: #fff">'
    chart = player.embed(figure(), "A test")
    path.write_text(f"{head}<script>{player.script()}</script>{chart}", encoding="utf-8")
    return path.as_uri()


def opened(chrome, page, **options):
    tab = harness.new_tab(chrome, **options)
    tab.goto(page)
    tab.wait_for_selector(".lab-player[data-drawn]")
    return tab


@pytest.fixture(scope="module")
def tab(chrome, page):
    return opened(chrome, page, color_scheme="dark")


def content(tab, choice):
    return download(tab, choice).path().read_bytes()


def texts(svg):
    return {"".join(text.itertext()) for text in ElementTree.fromstring(svg).iter(f"{SVG}text")}


def where(image, colour):
    """The (x, y) of the pixels of about this colour."""
    gaps = np.asarray(image.convert("RGB"), int) - list(bytes.fromhex(colour[1:]))
    return np.argwhere(abs(gaps).max(axis=2) < 30)[:, ::-1]


def progress(image):
    """How far the red dot is from the left green mark (0) to the right one (1)."""
    image = image.crop((0, image.height // 8, *image.size))  # without the legend
    red, green = where(image, RED).mean(axis=0), where(image, GREEN)
    low, high = green.min(axis=0), green.max(axis=0)
    diameter = high[1] - low[1]
    assert red[1] == pytest.approx((low[1] + high[1]) / 2, abs=diameter / 15)
    return (red[0] - low[0] - diameter / 2) / (high[0] - low[0] - diameter)


def test_an_svg_has_the_frame_on_show_as_vectors_in_the_right_place(chrome, tab):
    file = download(tab, "Whole figure as SVG")
    svg = file.path().read_bytes()
    assert file.suggested_filename == "a-test.svg"
    assert {"Still", "Moving", "Left only", "Particle", "t = 0", "up <b> & away"} <= texts(svg)
    root = ElementTree.fromstring(svg)
    assert len(list(root.iter(f"{SVG}image"))) == 1  # the shade
    viewer = harness.new_tab(chrome)
    viewer.set_content(svg.decode())
    picture = Image.open(io.BytesIO(viewer.screenshot()))
    assert progress(picture) == pytest.approx(1, abs=0.01)
    assert len(where(picture, "#ffffb3")) > 10_000


def test_a_panel_has_its_own_title_legend_and_time(tab):
    moving, still = (texts(content(tab, f"{name} as SVG")) for name in ("Moving", "Still"))
    words = {"Still", "Moving", "Left only", "Both", "Particle", "t = 0", "across"}
    assert moving & words == {"Moving", "Both", "Particle", "t = 0", "across"}
    assert "up <b> & away" in moving  # which it shares with the panel on its left
    assert still & words == {"Still", "Left only", "Both", "across"}


def test_a_png_is_large_and_dark_on_white_from_a_dark_page(tab):
    image = Image.open(io.BytesIO(content(tab, "Moving as PNG")))
    assert image.width > 1800 and image.convert("RGBA").getpixel((0, 0)) == (255,) * 4
    assert len(where(image.crop((0, 0, image.width, image.height // 2)), "#262730")) > 1000
    assert progress(image) == pytest.approx(1, abs=0.01)
    assert not len(where(image, BLUE))


def test_a_gif_loops_through_the_whole_motion_with_its_label(tab):
    data = content(tab, "Moving as GIF")
    gif = Image.open(io.BytesIO(data))
    assert gif.info["loop"] == 0 and gif.n_frames > 10 and len(data) < 200_000
    frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(gif)]
    for number in (0, len(frames) // 3, len(frames) - 1):
        assert progress(frames[number]) == pytest.approx(number / (len(frames) - 1), abs=0.02)
    labels = {frame.crop((0, gif.height - 40, *gif.size)).tobytes() for frame in frames}
    assert len(labels) == 3
    expect(tab.locator(".lab-player")).to_have_count(1)


def test_the_encoder_is_exact_on_noise_that_overflows_its_dictionary(tab):
    rng = np.random.default_rng(0)
    frames = np.array([15, 75, 135, 195, 255])[rng.integers(5, size=(2, 150, 200, 1))]
    frames = np.where(rng.random((2, 150, 200, 4)) < 0.5, frames, 255)
    encode = """async (frames) => {
        frames = frames.map((frame) => Uint8Array.from(frame.split(",")));
        const gif = new DenoiseLab.Gif(200, 150, frames);
        frames.forEach((frame) => gif.add(frame, 50));
        return new Uint8Array(await gif.blob().arrayBuffer()).join();
    }"""
    data = tab.evaluate(encode, [",".join(map(str, frame.ravel())) for frame in frames])
    gif = Image.open(io.BytesIO(bytes(map(int, data.split(",")))))
    decoded = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    np.testing.assert_array_equal(decoded, frames[..., :3])


def test_the_menu_works_by_keyboard(tab):
    tab.locator(".lab-download").press("Enter")
    expect(tab.get_by_role("button", name="Still as PNG")).to_be_visible()
    expect(tab.get_by_role("button", name="Still as GIF")).to_have_count(0)
    tab.keyboard.press("Escape")
    expect(tab.locator(".lab-downloads")).to_be_hidden()
    with tab.expect_download() as started:
        for key in ("Space", "Tab", "Space"):
            tab.keyboard.press(key)
    assert "t = 0" in texts(started.value.path().read_bytes())


def test_a_phone_gets_the_same_picture_by_touch(chrome, page, tab):
    phone = opened(chrome, page, viewport={"width": 360, "height": 640}, has_touch=True)
    phone.locator(".lab-download").tap()
    expect(phone.locator(".lab-downloads")).to_be_in_viewport(ratio=1)
    with phone.expect_download() as started:
        phone.get_by_role("button", name="Whole figure as PNG").tap()
    assert started.value.path().read_bytes() == content(tab, "Whole figure as PNG")
