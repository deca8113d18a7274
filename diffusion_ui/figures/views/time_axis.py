"""A time axis that follows log σ, and whose ticks tell t or the step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from diffusion_core.analysis.timeline import places, spread_frames
from diffusion_core.experiment import Experiment
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.lazy import cached_property
from diffusion_core.sampling.runs import frame_levels
from diffusion_core.schedules import Level
from diffusion_ui.figures.panel import Axis
from diffusion_ui.figures.ticks import uneven_ticks

_FRAMES = 36


@dataclass(frozen=True, eq=False)
class Timeline:
    name: str  # of what is counted
    counts: Array  # in each frame
    levels: list[Level]
    at: Array  # each frame's place, rising from 0 to 1

    @classmethod
    def of_walk(cls, e: Experiment, levels: list[Level]) -> "Timeline":
        return cls("t", np.array([v.t for v in levels]), levels, places(e.dataset, levels))

    @classmethod
    def of_run(cls, e: Experiment) -> "Timeline":
        numbers, levels = frame_levels(e)
        if e.sampler_kind.ancestral and e.sampler.placement == "even":
            return cls.of_walk(e, levels)
        steps = np.array(numbers)
        # A ladder's steps follow log σ already, and what matters happens on its levels.
        at = steps / steps[-1] if e.sampler_kind.ladder else places(e.dataset, levels)
        return cls("step", steps, levels, at)

    @cached_property
    def shown(self) -> list[int]:
        """The frames that are animated."""
        return spread_frames(self.at, _FRAMES)

    @property
    def labels(self) -> list[str]:
        count = "t = {:.0f}" if self.name == "t" else "step {:,}"
        return [
            f"{count.format(self.counts[n])}, σ = {self.levels[n].sigma:.3g}" for n in self.shown
        ]

    def nearest(self, place: float) -> int:
        """The animated frame nearest to `place` that still has a step before it."""
        return min(self.shown[:-1], key=lambda frame: abs(self.at[frame] - place))

    def axis(self, labelled: bool = True) -> Axis:
        return Axis(self.name * labelled, (0, 1), ticks=labelled)

    def ticks(self) -> dict[str, Any]:
        return uneven_ticks(self.at, self.counts)
