"""Run a user's sampler: a plain loop, loop(denoise, y, sigmas, rng), that returns the samples."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from diffusion_core.errors import OwnCodeError
from diffusion_core.models.base import Model
from diffusion_core.models.own import checked_output, guarded
from diffusion_core.numerics.arrays import Array, as_array
from diffusion_core.numerics.lattice import Field
from diffusion_core.numerics.streams import QuickGenerator
from diffusion_core.own_code import Loop
from diffusion_core.progress import Progress, report
from diffusion_core.schedules import MAX_SIGMA

_EXPECTED = (
    "It is called as sampler(denoise, y, sigmas, rng), with y shaped (n, d) and sigmas falling "
    "to 0, and returns the samples"
)


@dataclass(frozen=True, eq=False)
class LoopRun:
    final: Array
    calls: Counter[float]  # evaluations of D for each sample, by σ
    visits: list[tuple[float, Array]]  # each σ in turn, and the first rows of y as it was left


class _Stopped(BaseException):
    """Carries a listener's exception past the guard on the user's code."""


class _Denoise:
    """What the loop calls. It checks, counts and records."""

    def __init__(self, model: Model, start: Array, sigmas: Array, kept: int) -> None:
        self._model, self._start, self._sigmas, self._kept = model, start, sigmas, kept
        self._field: tuple[float, Field] | None = None
        self.rows: Counter[float] = Counter()
        self.visits: list[tuple[float, Array]] = []

    def __call__(self, y: Any, sigma: Any) -> Array:
        y, levels, dim = as_array(y), as_array(sigma), self._start.shape[1]
        if y.ndim != 2 or y.shape[1] != dim:
            raise OwnCodeError("sampler", f"gave denoise the shape {y.shape}, not (n, {dim})")
        sigma = float(levels.flat[0])
        if not 0 <= sigma < math.inf or (levels.size > 1 and np.ptp(levels)):
            raise OwnCodeError("sampler", f"must give denoise one σ, 0 or more, not {levels!s:.60}")
        if not np.vdot(y, y) < 1e30:
            raise OwnCodeError("sampler", f"diverged: y is vast or NaN at σ = {sigma:.3g}")
        self.rows[sigma] += len(y)
        if not sigma:
            return y.copy()
        if y.shape == self._start.shape:
            if self.visits and self.visits[-1][0] == sigma:
                self.visits.pop()
            self.visits.append((sigma, y[: self._kept].copy()))
        try:
            report(Progress("Sampling", np.count_nonzero(self._sigmas > sigma) / len(self._sigmas)))
        except Exception as error:
            raise _Stopped from error
        if self._field is None or self._field[0] != sigma:
            self._field = sigma, self._model.at(min(sigma, MAX_SIGMA), len(y))
        return self._field[1](y)


def run_loop(
    loop: Loop, model: Model, y: Array, sigmas: Array, rng: np.random.Generator, kept: int
) -> LoopRun:
    denoise = _Denoise(model, y, sigmas, kept)
    arguments = denoise, y.copy(), np.array(sigmas, y.dtype), QuickGenerator(rng, y)
    try:
        output = guarded(lambda: loop(*arguments), "sampler", _EXPECTED)
    except _Stopped as stop:
        raise stop.__cause__ or stop from None
    final = checked_output(output, y, "sampler", _EXPECTED).copy()
    calls = Counter({sigma: math.ceil(rows / len(y)) for sigma, rows in denoise.rows.items()})
    return LoopRun(final, calls, denoise.visits)
