"""Defaults that depend on the data or on other settings. `given` is what the user has set."""

import math
from collections.abc import Mapping
from typing import Any

from diffusion_core.dataset import Dataset
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import SCHEDULES
from diffusion_core.settings import MAX_SIGMA, DataSettings

Values = Mapping[str, Any]


def _round(value: float) -> float:
    return float(f"{value:.2g}")


def schedule_kind(data: DataSettings, sampler: str) -> str:
    """The book's short schedule suits only the book's experiment."""
    if sampler == "langevin":
        return "geometric"
    return "constant" if (data.kind, sampler) == ("book", "ddpm") else "cosine"


def model_kind(dataset: Dataset) -> str:
    return "table" if dataset.dim == 1 else "ideal" if dataset.estimated else "exact"


def _ladder(dataset: Dataset, radii: float) -> tuple[float, float]:
    return _round(radii * dataset.radius), _round(dataset.finest / 3.75)


def schedule_defaults(given: Values, dataset: Dataset, sampler: str) -> Values:
    # Langevin forgets its start as it goes; other samplers need a start that is all noise.
    T, radii = (10, 2.75) if sampler == "langevin" else (100, 20)
    T = given.get("T", T if SCHEDULES[given["kind"]].process == "score" else 100)
    largest, smallest = _ladder(dataset, radii)
    return {
        "T": T,
        "beta_start": _round(min(0.1 / T, 0.999)),  # at T = 1000, those of Ho et al.
        "beta_end": _round(min(20 / T, 0.99)),
        "sigma_max": min(max(largest, given.get("sigma_min", 0)), MAX_SIGMA),
        "sigma_min": min(smallest, given.get("sigma_max", math.inf)),
    }


def model_defaults(given: Values, process: str, sampler: str) -> Values:
    if given["kind"] != "network":  # no noise smooths over a table's jitter in an ODE solver
        return {"bin_width": 0.03} if SAMPLERS[sampler].order else {}
    if "weighting" in given:
        return {"target": "score"}
    return {"target": {"diffusion": "v", "score": "score", "flow": "velocity"}[process]}


def sampler_defaults(given: Values, dataset: Dataset, process: str, T: int) -> Values:
    values: dict[str, Any] = {"n_samples": 100_000 if dataset.dim == 1 else 5000}
    values |= SAMPLERS[given["kind"]].defaults
    if given["kind"] == "langevin":
        # The more scales the data spans, the further each level's chain has to move.
        largest, smallest = _ladder(dataset, 2.75)
        values["step"] = _round(0.08 * math.log(largest / smallest))
        if process != "score":
            values |= {"steps": 10, "placement": "log_snr"}
    if "levels" in given:
        values["placement"] = "list"
    if values.get("steps") and given.get("placement", values.get("placement", "even")) == "even":
        values["steps"] = min(values["steps"], T)
    if "sigma_t" in given:
        values["sigma_rule"] = "fixed"
    values["final_noise"] = given.get("sigma_rule") == "optimal"
    return values
