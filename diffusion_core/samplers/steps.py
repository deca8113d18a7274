"""What a sampler is written in: a denoiser over z, and steps that draw no noise themselves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from diffusion_core.errors import DivergenceError
from diffusion_core.models.base import Model
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lattice import Field
from diffusion_core.schedules import Level

_MAX_FRAMES = 100


@dataclass(frozen=True)
class Step:
    """z ← move(z) + N(0, variance), `repeats` times, landing on `level`."""

    level: Level
    move: Field
    variance: float | Callable[[Array], Array] = 0.0  # a function of z gives (n, 1)
    repeats: int = 1
    blame: str = "sampler.placement"  # the setting to change if the step diverges

    def variance_at(self, z: Array) -> float | Array:
        return self.variance(z) if callable(self.variance) else self.variance


class Denoiser:
    """A model as samplers see it: E[x | z] at a level."""

    def __init__(self, model: Model, reuse: int = 1) -> None:
        self.model = model
        self.reuse = reuse  # calls expected at each level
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
            self._prepared = (level.sigma, self.model.at(level.sigma, count * self.reuse))
        return self._prepared[1]


def frame_numbers(steps: Iterable[Step]) -> list[int]:
    """After how many steps each frame is recorded: 0, then every step or an even hundred."""
    total = sum(step.repeats for step in steps)
    return [round(number) for number in np.linspace(0, total, min(total, _MAX_FRAMES) + 1)]


def check_bounded(z: Array, bound: float, step: Step) -> None:
    if not (z.min() > -bound and z.max() < bound):
        advice = "Lower it" if step.blame == "sampler.step" else "Change it, or take more steps"
        problem = f"makes the chain diverge at σ = {step.level.sigma:.3g}. {advice}"
        raise DivergenceError(step.blame, problem)
