import functools
import http.server
import json
import re
import threading

import numpy as np
import pytest
from app_helpers import click, text
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from benchmarks import harness
from diffusion_core import Experiment, run
from diffusion_ui import cli
from diffusion_ui.lessons import all_lessons
from diffusion_ui.publishing.grid import parse_stops
from diffusion_ui.publishing.prose import paragraphs

QUICK = {
    "schedule": {"kind": "constant"},
    "model": {"kind": "exact"},
    "sampler": {"n_samples": 500},
}
CHAIN = {"model": {"kind": "exact"}, "sampler": {"kind": "langevin", "n_samples": 200}}
OWN = QUICK | {"data": {"points": np.random.default_rng(0).normal(size=(80, 1)).tolist()}}
LESSON = """
title = "Mine </title><script>window.ran = 1</script>"
question = "Is $a < b$? <img src=x onerror='window.ran = 1'> ![plot](picture.png)"
choices = ["Yes", "No </template>"]
answer = 2
claims = ["few.tv > 9"]
link = { page = "tune", run = "few" }
runs = { few = { sampler.steps = 5 } }
parts = [{ figure = "sampling", text = "TV {few.tv:.3f}" }]
[base]
model = { kind = "exact" }
sampler = { kind = "ddim", n_samples = 500 }
"""
BETA = "schedule.beta=0.01,0.02"


def publish(folder, settings, *vary, flags=()):
    (folder / "e.json").write_text(json.dumps(settings), encoding="utf-8")
    options = [f"--vary={option}" for option in vary]
    cli.main(["publish", str(folder / "e.json"), "--out", str(folder / "out"), *options, *flags])
    return folder / "out" / "index.html"


@pytest.fixture
def refusal(capsys, monkeypatch):
    """The one-line message of a command that must stop before it computes."""

    def message(command, *args):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            for work in ("publishing.sliders.slider_page", "lessons.site.site"):
                patch.setattr(f"diffusion_ui.{work}", lambda _: pytest.fail("it began to compute"))
            command(*args)
        said = capsys.readouterr().err
        assert stop.value.code and said.count("\n") == 1
        return said

    return message


@pytest.mark.parametrize(
    ("option", "stops"),
    [
        ("schedule.beta=0.001:0.1:3", [0.001, 0.01, 0.1]),
        ("schedule.beta = 0.02, 0.01, 0.02,", [0.01, 0.02]),
        ("seed=0:2", [0, 1, 2]),
        ("sampler.kind=heun,ddim", ["heun", "ddim"]),
    ],
)
def test_stops(option, stops):
    assert list(parse_stops([option]).values()) == [stops]


def test_a_narrow_range_keeps_its_stops():
    assert len(parse_stops(["schedule.beta=0.01:0.01001:9"])["schedule.beta"]) == 9


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ([], "one or two"),
        ([BETA, "seed=1,2", "schedule.T=5,6"], "one or two"),
        ([BETA, BETA], "twice"),
        (["schedule.beta"], "needs values"),
        (["schedule.beta=0.1:0.2:1"], "needs values"),
        (["schedule.beta=0.1"], "at least two"),
        (["schedule.beta=0.1,2"], "must be a number"),
        (["schedule.beta=nan:0.1"], "must be a number"),
        (["beta=0.1,0.2"], "not a setting"),
        (["sampler.step=0.1,0.2"], "does not apply"),
        (["sampler.kind=ddim:heun"], "commas"),
        (["sampler.steps=5,500"], "cannot be 500"),
        (["data.n_train=50,500"], "no effect"),
        (["schedule.beta=0.01:0.1:999999999999"], "limit is 121"),
        (["schedule.beta=0.01:0.1:12", "seed=1:11:11"], "132 runs"),
    ],
)
def test_a_bad_vary_is_named(tmp_path, refusal, vary, cause):
    message = refusal(publish, tmp_path, QUICK, *vary)
    assert "--vary" in message and cause in message
    assert not (tmp_path / "out").exists()


def test_only_its_own_unedited_files_are_replaced(tmp_path, refusal):
    page = publish(tmp_path, QUICK, BETA)
    first, notes = page.read_bytes(), page.with_name("notes.txt")
    notes.write_bytes(b"mine")
    assert publish(tmp_path, QUICK, "seed=1,2").read_bytes() != first
    assert "index.html" in refusal(cli.main, ["publish", "--out", str(page.parent)])
    for content in (first.replace(b"<h1>", b"<h1>Week 3: "), b"", b"\xff my home page"):
        page.write_bytes(content)
        assert "index.html" in refusal(publish, tmp_path, QUICK, BETA)
        assert page.read_bytes() == content
    assert set(page.parent.iterdir()) == {page, notes} and notes.read_bytes() == b"mine"
    assert "is a file" in refusal(cli.main, ["publish", "--out", str(notes)])


def test_own_points_need_the_flag(tmp_path, refusal):
    assert "--include-points" in refusal(publish, tmp_path, OWN, BETA)
    page = publish(tmp_path, OWN, BETA, flags=["--include-points"])
    assert "author's own points" in page.read_text(encoding="utf-8")
    points = f"data = {{ points = {OWN['data']['points']} }}"
    (tmp_path / "mine.toml").write_text(LESSON + points, encoding="utf-8")
    command = ["publish", "--lessons", str(tmp_path), "--out", str(tmp_path / "site")]
    assert "'mine' holds your own points" in refusal(cli.main, command)
    (tmp_path / "mine.toml").write_text("title = 3", encoding="utf-8")
    assert "mine.toml" in refusal(cli.main, command)


