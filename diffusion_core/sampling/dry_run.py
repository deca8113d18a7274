"""What a sampler does, found by running it on two equal points with a stand-in for the model."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from diffusion_core.models.base import Model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lattice import Field
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.samplers.steps import Denoiser, History, Sampler, frame_numbers
from diffusion_core.schedules import Level


@dataclass(frozen=True, eq=False)
class DryRun:
    calls: Counter[float]  # evaluations of D for each sample, by σ
    noisy: bool  # some step adds noise
    traceable: bool  # each move is a function of the point alone: it draws no noise itself
    frames: list[int]  # the steps taken before each recorded frame
    levels: list[Level]  # of each frame


class _Counting(Model):
    """However a sampler reaches the model, each row that it asks about counts."""

    def __init__(self) -> None:
        self.calls: Counter[float] = Counter()
        self.repeats = 1

    def at(self, sigma: float, queries: int) -> Field:
        def count(y: Array) -> Array:
            self.calls[sigma] += len(y) * self.repeats // 2
            return np.zeros_like(y)

        return count


def dry_run(
    sampler: Sampler,
    levels: list[Level],
    settings: SamplerSettings,
    dim: int,
    guided: Callable[[Model], Model],
) -> DryRun:
    model, z = _Counting(), np.ones((2, dim))
    steps = list(sampler(Denoiser(guided(model)), levels, settings))
    history: History = ()
    pairs = []
    for step in steps:
        model.repeats = step.repeats
        step.variance_at(z)
        moved, history = step.advance(z.copy(), history)
        pairs.append(moved)
    one, other = np.reshape(pairs, (-1, 2, dim)).swapaxes(0, 1)
    traceable = np.allclose(one, other, 1e-9, 0, equal_nan=True)
    frames = frame_numbers(steps)
    landed = np.searchsorted(np.cumsum([step.repeats for step in steps]), frames[1:])
    on = [levels[0], *(steps[index].level for index in landed)]
    return DryRun(model.calls, any(step.variance for step in steps), traceable, frames, on)


def guided_calls(
    calls: Counter[float], dim: int, guided: Callable[[Model], Model]
) -> Counter[float]:
    """What these calls of a guided model cost in calls of the models inside it."""
    model = _Counting()
    outer = guided(model)
    for sigma, model.repeats in calls.items():
        if sigma:
            outer(np.ones((2, dim)), sigma)
    return model.calls
