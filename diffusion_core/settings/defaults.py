"""Defaults that depend on the data or on other sections. `given` is what the user has set."""

import math

import numpy as np

from diffusion_core.data.dataset import Dataset
from diffusion_core.data.kinds import DATA_KINDS, DataKind
from diffusion_core.kinds import Values, two_digits
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import MAX_SIGMA, MIN_SIGMA, SCHEDULES, Schedule

# Beyond 2D every call is dear, and few samples make a high floor.
_FEW_CALLS = 50
_SAMPLE_VALUES = 102_400  # samples × dimensions


def data_defaults(given: Values) -> Values:
    kind = DATA_KINDS[given["kind"]]
    return kind.adapt(given) if isinstance(kind, DataKind) else {}


def schedule_kind(dataset: Dataset, sampler: str) -> str:
    return SAMPLERS[sampler].schedule(dataset)


def schedule_defaults(given: Values, dataset: Dataset, sampler: str) -> Values:
    kind, needs = SCHEDULES[given["kind"]], SAMPLERS[sampler]
    T = max(kind.steps(dataset.finest), dataset.space.steps) if kind.steps else 100
    T = _FEW_CALLS if dataset.dim > 2 else T
    T = given.get("T", needs.ladder(dataset) if needs.ladder and kind.process == "score" else T)
    far, near = needs.reach[0] * dataset.extent, needs.reach[1] * dataset.finest
    values = {
        "T": T,
        # At T = 1000 those of Ho et al., unless the data has finer or wider scales.
        "beta_start": two_digits(max(min(0.1 / T, (dataset.finest / 2) ** 2), 1e-6)),
        "beta_end": two_digits(min(max(20, 6 * math.log(far)) / T, 0.99)),
        "sigma_max": min(max(two_digits(far), given.get("sigma_min", 0)), MAX_SIGMA),
        "sigma_min": min(two_digits(near), given.get("sigma_max", math.inf)),
    }
    return values if dataset.dim <= 2 else {**values, **_few_levels(given, values, dataset.extent)}


def _few_levels(given: Values, usual: Values, reach: float) -> Values:
    """Even steps in β or σ leave few levels at low noise. So they start no higher than they must,
    and end one step above zero, where the last call removes the noise that is left."""
    T, enough = usual["T"], min(2 * reach, MAX_SIGMA)
    beta = min(max(1 - (1 + enough**2) ** (-1 / T), 1e-5), 0.99)  # so that σ_T is enough
    ladder = np.geomspace(usual["sigma_max"], usual["sigma_min"], _FEW_CALLS).tolist()
    values = {"beta": two_digits(beta), "sigmas": tuple(map(two_digits, ladder))}
    if given["kind"] in ("linear", "sigmoid"):
        values["beta_end"] = two_digits(min(3 * beta, 0.99))
    if given["kind"] == "linear":
        values["beta_start"] = two_digits(max(beta / T, 1e-6))
    if given["kind"] == "sigma_linear":
        top = given.get("sigma_max", max(two_digits(enough), given.get("sigma_min", MIN_SIGMA)))
        values |= {"sigma_max": top, "sigma_min": min(max(two_digits(top / T), MIN_SIGMA), top)}
    return values


def model_kind(dataset: Dataset) -> str:
    """A table would only copy a small set of points; their smooth estimate makes new ones."""
    few = dataset.pool is not None and len(dataset.pool) < 2000
    return "table" if dataset.space.gridded and not few else "exact"


def sampler_defaults(given: Values, dataset: Dataset, schedule: Schedule) -> Values:
    kind = SAMPLERS[given["kind"]]
    values = {"n_samples": dataset.space.samples, **kind.defaults}
    if dataset.dim > 2:
        values["n_samples"] = min(dataset.space.samples, max(_SAMPLE_VALUES // dataset.dim, 100))
        if "steps" in values:
            values["steps"] = _FEW_CALLS // kind.calls
    return within_schedule(values | dict(kind.adapt(given, dataset, schedule)), given, schedule)


def paired_sampler_defaults(given: Values, dataset: Dataset, schedule: Schedule) -> Values:
    """Straightened paths are followed from pure noise in even steps, however few."""
    values = {**sampler_defaults(given, dataset, schedule), "placement": "even"}
    return within_schedule(values, given, schedule)


def within_schedule(values: Values, given: Values, schedule: Schedule) -> Values:
    """Steps that are even in t cannot outnumber T."""
    if values.get("steps") and {**values, **given}.get("placement", "even") == "even":
        return {**values, "steps": min(values["steps"], schedule.T)}
    return values
