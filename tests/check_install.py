"""Check that an installed `denoise-lab`, given as the argument, serves its pages privately."""

import sys

import psutil

from benchmarks.harness import browser, new_tab, server, settle

with server([sys.argv[1]]) as (url, process), browser() as chrome:
    listening = {
        c.laddr.ip for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"
    }
    assert listening <= {"127.0.0.1", "::1"}, listening
    tab = new_tab(chrome)
    for path, part in [
        ("", ".js-plotly-plot"),
        ("lessons", ".js-plotly-plot"),
        ("data?view.data_tab=draw", "canvas"),
    ]:
        tab.goto(f"{url}/{path}")
        settle(tab)
        tab.wait_for_selector(part)
print("The installed app serves its pages, on loopback only.")
