"""The headline figures. Ratios compare two things timed in the same run."""

import subprocess
import sys
from functools import partial
from itertools import pairwise, product

import numpy as np

from benchmarks.harness import cold, header, row, seconds
from benchmarks.notebook import notebook_samples
from diffusion_core import BOOK_SETTINGS, Experiment, clear_caches, run, sweep, tune
from diffusion_core.analysis.race import error_curve
from diffusion_core.metrics import Metrics
from diffusion_core.metrics.distances import total_variation
from diffusion_core.models import MODELS, make_model, trained_network
from diffusion_core.numerics.streams import normals
from diffusion_core.presets import PRESETS
from diffusion_core.sampling.runs import draw_particles

BOOK = Experiment.from_dict(BOOK_SETTINGS)
EXACT = BOOK.replace({"model.kind": "exact"})


def make(**sections):
    return Experiment.from_dict(
        {k: {"kind": v} if isinstance(v, str) else v for k, v in sections.items()}
    )


def against_the_notebook():
    variants = {
        "table, target x": BOOK.replace({"model.target": "x"}),
        "table, the book's target": BOOK,
        "ideal": BOOK.replace({"model.kind": "ideal"}),
    }
    baseline, times = [], {name: [] for name in variants}
    for _ in range(5):  # interleaved, so that drift in the machine's speed affects all alike
        baseline.append(seconds(notebook_samples))
        for name, e in variants.items():
            times[name].append(cold(lambda e=e: run(e).samples, 3))
    slow = np.median(baseline)
    row(
        "the notebook's procedure",
        f"{slow:.2f} s, TV {total_variation(BOOK.dataset, notebook_samples()):.3f}",
    )
    for name, e in variants.items():
        own = np.median(times[name])
        row(name, f"{own:.3f} s, {slow / own:.1f}× the notebook, TV {run(e).metrics['tv']:.3f}")


def langevin():
    rng = np.random.default_rng(0)
    numpy_draws = seconds(
        lambda: [rng.standard_normal(100_000, np.float32)[0] for _ in range(1000)]
    )
    own_draws = seconds(lambda: [normals(rng, (100_000,))[0] for _ in range(1000)])
    for model in MODELS:
        e = make(model=model, sampler="langevin")
        clear_caches()
        make_model(e.training)  # a network's training is timed below
        own = seconds(lambda e=e: draw_particles(e))
        ratios = f"{own / numpy_draws:.2f}× NumPy's float32 normals, {own / own_draws:.1f}× ours"
        row(
            f"Langevin, 100,000 × 1,000 steps, {model}",
            f"{own:.2f} s, {ratios}, TV {run(e).metrics['tv']:.3f}",
        )


def own_samplers():
    def euler(denoise, y, sigmas, rng):
        for sigma, to in pairwise(sigmas):
            y = y + (to - sigma) / sigma * (y - denoise(y, sigma))
        return y

    def euler_ancestral(denoise, y, sigmas, rng):
        for sigma, to in pairwise(sigmas):
            y = y + ((to / sigma) ** 2 - 1) * (y - denoise(y, sigma))
            y = y + to * np.sqrt(1 - (to / sigma) ** 2) * rng.standard_normal(y.shape)
        return y

    for data, loop in product(("comb", "moons"), (euler, euler_ancestral)):
        e = make(data=data, model="exact", sampler=loop.__name__)
        own, usual = cold(partial(run, e, sampler=loop)), cold(partial(run, e))
        row(f"a user's {loop.__name__}, {data}", f"{own / usual:.2f}× the built-in one's time")


def memory():
    code = (
        "import resource; from diffusion_core import *; "
        "e = Experiment.from_dict({'schedule': {'T': 1000}, 'sampler': {'n_samples': 10**6}}); "
        "run(e).samples; "
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", code])) / (
        2**20 if sys.platform == "darwin" else 1024
    )
    row("a million samples at T = 1000, peak memory", f"{peak:.0f} MB")


def tuning():
    row(
        "noise-free KL and TV of the book's experiment",
        f"{1000 * cold(lambda: Metrics(EXACT)['kl'], 9):.1f} ms",
    )
    grid = {
        "schedule.beta": np.geomspace(0.003, 0.1, 15),
        "sampler.sigma_t": np.geomspace(0.03, 0.4, 15),
    }
    row("15 × 15 sweep of β and σₜ, exact", f"{cold(lambda: sweep(EXACT, grid), 1):.2f} s")
    for name, e, metric in (("table", BOOK, "tv"), ("exact", EXACT, "tv_noise_free")):
        time = cold(lambda e=e: tune(e), 1)
        row(
            f"tune from the book's settings, {name}",
            f"{time:.2f} s, {metric} {Metrics(e)[metric]:.3f} → {Metrics(tune(e))[metric]:.4f}",
        )
    rng, gains = np.random.default_rng(2027), []
    for count in rng.integers(2, 6, 11):
        data = {
            "weights": rng.uniform(0.2, 1, count),
            "means": rng.uniform(-2, 2, count),
            "stds": rng.uniform(0.05, 0.5, count),
        }
        e = make(
            data=data, schedule="cosine", model="exact", sampler={"kind": "dpmpp_2m", "steps": 10}
        )
        usual = min(r["w1"] for r in sweep(e, {"sampler.placement": ["even", "karras", "log_snr"]}))
        gains.append(usual / Metrics(tune(e))["w1_noise_free"])
    row(
        "tuned DPM-Solver++, 10 calls, 11 random mixtures",
        f"W1 lower by {np.median(gains):.1f}× (median), {min(gains):.1f}× at least",
    )


def race():
    for kind in ("ddpm", "ddim", "heun", "dpmpp_2m"):
        sampler = {"kind": kind, "steps": 10, "placement": "karras", "n_samples": 50_000}
        e = make(schedule="cosine", model="exact", sampler=sampler)
        run(e).metrics["w1"], error_curve(e, "tv")


def main():
    header("what", "measured")
    memory()  # first, as a child process inherits this one's peak
    against_the_notebook()
    langevin()
    own_samplers()
    slowest = max(
        cold(lambda d=data: trained_network(make(data=d, model="network").training), 1)
        for data in PRESETS
    )
    row("training the default network, slowest preset", f"{slowest:.2f} s")
    plain = make(data="moons", model="network")
    told, usual = (
        cold(partial(trained_network, e.training), 3)
        for e in (plain.replace({"guidance.kind": "class"}), plain)
    )
    row("training with classes", f"{told / usual:.2f}× the plain network's time")
    row("the Samplers page's default race", f"{cold(race, 3):.2f} s")
    tuning()
    upload = {"points": PRESETS["smiley"].mixture.sample(1_000_000, np.random.default_rng(0))}
    for name, data in (("checkerboard", "checkerboard"), ("a million points", upload)):
        for model in ("exact", "ideal"):
            e = make(data=data, model=model)
            row(
                f"2D, 5,000 samples × 100 steps, {name}, {model}",
                f"{cold(lambda e=e: run(e), 3):.2f} s",
            )
