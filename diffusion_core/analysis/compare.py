"""Compare experiments: what differs, and how much their metrics vary with the sampling seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import distances_of, every_distance
from diffusion_core.numerics.cache import cached
from diffusion_core.progress import part_of
from diffusion_core.sampling.runs import draw_particles
from diffusion_core.settings.catalog import SECTIONS

SEEDS = 5
_FIRST_SEED = 1_000_000  # apart from the seeds that tuning and the pages use


@dataclass(frozen=True)
class Interval:
    mean: float
    margin: float  # half of a 95% Student interval

    def __str__(self) -> str:
        return f"{self.mean:.3g} ± {self.margin:.1g}"


@cached
def intervals(e: Experiment) -> dict[str, Interval]:
    """Each distance over fresh sampling seeds, the same for every experiment. The model stays."""
    scores = []
    for number in range(SEEDS):
        with part_of("Sampling on fresh seeds", number, SEEDS):
            samples = draw_particles(e.replace({"sampler.seed": _FIRST_SEED + number})).final
        scores.append(list(every_distance(e.dataset, samples).values()))
    margins = stdtrit(SEEDS - 1, 0.975) * np.std(scores, axis=0, ddof=1) / SEEDS**0.5
    found = map(Interval, np.mean(scores, axis=0).tolist(), margins.tolist())
    return dict(zip(distances_of(e.dataset), found, strict=True))


def differences(experiments: Sequence[Experiment]) -> dict[str, list[Any]]:
    """Each setting in effect that is not the same everywhere; None where it has no effect."""
    flat = [
        {f"{name}.{key}": value for name in SECTIONS for key, value in e.in_effect(name).items()}
        | {"seed": e.seed}
        for e in experiments
    ]
    keys = dict.fromkeys(key for settings in flat for key in settings)
    columns = {key: [settings.get(key) for settings in flat] for key in keys}
    return {key: values for key, values in columns.items() if len(set(values)) > 1}
