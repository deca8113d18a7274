"""Defaults that depend on the data or on other settings. `given` is what the user has set."""

import math
from collections.abc import Mapping
from typing import Any

from diffusion_core.data.dataset import Dataset
from diffusion_core.data.settings import DataSettings
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import MAX_SIGMA, SCHEDULES

Values = Mapping[str, Any]


def two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def schedule_kind(data: DataSettings, dataset: Dataset, sampler: str) -> str:
    """The book's short schedule suits only its own experiment, and cosine only scales near 1.
    DDPM visits every step, so it needs a schedule that follows the data."""
    if sampler == "langevin":
        return "geometric"
    if sampler == "ddpm":
        return "constant" if data.kind == "book" else "quadratic"
    return "cosine" if dataset.radius < 8 and dataset.finest > 0.04 else "quadratic"


def model_kind(dataset: Dataset) -> str:
    """A table would only copy a small set of points; their smooth estimate makes new ones."""
    few = dataset.pool is not None and len(dataset.pool) < 2000
    return "table" if dataset.dim == 1 and not few else "exact"


def _scales(dataset: Dataset) -> float:
    """The log of the ratio between the ends of Langevin's default ladder."""
    return math.log(10 * dataset.radius / dataset.finest)


def _ladder_levels(dataset: Dataset) -> int:
    """In 2D each level is costly to prepare, and the floor is higher."""
    return max(10, int((6 if dataset.dim == 1 else 2) * _scales(dataset)))


def _quadratic_steps(dataset: Dataset) -> int:
    """σ² grows as 7(t/T)³, and about eight steps should lie below the finest width."""
    needed = 50 * round(16 * dataset.finest ** (-2 / 3) / 50)
    return min(max(needed, 200 if dataset.dim == 1 else 100), 1000)


def schedule_defaults(given: Values, dataset: Dataset, sampler: str) -> Values:
    # How far noise must reach, in data radii, and how fine it must get, in finest widths.
    # Langevin forgets its start as it goes, and an ODE solver never does.
    far, near = (100.0, 0.1) if SAMPLERS[sampler].order else (25.0, 0.27)
    far = 2.75 if sampler == "langevin" else far
    ladder = sampler == "langevin" and SCHEDULES[given["kind"]].process == "score"
    usual = _quadratic_steps(dataset) if given["kind"] == "quadratic" else 100
    T = given.get("T", _ladder_levels(dataset) if ladder else usual)
    reach = far * dataset.radius
    return {
        "T": T,
        # At T = 1000 those of Ho et al., unless the data has finer or wider scales.
        "beta_start": two_digits(max(min(0.1 / T, (dataset.finest / 2) ** 2), 1e-6)),
        "beta_end": two_digits(min(max(20, 6 * math.log(reach)) / T, 0.99)),
        "sigma_max": min(max(two_digits(reach), given.get("sigma_min", 0)), MAX_SIGMA),
        "sigma_min": min(two_digits(near * dataset.finest), given.get("sigma_max", math.inf)),
    }


def model_defaults(given: Values, dataset: Dataset, process: str, sampler: str) -> Values:
    if given["kind"] != "network":  # in an ODE solver, no noise smooths over a table's jitter
        width = 0.03 if SAMPLERS[sampler].order else 0.01
        return {"bin_width": two_digits(max(min(width, dataset.finest / 2), 0.001))}
    if "weighting" in given:
        return {"target": "score"}
    return {"target": {"diffusion": "v", "score": "score", "flow": "velocity"}[process]}


def sampler_presets(kind: str, dataset: Dataset, process: str, T: int) -> dict[str, Any]:
    if kind != "langevin":
        return dict(SAMPLERS[kind].defaults)
    levels = T if process == "score" else _ladder_levels(dataset)
    chain = {
        "steps_per_level": min(100, max(10, 1500 // levels)),
        # The more scales the data spans and the fewer the levels, the further a chain must move.
        "step": two_digits((0.056 if dataset.dim == 1 else 0.08) * _scales(dataset)),
    }
    return chain if process == "score" else chain | {"steps": levels, "placement": "log_snr"}


def sampler_defaults(given: Values, dataset: Dataset, presets: Values, T: int) -> Values:
    values: dict[str, Any] = {"n_samples": 100_000 if dataset.dim == 1 else 5000, **presets}
    if "levels" in given:
        values["placement"] = "list"
    if values.get("steps") and given.get("placement", values.get("placement", "even")) == "even":
        values["steps"] = min(values["steps"], T)
    if "sigma_t" in given:
        values["sigma_rule"] = "fixed"
    values["final_noise"] = given.get("sigma_rule") == "optimal"
    return values
