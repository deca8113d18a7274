"""One observed number as a line through the data, and the posterior's modes along that line."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from diffusion_core.analysis.grids import centres, curve, grid
from diffusion_core.data.dataset import Dataset
from diffusion_core.errors import SettingError
from diffusion_core.experiment import Experiment
from diffusion_core.guidance import Observation, posterior
from diffusion_core.guidance_kinds import METHODS, observation
from diffusion_core.kinds import two_digits
from diffusion_core.mixture import Mixture
from diffusion_core.numerics.arrays import Array
from diffusion_core.numerics.cache import cached
from diffusion_core.sampling.runs import particles

_LEAST_SHARE = 0.01  # a lighter bump counts with its neighbour
_MOST_MODES = 5
_CLEAR_SHARE = 0.05  # a mode that is easy to see
_PLAUSIBLE = 3  # stds from the nearest component
_TELLING = 0.2  # a change in the shares, summed, that is enough
_NOISES = (0.185, 0.4), (0.083, 0.4)  # in 1D and 2D, as shares of the spread; tried in turn
_ANGLES, _OFFSETS = (0.0, 10.0, 30.0, -45.0), sorted(np.linspace(-1.25, 1.25, 21), key=abs)


@dataclass(frozen=True)
class Reading:
    """normal·z = value + noise·ε, in working units. In 2D that is a line, and in 1D a point."""

    value: float
    noise: float
    angle: float | None = None  # the line's turn from upright, in degrees; None in 1D

    @classmethod
    def of(cls, e: Experiment) -> "Reading | None":
        """None unless the experiment observes a single number."""
        if e.guidance.kind != "observation":
            return None
        s = e.guidance
        seen = observation(e.source, s.matrix, s.value, s.noise)  # a lone row has unit length
        if len(seen.matrix) != 1:
            return None
        normal, value, noise = seen.matrix[0], round(float(seen.value[0]), 6), seen.noise
        noise = float(f"{noise:.5g}")
        if len(normal) == 1:
            return cls(value * float(np.sign(normal[0])), noise)
        return cls._facing(normal, value, noise)

    @classmethod
    def through(cls, start: Array, end: Array, noise: float) -> "Reading":
        """The line through two points, to the nearest degree."""
        across, up = end - start
        upright = cls(0, noise, round(math.degrees(math.atan2(-across, up))))
        return cls._facing(upright.normal, float(upright.normal @ (start + end)) / 2, noise)

    @classmethod
    def _facing(cls, normal: Array, value: float, noise: float) -> "Reading":
        """With an angle from −90° to 90°: half a turn gives the same line."""
        angle = round(math.degrees(math.atan2(normal[1], normal[0])), 3)
        if abs(angle) > 90:
            angle, value = round(angle - math.copysign(180, angle), 3), -value
        return cls(value, noise, angle)

    @property
    def normal(self) -> Array:
        turn = math.radians(self.angle or 0)
        return np.array([1.0] if self.angle is None else [math.cos(turn), math.sin(turn)])

    @property
    def along(self) -> Array:
        """The direction in which the posterior's modes lie apart: upwards, or to the right."""
        if self.angle is None:
            return self.normal
        return self.normal[::-1] * [-1, 1] * (-1 if self.angle > 45 else 1)

    def settings(self, data: Dataset) -> dict[str, Any]:
        """The same observation in the data's own units."""
        size = float(data.scale[0]) if data.dim == 1 else 1
        row = self.normal.round(7) * size / data.scale + 0.0
        return {
            "guidance.matrix": (tuple(float(f"{entry:.12g}") for entry in row),),
            "guidance.value": (float(f"{self.value * size + row @ data.centre:.12g}"),),
            "guidance.noise": float(f"{self.noise * size:.6g}"),
        }


