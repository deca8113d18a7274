"""The first page and the player in real Firefox."""

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from programs import needed

from benchmarks import harness

FIREFOX = needed("firefox-esr", "firefox")

PLAYER = "document.querySelector('.lab-player')"
READY = f"""document.querySelector('[data-test-script-state=notRunning]')
    && document.querySelector('[data-testid=stMetricValue]') && {PLAYER}?.dataset.drawn"""
NUMBERS = "[...document.querySelectorAll('[data-testid=stMetricValue]')].map(e => e.innerText)"
PICTURE = f"[...{PLAYER}.querySelectorAll('.lab-stage > canvas')].map(c => c.toDataURL())"
ERRORS = """Services.console.getMessageArray()
    .filter(m => m instanceof Ci.nsIScriptError && m.category === 'content javascript')
    .filter(m => m.flags === m.errorFlag).map(String)"""


def read(firefox, expression):
    return firefox.execute_script(f"return {expression}", sandbox=None)


def until(firefox, expression):
    wait = Wait(firefox, timeout=60)
    wait.until(lambda _: read(firefox, f"!!({expression})"), message=expression)


def find(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


@pytest.fixture(scope="module")
def first_page(tmp_path_factory):
    with harness.server() as (url, _):
        firefox = Marionette(
            bin=FIREFOX,
            port=harness.free_port(),
            headless=True,
            workspace=str(tmp_path_factory.mktemp("firefox")),
            gecko_log="-",
            app_args=["--remote-allow-system-access"],  # to read the console
            prefs={"network.dns.disabled": True},  # localhost needs no look-up
        )
        try:
            firefox.start_session()
            firefox.set_window_rect(width=1366, height=768)
            firefox.navigate(url)
            until(firefox, READY)
            yield firefox
        finally:
            firefox.cleanup()


@pytest.fixture
def firefox(first_page):
    """No script may fail."""
    yield first_page
    with first_page.using_context("chrome"):
        assert not first_page.execute_script(f"return {ERRORS}")


def test_the_first_page_shows_its_chart_and_numbers(firefox):
    assert find(firefox, "h1").text == "From noise to data"
    stage = find(firefox, ".lab-stage").rect
    assert stage["y"] < 400 and stage["width"] > 800 and stage["height"] > 250
    assert any(character.isdigit() for character in read(firefox, NUMBERS)[0])
    assert not firefox.find_elements(By.CSS_SELECTOR, "[data-testid=stException]")


def test_the_player_seeks_plays_and_pauses(firefox):
    bar, label = find(firefox, ".lab-bar input"), find(firefox, ".lab-bar output")
    bar.send_keys(Keys.END, Keys.ARROW_RIGHT)
    end, last = read(firefox, PICTURE), label.text
    bar.send_keys(Keys.HOME, Keys.ARROW_RIGHT)
    assert read(firefox, f"{PLAYER}.player.time") == 1
    assert read(firefox, PICTURE) != end and label.text != last
    find(firefox, ".lab-play").click()
    until(firefox, f"{PLAYER}.player.time > 2")
    bar.send_keys(" ")
    assert find(firefox, ".lab-play").get_attribute("aria-label") == "Play"
    bar.send_keys(Keys.END)
    assert read(firefox, PICTURE) == end


def test_a_slider_changes_the_chart_the_numbers_and_the_address(firefox):
    find(firefox, ".lab-bar input").send_keys(Keys.END, Keys.ARROW_RIGHT)
    numbers, picture = read(firefox, NUMBERS), read(firefox, PICTURE)
    find(firefox, ".st-key-diffusion-schedule-beta input[type=range]").send_keys(Keys.ARROW_LEFT)
    until(firefox, f"location.search.includes('schedule.beta') && {READY}")
    Wait(firefox, timeout=60).until(
        lambda _: read(firefox, NUMBERS) != numbers and read(firefox, PICTURE) != picture
    )


def test_a_reload_gives_back_the_page_without_a_warning(firefox):
    numbers = read(firefox, NUMBERS)
    firefox.refresh()
    until(firefox, READY)
    assert read(firefox, NUMBERS) == numbers
    assert "could not give back" not in find(firefox, "body").text
