"""The Python interface and the command line, on mixtures that nothing was tuned to."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import COMMAND, cold, header, row, seconds
from diffusion_core import Experiment, read_points, run, sweep, tune
from diffusion_ui.export import experiment_json


def untuned(dim):
    rng = np.random.default_rng(90 + dim)
    data = {
        "weights": rng.uniform(0.2, 1, 6),
        "means": rng.uniform(-3, 3, (6, dim)),
        "stds": rng.uniform(0.06, 0.5, 6),
    }
    return Experiment.from_dict({"data": data})


def compare(name, action, small, large, repeats=3):
    times = [cold(lambda e=e: action(e), repeats) for e in (small, large)]
    row(name, *times, times[1] / times[0])


def main():
    header("what", "default size, s", "ten times, s", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "experiment.json")

        def command_line(e):
            file.write_text(experiment_json(e), encoding="utf-8")
            subprocess.run(
                [*COMMAND, "run", file, "--out", folder], check=True, capture_output=True
            )

        for dim in (1, 2):
            base = untuned(dim)
            samples = {"sampler.n_samples": 10 * base.sampler.n_samples}
            for model in ("exact", "ideal", "table", "network"):
                if (dim, model) != (2, "table"):
                    e = base.replace({"model.kind": model})
                    for what, change in (
                        ("samples", samples),
                        ("steps", {"schedule.T": 1000}),
                        ("points", {"data.n_train": 10**6}),
                    ):
                        if (what, model) != ("points", "exact"):
                            compare(
                                f"run, {dim}D, {model}, {what}",
                                run,
                                e,
                                e.replace(change),
                                1 if model == "network" else 3,
                            )
            chain = base.replace({"sampler.kind": "langevin", "schedule.kind": "geometric"})
            compare(f"run, {dim}D, Langevin, samples", run, chain, chain.replace(samples), 1)
            steps = base.replace({"schedule.T": 1000})
            grid = {"sampler.sigma_t": np.geomspace(0.02, 0.3, 9)}
            compare(
                f"sweep of 9, {dim}D, steps", lambda e, grid=grid: sweep(e, grid), base, steps, 1
            )
            compare(f"tune, {dim}D, steps", tune, base, steps, 1)
            compare(f"command line, {dim}D, samples", command_line, base, base.replace(samples), 1)

        points = np.random.default_rng(0).normal([1e6, 0], [1e4, 1], (1_000_000, 2))
        for name, options in (
            ("commas", {}),
            ("semicolons and decimal commas", {"sep": ";", "decimal": ","}),
        ):
            times = []
            for count in (100_000, 1_000_000):
                pd.DataFrame(points[:count], columns=["a", "b"]).to_csv(
                    file, index=False, **options
                )
                times.append(
                    seconds(lambda: Experiment.from_dict({"data": {"points": read_points(file)}}))
                )
            row(f"load 100,000 rows, {name}", *times, times[1] / times[0])
