"""One Chromium and one server for all tests here."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from programs import needed

from benchmarks import harness
from benchmarks.harness import settle

expect.set_options(timeout=30_000)
LAPTOP = {"width": 1366, "height": 768}


@pytest.fixture(scope="package")
def chrome():
    needed(*harness.CHROMIUMS)
    with harness.browser() as browser:
        yield browser


@pytest.fixture(scope="package")
def url():
    with harness.server() as (address, _):
        yield address


@pytest.fixture(scope="package")
def spare_port():
    """For a test's own server. The browser caches the app's scripts by port."""
    return harness.free_port()


@pytest.fixture(scope="package")
def profile(chrome):
    """Shared, as a browser that has the app's scripts cached loads 3× sooner. Nothing plays
    unasked in it, which would keep a core busy."""
    return chrome.new_context(viewport=LAPTOP, reduced_motion="reduce")


@pytest.fixture
def visit(chrome, profile):
    """Opens an address as a new visitor: a test's first in the usual tab, and others in a fresh
    browser. No page may fail, or ask anything of another host."""
    tabs, faults, usual_tab = [], [], profile.new_page()
    checks = {
        "pageerror": lambda error: error.message != "undefined" and faults.append(error),
        "request": lambda r: urlsplit(r.url).hostname in (None, "localhost") or faults.append(r),
    }

    def open_address(address, viewport=LAPTOP, **options):
        tab = harness.new_tab(chrome, **options) if tabs or options else usual_tab
        tabs.append(tab)
        tab.set_viewport_size(viewport)
        for event, check in checks.items():
            tab.on(event, check)
        tab.goto(address)
        if address.startswith("http"):
            settle(tab)
            tab.wait_for_function("window.denoiseLab")
        return tab

    yield open_address
    for tab in tabs:
        for event, check in checks.items():
            tab.remove_listener(event, check)
        if tab is usual_tab:
            tab.context.set_offline(False)
        else:
            tab.context.close()
    usual_tab.close()
    assert not faults
