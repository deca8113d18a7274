"""Every page and its main actions in Chromium: from the pointer's release to the repaint."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    browser,
    click,
    drag,
    header,
    new_tab,
    page_link,
    repaint,
    row,
    server,
    settle,
)

LINE = "data.means=-2.2,-0.4,0.3,1.9&data.stds=0.1,0.4,0.08,0.3&diffusion.schedule.kind=constant"
PLANE = "data.kind=smiley"
BETA = "diffusion.schedule.beta"
STEPS = "diffusion.schedule.T"
SCALE = "diffusion.guidance.scale"
STRAIGHT = "view.flow_tab=straight&flow.model.kind=network&view.calls=6"

# name, address, slider
SLIDERS = [
    ("DDPM, the book's data, β", "/?", BETA),
    ("DDPM, the book's data, σₜ", "/?", "diffusion.ddpm.sigma_t"),
    ("DDPM 1D, T", f"/?{LINE}", STEPS),
    ("DDPM 2D, T", f"/?{PLANE}", STEPS),
    ("DDPM digits, T", "/?data.kind=digits", STEPS),
    ("Forward 1D, β", f"/forward?{LINE}", BETA),
    ("Forward 2D, t", f"/forward?{PLANE}", "view.t"),
    ("Step back 1D, zₜ", f"/forward?{LINE}&view.forward_tab=back", "view.z1"),
    ("Training 1D, t", f"/training?{LINE}", "view.t"),
    (
        "Training 1D, loss, bin width",
        f"/training?{LINE}&view.training_tab=loss",
        "diffusion.model.bin_width",
    ),
    ("Training 2D, t", f"/training?{PLANE}", "view.t"),
    ("Langevin 1D, step", f"/score?{LINE}", "score.langevin.step"),
    ("Langevin 2D, step", f"/score?{PLANE}", "score.langevin.step"),
    ("Annealed or plain 1D, step", f"/score?{LINE}&view.score_tab=plain", "score.langevin.step"),
    ("Langevin 2D, ideal, step", f"/score?{PLANE}&score.model.kind=ideal", "score.langevin.step"),
    ("DDPM 2D, network, T", f"/?{PLANE}&diffusion.model.kind=network", STEPS),
    ("Score 2D, σ", f"/score?{PLANE}&view.score_tab=score", "view.sigma"),
    ("Flow 1D, noise", f"/flow?{LINE}&view.flow_tab=sde", "flow.euler_maruyama.diffusion"),
    ("Flow 2D, noise", f"/flow?{PLANE}&view.flow_tab=sde", "flow.euler_maruyama.diffusion"),
    ("Flow 1D, SDEdit", f"/flow?{LINE}&view.flow_tab=back", "view.edit_u"),
    ("Flow 2D, steps each way", f"/flow?{PLANE}&view.flow_tab=back", "view.trip_steps"),
    ("Flow paths 1D, u", f"/flow?{LINE}", "view.u"),
    ("Flow paths 2D, u", f"/flow?{PLANE}", "view.u"),
    ("Flow paths 2D, steps", f"/flow?{PLANE}", "flow.euler.steps"),
    ("Samplers 1D, steps", f"/samplers?{LINE}", "view.steps"),
    ("Samplers 2D, steps", f"/samplers?{PLANE}", "view.steps"),
    ("Straightening 1D, calls", f"/flow?{LINE}&{STRAIGHT}", "view.calls"),
    ("Straightening 2D, calls", f"/flow?{PLANE}&{STRAIGHT}", "view.calls"),
    # At scale 1 no step is guided. Each pair's first row should take at most 1.5 times its second.
    ("Guidance 1D, scale", "/guidance?data.kind=overlap", SCALE),
    ("Guidance 1D, unguided, T", f"/guidance?data.kind=overlap&{SCALE}=1", STEPS),
    ("Guidance 2D, scale", f"/guidance?{PLANE}", SCALE),
    ("Guidance 2D, unguided, T", f"/guidance?{PLANE}&{SCALE}=1", STEPS),
    ("Tune 1D, β", f"/tune?{LINE}", BETA),
    ("Tune 1D, Langevin, step", f"/tune?{LINE}&view.process=score", "score.langevin.step"),
    ("Tune 2D, T", f"/tune?{PLANE}", STEPS),
    ("DDPM 1D, β, ten times the samples", f"/?{LINE}&diffusion.ddpm.n_samples=1000000", BETA),
    ("DDPM 2D, T, ten times the samples", f"/?{PLANE}&diffusion.ddpm.n_samples=50000", STEPS),
    (
        "Langevin 1D, ten times the samples",
        f"/score?{LINE}&score.langevin.n_samples=200000",
        "score.langevin.step",
    ),
    (
        "Samplers 1D, ten times the samples",
        f"/samplers?{LINE}&diffusion.ddim.n_samples=500000",
        "view.steps",
    ),
]
BUTTONS = [
    ("Retrain a table", f"/?{LINE}", "Retrain"),
    ("Retrain a network, 2D", f"/?{PLANE}&diffusion.model.kind=network", "Retrain"),
    ("Auto-tune", f"/tune?{LINE}", "Auto-tune"),
    ("Sweep 9 × 9", f"/tune?{LINE}&view.tune_tab=sweep", "Run sweep"),
    ("Reveal lesson 1", "/lessons", "Reveal"),
]


def open_tab(chrome, address):
    tab, sizes = new_tab(chrome), []
    tab.on("websocket", lambda ws: ws.on("framereceived", lambda frame: sizes.append(len(frame))))
    tab.goto(address)
    settle(tab)
    tab.wait_for_timeout(700)
    return tab, sizes


def slider_row(chrome, name, address, key):
    tab, sizes = open_tab(chrome, address)
    if not tab.locator(f".st-key-{key.replace('.', '-')}").count():
        tab.get_by_text("More settings").click()
        tab.wait_for_timeout(1500)
    times, sent = [], []
    # Five values around the default, then the same five again.
    for move in [-2, 3, 1, -3, 4, -4, 3, -1, -3, 5]:
        sizes.clear()
        times.append(repaint(tab, lambda move=move: drag(tab, key, move)))
        sent.append(sum(sizes))
        tab.wait_for_timeout(250)
    row(name, statistics.median(times[:5]), statistics.median(times[5:]), max(sent) // 1000)
    tab.context.close()


def play_row(chrome, name, address):
    """Play, and time the frames in which the picture moved."""
    tab, sizes = open_tab(chrome, address)
    sizes.clear()
    gaps = tab.locator(".lab-player").first.evaluate(
        """({player}) => new Promise(resolve => {
            const stamps = [];
            let time;
            const look = now => {
                if (time !== player.time) stamps.push(now);
                time = player.time;
                if (player.playing) requestAnimationFrame(look);
                else resolve(stamps.slice(1).map((stamp, n) => stamp - stamps[n]));
            };
            player.seek(0);
            player.play(false);
            requestAnimationFrame(look);
        })"""
    )
    row(name, round(1000 / np.median(gaps)), round(max(gaps)), sum(sizes))
    tab.context.close()


def upload_rows(chrome, url):
    """Each page's first showing, with 100,000 uploaded rows and with a million."""
    header("first visit with uploaded rows", "100,000, s", "1,000,000, s", "ratio")
    pages = ["DDPM", "Forward process", "Training", "Score and Langevin", "Samplers", "Tune"]
    for dim in (1, 2):
        times = []
        for count in (100_000, 1_000_000):
            tab, _ = open_tab(chrome, f"{url}/data?view.data_tab=upload")
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "points.csv")
                np.savetxt(
                    file, np.random.default_rng(count).gamma(3, 50, (count, dim)), "%.4f", ","
                )
                start = time.perf_counter()
                tab.locator("input[type=file]").set_input_files(file)
                tab.get_by_role("button", name="Use these points").wait_for()
                loaded = time.perf_counter() - start
            settle(tab)
            click(tab, tab.get_by_role("button", name="Use these points"))
            times.append([loaded, *(click(tab, page_link(tab, page)) for page in pages)])
            tab.context.close()
        for page, small, large in zip(["Upload", *pages], *times, strict=True):
            row(f"{page}, {dim}D", small, large, large / small)