@dataclass(frozen=True, eq=False)
class Modes:
    """The bumps of a 1D density, in their order."""

    peaks: Array  # (m,)
    borders: Array  # (m − 1,): the lowest point between each two
    shares: Array  # (m,)

    @classmethod
    def of(cls, law: Mixture) -> "Modes":
        """A bump counts if the density falls to half its height on the way to the next."""
        (edges,) = grid(law.box(4), 800)
        masses, at = curve(law, edges) * np.diff(edges), centres(edges)
        padded = np.pad(masses, 1)
        peaks = np.flatnonzero((masses > padded[:-2]) & (masses >= padded[2:])).tolist()
        while True:
            valleys = [_lowest(masses, left, right) for left, right in pairwise(peaks)]
            shares = np.diff([0, *law.cdf(at[valleys]), 1])
            heights = masses[peaks]
            depths = masses[valleys] / np.minimum(heights[:-1], heights[1:])
            if shares.min() < _LEAST_SHARE or len(peaks) > _MOST_MODES:
                del peaks[shares.argmin()]
            elif valleys and depths.max() > 0.5:
                left = int(depths.argmax())
                del peaks[left + int(heights[left] > heights[left + 1])]
            else:
                return cls(at[peaks], at[valleys], shares)

    def shares_of(self, x: Array) -> Array:
        return np.bincount(np.searchsorted(self.borders, x), minlength=len(self.peaks)) / len(x)


def _lowest(masses: Array, left: int, right: int) -> int:
    """The middle of the lowest stretch, as a wide gap is empty throughout."""
    between = masses[left:right]
    return left + int(np.median(np.flatnonzero(between <= between.min() + 1e-12)))


def direction(e: Experiment) -> Array:
    """Along the observed line. Without one, the first axis."""
    reading = Reading.of(e)
    return reading.along if reading else np.eye(e.source.dim)[0]


@cached
def posterior_modes(e: Experiment) -> Modes:
    return Modes.of(e.dataset.truth.projected(direction(e)))


def mode_shares(e: Experiment) -> Array:
    """The share of the samples in each of `posterior_modes`."""
    return posterior_modes(e).shares_of(particles(e).final @ direction(e))


def rare_mode(e: Experiment) -> tuple[float, float]:
    """The least likely mode's share of the samples, and its true share."""
    true = posterior_modes(e).shares
    return float(mode_shares(e)[true.argmin()]), float(true.min())


def method_runs(e: Experiment) -> tuple[dict[str, Experiment], dict[str, SettingError]]:
    """The same run under each method, and why any other does not apply."""
    runs, refusals = {}, {}
    for method in METHODS:
        try:
            runs[method] = e.replace({"guidance.method": method})
        except SettingError as error:
            refusals[method] = error
    return runs, refusals


@cached
def telling_reading(data: Dataset) -> Reading:
    """A reading that leaves several modes, whose odds it takes its full sharpness to get right.

    A sampler settles on a mode while σ is still large, and the heuristics then see a blurred
    reading. So this is the one whose odds a blur changes most. Nothing is sampled.
    """
    truth, spread = data.truth, math.sqrt(data.truth.variance.mean())

    def left_along(reading: Reading, noise: float) -> Mixture:
        seen = Observation(reading.normal[None], np.array([reading.value]), noise, spread**2)
        return posterior(truth, seen).projected(reading.along)

    def change(reading: Reading) -> float:
        """Negative without modes that are easy to see."""
        seen = truth.projected(reading.normal).noised(1, reading.noise)
        if (abs(reading.value - seen.means) / seen.stds).min() > _PLAUSIBLE:
            return -2
        modes = Modes.of(left_along(reading, reading.noise))
        if modes.shares.min() < _CLEAR_SHARE or not 1 < len(modes.shares) < _MOST_MODES:
            return -1
        blurred = np.diff([0, *left_along(reading, spread).cdf(modes.borders), 1])
        return round(float(abs(blurred - modes.shares).sum()), 3)

    def readings(noise: float) -> Iterator[Reading]:
        digits = 1 - math.floor(math.log10(spread))
        for angle, offset in product([None] if data.dim == 1 else _ANGLES, _OFFSETS):
            across = truth.projected(Reading(0, noise, angle).normal)
            value = across.mean[0] + offset * math.sqrt(across.variance[0])
            yield Reading(round(float(value), digits) + 0.0, noise, angle)

    for share in _NOISES[data.dim - 1]:
        best = max(readings(two_digits(share * spread)), key=change)
        if change(best) > _TELLING:
            break
    return best
