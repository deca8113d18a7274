"""What the largest legal upload does to the server's memory, alone and with four others."""

import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import browser, click, header, new_tab, row, server, settle


@contextmanager
def peak_of(measure):
    readings, done = [measure()], threading.Event()

    def watch():
        while not done.wait(0.02):
            readings.append(measure())

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: max(readings)
    finally:
        done.set()


def at_rest(measure):
    time.sleep(17)  # the server returns its free memory every 15 s
    return measure()


def digits_file(folder, seed, rows):
    """Twenty one-digit columns: the most cells in the fewest bytes."""
    text = np.full((rows, 40), ord(","), np.uint8)
    text[:, ::2] = np.random.default_rng(seed).integers(ord("0"), ord("9") + 1, (rows, 20))
    text[:, -1] = ord("\n")
    (path := Path(folder, f"{seed}.csv")).write_bytes(text.tobytes())
    return path


def upload(tabs, files):
    for tab, file in zip(tabs, files, strict=True):
        tab.locator("input[type=file]").set_input_files(file)
    for tab in tabs:
        tab.get_by_role("button", name="Use these points").wait_for(timeout=300_000)
        settle(tab)


def remove(tabs):
    for tab in tabs:
        click(tab, tab.get_by_test_id("stFileChipDeleteBtn").get_by_role("button"))


def main():
    header("40 MB uploads at once", "before, MB", "peak", "while in use", "once removed", "errors")
    for count in (1, 5):
        with browser() as chrome, server() as (url, process), tempfile.TemporaryDirectory() as temp:

            def megabytes(process=process):
                return psutil.Process(process.pid).memory_info().rss >> 20

            tabs = [new_tab(chrome) for _ in range(count)]
            for tab in tabs:
                tab.goto(f"{url}/data?view.data_tab=upload")
                settle(tab)
            upload(tabs[:1], [digits_file(temp, 9, 100)])  # the reader's libraries load now
            remove(tabs[:1])
            before = megabytes()
            with peak_of(megabytes) as peak:
                upload(tabs, [digits_file(temp, seed, 999_000) for seed in range(count)])
            in_use = at_rest(megabytes)
            errors = sum(tab.get_by_test_id("stException").count() for tab in tabs)
            remove(tabs)
            row(count, before, peak(), in_use, at_rest(megabytes), errors)