def first_chart_row(chrome, name):
    tab, start = new_tab(chrome), time.perf_counter()
    with server() as (url, _):
        tab.goto(url)
        tab.wait_for_selector(".lab-player[data-drawn]")
        row(name, time.perf_counter() - start)
        tab.context.close()


def main():
    with browser() as chrome:
        header("from the command to the first chart, nothing cached", "s")
        first_chart_row(chrome, "in a browser that has just started")
        first_chart_row(chrome, "in one that has shown a page")
        print()
        with server() as (url, _):
            open_tab(chrome, url)[0].context.close()
            header("slider", "new settings, s", "seen before, s", "most sent, kB")
            for name, address, slider in SLIDERS:
                slider_row(chrome, name, url + address, slider)
            print()
            header("button", "s")
            for name, address, label in BUTTONS:
                tab, _ = open_tab(chrome, url + address)
                row(name, click(tab, tab.get_by_role("button", name=label)))
                tab.context.close()
            print()
            header("play", "frames a second, median", "longest frame, ms", "bytes from the server")
            for name, address in (
                ("1D", f"/?{LINE}"),
                ("2D", f"/?{PLANE}"),
                ("Race, 1D", "/samplers"),
                ("Race, 2D", f"/samplers?{PLANE}"),
            ):
                play_row(chrome, name, url + address)
            print()
            upload_rows(chrome, url)
