"""What format 1 meant where it was silent. These rules are frozen: saved files rely on them."""

import math
from typing import Any

from diffusion_core.data.dataset import Dataset
from diffusion_core.kinds import Values, two_digits
from diffusion_core.schedules import MAX_SIGMA, SCHEDULES, Schedule
from diffusion_core.settings.defaults import within_schedule


def data_defaults(given: Values) -> Values:
    return {"scales": ("linear",), "decorrelate": False}


def placement_ends(schedule: Schedule, dataset: Dataset) -> dict[str, float]:
    """The schedule's own ends, but outside score matching no further than ten data radii."""
    first, last = schedule.levels[-1].sigma, schedule.levels[1].sigma
    if schedule.process != "score":
        first = max(last, min(first, 10 * max(dataset.radius, 1)))
    return {"first_sigma": first, "last_sigma": last}


def schedule_kind(dataset: Dataset, sampler: str) -> str:
    if sampler == "langevin":
        return "geometric"
    if sampler == "ddpm" and dataset.schedule:
        return dataset.schedule
    return "cosine" if dataset.radius < 8 and dataset.finest > 0.04 else "quadratic"


def _scales(dataset: Dataset) -> float:
    return math.log(two_digits(2.75 * dataset.radius) / two_digits(dataset.finest / 3.75))


def schedule_defaults(given: Values, dataset: Dataset, sampler: str) -> Values:
    ladder = sampler == "langevin" and SCHEDULES[given["kind"]].process == "score"
    T = given.get("T", max(10, int(2 * _scales(dataset))) if ladder else 100)
    largest = two_digits((2.75 if sampler == "langevin" else 20) * dataset.radius)
    return {
        "T": T,
        "beta_start": two_digits(max(min(0.1 / T, (dataset.finest / 2) ** 2), 1e-6)),
        "beta_end": two_digits(min(max(20, 6 * math.log(25 * dataset.radius)) / T, 0.99)),
        "sigma_max": min(max(largest, given.get("sigma_min", 0)), MAX_SIGMA),
        "sigma_min": min(two_digits(dataset.finest / 3.75), given.get("sigma_max", math.inf)),
    }


def sampler_defaults(given: Values, dataset: Dataset, schedule: Schedule) -> Values:
    kind = given["kind"]
    values: dict[str, Any] = {
        "n_samples": 100_000 if dataset.dim == 1 else 5000,
        "steps": {"ddim": 50, "heun": 25, "dpmpp_2m": 50}.get(kind),
        "placement": "karras" if kind == "heun" else "even",
        "final_noise": given.get("sigma_rule") == "optimal",
        "steps_per_level": 1,
        "step": 0.2,
    }
    if kind == "langevin":
        values |= {"step": two_digits(0.08 * _scales(dataset)), "steps_per_level": 100}
        if schedule.process != "score":
            values |= {"steps": max(10, int(2 * _scales(dataset))), "placement": "log_snr"}
    return within_schedule(values, given, schedule)
