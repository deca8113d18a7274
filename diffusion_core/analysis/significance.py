"""Whether one experiment is better than another by more than the noise."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from diffusion_core.data.dataset import Dataset
from diffusion_core.experiment import Experiment
from diffusion_core.metrics.distances import distances_of
from diffusion_core.numerics.streams import Stream, generator
from diffusion_core.progress import part_of
from diffusion_core.sampling.runs import draw_particles

_ROUNDS = 5
_FIRST_SEED = 2_000_000  # apart from the seeds that the search, the pages and intervals use


def is_clear_gain(before: Experiment, after: Experiment, metric: str) -> bool:
    """At 95%, `metric` falls and no distance rises, in pairs of runs on fresh shared noise.

    Held-out points are a sample too. Their noise is measured by resampling them, and more rounds
    do not average it away.
    """
    dataset = before.dataset
    gains: list[list[float]] = []
    resampled: list[list[float]] = []
    for number in range(_ROUNDS):
        with part_of("Judging on fresh seeds", number, _ROUNDS):
            seed = {"sampler.seed": _FIRST_SEED + number}
            old, new = (draw_particles(e.replace(seed)).final for e in (before, after))
        for found, judge in ((gains, dataset), (resampled, _resampled(dataset, number))):
            found.append([d(judge, old) - d(judge, new) for d in distances_of(dataset).values()])
    spread = np.std(resampled, axis=0, ddof=1) / (1 if dataset.estimated else _ROUNDS**0.5)
    gain, margin = np.mean(gains, axis=0), stdtrit(_ROUNDS - 1, 0.975) * spread
    return bool(
        (gain > margin)[list(distances_of(dataset)).index(metric)] and (gain >= -margin).all()
    )


def _resampled(dataset: Dataset, number: int) -> Dataset:
    if dataset.held_out is None:
        return dataset
    held_out = generator(Stream.REFERENCE, number).choice(dataset.held_out, len(dataset.held_out))
    return replace(dataset, key=f"{dataset.key} resampled {number}", held_out=held_out)