@pytest.mark.parametrize(
    "source",
    [
        r"$\text{<script>a</script>}$ $\text{&lt;img src=x&gt;}$",
        r"$\href{javascript:a()}{x}$ $\style{background:url(x)}{y}$",
        r"[a](javascript:a()) <img src=x> ![b](x.png) $\frac{<img src=x>$ $x^$",
    ],
)
def test_lesson_text_stays_text(source):
    soup = BeautifulSoup(paragraphs(source), "html.parser")
    assert not soup.select("script, img, [style], [href^=javascript]")


def test_formulas_become_mathml():
    soup = BeautifulSoup(paragraphs(r"$\alpha_T < 1$"), "html.parser")
    assert soup.math.msub.text == "αT" and soup.math.mo.text == "<"


def share(settings):
    def page(settings):
        from diffusion_core import Experiment
        from diffusion_ui.controls.publishing import publish_section

        publish_section(Experiment.from_dict(settings))

    return AppTest.from_function(page, args=(settings,), default_timeout=60).run()


def test_share_asks_before_it_includes_points():
    at = share(OWN)
    assert at.button[0].disabled and "your own data" in text(at)
    at.checkbox[0].check().run().slider[0].set_value(3).run()
    assert "3 runs" in click(at, "Build the page").get("download_button")[0].label


def test_share_keeps_to_the_limits(monkeypatch):
    monkeypatch.setenv("DENOISE_LAB_LIMIT_SCALE", "1e-6")
    at = click(share(QUICK), "Build the page")
    assert "this server allows" in text(at) and not at.get("download_button")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "9-mine #1.toml").write_text(LESSON, encoding="utf-8")
    cli.main(["--lessons", str(folder), "publish", "--out", str(folder / "out")])
    return folder / "out"


def test_the_site_is_whole_and_small(site):
    index = BeautifulSoup((site / "index.html").read_bytes(), "html.parser")
    assert len(index.select(".lessons > li")) == len(all_lessons()[0]) + 1
    assert sum(path.stat().st_size for path in site.iterdir()) < 15e6
    for page in site.glob("lesson-*.html"):
        assert not BeautifulSoup(page.read_bytes(), "html.parser").select(".prose code")


@pytest.fixture
def tab():
    """No page may fail, or ask anything of another host."""
    if not harness.chromium():
        pytest.skip("there is no Chromium on PATH")
    with harness.browser() as chrome:
        page, faults = harness.new_tab(chrome), []
        own = re.compile(r"file:|data:|blob:|http://127.0.0.1:").match
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: own(request.url) or faults.append(request))
        yield page
        assert not faults


def test_predict_reveal_and_play_from_the_disk(site, tab):
    tab.goto((site / "index.html").as_uri())
    tab.get_by_role("link", name="Mine").click()
    expect(tab.locator("#opening [data-drawn]")).to_be_visible()
    assert "The answer" not in tab.inner_text("body")
    tab.get_by_label("Yes").check()
    tab.get_by_role("button", name="Reveal").click()
    expect(tab.locator("#verdict")).to_have_text("Not quite. The answer: No </template>")
    lesson = all_lessons(site.parent)[0]["mine #1"]
    assert f"TV {run(lesson.runs['few']).metrics['tv']:.3f}" in tab.inner_text("main")
    assert "does not bear out" in tab.inner_text("main")
    tab.get_by_role("button", name="Play", exact=True).click()
    tab.wait_for_function(
        "(p => p.time > 0 && p.time < 2)(document.querySelector('section .lab-player').player)"
    )
    assert not tab.evaluate("window.ran")
    tab.reload()
    tab.get_by_label("No </template>").check()
    tab.get_by_role("button", name="Reveal").click()
    expect(tab.locator("#verdict")).to_contain_text("You predicted it.")


def test_sliders_move_as_they_are_dragged_in_a_hosted_frame(tmp_path, tab):
    publish(tmp_path, CHAIN, "sampler.step=0.0001,0.001,50", "seed=0,1")
    frame = '<iframe src="out/index.html" sandbox="allow-scripts" width=1200 height=740></iframe>'
    (tmp_path / "course.html").write_text(frame, encoding="utf-8")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            tab.goto(f"http://127.0.0.1:{host.server_port}/course.html")
        finally:
            host.shutdown()
    page = tab.frame_locator("iframe")
    page.locator(".desk input").last.press("End")
    box = page.locator(".desk input").first.bounding_box()
    tab.mouse.move(box["x"] + 8, middle := box["y"] + box["height"] / 2)
    tab.mouse.down()
    for share, step in (0, 0.0001), (1, 50), (0.5, 0.001):
        tab.mouse.move(box["x"] + share * box["width"], middle)
        if step == 50:
            expect(page.locator("#problem")).to_contain_text("This run diverges")
            expect(page.locator("#errors")).to_be_empty()
            continue
        result = run(Experiment.from_dict(CHAIN).replace({"sampler.step": step, "seed": 1}))
        tile = f"{result.metrics['tv']:#.3g}floor {result.floors['tv']:#.2g}"
        expect(page.locator("#errors")).to_contain_text(tile)
        expect(page.locator("#problem")).to_be_hidden()
        expect(page.locator("#chart [data-drawn]")).to_be_visible()
