"""What a sampler is written in: a denoiser over z, and steps that draw no noise themselves."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from diffusion_core.ddpm import Conditional
from diffusion_core.errors import DivergenceError
from diffusion_core.models.base import Model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lattice import Field
from diffusion_core.samplers.settings import SamplerSettings
from diffusion_core.schedules import Level

_MAX_FRAMES = 100


class Visit(NamedTuple):
    """What a sampler with history remembers of a level."""

    level: Level
    z: Array
    x: Array  # the model's estimate there


History = tuple[Visit, ...]  # the latest first


@dataclass(frozen=True)
class Step:
    """z ← move(z) + N(0, variance), `repeats` times, landing on `level`.

    With `history`, the move takes (z, history) and returns both anew.
    """

    level: Level
    move: Callable[..., Any]
    variance: float | Callable[[Array], Array] = 0.0  # a function of z gives (n, 1)
    repeats: int = 1
    blame: str = "sampler.placement"  # the setting to change if the step diverges
    history: bool = False

    def advance(self, z: Array, history: History) -> tuple[Array, History]:
        return self.move(z, history) if self.history else (self.move(z), history)

    def variance_at(self, z: Array) -> float | Array:
        return self.variance(z) if callable(self.variance) else self.variance


class Denoiser:
    """A model as samplers see it: E[x | z] at a level."""

    def __init__(self, model: Model, calls: Mapping[float, int] | None = None) -> None:
        self.model = model
        self._calls = calls or {}  # that are expected at each σ
        self._prepared: tuple[float, Field] | None = None

    def __call__(self, z: Array, level: Level) -> Array:
        return self._field(level, len(z))(level.scaled(z))

    def posterior_variance(self, z: Array, level: Level) -> Array:
        """(n, 1): Var[x | z] = σ²·∂D/∂y, averaged over the axes and never below zero."""
        field, y = self._field(level, len(z)), level.scaled(z)
        span = self.model.slope_span(level.sigma)
        rise = np.zeros(len(z), z.dtype)
        for axis, shift in enumerate(span * np.eye(z.shape[1], dtype=z.dtype)):
            rise += field(y + shift)[:, axis] - field(y - shift)[:, axis]
        return np.maximum(rise, 0)[:, None] * (level.sigma**2 / (2 * span * z.shape[1]))

    def _field(self, level: Level, count: int) -> Field:
        if self._prepared is None or self._prepared[0] != level.sigma:
            queries = count * self._calls.get(level.sigma, 1)
            self._prepared = (level.sigma, self.model.at(level.sigma, queries))
        return self._prepared[1]


Sampler = Callable[[Denoiser, list[Level], SamplerSettings], Iterator[Step]]


def stepwise(step: Callable[[Denoiser, Level, Level, SamplerSettings], Step]) -> Sampler:
    """The sampler that takes this step from each level to the next."""
    return lambda denoise, levels, settings: (
        step(denoise, level, to, settings) for level, to in pairwise(levels)
    )


def gaussian_step(denoise: Denoiser, level: Level, to: Level, law: Conditional) -> Step:
    """Draw from `law`, with the model's estimate in place of x."""
    return Step(to, lambda z: law.mean(z, denoise(z, level)), law.variance)


def frame_numbers(steps: Iterable[Step]) -> list[int]:
    """After how many steps each frame is recorded: 0, then every step or an even hundred."""
    total = sum(step.repeats for step in steps)
    return [round(number) for number in np.linspace(0, total, min(total, _MAX_FRAMES) + 1)]


def check_bounded(z: Array, bound: float, step: Step) -> None:
    if not (z.min() > -bound and z.max() < bound):
        advice = "Change it, or take more steps" if step.blame == Step.blame else "Lower it"
        problem = f"makes the chain diverge at σ = {step.level.sigma:.3g}. {advice}"
        raise DivergenceError(step.blame, problem)
