"""The frame around the pages, in real Chromium on a small laptop and a phone."""

import pytest
from playwright.sync_api import expect
from test_browser import chrome, go, url  # noqa: F401

from benchmarks.harness import click, new_tab, settle


@pytest.fixture
def visit(chrome, url):  # noqa: F811
    tabs = []

    def opened(path="", width=1280, height=720):
        tabs.append(tab := new_tab(chrome, viewport={"width": width, "height": height}))
        tab.goto(f"{url}/{path}")
        settle(tab)
        return tab

    yield opened
    for tab in tabs:
        tab.context.close()


def test_the_picture_holds_still_under_the_verdict_and_the_menus_are_in_view(visit):
    tab = visit()
    picture = tab.locator(".lab-player").last
    expect(picture).to_be_in_viewport(ratio=1)
    top = picture.bounding_box()["y"]
    click(tab, tab.get_by_role("button", name="Fix:"))
    assert picture.bounding_box()["y"] == pytest.approx(top, abs=1)
    click(tab, tab.get_by_role("button", name="Share"))
    expect(tab.get_by_test_id("stCode").first).to_be_in_viewport(ratio=1)
    click(tab, tab.get_by_role("button", name="Share"))
    click(tab, tab.get_by_role("button", name="Save or open"))
    expect(tab.get_by_role("button", name="Python script")).to_be_in_viewport(ratio=1)


def test_the_next_lesson_opens_at_its_question(visit):
    tab = visit("lessons?view.lesson=small-steps&view.revealed=true", height=400)
    click(tab, tab.get_by_role("button", name="Next lesson"))
    expect(tab.get_by_role("heading", level=1)).to_be_in_viewport(ratio=1)


def test_dark_mode_survives_a_reload_on_another_page(visit):
    tab = visit("data")
    tab.get_by_test_id("stMainMenu").click()
    tab.get_by_role("menuitemradio", name="Dark").click()
    tab.keyboard.press("Escape")
    go(tab, "Forward process")
    tab.reload()
    settle(tab)
    expect(tab.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize("path", ["forward?view.forward_tab=back", "score?view.score_tab=loss"])
def test_no_formula_is_cut_on_a_phone(visit, path):
    formulas = visit(path, 360, 800).locator(".katex-display")
    formulas.first.wait_for()
    assert max(formulas.evaluate_all("all => all.map(f => f.scrollWidth - f.clientWidth)")) <= 2
