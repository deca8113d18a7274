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


def schedule_kind(data: DataSettings, dataset: Dataset, sampler: str) -> str:
    """The book's short schedule suits only its own experiment, and cosine only scales near 1."""
    if sampler == "langevin":
        return "geometric"
    if (data.kind, sampler) == ("book", "ddpm"):
        return "constant"
    return "cosine" if dataset.radius < 8 and dataset.finest > 0.04 else "quadratic"


def model_kind(dataset: Dataset) -> str:
    """A table would only copy a small set of points; their smooth estimate makes new ones."""
    few = dataset.pool is not None and len(dataset.pool) < 2000
    return "table" if dataset.dim == 1 and not few else "exact"


def _ladder(dataset: Dataset, radii: float) -> tuple[float, float]:
    return _round(radii * dataset.radius), _round(dataset.finest / 3.75)


def _scales(dataset: Dataset) -> float:
    """The log of the ratio between the ends of Langevin's default ladder."""
    largest, smallest = _ladder(dataset, 2.75)
    return math.log(largest / smallest)


def _ladder_levels(dataset: Dataset) -> int:
    return max(10, int(2 * _scales(dataset)))


def schedule_defaults(given: Values, dataset: Dataset, sampler: str) -> Values:
    # Langevin forgets its start as it goes; other samplers need a start that is all noise.
    largest, smallest = _ladder(dataset, 2.75 if sampler == "langevin" else 20)
    ladder = sampler == "langevin" and SCHEDULES[given["kind"]].process == "score"
    T = given.get("T", _ladder_levels(dataset) if ladder else 100)
    return {
        "T": T,
        # At T = 1000 those of Ho et al., unless the data has finer or wider scales.
        "beta_start": _round(max(min(0.1 / T, (dataset.finest / 2) ** 2), 1e-6)),
        "beta_end": _round(min(max(20, 6 * math.log(25 * dataset.radius)) / T, 0.99)),
        "sigma_max": min(max(largest, given.get("sigma_min", 0)), MAX_SIGMA),
        "sigma_min": min(smallest, given.get("sigma_max", math.inf)),
    }


def model_defaults(given: Values, dataset: Dataset, process: str, sampler: str) -> Values:
    if given["kind"] != "network":  # in an ODE solver, no noise smooths over a table's jitter
        width = 0.03 if SAMPLERS[sampler].order else 0.01
        return {"bin_width": _round(max(min(width, dataset.finest / 2), 0.001))}
    if "weighting" in given:
        return {"target": "score"}
    return {"target": {"diffusion": "v", "score": "score", "flow": "velocity"}[process]}


def sampler_defaults(given: Values, dataset: Dataset, process: str, T: int) -> Values:
    values: dict[str, Any] = {"n_samples": 100_000 if dataset.dim == 1 else 5000}
    values |= SAMPLERS[given["kind"]].defaults
    if given["kind"] == "langevin":
        # The more scales the data spans, the further each level's chain has to move.
        values["step"] = _round(0.08 * _scales(dataset))
        if process != "score":
            values |= {"steps": _ladder_levels(dataset), "placement": "log_snr"}
    if "levels" in given:
        values["placement"] = "list"
    if values.get("steps") and given.get("placement", values.get("placement", "even")) == "even":
        values["steps"] = min(values["steps"], T)
    if "sigma_t" in given:
        values["sigma_rule"] = "fixed"
    values["final_noise"] = given.get("sigma_rule") == "optimal"
    return values
