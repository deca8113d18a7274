"""Timing, tables, and a server with a browser. The browser tests use these too."""

import contextlib
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time

from app import GROUPS
from diffusion_core import clear_caches

COMMAND = [sys.executable, "-m", "diffusion_ui.cli"]
CHROMIUMS = "chromium", "chromium-browser", "google-chrome"


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def cold(action, repeats=5):
    """The median time of `action` with empty caches."""
    times = []
    for _ in range(repeats):
        clear_caches()
        times.append(seconds(action))
    return statistics.median(times)


def row(*cells):
    print(
        "| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def chromium():
    return next(filter(None, map(shutil.which, CHROMIUMS)), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def server(command=COMMAND, port=None):
    """A cold server on loopback, started outside the checkout: (its URL, process)."""
    port = port or free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--port", str(port), "--no-browser"]
        process = subprocess.Popen([*command, *options], cwd=folder, stdout=subprocess.DEVNULL)
        try:
            for _ in range(1500):
                with contextlib.suppress(OSError), socket.create_connection(("localhost", port)):
                    break
                if process.poll() is not None:
                    raise RuntimeError("the server stopped as it started")
                time.sleep(0.02)
            yield f"http://localhost:{port}", process
        finally:
            process.kill()
            process.wait()


@contextlib.contextmanager
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium(), args=flags)


def new_tab(chrome, **options):
    return chrome.new_context(**{"viewport": {"width": 1366, "height": 768}, **options}).new_page()


def settle(tab):
    """Wait until the script has finished and every chart is drawn."""
    tab.wait_for_function(
        """() => document.querySelector('[data-test-script-state=notRunning]')
            && document.querySelector('[data-testid=stSidebar] .st-key-view-projector')
            && !document.querySelector('[data-testid=stSkeleton]')
            && [...document.querySelectorAll('.lab-room')]
                .every(room => room.querySelector('[data-drawn]'))""",
        timeout=60_000,
    )


_WATCH = """() => {
    const plots = () => [...document.querySelectorAll('.js-plotly-plot')];
    const drawn = () => plots().filter(plot => plot._fullLayout);
    const before = new Set(drawn().map(plot => plot.data));
    let released;
    addEventListener('pointerup', () => { released = performance.now(); }, {capture: true});
    window.repainted = new Promise((resolve, reject) => {
        setTimeout(() => reject('no chart changed'), 20000);
        const look = () => released && drawn().some(plot => !before.has(plot.data))
            ? requestAnimationFrame(() => resolve((performance.now() - released) / 1000))
            : requestAnimationFrame(look);
        look();
    });
}"""


def repaint(tab, action):
    """Seconds from the release of the pointer in `action` to the frame after a chart changes."""
    tab.evaluate(_WATCH)
    action()
    elapsed = tab.evaluate("window.repainted")
    settle(tab)
    return elapsed


# A busy browser takes in a whole run at once and never shows it as running. Then a reply from
# the server, followed by a second's silence, is the sign.
_AWAIT_RUN = """() => {
    const run = window.run = {seen: false};
    const see = () => { run.seen = true; };
    const app = document.querySelector('[data-test-script-state]');
    new MutationObserver(see).observe(app, {attributeFilter: ['data-test-script-state']});
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
        WebSocket.prototype.send = send;
        this.addEventListener('message', () => {
            clearTimeout(run.silence);
            run.silence = setTimeout(see, 1000);
        });
        send.call(this, message);
    };
}"""


def page_link(tab, page):
    """The header's link to a page, after opening the group that holds it."""
    for group, titles in GROUPS.items():
        if group and page in titles.values():
            tab.get_by_role("button", name=group).click()
            return tab.get_by_role("menuitem", name=page)
    return tab.get_by_role("link", name=page)


def click(tab, target):
    return run_after(tab, target.click)


def run_after(tab, action):
    """Act, and return the seconds until the run that it starts has finished and is drawn."""
    tab.evaluate(_AWAIT_RUN)
    start = time.perf_counter()
    action()
    tab.wait_for_function("window.run.seen")
    settle(tab)
    return time.perf_counter() - start


def drag(tab, key, notches):
    """Drag the slider of a flat setting by some notches, and release it."""
    slider = tab.locator(f".st-key-{key.replace('.', '-')}")
    slider.scroll_into_view_if_needed()
    thumb = slider.get_by_test_id("stSliderThumbValue").locator("..")
    notch = thumb.locator("..").bounding_box()["width"] / slider.locator("input").evaluate(
        "i => i.max - i.min"
    )
    box = thumb.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    tab.mouse.move(x, y)
    tab.mouse.down()
    tab.mouse.move(x + notches * notch, y, steps=2)
    tab.wait_for_timeout(30)
    tab.mouse.up()
