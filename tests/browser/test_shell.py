"""The frame around the pages, in real Chromium on a small laptop and a phone."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import click, settle

from .actions import go

SMALL = {"width": 1280, "height": 720}


def test_the_picture_holds_still_under_the_verdict_and_the_menus_are_in_view(visit, url):
    tab = visit(url, SMALL)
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


@pytest.mark.thorough
def test_the_next_lesson_opens_at_its_question(visit, url):
    tab = visit(
        f"{url}/lessons?view.lesson=small-steps&view.revealed=true", SMALL | {"height": 400}
    )
    click(tab, tab.get_by_role("button", name="Next lesson"))
    expect(tab.get_by_role("heading", level=1)).to_be_in_viewport(ratio=1)


@pytest.mark.thorough
def test_dark_mode_survives_a_reload_on_another_page(visit, url):
    tab = visit(f"{url}/data", color_scheme="light")  # in a browser of its own
    tab.get_by_test_id("stMainMenu").click()
    tab.get_by_role("menuitemradio", name="Dark").click()
    tab.keyboard.press("Escape")
    go(tab, "Forward process")
    tab.reload()
    settle(tab)
    expect(tab.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")
    menus = tab.get_by_test_id("stTopNavSection")
    expect(menus.first).to_have_css("font-weight", "600")  # it holds this page
    expect(menus.last).not_to_have_css("font-weight", "600")


@pytest.mark.parametrize("path", ["forward?view.forward_tab=back", "score?view.score_tab=loss"])
@pytest.mark.thorough
def test_no_formula_is_cut_on_a_phone(visit, url, path):
    formulas = visit(f"{url}/{path}", {"width": 360, "height": 800}).locator(".katex-display")
    formulas.first.wait_for()
    assert max(formulas.evaluate_all("all => all.map(f => f.scrollWidth - f.clientWidth)")) <= 2
