"""Defaults that depend on the data or on other sections. `given` is what the user has set."""

import math

from diffusion_core.data.dataset import Dataset
from diffusion_core.data.kinds import DATA_KINDS, DataKind
from diffusion_core.kinds import Values, two_digits
from diffusion_core.samplers import SAMPLERS
from diffusion_core.schedules import MAX_SIGMA, SCHEDULES, Schedule


def data_defaults(given: Values) -> Values:
    kind = DATA_KINDS[given["kind"]]
    return kind.adapt(given) if isinstance(kind, DataKind) else {}


def schedule_kind(dataset: Dataset, sampler: str) -> str:
    return SAMPLERS[sampler].schedule(dataset)


def schedule_defaults(given: Values, dataset: Dataset, sampler: str) -> Values:
    kind, needs = SCHEDULES[given["kind"]], SAMPLERS[sampler]
    T = max(kind.steps(dataset.finest), dataset.space.steps) if kind.steps else 100
    T = given.get("T", needs.ladder(dataset) if needs.ladder and kind.process == "score" else T)
    far, near = needs.reach[0] * dataset.radius, needs.reach[1] * dataset.finest
    return {
        "T": T,
        # At T = 1000 those of Ho et al., unless the data has finer or wider scales.
        "beta_start": two_digits(max(min(0.1 / T, (dataset.finest / 2) ** 2), 1e-6)),
        "beta_end": two_digits(min(max(20, 6 * math.log(far)) / T, 0.99)),
        "sigma_max": min(max(two_digits(far), given.get("sigma_min", 0)), MAX_SIGMA),
        "sigma_min": min(two_digits(near), given.get("sigma_max", math.inf)),
    }


def model_kind(dataset: Dataset) -> str:
    """A table would only copy a small set of points; their smooth estimate makes new ones."""
    few = dataset.pool is not None and len(dataset.pool) < 2000
    return "table" if dataset.space.gridded and not few else "exact"


def sampler_defaults(given: Values, dataset: Dataset, schedule: Schedule) -> Values:
    kind = SAMPLERS[given["kind"]]
    values = {"n_samples": dataset.space.samples, **kind.defaults}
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
